# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Findings in a form that a test can compare."""
from typing import Any, Optional

from .opensm import records
from .topology import Port


def place(*ends: Any) -> frozenset:
    return frozenset((end["guid"], end["num"]) for end in ends if end)


def on(port: Port) -> frozenset:
    """A cable, or with port 0 a switch or a host."""
    return place(port.json, port.num and port.peer.json)


def by_place(findings: list[dict]) -> dict:
    found = {place(f["port"], f["peer"]): f"{f['severity']} {f['cause']}"
             for f in findings}
    assert len(found) == len(findings)
    return found


def diagnose(source: Any, *words: object,
             status: Optional[int] = None) -> dict:
    """{place: "severity cause"}, from an OpenSM or a Story. The exit status
    must agree with it."""
    result = source.ibwatch("--json", "diagnose", *words)
    findings = records(result)
    ranks = [["info", "warning", "critical"].index(f["severity"])
             for f in findings]
    assert ranks == sorted(ranks, reverse=True)
    expected = max(ranks, default=0) if status is None else status
    assert result.returncode == expected, result
    return by_place(findings)

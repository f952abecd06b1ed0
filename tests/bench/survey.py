# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The check of the routes against a sweep, and `pull` against a judgement."""
import subprocess
from pathlib import Path
from statistics import median
from typing import Union

from harness.lab import Lab
from harness.opensm import OpenSM
from harness.process import BUILD
from harness.topology import Node, Topology

from .report import Report

BAD_CABLES = 200


def spoil_cables(sm: OpenSM) -> None:
    ports = [r["port"] for r in sm.records("links", "--switches-only")
             if r["state"] == "up"]
    for port in ports[::max(1, len(ports) // BAD_CABLES)]:
        node = Node(port["name"], int(port["guid"], 16), 0, True, 0)
        sm.sim.set(node[port["num"]], SymbolErrorCounter=2000)


def measure(fabric: Union[Topology, Path], report: Report) -> None:
    with Lab(fabric) as lab:
        sm = lab.opensm(sweep_interval=0, syslog=False,
                        settings="[log]\nto = opensm").start()
        spoil_cables(sm)
        sweep = median(sm.sweep()["duration"] for _ in range(3))
        lines = subprocess.check_output(
            [BUILD / "tests/bench/survey", sm.socket], text=True).splitlines()
    findings, judgement, pulls, routes = (
        median(map(float, column)) for column in zip(*map(str.split, lines)))
    report.at_most("Checking the routes, of a sweep", routes / sweep, 1, "x",
                   f"{routes * 1000:.0f} ms against {sweep:.2f} s")
    report.at_most("What `pull` adds to a judgement",
                   100 * pulls / (judgement - pulls), 20, "%",
                   f"{pulls * 1000:.1f} of {judgement * 1000:.0f} ms, with "
                   f"{findings:.0f} findings")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Whole processes of ours against the diagnostic tools."""
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Optional, Union

from harness.lab import Lab
from harness.opensm import OpenSM
from harness.process import BUILD
from harness.topology import Node, Topology

from .report import Report

# On ibsim, the query for service levels can crash ibqueryerrors.
RIVALS = {"iblinkinfo": "iblinkinfo", "ibnetdiscover": "ibnetdiscover",
          "ibqueryerrors": "ibqueryerrors --skip-sl",
          "ibqueryerrors -r": "ibqueryerrors --skip-sl -r"}


def seconds(command: list, runs: int, env: Optional[dict] = None,
            cwd: Optional[Path] = None) -> float:
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        result = subprocess.run(command, env=env, cwd=cwd,
                                stdout=subprocess.DEVNULL,
                                stderr=subprocess.PIPE)
        times.append(time.perf_counter() - start)
        if result.returncode not in (0, 1, 2):
            raise RuntimeError(result)
    return median(times)


def megabytes(command: list) -> float:
    """Through time(1), since a child of ours would inherit our own peak."""
    return int(subprocess.run(
        ["time", "-f", "%M", *command], stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE, check=True).stderr) * 1024 / 1e6


def inject_errors(sm: OpenSM) -> None:
    """Twenty bad cables, spread over the switches."""
    ports = [r["port"] for r in sm.records("links", "--switches-only")
             if r["state"] == "up"]
    for port in ports[::len(ports) // 20 + 1]:
        node = Node(port["name"], int(port["guid"], 16), 0, True, 0)
        sm.sim.set(node[port["num"]], SymbolErrorCounter=2000)
    sm.sweep()


def measure(fabric: Union[Topology, Path], report: Report) -> None:
    with Lab(fabric) as lab:
        sm = lab.opensm(sweep_interval=0, syslog=False,
                        settings="[log]\nto = opensm").start()
        inject_errors(sm)
        ibwatch = [BUILD / "ibwatch", "--socket", sm.socket]
        theirs = {tool: seconds(command.split(), 3, lab.sim.environment(),
                                lab.directory)
                  for tool, command in RIVALS.items()}

        def race(label: str, words: list, rivals: list, goal: int) -> None:
            ours, rival = seconds(ibwatch + words, 7), sum(
                theirs[tool] for tool in rivals)
            report.at_least(label, rival / ours, goal, "x",
                            f"{ours * 1000:.0f} ms against {rival:.2f} s of "
                            + " + ".join(rivals))

        race("links", ["links"], ["iblinkinfo"], 25)
        race("topology", ["topology"], ["ibnetdiscover"], 25)
        race("errors", ["errors"], ["ibqueryerrors -r"], 100)
        race("metrics", ["metrics"], ["ibnetdiscover", "ibqueryerrors"], 5)
        report.at_most("Memory of metrics", megabytes(ibwatch + ["metrics"]),
                       100, "MB", "the peak that was resident")
        host = sm.records("links", "--cas-only")[-1]["port"]["guid"]
        race("diagnose, one host", ["diagnose", host], ["ibqueryerrors -r"],
             10)
        race("diagnose", ["diagnose"], ["ibqueryerrors -r"], 10)
        ends = [str(r["lid"]) for r in sm.records("links", "--cas-only")
                if "Aggregation" not in r["port"]["name"]]
        ours = seconds(ibwatch + ["path", f"lid:{ends[99]}",
                                  f"lid:{ends[-1]}"], 7)
        whole = seconds(ibwatch + ["diagnose"], 7)
        report.at_most("path, of diagnose", ours / whole, 1.2, "x",
                       f"{ours * 1000:.0f} ms against {whole * 1000:.0f} ms")

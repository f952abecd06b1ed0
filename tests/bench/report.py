# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""One line for each figure, beside its goal."""
import re
import subprocess
from pathlib import Path


def resident(process: subprocess.Popen, key: str = "VmRSS") -> float:
    """In MB."""
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(re.search(key + r":\s+(\d+)", status)[1]) * 1024 / 1e6


class Report:
    def at_most(self, what: str, value: float, goal: float, unit: str,
                detail: str) -> None:
        self.line(what, value, f"<= {goal}", value <= goal, unit, detail)

    def at_least(self, what: str, value: float, goal: float, unit: str,
                 detail: str) -> None:
        self.line(what, value, f">= {goal}", value >= goal, unit, detail)

    @staticmethod
    def line(what: str, value: float, goal: str, met: bool, unit: str,
             detail: str) -> None:
        print(f"{what:44}{value:8.2f}{unit:3} goal {goal:8}"
              f"{'' if met else 'MISSED':8}{detail}", flush=True)

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The laws of tests/weeks, on many more weeks than ./check has time for."""
import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor

from harness.process import BUILD

from .report import Report

BATCH = 100  # weeks for one process
COUNTS = (r"^(\d+) weeks, (\d+) tasks, (\d+) faults, (\d+) judgements, "
          r"(\d+) comparisons: (\d+) weeks broke a law\n")


def play(seeds: range) -> list[int]:
    """Prints the story of each week that fails, and returns the counts."""
    result = subprocess.run(
        [BUILD / "tests/weeks/weeks", str(len(seeds)), str(seeds[0])],
        stdout=subprocess.PIPE, text=True)
    counts = re.search(COUNTS, result.stdout, re.M)
    if not counts:
        raise RuntimeError(f"seeds {seeds[0]} to {seeds[-1]} ended with "
                           f"status {result.returncode}:\n{result.stdout}")
    print(result.stdout[:counts.start()], end="", flush=True)
    return [int(count) for count in counts.groups()]


def measure(count: int, report: Report) -> None:
    seeds = range(1, count + 1)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        batches = pool.map(play, (seeds[first:first + BATCH]
                                  for first in range(0, count, BATCH)))
        weeks, tasks, faults, judgements, comparisons, broken = map(
            sum, zip(*batches))
    report.at_most("Simulated weeks that broke a law", broken, 0, "",
                   f"{weeks} weeks, {tasks} tasks, {faults} faults, "
                   f"{judgements} judgements, {comparisons} comparisons")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Speed and cost on the simulator, each as a ratio within this run."""
import argparse
from pathlib import Path

from harness import topology

from . import daemon, plugin, poller, score, survey, tools, weeks
from .report import Report


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fabric", nargs="?", type=Path,
                        help="an ibnetdiscover file; or else a fat tree")
    parser.add_argument("--only",
                        choices=["plugin", "tools", "daemon", "poller",
                                 "survey", "weeks", "score"])
    parser.add_argument("--sweeps", type=int, default=15)
    parser.add_argument("--weeks", type=int, default=10000)
    parser.add_argument("--seasons", type=int, default=100)
    args = parser.parse_args()
    fabric = args.fabric or topology.fat_tree(120, 16, 32)
    report = Report()
    if args.only in (None, "plugin"):
        plugin.measure(fabric, args.sweeps, report)
    if args.only in (None, "tools"):
        tools.measure(fabric, report)
    if args.only in (None, "daemon"):
        daemon.measure(fabric, report)
    if args.only in (None, "poller"):
        poller.measure(fabric, report)
    if args.only in (None, "survey"):
        survey.measure(fabric, report)
    if args.only in (None, "weeks"):
        weeks.measure(args.weeks, report)
    if args.only in (None, "score"):
        score.measure(args.seasons)


main()

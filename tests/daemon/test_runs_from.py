# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd with --from repeated."""
from harness.daemon import Daemon
from harness.findings import on
from harness.ibdiagnet import Run
from harness.process import BUILD
from harness.story import HOUR


def test_several_runs_are_one_history(home, cleanup, t):
    daemon = Daemon(home / "none", None)
    daemon.command = [BUILD / "ibwatchd"]
    for hours, errors in enumerate([0, 500]):
        (home / str(hours)).mkdir()
        run = Run(t, home / str(hours))
        run.postpone(hours * HOUR)
        run.set("PM_INFO", t.cn001[1], SymbolErrorCounter=errors)
        daemon.command += ["--from", run.write()]
    cleanup.callback(daemon.close)
    daemon.start().finds({on(t.cn001[1]): "warning physical"}, "WARNING")

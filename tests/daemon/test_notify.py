# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""--notify."""
import json
import os
import signal

import pytest

from harness.daemon import query
from harness.findings import on
from harness.process import wait_for


class Program:
    """Keeps its batches. It fails or hangs while there is such a file, and
    always refuses the word "poison"."""

    def __init__(self, home):
        self.home, self.path, self.taken = home, home / "notify", 0
        self.path.write_text(f"""#!/bin/sh
cd {home}
[ ! -e fail ] || [ "$MENDED" ] || exit 1
while [ -e hang ]; do touch hanging; sleep 0.02; done
jq -ces 'select(tostring | contains("poison") | not)' >>batches
""")
        self.path.chmod(0o755)
        (home / "batches").touch()

    def next(self):
        def whole_lines():
            return (self.home / "batches").read_text().split("\n")[:-1]
        batch = wait_for(lambda: whole_lines()[self.taken:])[0]
        self.taken += 1
        return [f"{f['change']} {f['cause']}" for f in json.loads(batch)]


@pytest.fixture
def program(home):
    return Program(home)


@pytest.fixture
def daemon(new_daemon, program):
    started = new_daemon("--notify", program.path,
                         before=("env", "--ignore-signal=CHLD"))
    started.wait_until_said("recording to")
    return started


def test_one_batch_for_each_change(collector, daemon, program, story, t):
    story.unlink(t.leaf2, 0)
    story.unlink(t.cn003, 0)
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=400)
    collector.sweep()
    assert program.next() == ["opened switch_down", "opened physical"]
    collector.sweep()
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    assert program.next() == ["worsened physical"]
    collector.tick()
    story.relink(t.leaf2, 0)
    collector.sweep()
    assert program.next() == ["closed switch_down"]
    daemon.wait_until_said(r'closed f\w+ critical switch_down: "leaf2"')


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_lost_or_repeated(collector, daemon, program, story, t,
                                     home, how):
    def waiting():
        [[notices]] = query(daemon.db, "SELECT json FROM notes WHERE subject "
                            "= 'notices'")
        return len(json.loads(notices)["batches"])
    (home / "fail").touch()
    story.unlink(t.core1[3], 0)
    collector.sweep()
    daemon.wait_until_said("ended with status 1; its batch is kept")
    story.narrow(t.cn001[1], 0)
    collector.sweep()
    wait_for(lambda: waiting() == 2)
    daemon.stop(how)
    # A program that the old daemon has left running must still fail.
    mended = dict(os.environ, MENDED="1")
    daemon.start(env=mended)
    assert program.next() == ["opened link_down"]
    assert program.next() == ["opened degraded"]
    wait_for(lambda: waiting() == 0)
    daemon.stop(how)
    daemon.start(env=mended)
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
    collector.sweep()
    assert program.next() == ["opened physical"]


def test_a_program_that_hangs_delays_nothing(collector, daemon, program,
                                             story, t, home):
    (home / "hang").touch()
    story.unlink(t.core1[3], 0)
    collector.sweep()
    wait_for((home / "hanging").exists)
    story.narrow(t.cn001[1], 0)
    collector.sweep()
    daemon.finds({on(t.core1[3]): "warning link_down",
                  on(t.cn001[1]): "warning degraded"})
    daemon.has_stored(story.status_record())
    daemon.wait_until_said("opened .* degraded")
    (home / "hang").unlink()
    assert program.next() + program.next() == ["opened link_down",
                                               "opened degraded"]


def test_a_refused_batch_blocks_no_other(collector, daemon, program, story, t):
    t.cn001.name = "poison"
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    wait_for(lambda: "stuck" in str(daemon.report()["caveats"]))
    daemon.stop()
    daemon.start()
    story.unlink(t.leaf2, 0)
    collector.sweep()
    assert program.next() == ["opened switch_down"]
    wait_for(lambda: "stuck" in str(daemon.report()["caveats"]))


def test_a_batch_has_a_limit(collector, daemon, program, story, t):
    t.core1.ports = 200
    story.status["settings"] = {"drain_limit": {"hosts": 0, "percent": 100}}
    for num in range(20, 170):
        t.host(f"n{num} mlx5_0", t.core1[num])
        story.narrow(t.core1[num], 0)
    collector.sweep()
    assert [len(program.next()), len(program.next())] == [100, 50]


def test_a_dead_switch_that_comes_back_flapping(collector, daemon, program,
                                                story, t):
    for ago in 900, 600:
        story.cycle(t.leaf2, ago, 100)
    story.unlink(t.leaf2, 100)
    collector.sweep()
    assert program.next() == ["opened switch_down"]
    story.relink(t.leaf2, 0)
    collector.read_clean()
    assert any(change.endswith("flapping") for change in program.next())


def test_what_is_back_with_less_severity_has_not_worsened(
        collector, daemon, program, story, t):
    story.errors(t.core1[3], 0, SymbolErrorCounter=5000)
    collector.sweep()
    assert program.next() == ["opened physical"]
    collector.sweep()
    collector.ibwatch("mark", "repaired", "core1", 3)
    collector.sweep()
    wait_for(lambda: daemon.report()["findings"][0]["state"] == "proving")
    story.unlink(t.core1[3], 0)
    collector.read_clean(30)
    daemon.finds({on(t.core1[3]): "warning link_down"})
    assert program.next() == ["opened link_down"]


def test_the_collector_and_a_takeover(collector, daemon, program, story, t):
    story.unlink(t.core1[3], 0)
    collector.sweep()
    assert program.next() == ["opened link_down"]
    collector.stop()
    assert program.next() == ["opened collector"]
    story.restart()
    collector.start()
    assert program.next() == ["closed collector"]
    story.status["sm_state"] = "standby"
    collector.sweep()
    assert program.next() == ["opened takeover"]


def test_marks_keep_it_quiet(collector, daemon, program, story, t):
    collector.ibwatch("mark", "maintenance", "leaf1", "--for", "1h")
    collector.tick()
    story.unlink(t.leaf1[11], 0)
    story.narrow(t.cn004[1], 0)
    collector.tell()
    collector.ibwatch("mark", "known", "cn004")
    daemon.finds({on(t.leaf1[11]): "info link_down",
                  on(t.cn004[1]): "warning degraded"}, "OK")
    story.errors(t.leaf2[2], 0, SymbolErrorCounter=5000)
    collector.sweep()
    assert program.next() == ["opened physical"]


def test_a_closing_tells_how_its_incident_ended(collector, daemon, program,
                                                story, t):
    story.unlink(t.core1[3], 0)
    collector.sweep()
    assert program.next() == ["opened link_down"]
    collector.tick()
    story.relink(t.core1[3], 0)
    collector.read_clean()
    assert program.next() == ["closed link_down"]
    [closed] = json.loads(
        (program.home / "batches").read_text().splitlines()[-1])
    assert (closed["state"], closed["outcome"]) == ("closed", "recovered")

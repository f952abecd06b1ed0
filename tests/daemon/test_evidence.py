# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""No all-clear on evidence that was lost, or never taken."""
import subprocess

import pytest

from harness.daemon import query
from harness.findings import diagnose, on
from harness.process import wait_for
from harness.story import DAY, HOUR


def read(story, port, first, now):
    story.set(port, baseline={"SymbolErrorCounter": first},
              raw={"SymbolErrorCounter": now},
              total={"SymbolErrorCounter": now - first})


def test_what_a_gap_took_is_made_good_once(collector, daemon, story, t):
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=100)
    read(story, t.leaf1[2], 0, 9100)
    story.events.append({"type": "gap", "time": story.now, "lost": 1})
    collector.sweep()
    bad = {on(t.leaf1[2]): "critical physical"}
    daemon.finds(bad)
    collector.sweep()
    daemon.has_stored(story.status_record())
    daemon.stop()
    [finding] = daemon.start().finds(bad)["findings"]
    assert "counted 9100 symbol errors" in finding["summary"]
    assert diagnose(collector) == bad


@pytest.mark.parametrize("daemon_stops", [False, True])
@pytest.mark.parametrize("after, counted", [(40500, 40000), (500, 0)])
def test_errors_while_the_collector_is_down(collector, new_daemon, story, t,
                                            daemon_stops, after, counted):
    read(story, t.leaf1[2], 500, 500)
    daemon = new_daemon()
    daemon.finds({})
    collector.sweep()
    daemon.has_stored(story.status_record())
    if daemon_stops:
        daemon.stop()
    read(story, t.leaf1[2], after, after)
    collector.restart()
    if daemon_stops:
        daemon.start()
    collector.sweep()
    daemon.has_stored(story.status_record())
    report = daemon.finds(
        {on(t.leaf1[2]): "critical physical"} if counted else {})
    for finding in report["findings"]:
        assert f"{counted} symbol errors" in finding["summary"]
        assert daemon.check("cn002").startswith("drain")


def test_a_port_that_answers_late_has_its_errors_dated_then(
        collector, daemon, story, t):
    port = t.leaf1[2]
    collector.sweep()
    daemon.has_stored(story.status_record())
    story.set(port, read=0)
    collector.restart()
    collector.read_clean(1)
    daemon.has_stored(story.status_record())
    unread = story.now
    del story.members[port]
    read(story, port, 40000, 40000)
    collector.read_clean(1)
    daemon.finds({on(port): "critical physical"})
    daemon.has_stored(story.status_record())
    assert diagnose(collector, "--until", f"@{unread + 1:.0f}") == {}


def test_a_counter_that_filled_keeps_its_host_drained(collector, daemon, story,
                                                      t):
    port = t.leaf1[2]
    collector.tick()
    story.errors(port, 0, SymbolErrorCounter=62000)
    collector.read_clean()
    story.errors(port, 0, ["saturated"], SymbolErrorCounter=3535,
                 LinkDownedCounter=1)
    story.set(port, full=["SymbolErrorCounter"])
    collector.sweep()
    wait_for(lambda: query(daemon.db, "SELECT 1 FROM spans, incidents WHERE"
                           " counters AND severity = 'critical'"))
    collector.ahead += 3 * DAY
    collector.sweep()
    [finding] = collector.records("diagnose")
    assert (finding["severity"], finding["drain"]) == ("critical", True)

    assert "perfquery -R" in collector.ibwatch(
        "mark", "repaired", "cn002").stdout
    collector.read_clean()
    daemon.has_stored(story.status_record())
    assert diagnose(collector, "cn002") == {on(port): "warning physical"}
    story.set(port, full=[])
    collector.sweep()
    wait_for(lambda: query(daemon.db, "SELECT 1 FROM spans WHERE counters AND"
                           " to_time <= ?", 1000 * (story.now + HOUR)))
    assert collector.records("diagnose")[0]["proving"]
    collector.read_clean()
    assert diagnose(collector) == {on(port): "info physical"}


def test_a_new_cable_has_not_filled_its_port(story, t):
    story.tell("link", t.leaf1[2], 60, event="moved", **story.rate(t.leaf1[2]))
    story.set(t.leaf1[2], full=["SymbolErrorCounter"], last_error=story.start,
              total={"SymbolErrorCounter": 65535})
    [finding] = story.records("diagnose")
    assert (finding["severity"], finding["drain"]) == ("warning", False)


def test_one_script_clears_all_full_counters(story, t, home):
    t.leaf1.name = "leaf1\ntouch hit; $(touch hit)"
    story.set(t.leaf1[2], full=["SymbolErrorCounter"])
    story.set(t.leaf2[11], full=["PortXmitWait"])
    story.status["ports_full"] = 2
    script = story.ibwatch("status", "--script").stdout
    calls = subprocess.run(
        ["sh", "-c", 'perfquery() { echo "$@"; }\n' + script], cwd=home,
        capture_output=True, text=True, check=True).stdout.splitlines()
    assert calls == [f"-R {story.lid(t.leaf1)} 2 0x1",
                     f"-R {story.lid(t.leaf2)} 11 0x10000"]
    assert not (home / "hit").exists()


def test_a_clock_that_steps_back_hides_nothing(collector, daemon, story, t):
    collector.sweep()
    assert collector.ibwatch("mark", "repaired", "cn002").returncode == 0
    collector.read_clean()
    collector.ahead -= HOUR
    collector.tick()
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=12000)
    collector.sweep()
    assert diagnose(collector) == {on(t.leaf1[2]): "critical physical"}
    wait_for(lambda: daemon.check("cn002").startswith("drain"))


def test_a_clock_that_was_ahead_keeps_nothing_drained(collector, daemon, story,
                                                      t):
    collector.ahead = DAY
    collector.tick()
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=12000)
    collector.sweep()
    daemon.finds({on(t.leaf1[2]): "critical physical"})
    collector.ahead = 0
    collector.sweep()
    assert collector.ibwatch("mark", "repaired", "cn002").returncode == 0
    collector.read_clean()
    daemon.finds({})

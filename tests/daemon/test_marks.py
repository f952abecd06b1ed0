# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Closing the loop: what an admin says of a cable."""
import getpass
import signal

import pytest

from harness.daemon import query, stalled
from harness.findings import diagnose, on
from harness.process import freeze, wait_for
from harness.story import HOUR


@pytest.fixture
def mark(collector, daemon):
    def make(*words):
        collector.sweep()
        result = collector.ibwatch("mark", *words)
        assert result.returncode == 0, result.stderr
        collector.tick()
        return result.stdout
    return make


def errors_now(collector, port, **amounts):
    collector.tick()
    collector.story.errors(port, 0, interval=0.001, **amounts)
    collector.sweep()


def reseat(collector, port, noise=5000):
    collector.tick()
    collector.story.cycle(port, 0, 0.001)
    collector.tick()
    for end in port, port.peer:
        collector.story.errors(end, 0, LinkDownedCounter=1,
                               SymbolErrorCounter=noise)


def test_advice_rises_as_repairs_fail(collector, daemon, mark, t):
    port, bad = t.leaf1[2], {on(t.leaf1[2]): "critical physical"}
    on_probation = {on(port): "info physical"}
    for repairs, advice in enumerate(["Reseat", "Replace the cable"]):
        errors_now(collector, port, SymbolErrorCounter=5000)
        [finding] = daemon.finds(bad)["findings"]
        assert finding["action"].startswith(advice) and finding["also"] == []
        assert len(finding["repairs"]) == repairs
        assert ("failed again" in finding["summary"]) == (repairs > 0)
        reseat(collector, port)
        mark("repaired", "leaf1", 2, "-m", f"try {repairs}")
        collector.read_clean()
        daemon.finds(on_probation)
        assert daemon.check("cn002") == "ok\n"
        assert diagnose(collector) == on_probation
    assert finding["mark"]["message"] == "try 0"
    assert finding["mark"]["who"].endswith((getpass.getuser(), "(as root)"))


def test_the_unplugging_may_follow_its_mark(collector, mark, story, t):
    story.errors(t.core1[3], 2 * HOUR, SymbolErrorCounter=5000)
    mark("repaired", "core1", 3)
    story.unlink(t.core1[3], 0)
    collector.sweep()
    assert "again" not in collector.ibwatch("diagnose").stdout
    story.relink(t.core1[3], 0)
    reseat(collector, t.core1[3])  # the other end
    collector.sweep()
    collector.read_clean()
    assert diagnose(collector) == {on(t.core1[3]): "info physical"}
    reseat(collector, t.core1[3], noise=0)
    collector.sweep()
    assert "failed again" in collector.ibwatch("diagnose").stdout


def test_a_switch_s_repair_is_none_of_its_cables(collector, mark, t):
    mark("repaired", "leaf1")
    errors_now(collector, t.leaf1[2], SymbolErrorCounter=5000)
    [finding] = collector.records("diagnose")
    assert finding["action"].startswith("Reseat") and not finding["repairs"]


def test_a_known_cable_that_dies_is_news(collector, daemon, mark, story, t):
    errors_now(collector, t.core1[3], SymbolErrorCounter=1000)
    mark("known", "core1", 3)
    bad = {on(t.core1[3]): "critical physical"}
    daemon.finds(bad, "OK")
    story.unlink(t.core1[3], 0)
    collector.sweep()
    daemon.finds(bad, "CRITICAL")


def test_known_outlasts_a_reboot(collector, daemon, mark, story, t):
    story.narrow(t.cn001[1], 0)
    mark("known", "cn001")
    story.unlink(t.cn001, 0)
    collector.sweep()
    daemon.finds({on(t.cn001[1]): "info link_down"})
    daemon.has_stored(story.status_record())
    collector.tick()
    story.relink(t.cn001, 0)
    collector.sweep()
    daemon.has_stored(story.status_record())
    daemon.finds({on(t.cn001[1]): "warning degraded"}, "OK")


def test_maintenance_covers_what_is_behind(collector, daemon, mark, story, t):
    mark("maintenance", "core1", "--for", "1h")
    story.unlink(t.leaf1, 0)
    collector.sweep()
    daemon.finds({on(t.leaf1[0]): "info switch_down"}, "OK")
    assert daemon.check("cn001").startswith("drain")


def test_known(collector, daemon, mark, story, t):
    port = t.leaf1[2]
    errors_now(collector, port, SymbolErrorCounter=400)
    mark("known", "cn002")
    warning = {on(port): "warning physical"}
    [finding] = daemon.finds(warning, "OK")["findings"]
    assert finding["mark"]["kind"] == "known" and finding["drain"]
    assert daemon.check("cn002").startswith("drain")
    assert diagnose(collector, status=0) == warning
    assert diagnose(collector, "cn002", status=1) == warning
    errors_now(collector, port, SymbolErrorCounter=5000)
    daemon.finds({on(port): "critical physical"}, "CRITICAL")
    wait_for(lambda: collector.records("mark", "--list") == [])


def test_known_ends_with_its_finding(collector, daemon, mark, story, t):
    down = {on(t.core1[3]): "warning link_down"}
    story.unlink(t.core1[3], 0)
    mark("known", "core1", 3)
    daemon.finds(down, "OK")
    story.relink(t.core1[3], 0)
    story.unlink(t.core1[3], 0)
    collector.sweep()
    daemon.finds(down, "WARNING")


def test_maintenance(collector, daemon, mark, story, t):
    mark("maintenance", "leaf1", "--for", "1h")
    for _ in range(4):
        reseat(collector, t.leaf1[11])
    story.unlink(t.cn001, 0)
    story.unlink(t.leaf1[12], 0)
    collector.sweep()
    daemon.finds({on(t.cn001[1]): "info link_down",
                  on(t.leaf1[12]): "info link_down"}, "OK")
    assert daemon.check("cn001").startswith("drain")
    collector.ahead = 2 * HOUR
    daemon.finds({on(t.cn001[1]): "info link_down",
                  on(t.leaf1[12]): "warning link_down"})


def test_retired_and_undone(collector, daemon, mark, story, t):
    story.unlink(t.core1[3], 0)
    story.unlink(t.leaf2, 0)
    story.narrow(t.cn001[1], 0)
    mark("retired", "core1", 3)
    mark("retired", "leaf2")
    assert "at 1X EDR" in mark("retired", "cn001")
    daemon.finds({})
    collector.restart()
    assert diagnose(collector) == {}
    assert [m["id"] for m in collector.records("mark", "--list")] == [1, 2, 3]
    mark("--undo", 2)
    daemon.finds({on(t.leaf2[0]): "critical switch_down"})
    mark("retired", "leaf2")

    story.restore(t.cn001[1], 0)
    collector.sweep()
    wait_for(lambda: query(daemon.db, "SELECT ended FROM marks WHERE id = 3")
             != [(None,)])
    story.narrow(t.cn001[1], 0)
    collector.sweep()
    daemon.finds({on(t.cn001[1]): "warning degraded"})


@pytest.mark.parametrize("words, cause", [
    (["mended", "cn001"], "is not repaired"), (["known"], "usage"),
    (["maintenance", "cn001"], "needs --for"),
    (["repaired", "cn001", "--for", "1h"], "only with"),
    (["repaired", "cn999"], "no node matches"),
    (["repaired", "leaf1", 9], "no cable"),
    (["repaired", "cn00[1-2]", 1], "matches 2 nodes"),
    (["known", "cn001"], "no finding"), (["retired", "cn001"], "nothing to"),
    (["--undo", 7], "no mark 7")])
def test_refusals(collector, daemon, words, cause):
    result = collector.ibwatch("mark", *words)
    assert result.returncode == 3 and cause in result.stderr
    assert collector.records("mark", "--list") == []


def test_a_repair_must_be_shown_to_have_worked(collector, daemon, mark, t):
    port = t.leaf1[2]
    errors_now(collector, port, SymbolErrorCounter=5000)
    said = mark("repaired", "cn002")
    assert "Once proven, it mends" in said and "not proven yet" in said
    collector.sweep()
    daemon.finds({on(port): "warning physical"})
    assert daemon.check("cn002").startswith("drain")
    assert "not proven" in daemon.check("cn002")
    for _ in range(3):
        collector.ahead += 30
        errors_now(collector, port, SymbolErrorCounter=5)
    daemon.has_stored(collector.story.status_record())
    assert collector.records("diagnose")[0]["proving"]
    collector.read_clean(4)
    wait_for(lambda: daemon.check("cn002") == "ok\n")


def test_a_bad_rate_needs_a_clean_reading(collector, daemon, mark, story, t):
    def read(errors):
        story.phy(port, interval=60, bits=6e12, effective_errors=errors,
                  effective_ber=errors / 6e12, effective_limit=1e-12)
    port = t.leaf1[2]
    read(60000)
    story.tell("phy", port, 0, interval=60, effective_ber=1e-8,
               effective_limit=1e-12)
    collector.sweep()
    wait_for(lambda: daemon.check("cn002").startswith("drain"))
    mark("repaired", "cn002")
    collector.read_clean(6)
    daemon.has_stored(story.status_record())
    assert collector.records("diagnose", "cn002")[0]["drain"]
    read(0)
    collector.read_clean()
    wait_for(lambda: daemon.check("cn002") == "ok\n")


def test_a_repair_ends_maintenance(collector, daemon, mark, t):
    mark("maintenance", "leaf1", 2, "--for", "9h")
    errors_now(collector, t.leaf1[2], SymbolErrorCounter=12000)
    wait_for(lambda: "mark 1 (maintenance" in str(daemon.report()["caveats"]))
    mark("repaired", "leaf1", 2)
    assert [m["kind"] for m in collector.records("mark", "--list")] == [
        "repaired"]
    collector.read_clean()
    errors_now(collector, t.leaf1[2], SymbolErrorCounter=12000)
    daemon.finds({on(t.leaf1[2]): "critical physical"}, "CRITICAL")


def test_a_switch_s_repair_ends_only_its_own_maintenance(collector, mark):
    mark("maintenance", "cn002", "--for", "4h")
    mark("maintenance", "leaf1", "--for", "4h")
    mark("repaired", "leaf1")
    assert [m["id"] for m in collector.records("mark", "--list")] == [1, 3]


def test_maintenance_does_not_mute_a_lack_of_managers(collector, mark, story):
    story.status["managers"] = []
    mark("maintenance", "core1", "--for", "1h")
    assert list(diagnose(collector).values()) == ["critical manager"]


def test_a_switch_s_repair_closes_no_finding_of_a_cable(collector, daemon,
                                                        mark, story, t):
    story.errors(t.leaf1[2], HOUR, SymbolErrorCounter=5000)
    story.cycle(t.leaf1, 0, 60)
    assert "physical" not in mark("repaired", "leaf1")
    collector.read_clean()
    daemon.finds({on(t.leaf1[2]): "critical physical"})


def test_a_mark_on_one_rail_leaves_a_reboot_a_reboot(collector, new_daemon,
                                                     story, t):
    rails = [t.host(f"gpu1 mlx5_{i}", t.leaf1[5 + i]) for i in range(4)]
    for adapter in rails:
        story.cycle(adapter, HOUR, 120)
    for adapter in rails:
        story.errors(adapter[1].peer, HOUR - 5, LinkDownedCounter=1,
                     SymbolErrorCounter=3000)
    new_daemon().wait_until_said("recording to")
    assert collector.ibwatch("mark", "repaired", "leaf1", 5).returncode == 0
    assert list(diagnose(collector).values()) == ["info reboot"]


def test_a_repair_covers_the_other_port_of_a_module(collector, daemon, mark,
                                                    story, t):
    for num in 1, 2:
        story.phy(t.leaf1[num], serial="TWIN", since=story.start)
    for _ in range(2):
        for num in 1, 2:
            reseat(collector, t.leaf1[num])
        mark("repaired", "leaf1", 1)
        collector.read_clean()
    assert set(diagnose(collector, "cn002").values()) <= {"info physical"}


def test_a_rack_in_maintenance_may_go_dark(collector, daemon, mark, story, t):
    for n in range(1, 7):
        story.unlink(getattr(t, f"cn00{n}"), 0)
    collector.sweep()
    wait_for(lambda: daemon.report()["verdict"] == "WARNING")
    mark("maintenance", "cn00[1-6]", "--for", "1h")
    wait_for(lambda: daemon.report()["verdict"] == "OK")


@pytest.mark.parametrize("is_running", [True, False])
def test_marks_outlive_their_database(collector, daemon, mark, home,
                                      is_running):
    mark("maintenance", "leaf1", "--for", "1h", "-m", "new fans")
    before = collector.records("mark", "--list")
    if is_running:  # so that all its files move at once
        freeze(daemon.process)
    else:
        daemon.stop()
    for file in list(home.glob("history.db*")):
        file.rename(home / f"old-{file.name}")
    if is_running:
        daemon.process.send_signal(signal.SIGCONT)
    else:
        daemon.start()
    wait_for(lambda: collector.ibwatch("mark", "--list").stdout)
    assert collector.records("mark", "--list") == before != []


def test_a_sweep_that_has_yet_to_come_proves_nothing(new_daemon, collector,
                                                     story, t):
    story.errors(t.leaf1[2], SymbolErrorCounter=5000)
    new_daemon().wait_until_said("recording to")
    assert not collector.ibwatch("mark", "repaired", "cn002").returncode
    [finding] = collector.records("diagnose")
    assert (finding["state"], finding["drain"]) == ("proving", True)


def test_a_mark_lapses_though_nothing_can_be_stored(collector, daemon, mark,
                                                    story, t):
    story.narrow(t.cn001[1], 0)
    collector.sweep()
    daemon.finds({on(t.cn001[1]): "warning degraded"})
    mark("retired", "cn001")
    daemon.finds({})
    with stalled(daemon.db):
        story.restore(t.cn001[1], 0)
        collector.sweep()
        wait_for(lambda: daemon.report()["until"] > story.now)
        story.narrow(t.cn001[1], 0)
        collector.sweep()
        daemon.finds({on(t.cn001[1]): "warning degraded"})
        assert daemon.report(since="15m")["verdict"] == "WARNING"
    wait_for(lambda: query(daemon.db, "SELECT ended FROM marks") != [(None,)])

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What is remembered through restarts, and what ends by itself."""
import pytest

from harness.daemon import query
from harness.findings import diagnose, on
from harness.process import wait_for
from harness.story import HOUR
from harness.web import fetch_json


def break_three_things(story, t):
    story.unlink(t.core1[3], 0)
    story.narrow(t.cn001[1], 0)
    story.unlink(t.leaf2, 0)
    return {on(t.core1[3]): "warning link_down",
            on(t.cn001[1]): "warning degraded",
            on(t.leaf2[0]): "critical switch_down"}


@pytest.mark.parametrize("watched", [True, False])
def test_faults_outlast_restarts(collector, daemon, story, t, watched):
    if not watched:
        daemon.stop()
    collector.tick()
    expected = break_three_things(story, t)
    if watched:
        collector.sweep()
        before = daemon.finds(expected)["findings"]
        daemon.stop()
    collector.restart()
    assert diagnose(collector) == expected
    after = daemon.start().finds(expected)["findings"]
    assert ("has been down since" if watched else "was last seen up at"
            ) in after[1]["summary"]
    assert len(after[0]["affected"]) == 3
    assert daemon.check("cn001").startswith("drain: warning degraded: leaf1 ")
    assert daemon.check("cn004").startswith("drain: critical switch_down")
    assert daemon.check("cn002") == "ok\n"
    if watched:
        assert [(f["id"], f["opened"]) for f in after] == [
            (f["id"], f["opened"]) for f in before]


def test_the_daemon_remembers_without_a_database(collector, new_daemon,
                                                 story, t):
    daemon = new_daemon(db=None)
    daemon.finds({})
    expected = break_three_things(story, t)
    collector.restart()
    daemon.finds(expected)
    assert daemon.report(since="1h")["verdict"] == "CRITICAL"


def test_an_expect_rule_outranks_the_best_rate(collector, daemon, story, t):
    story.narrow(t.cn001[1], 0)
    story.status["settings"] = {"expect": [{"glob": "cn001", "rate": "off"}]}
    story.unlink(t.core1[3], 0)
    collector.restart()
    daemon.finds({on(t.core1[3]): "warning link_down"})


def ended(daemon, table):
    return query(daemon.db, f"SELECT count(ended) FROM {table}")[0][0]


@pytest.mark.parametrize("where", [2, 7])
def test_a_host_with_a_new_adapter(collector, daemon, story, t, where):
    story.remove(t.leaf1[2])
    t.host("cn002 mlx5_3", t.leaf1[where])
    collector.restart()
    wait_for(lambda: ended(daemon, "nodes") == ended(daemon, "cables") == 1)
    daemon.finds({})
    assert daemon.check("cn002") == "ok\n"
    assert diagnose(collector, "cn002") == {}


def test_a_host_must_be_back_whole(collector, new_daemon, story, t):
    rails = [t.host(f"gpu1 mlx5_{n}", t.leaf1[4 + n]) for n in range(3)]
    daemon = new_daemon()
    daemon.finds({})
    lost = on(rails[2][1])
    story.remove(rails[1][1])
    story.remove(rails[2][1])
    t.cable(t.leaf2[8], rails[1][1])
    collector.restart()
    collector.read_clean(5)
    daemon.finds({lost: "warning link_down"})
    t.host("gpu1 mlx5_9", t.leaf2[9])
    collector.sweep()
    daemon.finds({})


def test_another_cable_takes_the_port(collector, daemon, story, t):
    story.remove(t.core1[3])
    t.cable(t.core1[3], t.leaf2[10], "4xHDR")
    collector.restart()
    wait_for(lambda: ended(daemon, "cables") == 1)
    daemon.finds({})


@pytest.mark.parametrize("moved", [(1, 2, 3, 11, 12), (11, 12)])
def test_a_switch_is_swapped(collector, daemon, story, t, moved):
    old, new = t.leaf1, t.switch("leaf1", 12)
    for num, (peer, rate) in list(old.cables.items()):
        story.remove(old[num])
        if num in moved:
            t.cable(new[num], peer, rate)
    collector.restart()
    wait_for(lambda: ended(daemon, "cables") == 5)
    daemon.finds({})
    assert daemon.check("leaf1") == "ok\n"
    assert daemon.check("cn001").startswith("ok" if 1 in moved else "unknown")


def test_a_rail_that_has_lost_its_name(collector, new_daemon, story, t):
    rail = t.host("cn002 mlx5_1", t.leaf2[7])
    daemon, lost = new_daemon(), {on(rail[1]): "warning link_down"}
    daemon.finds({})
    rail.name = "MT4123 ConnectX6 Mellanox Technologies"
    story.unlink(rail, 0)
    collector.read_clean(1)
    daemon.finds(lost)
    assert daemon.check("cn002").startswith("drain")


def test_until_has_the_cabling_of_its_time(collector, daemon, story, t):
    collector.tick()
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
    then, bad = story.now, {on(t.cn002[1]): "critical physical"}
    collector.sweep()
    daemon.finds(bad)
    daemon.has_stored(story.status_record())
    story.remove(t.leaf1[2])
    t.cable(t.leaf1[7], t.cn002[1])
    collector.restart()
    wait_for(lambda: ended(daemon, "cables") == 1)
    assert diagnose(collector, "cn002") == {on(t.cn002[1]): "warning physical"}
    assert diagnose(collector, "cn002", "--until", f"@{then}") == bad


def test_the_last_known_findings(collector, daemon, story, t):
    story.errors(t.leaf1[2], HOUR, SymbolErrorCounter=5000)
    collector.sweep()
    expected = {on(t.cn002[1]): "critical physical"}
    daemon.finds(expected)
    collector.stop()
    for _ in "before a restart", "and after it":
        [finding] = daemon.finds(expected, "UNKNOWN")["findings"]
        assert 0 <= finding["age"] < HOUR
        assert daemon.check("cn002").startswith("unknown: ")
        daemon.stop()
        assert diagnose(collector, status=3) == expected
        assert diagnose(collector, "cn001", status=3) == {}
        assert " s ago: critical physical: " in collector.ibwatch(
            "diagnose", "cn002").stdout
        daemon.start()


def test_a_new_adapter_changes_no_outage_of_another(collector, new_daemon,
                                                    story, t):
    def reasons():
        return [link["why"] for link in fetch_json(
            daemon.address, "/history", node="gpu1 mlx5_0", port=1)["links"]
            if link["event"] == "down"]
    rails = [t.host(f"gpu1 mlx5_{i}", t.leaf1[5 + i]) for i in range(2)]
    story.cycle(rails[0], 3600, 120)
    daemon = new_daemon()
    # The other rail stayed up, so that was no reboot.
    assert reasons() == [None]
    collector.tick()
    story.unlink(rails[1], 0)
    story.remove(rails[1][1])
    new = t.host("gpu1 mlx5_1", t.leaf1[6])
    collector.sweep()
    wait_for(lambda: fetch_json(daemon.address, "/nodes", node=new.name)[
        "guids"] == [new[1].json["guid"]])
    assert reasons() == [None]


def test_a_module_stays_open_through_a_restart(collector, daemon, story, t):
    for num, ago, errors in (1, 600, 5000), (2, 0, 50000):
        story.phy(t.leaf1[num], serial="TWIN", since=story.start)
        story.errors(t.leaf1[num], ago, SymbolErrorCounter=errors)
        collector.sweep()
        expected = {on(t.leaf1[num]): "critical physical"}
        [before] = daemon.finds(expected)["findings"]
    daemon.stop()
    [after] = daemon.start().finds(expected)["findings"]
    assert after["opened"] == before["opened"]

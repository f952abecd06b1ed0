# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What broke stays on record after its repair."""
import csv
import io
import json

import pytest

from harness.daemon import query, stalled
from harness.findings import on
from harness.process import wait_for
from harness.story import DAY, HOUR
from harness.web import fetch_json


def count(daemon, condition):
    return query(daemon.db, f"SELECT count(*) FROM incidents WHERE {condition}"
                 )[0][0]


def pass_time(collector, daemon, seconds):
    """Returns once the notifier has stored what it saw after that time."""
    def drained():
        return query(daemon.db, "SELECT total(drained) FROM incidents")[0][0]
    before = drained()
    collector.ahead += seconds
    collector.sweep()
    wait_for(lambda: drained() >= before + 1000 * (seconds - 1))


def pass_probation(collector, daemon):
    # Until the daemon knows of the repair, all time counts as drained.
    wait_for(lambda: not count(daemon, "state = 'open'"))
    wait_for(lambda: collector.read_clean()
             or not count(daemon, "state = 'proving'"))
    collector.watch(20 * HOUR)
    wait_for(lambda: not count(daemon, "closed IS NULL"))


@pytest.fixture
def fail_for(collector, daemon, story):
    def fail(port, seconds):
        collector.tick()
        story.errors(port, 0, interval=0.001, SymbolErrorCounter=5000)
        collector.sweep()
        wait_for(lambda: count(daemon, "closed IS NULL"))
        pass_time(collector, daemon, seconds)
        collector.ibwatch("mark", "repaired", port.node.name, port.num)
        collector.sweep()
        pass_probation(collector, daemon)
    return fail


def test_repairs_erase_nothing(collector, daemon, fail_for, story, t):
    t.cn001.name = "=cn001 mlx5_0"
    for num in 1, 2, 3:
        story.plug(t.leaf1[num], f"S{num}", since=story.start)
    for port, hours in (t.leaf1[1], 1), (t.leaf1[2], 2), (t.leaf1[2], 6):
        fail_for(port, hours * HOUR)
    daemon.stop()
    found = collector.records("incidents")
    assert [(one["severity"], one["cause"], one["cable"]["serial"],
             round((one["steps"][0]["time"] - one["opened"]) / HOUR),
             round(one["host_hours"]), len(one["repairs"]))
            for one in found] == [("critical", "physical", "S1", 1, 1, 1),
                                  ("critical", "physical", "S2", 2, 2, 1),
                                  ("critical", "physical", "S2", 6, 6, 1)]
    assert collector.records("incidents", "cn002") == found[1:]
    [part] = collector.records("incidents", "--by", "part")
    assert (part["count"], part["installed"], part["failed"]) == (3, 3, 0)
    assert round(part["median_seconds"] / HOUR) == 2
    assert round(part["host_hours"]) == 9
    assert "leaf1" in collector.ibwatch("incidents", "--by", "switch").stdout
    rows = list(csv.DictReader(io.StringIO(
        collector.ibwatch("incidents", "--format", "csv").stdout)))
    assert len(rows) == 3 and rows[0]["peer"] == "'=cn001 mlx5_0"
    query(daemon.db, "UPDATE incidents SET opened = opened - ?1, "
          "closed = closed - ?1", round(collector.ahead * 1000))
    [first] = collector.records("incidents", "--until", "60h")
    assert first["cable"]["serial"] == "S1"
    [last] = collector.records("incidents", "--since", "3h")
    assert round(last["host_hours"]) == 6


@pytest.mark.parametrize("how", ["mark", "serial"])
def test_the_repair_that_closed_it_is_kept(collector, daemon, story, t, how):
    story.plug(t.leaf1[1], "OLD", since=story.start)
    story.errors(t.leaf1[1], 0, interval=0.001, SymbolErrorCounter=5000)
    collector.sweep()
    wait_for(lambda: count(daemon, "closed IS NULL"))
    daemon.stop()  # so that it never sees the repair being proven
    collector.sweep()
    if how == "mark":
        collector.ibwatch("mark", "repaired", "cn001")
    else:
        story.plug(t.leaf1[1], "NEW")
    collector.sweep()
    collector.read_clean()
    daemon.start()
    pass_probation(collector, daemon)
    assert count(daemon, "repairs = 1") == count(daemon, "1") == 1


def test_parts_are_blamed_only_for_their_own_faults(collector, daemon, story,
                                                    t):
    story.plug(t.admin1[1], "SOUND", since=story.start)
    story.plug(t.leaf1[1], "BAD", since=story.start)
    story.status["managers"] = []
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    wait_for(lambda: count(daemon, "serial IS NOT NULL") == 2)
    daemon.stop()  # which stores the inventory
    [part] = collector.records("incidents", "--by", "part")
    assert (part["count"], part["installed"], part["failed"]) == (1, 2, 0)


def host_hours(collector):
    return round(sum(one["host_hours"]
                     for one in collector.records("incidents")), 1)


def test_a_host_with_several_faults_is_drained_once(collector, daemon, story,
                                                    t):
    for n, adapter in enumerate([t.cn002, t.cn004, t.cn006]):
        adapter.name = f"cn001 mlx5_{n + 1}"
    for adapter in t.cn001, t.cn002, t.cn004, t.cn005:
        story.errors(adapter[1].peer, 0, SymbolErrorCounter=5000)
    collector.sweep()
    wait_for(lambda: count(daemon, "cause = 'physical'") == 4)
    pass_time(collector, daemon, HOUR)
    assert host_hours(collector) == 2


def test_time_without_a_collector_is_not_counted(collector, daemon, story, t):
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    wait_for(lambda: count(daemon, "cause = 'physical'"))
    collector.stop()
    wait_for(lambda: count(daemon, "cause = 'collector'"))
    collector.ahead += 5 * HOUR
    collector.sweep()
    collector.start()
    wait_for(lambda: count(daemon, "cause = 'collector' AND closed"))
    pass_time(collector, daemon, HOUR)
    assert host_hours(collector) == 1


def test_a_duplicate_guid_is_told_without_counters(collector, daemon, story,
                                                   t):
    story.unlink(t.core1[3], 0)
    collector.sweep()
    daemon.wait_until_said("opened .* link_down")
    story.status["sweep_age"] = HOUR
    collector.sweep()
    daemon.wait_until_said("opened collector")
    story.relink(t.core1[3], 0)
    story.status.update(managers=[
        {"guid": story.status["sm_guid"], "state": "master"}], duplicates=[
        {"kind": "guid", "value": t.cn001[0].json["guid"],
         "port": t.leaf1[1].json}])
    collector.sweep()
    daemon.wait_until_said("opened .* manager: .* is used twice")
    daemon.stop()
    assert count(daemon, "closed IS NULL") == count(daemon, "1") == 3


def notices(daemon):
    [[note]] = query(daemon.db,
                     "SELECT json FROM notes WHERE subject = 'notices'")
    return json.loads(note)


def waiting(daemon):
    return notices(daemon)["batches"]


def set_waiting(daemon, batches, **more):
    query(daemon.db, "UPDATE notes SET json = ? WHERE subject = 'notices'",
          json.dumps({**notices(daemon), "batches": batches,
                      "to_program": True, **more}))


def test_a_stuck_program_stops_no_record(collector, daemon, new_daemon,
                                         fail_for, story, t):
    wait_for(lambda: query(daemon.db,
                           "SELECT 1 FROM notes WHERE subject = 'notices'"))
    daemon.stop()
    set_waiting(daemon, [[{"id": f"f{n % 150}", "n": n}] for n in range(1000)])
    stuck = new_daemon("--notify", "false")
    stuck.wait_until_said("recording to")
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    stuck.wait_until_said("opened .* physical")
    fail_for(t.leaf1[1], HOUR)
    stuck.wait_until_said("closed .* physical")
    stuck.stop()
    assert [change.get("n") or change["change"] for batch in waiting(daemon)
            for change in batch] == [*range(850, 1000), "opened", "closed"]


def test_one_change_is_no_larger_than_a_batch(collector, daemon, new_daemon,
                                              story, t):
    story.unlink(t.leaf2, 0)
    collector.sweep()
    daemon.wait_until_said("opened .* switch_down")
    daemon.stop()
    [(finding, told)] = notices(daemon)["told"].items()
    told.update(affected=[t.cn004[1].json] * 20000, hosts=["cn004"] * 20000)
    set_waiting(daemon, [], told={finding: told})
    story.relink(t.leaf2, 0)
    collector.sweep()
    new_daemon("--notify", "false")
    [[change]] = wait_for(lambda: waiting(daemon))
    assert 100 << 10 < len(json.dumps(change, separators=",:")) < 256 << 10
    for key in "affected", "hosts":
        assert len(change[key]) + change["left_out"].get(key, 0) == 20000


@pytest.mark.parametrize("table", ["incidents", "notes"])
def test_what_cannot_be_read_at_first_is_not_lost(collector, daemon,
                                                  new_daemon, story, t, table):
    story.unlink(t.core1[3], 0)
    collector.sweep()
    daemon.wait_until_said("opened .* link_down")
    daemon.stop()
    set_waiting(daemon, [[{"id": "waits"}]])
    query(daemon.db, f"ALTER TABLE {table} RENAME TO away")
    second = new_daemon("--notify", "false")
    second.wait_until_said(f"no such table: {table}")
    query(daemon.db, f"ALTER TABLE away RENAME TO {table}")
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    wait_for(lambda: count(daemon, "cause = 'physical'"))
    assert count(daemon, "cause = 'link_down'") == 1
    wait_for(lambda: [change.get("cause") for batch in waiting(daemon)
                      for change in batch if change["id"] != "collector"]
             == [None, "physical"])


def test_a_restart_opens_no_second_one(collector, daemon, story, t):
    story.unlink(t.core1[3], 0)
    story.unlink(t.cn001, 0)  # which is only information
    collector.sweep()
    wait_for(lambda: count(daemon, "closed IS NULL"))
    daemon.stop()
    daemon.start()
    story.relink(t.core1[3], 0)
    collector.read_clean()
    wait_for(lambda: not count(daemon, "closed IS NULL"))
    assert [one["cause"] for one in collector.records("incidents")] == [
        "link_down"]


@pytest.mark.parametrize("is_retired_again", [False, True])
def test_a_retired_host_ends_after_keep(collector, daemon, story, t,
                                        is_retired_again):
    def count_ended():
        collector.sweep()
        daemon.has_stored(story.status_record())
        daemon.finds({})
        daemon.stop()  # which stores the last judgement
        return query(daemon.db, "SELECT (SELECT count(ended) FROM cables),"
                     " count(ended) FROM nodes")[0]
    collector.tick()
    for gone in t.cn006, t.core1[3]:
        story.unlink(gone, 0)
    collector.sweep()
    collector.ibwatch("mark", "retired", "cn006")
    collector.ibwatch("mark", "retired", "core1", 3)
    collector.restart()
    assert count_ended() == (0, 0)
    if is_retired_again:
        query(daemon.db, "INSERT INTO marks (id, kind, time, who, message,"
              " place, guid, num, peer_guid, peer_num) SELECT id + 2, kind,"
              " time, who, message, place, guid, num, peer_guid, peer_num"
              " FROM marks")
    for change in ("marks SET time = time - ? WHERE id <= 2",
                   "spans SET from_time = from_time - ?"):
        query(daemon.db, f"UPDATE {change}", 400 * DAY * 1000)
    daemon.start()
    assert count_ended() == ((0, 0) if is_retired_again else (1, 1))


def test_what_has_ended_goes_after_keep(collector, daemon, new_daemon,
                                        fail_for, story, t):
    fail_for(t.leaf1[1], HOUR)
    collector.watch(DAY)
    old = t.cn006[0].json["guid"]
    t.cn006.guid += 0x10000  # another adapter takes its place
    collector.restart()
    collector.sweep()
    wait_for(lambda: query(daemon.db, "SELECT guid FROM nodes WHERE ended")
             == [(old,)])
    daemon.has_stored(story.status_record())
    daemon.stop()
    assert count(daemon, "cause = 'physical'") == 1
    assert query(daemon.db, "SELECT count(*) FROM cables") == [(13,)]
    for table, columns in (("incidents", "opened closed"),
                           ("nodes", "first_seen last_seen ended"),
                           ("cables", "first_seen last_seen ended")):
        for column in columns.split():
            query(daemon.db, f"UPDATE {table} SET {column} = {column} - ?",
                  45 * DAY * 1000)
    daemon = new_daemon("--keep", "30d")
    wait_for(lambda: not count(daemon, "1") and not query(
        daemon.db, "SELECT 1 FROM nodes WHERE guid = ?", old))
    assert query(daemon.db, "SELECT count(*) FROM cables") == [(12,)]
    assert query(daemon.db, "SELECT count(*) FROM nodes") == [(11,)]


def test_the_page_s_record_does_not_wait_for_the_database(collector, daemon,
                                                          story, t):
    with stalled(daemon.db):
        story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
        collector.sweep()
        daemon.finds({on(t.leaf1[1]): "critical physical"})
        [incident] = fetch_json(daemon.address, "/incidents")["incidents"]
    assert incident["port"] == t.leaf1[1].json


def test_a_short_window_does_not_wait_for_the_database(collector, daemon,
                                                       story, t):
    with stalled(daemon.db):
        story.errors(t.leaf1[1], HOUR, SymbolErrorCounter=5000)
        collector.sweep()
        daemon.finds({on(t.leaf1[1]): "critical physical"})
        assert daemon.report(since="15m")["verdict"] == "CRITICAL"


@pytest.mark.parametrize("apart, change, incidents", [
    (0, "worsened .*: 11", 1), (HOUR, "opened .*: 6", 2)])
def test_dark_hosts_do_not_recover_when_more_go_dark(
        collector, new_daemon, story, t, apart, change, incidents):
    def go_dark(hosts, told):
        collector.tick()
        for host in hosts:
            story.unlink(host, 0)
        collector.sweep()
        daemon.wait_until_said(f"{told} of the fabric's 26 hosts are dark")
    t.cable(t.core1[7], (leaf3 := t.switch("leaf3", 12))[12])
    first = [t.host(f"a{n} mlx5_0", leaf3[n]) for n in range(1, 12)]
    second = [t.host(f"b{n} mlx5_0", t.leaf1[n]) for n in range(4, 11)]
    daemon = new_daemon()
    go_dark(first[:5], "opened .*: 5")
    collector.watch(apart)
    go_dark(second[:5] + first[5:6] if apart else second[:6], change)
    daemon.stop()
    assert [one["state"] for one in collector.records("incidents")] == [
        "open"] * incidents


def test_a_short_window_has_the_cables_that_are_not_stored(collector, daemon,
                                                           story, t):
    with stalled(daemon.db):
        t.cable(t.core1[7], t.leaf1[10])
        collector.sweep()
        wait_for(lambda: daemon.report()["until"] > story.now)
        expected = {on(t.core1[7]): "warning link_down"}
        story.remove(t.core1[7])
        collector.restart()
        daemon.finds(expected)
        assert daemon.report(since="15m")["verdict"] == "WARNING"


def test_no_incident_is_forgotten_before_it_is_stored(collector, daemon, story,
                                                      t):
    story.unlink(t.core1[3], 0)
    collector.sweep()
    wait_for(lambda: count(daemon, "closed IS NULL"))
    with stalled(daemon.db):
        story.relink(t.core1[3], 0)
        collector.sweep()
        wait_for(lambda: fetch_json(daemon.address, "/incidents")[
            "incidents"][0]["closed"])
        collector.watch(26 * HOUR)
        wait_for(lambda: daemon.report()["until"] > story.now)
    wait_for(lambda: count(daemon, "outcome = 'recovered'"))

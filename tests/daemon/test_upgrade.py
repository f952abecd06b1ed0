# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""In a stored history, what was open goes on and what was closed stays so.

Each file has one incident, of 4,200 receive errors at the link of cn002."""
import json
import re
import time

import pytest

from harness.admin import Admin, lives
from harness.daemon import from_sql, query
from harness.findings import by_place, on
from harness.story import DAY, HOUR, MINUTE
from harness.topology import Topology


@pytest.fixture
def t():
    """The fabric of the stored files."""
    made = Topology()
    leaf = made.switch("leaf1", 4)
    for num, name in enumerate(["admin1", "cn002", "cn003"], 1):
        made.host(f"{name} mlx5_0", leaf[num])
    return made


@pytest.fixture
def start(collector, new_daemon, story):
    def some_time_after_the_history(seconds=HOUR):
        [[end]] = query(collector.db, "SELECT end_time FROM extent")
        collector.ahead = end / 1000 + seconds - time.time()
        collector.restart()
        return Admin(collector, new_daemon("--keep", "9999d"))
    return some_time_after_the_history


@pytest.fixture
def db(collector):
    """Of schema 3, and without its mark."""
    query(from_sql(collector.db, 3), "DELETE FROM marks")
    return collector.db


def told(admin, t):
    """What was notified before a fault that comes only now."""
    admin.prove()
    admin.errors(t.leaf1[3])
    admin.daemon.wait_until_said("opened .*cn003")
    return re.findall(r"(opened|worsened|closed) .*cn002",
                      admin.daemon.output.read_text())


def mark_repaired(db, seconds):
    """So long after the fault. Returns it as a finding has it."""
    query(db, "INSERT INTO marks (id, kind, time, who, message, place, guid, "
          "num, peer_guid, peer_num, severity, cause) SELECT 1, 'repaired', "
          "opened + ?, 'ann', 'reseated', '', guid, num, peer_guid, peer_num, "
          "severity, cause FROM incidents", 1000 * seconds)
    [[ms]] = query(db, "SELECT time FROM marks")
    return {"id": 1, "time": ms / 1000, "who": "ann", "message": "reseated"}


def close(db, seconds, *repairs):
    [[record]] = query(db, "SELECT record FROM incidents")
    query(db, "UPDATE incidents SET closed = opened + ?, repairs = ?, "
          "record = ?, told = NULL", 1000 * seconds, len(repairs),
          json.dumps({**json.loads(record), "repairs": repairs}))


@pytest.mark.parametrize("pause", [HOUR, 3 * DAY])
def test_an_open_fault_goes_on_and_is_not_told_again(db, start, t, pause):
    [[name, opened]] = query(db, "SELECT finding, opened FROM incidents")
    admin = start(pause)
    assert told(admin, t) == []
    [finding] = [f for f in admin.wait(2 * DAY) if f["id"] == name]
    assert (finding["severity"], finding["drain"]) == ("critical", True)
    assert finding["opened"] == opened / 1000
    assert lives(admin.record("cn002")) == [("open", None, "cable")]


def test_an_open_warning_ends_by_itself(db, start, t):
    query(db, "UPDATE errors SET PortRcvErrors = 400")
    query(db, "DELETE FROM totals")
    query(db, "UPDATE incidents SET severity = 'warning', "
          "record = replace(record, 'critical', 'warning')")
    admin = start()
    assert by_place(admin.look())[on(t.leaf1[2])] == "warning physical"
    assert admin.wait(DAY + HOUR) == []
    assert lives(admin.record("cn002")) == [("closed", "recovered", None)]


def test_a_repair_that_was_marked_is_proven(db, start):
    mark_repaired(db, 0.1)
    admin = start()
    admin.look()
    admin.prove()
    assert admin.daemon.check("cn002").startswith("ok")
    [incident] = admin.record("cn002")
    assert incident["state"] == "probation"
    assert [step["who"] for step in incident["steps"]] == ["ann"]


def test_a_repaired_fault_stays_closed(db, start, t):
    close(db, 2 * MINUTE, mark_repaired(db, 0.1))
    admin = start()
    assert told(admin, t) == []
    assert admin.daemon.check("cn002").startswith("ok")
    [incident] = admin.record("cn002")
    assert (incident["outcome"], len(incident["steps"])) == ("repaired", 1)


def test_a_fault_that_has_aged_out_stays_closed(db, start, t):
    close(db, DAY)
    admin = start(DAY + HOUR)
    assert told(admin, t) == []
    assert admin.daemon.check("cn002").startswith("ok")
    assert lives(admin.record("cn002")) == [("closed", "recovered", None)]


def test_the_command_reads_an_old_file_and_leaves_it(collector, db):
    assert [(one["state"], one["severity"])
            for one in collector.records("incidents")] == [
                ("open", "critical")]
    assert query(db, "PRAGMA user_version") == [(3,)]


def test_a_stored_probation_goes_on(collector, start, t):
    from_sql(collector.db, 4)
    [mark] = collector.records("mark", "--list")
    assert mark["did"] == "cleaned"
    admin = start()
    admin.wait(2 * DAY)
    [finding] = admin.errors(t.leaf1[2])
    assert [(step["did"], bool(step["failed"]))
            for step in finding["steps"]] == [("cleaned", True)]
    assert finding["next"]["did"] == "cable"


def test_a_stored_drop_counts_for_a_month(collector, start, t):
    from_sql(collector.db, 4)
    admin = start(2 * DAY)
    seen = []
    for _ in range(2):
        admin.wait(2 * DAY)
        seen.append(by_place(admin.drop(t.leaf1[3]))[on(t.leaf1[3])])
    assert seen == ["info link_down", "warning flapping"]


def test_a_cable_that_a_fault_ended_with_stays_bad(db, start, story, t):
    [[opened]] = query(db, "SELECT opened FROM incidents")
    close(db, 2 * MINUTE, {
        "id": None, "time": opened / 1000 + 1, "who": "ibwatch",
        "message": "serial NEW in place of MT2119VS01234"})
    admin = start(3 * DAY)
    admin.look()
    [finding] = admin.swap(t.leaf1[3], "MT2119VS01234")
    assert "was found bad" in finding["summary"]

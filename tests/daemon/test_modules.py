# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A cable is known by its serial, wherever it goes."""
import pytest

from harness.daemon import query
from harness.findings import diagnose, on
from harness.process import wait_for
from harness.story import DAY


@pytest.fixture
def fail(collector, daemon, story):
    def with_errors(port):
        collector.tick()
        story.errors(port, 0, SymbolErrorCounter=500)
        collector.sweep()
        return wait_for(lambda: [
            f for f in daemon.report()["findings"]
            if f["port"] == port.json and "counted" in f["summary"]])[0]
    return with_errors


@pytest.fixture
def plug(collector, daemon, story):
    def cable(port, serial):
        collector.tick()
        story.plug(port, serial)
        collector.sweep()
        wait_for(lambda: query(
            daemon.db, "SELECT 1 FROM modules WHERE serial = ? AND guid = ?"
            " AND num = ?", serial, port.json["guid"], port.num))
    return cable


def test_a_new_serial_is_a_repair(collector, daemon, plug, fail, t):
    plug(t.leaf1[1], "OLD")
    assert "Reseat" in fail(t.leaf1[1])["action"]
    plug(t.leaf1[1], "NEW")
    [finding] = daemon.finds({on(t.leaf1[1]): "warning physical"})["findings"]
    assert finding["proving"] and finding["drain"]
    collector.read_clean()
    on_probation = {on(t.leaf1[1]): "info physical"}
    daemon.finds(on_probation)
    assert diagnose(collector) == on_probation
    daemon.stop()
    daemon.start().finds(on_probation)
    finding = fail(t.leaf1[1])
    assert (finding["part"], finding["next"]["did"]) == ("port", "port")
    assert "has outlived a new cable" in finding["action"]
    assert [(step["did"], step["left"], step["came"])
            for step in finding["steps"]] == [("cable", ["OLD"], ["NEW"])]
    assert [r["message"] for r in finding["repairs"]] == [
        "serial NEW in place of OLD"]
    plug(t.leaf2[1], "OLD")  # which was never to blame
    daemon.finds({on(t.leaf1[1]): "warning physical"})


def test_a_new_transceiver_at_each_end_is_a_repair(collector, daemon, story,
                                                   fail, t):
    for serials in "AB", "CB", "CD":
        collector.tick()
        for end, serial in zip((t.leaf1[1], t.cn001[1]), serials):
            story.phy(end, serial=serial)
        collector.sweep()
        wait_for(lambda: {(serial,) for serial in serials} <= set(
            query(daemon.db, "SELECT serial FROM modules")))
    assert [r["message"] for r in fail(t.leaf1[1])["repairs"]] == [
        "serial C in place of A", "serial D in place of B"]


def test_a_sound_cables_successor_starts_afresh(plug, fail, t):
    plug(t.leaf1[1], "OLD")
    plug(t.leaf1[1], "NEW")
    assert "Reseat" in fail(t.leaf1[1])["action"]


def test_a_bad_cable_brings_its_record(collector, daemon, plug, fail, t):
    plug(t.leaf1[1], "BAD")
    plug(t.leaf1[2], "BAD")  # another leg of a split cable
    fail(t.leaf1[1])
    plug(t.leaf1[1], "NEW")
    plug(t.leaf2[1], "BAD")
    collector.read_clean()
    on_probation = {on(t.leaf1[1]): "info physical"}
    finding, _ = daemon.finds({on(t.leaf2[1]): "warning physical",
                               **on_probation})["findings"]
    assert "serial BAD may be bad" in finding["summary"]
    assert not finding["drain"]
    assert collector.ibwatch("mark", "dismissed", "leaf2", 1).returncode == 0
    collector.read_clean()
    daemon.finds(on_probation)
    assert "failed in two places" in fail(t.leaf2[1])["action"]


def test_the_judgement_that_proves_a_repair_knows_the_bad_cable(
        collector, daemon, plug, fail, t):
    plug(t.leaf1[1], "BAD")
    fail(t.leaf1[1])
    plug(t.leaf1[1], "NEW")
    plug(t.leaf2[1], "BAD")
    daemon.stop()  # so that the command's judgement is the first
    collector.read_clean()
    assert diagnose(collector) == {on(t.leaf1[1]): "info physical",
                                   on(t.leaf2[1]): "warning physical"}


@pytest.mark.parametrize("errors, rises", [
    ([100, 200, 400, 800], True), ([800, 700, 900, 800], False),
    ([1, 2, 4, 8], False)])
def test_a_rate_that_rises_for_days(collector, daemon, story, t, errors,
                                    rises):
    for count in errors:
        collector.ahead += DAY + 1
        collector.tick()
        story.status["sweeps"] += 1
        story.phy(t.leaf1[1], bits=6.4e16, effective_errors=count,
                  effective_limit=1e-13)
        collector.sweep()
        wait_for(lambda: query(
            daemon.db, "SELECT 1 FROM steps WHERE series AND to_time >= ?",
            int(1000 * story.now)))
    daemon.stop()
    report = daemon.start().finds(
        {on(t.leaf1[1]): "info physical"} if rises else {})
    assert diagnose(collector) == (
        {on(t.leaf1[1]): "info physical"} if rises else {})
    for finding in report["findings"]:
        assert ("over 4 days from 1.6e-15 to 1.3e-14, or 2.0 times a day; at"
                " that pace it reaches the limit of 1e-13 in about 3 d"
                in finding["summary"])

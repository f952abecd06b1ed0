# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Several sockets: other subnets, or other collectors on the same one."""
import copy
import random
import time

import pytest

from harness import topology
from harness.daemon import query
from harness.findings import diagnose, on
from harness.process import wait_for
from harness.stand_in import StandIn
from harness.story import Story
from harness.web import fetch


@pytest.fixture
def add_collector(home, cleanup):
    def add(fabric):
        (home / "2").mkdir()
        story = Story(fabric, home / "2", now=round(time.time(), 3))
        story.status["run"] = "70000001"
        second = StandIn(story, home / "2").start()
        cleanup.callback(second.stop)
        return second
    return add


def other_subnet(t):
    """cn001 has its second adapter there."""
    other = topology.small()
    for node in other.nodes:
        node.guid += 0x1000000
        node.name = "cn001 mlx5_1" if node is other.cn001 else "b-" + node.name
    return other


def total(daemon):
    [[n]] = query(daemon.db, "SELECT total(SymbolErrorCounter) FROM errors")
    return n


def stored_all(daemon, *collectors):
    for c in collectors:
        wait_for(lambda: query(daemon.db, "SELECT seq FROM runs WHERE run = ?",
                               c.status["run"]) == [(c.status["seq"],)])


def test_two_subnets(collector, add_collector, new_daemon, t):
    b = other_subnet(t)
    second = add_collector(b)
    daemon = new_daemon("--socket", second.socket)
    second.story.unlink(b.cn001, 30)
    collector.story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
    collector.sweep()
    second.sweep()
    expected = {on(b.cn001[1]): "warning link_down",
                on(t.cn002[1]): "critical physical"}
    assert "1 of the host's 2 rails" in str(daemon.finds(expected))
    assert daemon.check("cn001").startswith("drain: warning link_down")
    assert daemon.check("b-cn002") == "ok\n"
    assert diagnose(collector, "--socket", second.socket) == expected

    # What nobody sees is not called dead, nor fine.
    second.stop()
    report = daemon.finds({on(t.cn002[1]): "critical physical"}, "UNKNOWN")
    assert str(second.socket) in report["why"]
    assert daemon.check("cn003") == "ok\n"
    assert daemon.check("cn002").startswith("drain")
    for node in "cn001", "b-cn002":
        assert daemon.check(node).startswith("unknown")
    assert "ibwatch_sockets_stale 1" in fetch(daemon.address, "/metrics").text
    daemon.wait_until_said("opened collector")
    assert "closed" not in daemon.output.read_text()


@pytest.mark.parametrize("seed", range(3))
def test_an_error_counts_once(collector, add_collector, new_daemon, t, seed):
    def read(c):
        before = c.story.now
        c.tick()
        if counter > seen[c]:
            c.story.errors(t.leaf1[2], 0, interval=round(
                c.story.now - read_at.get(c, before), 3),
                SymbolErrorCounter=counter - seen[c])
        seen[c], read_at[c] = counter, c.story.now
        c.sweep()
    rng, second = random.Random(seed), add_collector(copy.deepcopy(t))
    daemon = new_daemon("--socket", second.socket)
    counter, seen, read_at = 0, {collector: 0, second: 0}, {}
    for step in range(60):
        counter += rng.choice([0, 0, 1, 30])
        read(rng.choice([collector, second]) if step < 45 else second)
        if step == 20:  # both have told all, so no credit is half used
            read(collector)
            read(second)
            stored_all(daemon, collector, second)
            daemon.stop()
        if step == 30:
            daemon.start()
        if step == 45:
            stored_all(daemon, collector)
            collector.stop()
    stored_all(daemon, second)
    assert total(daemon) == counter
    wait_for(lambda: f"counted {counter} symbol" in str(daemon.report()))
    assert daemon.report()["verdict"] != "UNKNOWN"


def test_one_that_was_blind_for_an_hour(collector, add_collector, new_daemon,
                                        t):
    second = add_collector(copy.deepcopy(t))
    daemon = new_daemon("--socket", second.socket)
    for ago in range(3541, 0, -60):
        second.story.errors(t.leaf1[2], ago, interval=60,
                            SymbolErrorCounter=10)
    second.sweep()
    stored_all(daemon, second)
    collector.story.errors(t.leaf1[2], 0, interval=3600,
                           SymbolErrorCounter=607)
    collector.sweep()
    stored_all(daemon, collector)
    assert total(daemon) == 607


def test_a_link_event_counts_once(collector, add_collector, new_daemon, t):
    second = add_collector(t)
    daemon = new_daemon("--socket", second.socket)
    for ago in 9, 5:
        for c in collector, second:
            c.story.cycle(t.core1[3], ago, 1)
            c.sweep()
    stored_all(daemon, collector, second)
    assert "went down twice" in str(
        daemon.finds({on(t.core1[3]): "info flapping"}))
    assert query(daemon.db, "SELECT count(*) FROM events") == [(4,)]


def test_the_second_takes_over_from_a_stale_one(collector, add_collector,
                                                new_daemon, t):
    second = add_collector(t)
    daemon = new_daemon("--socket", second.socket)
    collector.story.status.update(sweep_age=900, sm_state="standby")
    collector.tell()
    wait_for(lambda: "stale" in str(daemon.report()["caveats"]))
    second.story.narrow(t.cn001[1], 0)
    second.sweep()
    report = daemon.finds({on(t.cn001[1]): "warning degraded"}, "WARNING")
    assert any("stale" in text for text in report["caveats"])


def test_a_frozen_collector_is_doubted_before_it_is_given_up(collector,
                                                             daemon):
    with collector.lock:
        wait_for(lambda: daemon.check("cn001") != "ok\n")
        # Once it is given up, the reason is "no answer in 10 s".
        for path, node in [("/check", "cn001"), ("/drain", []),
                           ("/diagnose", []), ("/job", "cn001")]:
            assert "has stopped answering" in fetch(daemon.address, path,
                                                    node=node).text
    wait_for(lambda: daemon.check("cn001") == "ok\n")


def test_nobody_waits_for_a_frozen_standby(add_collector, new_daemon, t,
                                           monkeypatch):
    def serve(client):
        callers.append(client)
        StandIn._serve(second, client)
    second, callers = add_collector(t), []
    monkeypatch.setattr(second, "_serve", serve)
    daemon = new_daemon("--socket", second.socket)
    daemon.finds({})
    with second.lock:
        callers.clear()
        wait_for(lambda: callers and "no answer" in str(daemon.report()))
        assert fetch(daemon.address, "/job", node="cn001").status == 200
        assert fetch(daemon.address, "/history", node="cn001",
                     port=1).status == 200
        assert len(callers) == 1  # the watcher's next try

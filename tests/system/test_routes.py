# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Forwarding tables from both hosts, against ibtracert."""
import collections
import itertools
import re

import pytest

from harness import topology
from harness.findings import on, place
from harness.opensm import ibwatch, records
from harness.process import wait_for

WIDE = topology.fat_tree(8, 2, 20)


@pytest.fixture
def t():
    fabric = topology.fat_tree(3, 2, 2)
    fabric.host("cn005 mlx5_1", fabric.switch("annex", 4)[1])
    fabric.leaf1.ports += 2
    fabric.cable(fabric.annex[2], fabric.leaf1[5])
    fabric.host("admin2 mlx5_0", fabric.leaf1[6])
    return fabric


def traced(sim, a, b):
    """Each cable's sending port, and the name that it leads to."""
    text = sim.run("ibtracert", sim.lid(a[1]), sim.lid(b[1]))
    return [(int(num), name) for num, name in
            re.findall(r'^\[(\d+)\] -> .* "(.*)"$', text, re.M)]


def path(sm, a, b):
    return sm.records("path", hex(a.guid), hex(b.guid))


def is_as_traced(sm, sim, a, b):
    return [(hop["port"]["num"], hop["peer"]["name"])
            for hop in path(sm, a, b)] == traced(sim, a, b)


@pytest.mark.both_hosts
def test_paths_are_those_of_ibtracert(sm, sim, t):
    pairs = list(itertools.permutations([t.admin1, t.cn001, t.cn003, t.cn004,
                                         t.cn005], 2))
    wait_for(lambda: sm.status()["routes"] == 6)
    assert all(is_as_traced(sm, sim, *pair) for pair in pairs)
    routings = sm.status()["routings"]
    sm.rediscover()
    sm.sweep()
    assert sm.status()["routings"] == routings
    sim.unlink(t.spine1[2])
    sm.rediscover()
    wait_for(lambda: sm.status()["routings"] > routings)
    assert all(is_as_traced(sm, sim, *pair) for pair in pairs)
    assert [hop["peer"]["name"] for hop in path(sm, t.cn001, t.leaf1)] == [
        "leaf1"]
    dump = sm.directory / "dump"
    sm.ibwatch("dump", dump)
    assert records(ibwatch("--from", dump, "--json", "path", "cn001",
                           "cn003")) == path(sm, t.cn001, t.cn003)


def test_pairs_are_those_of_every_path(sm, sim, t):
    hosts = [node for node in t.nodes if not node.is_switch]
    job = [t.cn001, t.cn002, t.cn004]

    def crossings(among):
        return collections.Counter(
            place(hop["port"], hop["peer"])
            for a, b in itertools.permutations(among, 2)
            if a.name.split()[0] != b.name.split()[0]
            for hop in path(sm, a, b))
    # Three of one switch would be one finding on that.
    trunks = [t.spine1[1], t.spine1[3], t.spine2[1], t.spine2[2]]
    for port in trunks:
        sim.set(port, SymbolErrorCounter=5000)
    sm.sweep()
    findings, expected = sm.records("diagnose"), crossings(hosts)
    assert {place(f["port"], f["peer"]): f["pairs"] for f in findings} == {
        on(port): expected[on(port)] for port in trunks}
    counts = [f["pairs"] for f in findings]
    assert counts == sorted(counts, reverse=True) and len(set(counts)) > 1
    since = max(r["since"] for r in sm.client.ask("routes"))
    expected = crossings(job)
    assert {place(f["port"], f["peer"]): (f["where"], f["pairs"], f["share"])
            for f in sm.records("job", "cn00[1,2,4]", f"--since=@{since}")
            } == {on(port): ("path", expected[on(port)],
                             pytest.approx(expected[on(port)] / 6))
                  for port in trunks if expected[on(port)]}
    assert [len(hop["findings"]) for hop in path(sm, t.cn001, t.cn004)] == [
        0, 1, 1, 0]


def test_a_standby_has_no_routes(standby):
    result = standby.ibwatch("path", "cn001", "cn004")
    assert result.returncode == 3 and "standby" in result.stderr


def test_the_poller_tells_adaptive_routing(lab):
    poller = lab.poller(manager=lab.manager())
    poller.rewrite(adaptive=1)
    poller.start()
    assert "adaptive" in poller.ibwatch("path", "cn001", "cn004").stderr
    poller.rewrite()
    poller.rediscover()
    assert "adaptive" in poller.ibwatch("path", "cn001", "cn004").stderr


@pytest.fixture
def wide(new_lab):
    """A poller on a fabric whose LIDs take three blocks of a table."""
    lab = new_lab(WIDE)
    return lab.poller(manager=lab.manager()).start()


def table_queries(poller):
    return [p for p in poller.whole_pass() if p.is_smp and p.attribute == 0x19]


def test_a_reboot_costs_one_block_a_switch(wide):
    t, sim = WIDE, wide.sim
    for change in sim.unlink, sim.relink:
        change(t.cn100)
        wide.manager.rediscover()
        for _ in range(4):
            queries = table_queries(wide)
            assert len(queries) <= 10 and {p.data[1] for p in queries} == {1}
    assert not wide.status()["routes_stale"]
    assert is_as_traced(wide, sim, t.cn001, t.cn100)


def test_tables_are_read_once_the_manager_has_settled(wide):
    t, sim = WIDE, wide.sim
    sim.unlink(t.spine1[1])
    wide.manager.rediscover()
    wait_for(lambda: not table_queries(wide), "a pass that waits")
    assert wide.status()["routes_stale"]
    assert len(table_queries(wide)) == 3 * 10
    assert not wide.status()["routes_stale"]
    assert is_as_traced(wide, sim, t.cn001, t.cn100)


def test_a_route_that_changes_unasked_has_all_read(wide):
    wide.rewrite(misroute=70, via=1)
    wait_for(lambda: table_queries(wide) and wide.status()["routes_stale"])
    assert len(table_queries(wide)) == 3 * 10


def test_a_dead_end_is_read_in_every_pass(wide):
    t = WIDE
    lid = int(wide.sim.lid(t.cn100[1]))
    wide.rewrite(misroute=lid, via=255)
    wide.rediscover()
    for _ in range(4):
        assert lid // 64 in {p.data[23] for p in table_queries(wide)}


def test_a_new_manager_makes_the_tables_stale(lab, t):
    manager = lab.manager()
    poller = lab.poller(t.cn001, manager).start()
    assert "were read" in poller.ibwatch("path", "cn001", "cn004").stderr
    manager.stop()
    lab.manager(t.admin2)
    assert not table_queries(poller) and poller.status()["routes_stale"]
    assert "stale" in poller.ibwatch("path", "cn001", "cn004").stderr
    assert table_queries(poller) and not poller.status()["routes_stale"]


def test_reading_routes_can_be_turned_off(lab):
    poller = lab.poller(manager=lab.manager()).start()
    poller.configure("read_routes = off")
    assert not table_queries(poller) and poller.status()["routes"] == 0
    result = poller.ibwatch("path", "cn001", "cn004")
    assert result.returncode == 3 and "read_routes" in result.stderr

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The rules on what OpenSM really reports. Their cases are in tests/rules."""
import random
import re

import pytest

from harness import topology
from harness.findings import diagnose, on
from harness.opensm import ibwatch, records
from harness.process import wait_for


def cycle(sm, where, times=1):
    for _ in range(times):
        for change in sm.sim.unlink, sm.sim.relink:
            change(where)
            sm.rediscover()


def test_old_errors_and_those_of_another_cable_drain_nothing(lab, sim, t):
    sim.set(t.leaf1[1], SymbolErrorCounter=9000)
    sm = lab.opensm().start()
    sim.set(t.leaf1[2], SymbolErrorCounter=9000)
    sm.sweep()
    sim.unlink(t.cn002)
    sim.link(t.cn002[1], t.leaf1[5])
    sm.rediscover()
    assert diagnose(sm) == {on(t.leaf1[1]): "warning physical"}
    [finding] = sm.records("diagnose")
    assert "of unknown age" in finding["summary"] and not finding["drain"]


def test_a_reboot_and_its_noise_are_only_info(sm, sim, t):
    cycle(sm, t.cn001)
    for num in 1, 2:  # cn002 is back before OpenSM has looked
        sim.set(t.leaf1[num], LinkDownedCounter=1, SymbolErrorCounter=30000,
                PortXmitDiscards=500)
    sm.sweep()
    # That sweep may have read cn002 before its drop, so it takes another.
    assert on(t.cn002[1]) not in diagnose(sm)
    sm.sweep()
    assert diagnose(sm) == {on(t.cn001[1]): "info reboot",
                            on(t.cn002[1]): "info reboot"}


def test_a_switch_that_restarts_is_one_finding(sm, sim, t):
    cycle(sm, t.leaf1)
    for num in 1, 2, 3, 11, 12:
        sim.set(t.leaf1[num].peer, LinkDownedCounter=1)
    sm.sweep()
    sm.sweep()
    assert diagnose(sm) == {on(t.leaf1[0]): "info reboot"}


def test_faults_outlast_a_restart_of_opensm(lab, sm, sim, t):
    daemon = lab.daemon(sm).start()
    daemon.finds({})
    sm.stop()
    sim.unlink(t.core1[3])
    sim.unlink(t.leaf2)
    sm.start()
    sim.enable(t.leaf1[1], "width", 1)
    cycle(sm, t.cn001)
    expected = {on(t.core1[3]): "warning link_down",
                on(t.cn001[1]): "warning degraded",
                on(t.leaf2[0]): "critical switch_down"}
    daemon.finds(expected)
    sm.stop()
    daemon.finds(expected, "UNKNOWN")
    daemon.stop()
    sm.start()
    assert diagnose(sm) == {}
    assert diagnose(sm, "--db", daemon.db) == expected
    daemon.start().finds(expected)


@pytest.mark.parametrize("where", [2, 7])
def test_a_host_that_is_back_with_a_new_adapter(new_lab, t, where):
    new = t.host("cn002 mlx5_0", t.leaf2[9])
    lab = new_lab(t)
    lab.sim.unlink(new)
    sm = lab.opensm().start()
    lab.sim.unlink(t.leaf1[2])
    sm.rediscover()
    lab.sim.link(new[1], t.leaf1[where])
    sm.rediscover()
    assert diagnose(sm) == {}
    assert sm.records("port", "CN002", 1)[0]["port"] == new[1].json


def test_a_disabled_port(sm, sim, t):
    sim.unlink(t.core1[3])
    sim.enable(t.core1[3], "disable")
    sm.rediscover()
    [finding] = sm.records("diagnose")
    assert '"core1" port 3 is disabled' in finding["summary"]


def test_limits_window_and_dump(sm, sim, t, tmp_path):
    sim.set(t.leaf1[1], SymbolErrorCounter=40)
    sm.sweep()
    assert diagnose(sm) == {}
    sm.configure("[Diagnose]\r\nBit_Error_Rate = 1E-13\r\n")
    wait_for(lambda: diagnose(sm) == {on(t.cn001[1]): "warning physical"})
    sm.ibwatch("dump", tmp_path / "dump")
    assert records(ibwatch("--from", tmp_path / "dump", "--json", "diagnose")
                   ) == sm.records("diagnose")
    wait_for(lambda: diagnose(sm, "--since", "0.5s") == {})
    assert diagnose(sm, "--since", "2020-02-29") != {}


def test_it_never_says_fine_when_it_cannot_tell(lab, sim, t):
    def refusal(*words):
        result = sm.ibwatch("diagnose", *words)
        assert result.returncode == 3 and result.stdout.startswith("UNKNOWN: ")
        return result.stdout
    sm = lab.opensm()
    assert "no socket" in refusal()
    sm.start(warm=False)
    assert "warming up" in refusal()
    sm.warm_up()
    assert 'no node matches "cn999"' in refusal("cn001", "cn999")
    assert "not a time" in refusal("--since", "soon")
    assert "No such file" in refusal("--db", lab.directory / "none.db")
    sm.console("perfmgr disable")
    assert "performance manager is off" in refusal("cn001")
    sm.console("perfmgr enable")
    sim.unlink(t.admin1)
    sm.console("resweep heavy")
    wait_for(lambda: sm.status()["nodes"] == 1)
    assert "own link is down" in refusal()
    assert diagnose(sm, status=3) == {on(t.admin1[1]): "critical link_down"}


@pytest.mark.parametrize("seed", range(4))
def test_several_faults_at_once(new_lab, seed):
    rng = random.Random(seed)
    t = topology.fat_tree(12, 4, 6)
    sm = new_lab(t).opensm().start()
    sim = sm.sim
    dead, *leaves = rng.sample([n for n in t.nodes
                                if re.match(r"leaf(?!1$)", n.name)], 9)
    hosts = [leaf[rng.randint(1, 6)] for leaf in leaves]
    trunks = [leaf[rng.randint(7, 10)] for leaf in leaves]
    bad, flapping, narrow, keyed = (rng.choice(pair)
                                    for pair in zip(hosts[:4], trunks))
    pulled, rebooted, slow = trunks[4], hosts[5], hosts[6]

    sim.enable(narrow, "width", 1)
    cycle(sm, narrow)
    cycle(sm, rebooted)
    sim.unlink(pulled)
    sim.unlink(dead)
    sm.rediscover()
    sm.sweep()
    sim.set(rng.choice([bad, bad.peer]),
            SymbolErrorCounter=rng.randint(2000, 40000))
    for port in flapping, flapping.peer:
        sim.set(port, LinkDownedCounter=4)
    sim.set(keyed, PortXmitConstraintErrors=40)
    sim.set(slow, PortXmitWait=2**32 - 1, PortXmitDiscards=900)
    sim.set(trunks[6].peer, PortXmitWait=2**32 - 1)
    for leaf in leaves:
        sim.set(leaf[rng.randint(1, 10)], PortRcvRemotePhysicalErrors=5000)
    sim.set(hosts[7], SymbolErrorCounter=2)
    sm.sweep()
    assert diagnose(sm) == {
        on(bad): "critical physical", on(dead[0]): "critical switch_down",
        on(flapping): "warning flapping", on(narrow): "warning degraded",
        on(keyed): "warning configuration", on(pulled): "warning link_down",
        on(slow): "warning congestion", on(rebooted): "info reboot"}


def test_a_collector_that_is_cut_off_drains_nobody(lab, sim, t):
    sm = lab.opensm(t.cn001).start()
    daemon = lab.daemon(sm).start()
    daemon.finds({})
    with sm.looking_away():
        for num in 11, 12:
            sim.unlink(t.leaf1[num])
    sm.rediscover()
    sm.sweep()
    daemon.finds({on(t.leaf1[0]): "critical switch_down"}, "UNKNOWN")
    for host in "cn002", "cn005":
        assert daemon.check(host).startswith("unknown: the subnet manager is")

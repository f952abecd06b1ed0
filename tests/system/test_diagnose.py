# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Each cause, and each look-alike that must not be blamed."""
import random
import re

import pytest

from harness import topology
from harness.opensm import ibwatch, records
from harness.process import wait_for


def place(*ends):
    return frozenset((end["guid"], end["num"]) for end in ends if end)


def on(port):
    """A cable, or with port 0 a switch."""
    return place(port.json, port.num and port.peer.json)


def diagnose(sm, *words, status=None):
    """{place: "severity cause"}. The exit status must agree with it."""
    result = sm.ibwatch("--json", "diagnose", *words)
    findings = records(result)
    ranks = [["info", "warning", "critical"].index(f["severity"])
             for f in findings]
    assert ranks == sorted(ranks, reverse=True)
    assert result.returncode == (status or max(ranks, default=0)), result
    found = {place(f["port"], f["peer"]): f"{f['severity']} {f['cause']}"
             for f in findings}
    assert len(found) == len(findings)
    return found


def cycle(sm, where, times=1):
    for _ in range(times):
        for change in sm.sim.unlink, sm.sim.relink:
            change(where)
            sm.rediscover()


def test_a_healthy_fabric(sm):
    result = sm.ibwatch("diagnose")
    assert result.returncode == 0
    assert result.stdout.startswith("OK: no findings since 2")
    assert diagnose(sm) == {}


@pytest.mark.parametrize("errors, on_edr, on_hdr", [
    ({"SymbolErrorCounter": 1}, None, None),
    ({"SymbolErrorCounter": 400}, "warning", "info"),
    ({"SymbolErrorCounter": 400, "PortRcvErrors": 400}, "warning", "warning"),
    ({"SymbolErrorCounter": 2000}, "critical", "critical"),
    ({"LinkErrorRecoveryCounter": 1}, None, None),
    ({"LinkErrorRecoveryCounter": 5}, "warning", "warning"),
    ({"LocalLinkIntegrityErrors": 1}, "warning", "warning"),
    ({"ExcessiveBufferOverrunErrors": 15}, "critical", "critical"),
    ({"VL15Dropped": 5000}, None, None)])
def test_physical_errors_by_the_link_s_speed(sm, t, errors, on_edr, on_hdr):
    expected = {t.cn001[1]: on_edr, t.leaf2[11]: on_hdr}
    for port in expected:
        sm.sim.set(port, **errors)
    sm.sweep()
    assert diagnose(sm) == {on(port): f"{severity} physical"
                            for port, severity in expected.items() if severity}


def test_spoiled_packets_are_listed_and_never_blamed(sm, sim, t):
    bystanders = [t.core1[3], t.leaf2[11], t.cn005[1]]
    for port in bystanders:
        sim.set(port, PortRcvRemotePhysicalErrors=9000)
    sm.sweep()
    assert diagnose(sm) == {}
    sim.set(t.leaf1[2], SymbolErrorCounter=65535)
    sim.set(t.cn002[1], PortRcvErrors=3)
    sm.sweep()
    [finding] = sm.records("diagnose")
    assert finding.pop("time") > 0 and "Reseat" in finding.pop("action")
    assert finding == {
        "type": "finding", "severity": "critical", "cause": "physical",
        "port": t.leaf1[2].json, "peer": t.cn002[1].json, "also": [],
        "affected": [t.cn005[1].json, t.core1[3].json, t.leaf2[11].json],
        "summary": '"leaf1" port 2 counted at least 65535 symbol errors (65535'
        ' in the worst hour, where 4X EDR allows 360), and "cn002 mlx5_0" port'
        " 1 counted 3 receive errors; 3 other ports received packets that were"
        " probably spoiled here."}
    assert diagnose(sm, "cn005") == {}
    assert diagnose(sm, "cn00[1-2]") == {on(t.cn002[1]): "critical physical"}


def test_old_errors_and_those_of_another_cable_do_not_count(lab, sim, t):
    sim.set(t.leaf1[1], SymbolErrorCounter=9000)
    sm = lab.opensm().start()
    sim.set(t.leaf1[2], SymbolErrorCounter=9000)
    sm.sweep()
    sim.unlink(t.cn002)
    sim.link(t.cn002[1], t.leaf1[5])
    sm.rediscover()
    assert diagnose(sm) == {}


def test_flapping(sm, sim, t):
    for port in t.core1[3], t.core1[3].peer, t.cn004[1], t.cn004[1].peer:
        sim.set(port, LinkDownedCounter=2)
    sm.sweep()
    cycle(sm, t.core1[5], 3)
    cycle(sm, t.core1[6])
    assert diagnose(sm) == {
        on(t.core1[3]): "warning flapping", on(t.cn004[1]): "warning flapping",
        on(t.core1[5]): "warning flapping", on(t.core1[6]): "info flapping"}


def test_a_reboot_and_its_noise_are_only_info(sm, sim, t):
    cycle(sm, t.cn001)
    for num in 1, 2:  # cn002 is back before OpenSM has looked
        sim.set(t.leaf1[num], LinkDownedCounter=1, SymbolErrorCounter=30000,
                PortXmitDiscards=500)
    sm.sweep()
    assert diagnose(sm) == {on(t.cn001[1]): "info reboot",
                            on(t.cn002[1]): "info reboot"}


def test_one_port_of_two_is_no_reboot(new_lab, t):
    host = t.host("io1 mlx5_0", t.leaf1[4], ports=2)
    t.cable(t.leaf2[4], host[2])
    sm = new_lab(t).opensm().start()
    sm.sim.unlink(host[2])
    sm.rediscover()
    assert diagnose(sm) == {on(host[2]): "warning link_down"}
    sm.sim.relink(host[2])
    sm.rediscover()
    assert diagnose(sm) == {on(host[2]): "info flapping"}


def test_a_switch_that_restarts_is_one_finding(sm, sim, t):
    cycle(sm, t.leaf1)
    for num in 1, 2, 3, 11, 12:
        sim.set(t.leaf1[num].peer, LinkDownedCounter=1)
    sm.sweep()
    sm.sweep()
    assert diagnose(sm) == {on(t.leaf1[0]): "info reboot"}


def test_link_down(sm, sim, t):
    sim.unlink(t.core1[3])
    sim.unlink(t.cn004)
    sm.rediscover()
    assert diagnose(sm) == {on(t.core1[3]): "warning link_down",
                            on(t.cn004[1]): "info link_down"}
    assert diagnose(sm, "cn004") == {on(t.cn004[1]): "warning link_down"}
    assert diagnose(sm, "cn001") == {}


def test_switch_down(new_lab, t):
    behind = t.switch("edge1", 4)
    t.cable(t.leaf1[5], behind[1])
    far = t.host("far1 mlx5_0", behind[2])
    sm = new_lab(t).opensm().start()
    sm.sim.unlink(t.leaf1)
    sm.rediscover()
    [finding] = sm.records("diagnose")
    assert finding["affected"] == [
        host[1].json for host in (t.cn001, t.cn002, t.cn003, far)]
    assert "it cuts off 4 hosts" in finding["summary"]
    for nodes in [], ["cn002"], ["leaf1"]:
        assert diagnose(sm, *nodes) == {on(t.leaf1[0]): "critical switch_down"}
    assert diagnose(sm, "cn004") == {}


def test_degraded_and_one_finding_for_a_cable(sm, sim, t):
    sim.enable(t.leaf1[1], "width", 1)
    cycle(sm, t.cn001)
    assert diagnose(sm) == {on(t.cn001[1]): "warning degraded"}
    sm.sweep()
    sim.set(t.leaf1[1], SymbolErrorCounter=5000)
    sm.sweep()
    [finding] = sm.records("diagnose")
    assert [f["cause"] for f in [finding] + finding["also"]] == [
        "physical", "degraded", "reboot"]
    assert finding["also"][0]["summary"] == (
        "The link runs at 1X EDR, though it has reached 4X.")


def test_congestion_is_laid_where_it_starts(sm, sim, t):
    victims = [t.cn001[1], t.core1[5], t.leaf1[11]]
    for port in victims + [t.leaf2[2]]:
        sim.set(port, PortXmitWait=3 * 10**9)
    sim.set(t.leaf1[3], PortXmitWait=1000)
    sm.sweep()
    assert diagnose(sm) == {on(t.cn005[1]): "info congestion"}
    sim.set(t.core1[5], PortXmitDiscards=500)
    sm.sweep()
    [finding] = sm.records("diagnose")
    assert (finding["severity"], finding["port"], finding["affected"]) == (
        "warning", t.leaf2[2].json, [port.json for port in victims])
    assert diagnose(sm, "cn001") == {}


def test_configuration(sm, sim, t):
    sim.set(t.leaf1[1], PortRcvConstraintErrors=50)
    sim.set(t.leaf1[2], PortRcvSwitchRelayErrors=5000)
    sim.set(t.leaf1[3], PortRcvSwitchRelayErrors=5)
    sm.sweep()
    assert diagnose(sm) == {on(t.cn001[1]): "warning configuration",
                            on(t.cn002[1]): "info configuration"}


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

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Peers stay true as cables change, and each change is told once."""
import pytest

from expect import errors, link, port_record, rediscovered, swept, told
from harness import topology
from harness.process import wait_for
from harness.simulator import NODE_INFO

pytestmark = pytest.mark.both_hosts


def test_a_healthy_fabric_tells_nothing(sm):
    rediscovered(sm)
    swept(sm)


def test_a_pulled_cable_keeps_its_peer(sm, sim, t):
    a, b = t.core1[3], t.leaf1[11]
    sim.unlink(b)
    sm.rediscover()
    assert sm.messages() == [(28, link("down", a, b)[0][0])]
    assert sm.events() == [link("down", a, b)[1]]
    sim.set(b, LinkDownedCounter=1)
    swept(sm, errors(b, a, "link_down", LinkDownedCounter=1))
    assert port_record(sm, a)["state"] == "down"
    rediscovered(sm)
    sim.relink(b)
    sm.rediscover()
    assert sm.messages() == [(29, link("up", a, b, "4X HDR")[0][0])]


def test_a_moved_cable(sm, sim, t, host_kind):
    host, old, new = t.cn001[1], t.leaf1[1], t.leaf2[5]
    sim.unlink(host)
    rediscovered(sm, link("down", old, host))
    sim.link(new, host)
    rediscovered(sm, link("moved", host, new, "4X QDR", was=old))
    sim.set(host, SymbolErrorCounter=2)
    sim.set(new, SymbolErrorCounter=3)
    # The pass in which a poller sees the move has a reading of its own.
    flags = ["peer_changed"] * (host_kind == "plugin")
    swept(sm, errors(host, new, *flags, SymbolErrorCounter=2),
          errors(new, host, SymbolErrorCounter=3))
    sim.set(host, SymbolErrorCounter=3)
    swept(sm, errors(host, new, SymbolErrorCounter=1))


def test_a_loopback_cable_that_is_added_later(sm, sim, t):
    a, b = t.leaf1[7], t.leaf1[8]
    sim.link(a, b)
    rediscovered(sm, link("up", a, b, "4X SDR"))
    sim.set(b, SymbolErrorCounter=2)
    swept(sm, errors(b, a, SymbolErrorCounter=2))
    sim.unlink(b)
    rediscovered(sm, link("down", a, b))


def test_two_hosts_with_one_description(new_lab, t, start_collector):
    twins = [t.host("MT4119 ConnectX5", t.leaf1[n])[1] for n in (4, 5)]
    lab = new_lab(t)
    sm = start_collector(lab)
    for amount, port in enumerate(twins, 1):
        lab.sim.set(port, SymbolErrorCounter=amount)
        lab.sim.set(port.peer, PortRcvErrors=amount)
        swept(sm, errors(port, port.peer, SymbolErrorCounter=amount),
              errors(port.peer, port, PortRcvErrors=amount))


@pytest.mark.plugin_only
def test_a_renamed_node(sm, sim, t):
    sim.rename(t.cn001, b"login1 mlx5_0")
    sm.console("update_desc")
    wait_for(lambda: "login1" in sm.console("perfmgr print_counters"))
    sim.set(t.leaf1[1], SymbolErrorCounter=1)
    swept(sm, errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=1))


@pytest.mark.plugin_only
def test_the_name_map_applies_at_any_length(lab, sim, t):
    t.cn001.name = "rack 7, " + "a long way down the hall, " * 7 + "slot 3"
    names = lab.directory / "names"
    names.write_text(f'{t.cn001.guid:#x} "{t.cn001.name}"\n')
    sm = lab.opensm(node_name_map_name=names).start()
    sim.set(t.cn001[1], SymbolErrorCounter=1)
    swept(sm, errors(t.cn001[1], t.leaf1[1], SymbolErrorCounter=1))


def test_links_behind_a_dead_switch_are_not_called_down(sm, sim, t):
    uplinks = t.core1[5], t.core1[6]
    sim.unlink(uplinks[0])
    rediscovered(sm, link("down", uplinks[0], uplinks[0].peer))
    sim.unlink(uplinks[1])
    rediscovered(sm, link("down", uplinks[1], uplinks[1].peer),
                 (["4 nodes left the subnet manager's sight"], None))
    record = port_record(sm, t.cn004[1])
    assert (record["state"], record["peer"]) == ("unreachable",
                                                 t.leaf2[1].json)
    sim.relink(uplinks[0])
    sm.rediscover()
    # The switch's traps may meet the dead link, and be counted as discards.
    lines, event = link("up", uplinks[0], uplinks[0].peer, "4X HDR")
    assert [s for s in sm.lines() if "PortXmitDiscards" not in s] == lines
    assert [e for e in sm.events() if e["type"] != "errors"] == [event]
    assert port_record(sm, t.cn004[1])["state"] == "up"


@pytest.mark.plugin_only
def test_a_lost_reply_is_not_a_link_down(standby, sim, t):
    sim.drop(t.cn001[1], NODE_INFO)
    sim.set(t.leaf1[1], SymbolErrorCounter=1)
    swept(standby, errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=1),
          (["1 node left the subnet manager's sight"], None))
    sim.drop(t.cn001[1], None)
    swept(standby)


@pytest.mark.plugin_only
def test_a_standby_knows_the_new_peer_in_the_same_sweep(sm, standby, sim, t):
    old, other, new = t.core1[3], t.leaf1[11], t.leaf1[7]
    sim.unlink(old)
    sim.link(old, new)
    sm.rediscover()
    sim.set(old, SymbolErrorCounter=4)
    swept(standby, link("moved", old, new, "4X QDR", was=other),
          errors(old, new, "peer_changed", SymbolErrorCounter=4))
    sim.unlink(t.cn002)
    sm.rediscover()
    swept(standby, link("down", t.leaf1[2], t.cn002[1]))


def retrain(sm, port, *setting):
    with sm.looking_away():
        sm.sim.enable(port, *setting)
        sm.sim.unlink(port)
    rediscovered(sm, link("down", port, port.peer))
    sm.sim.relink(port)
    sm.rediscover()
    sm.sim.set(port, PortXmitDiscards=0)  # traps met the dead link


def test_history(sm, t):
    a, b = t.leaf1[1], t.cn001[1]
    retrain(sm, a, "width", 1)
    told(sm, link("up", a, b, "1X EDR"),
         link("degraded", a, b, "1X EDR", reason="history", width="4X"))
    rediscovered(sm)
    swept(sm)
    retrain(sm, a, "width", 3)
    told(sm, link("up", a, b, "4X EDR"), link("restored", a, b, "4X EDR"))


RATES = ["1xSDR", "4xDDR", "8xQDR", "4xFDR10", "12xFDR", "4xEDR", "2xHDR"]


def test_every_width_and_speed_against_an_expectation(
        new_lab, t, start_collector):
    rack = t.switch("rack", 12)
    t.cable(t.core1[7], rack[12])
    hosts = [t.host(f"odd{i}", rack[i + 1], rate)[1]
             for i, rate in enumerate(RATES)]
    sm = start_collector(new_lab(t), settings="[expect]\nodd* = 12xNDR")
    sm.events()
    sm.client.ask("subscribe", since=0)
    told(sm, *(link("degraded", host.peer, host, rate.replace("x", "X "),
                    reason="expected", speed="NDR") if "12x" in rate else
               link("degraded", host.peer, host, rate.replace("x", "X "),
                    reason="expected", width="12X", speed="NDR")
               for host, rate in zip(hosts, RATES)))


def test_the_first_rule_that_matches_either_end_decides_alone(sm, t):
    a, b = t.leaf1[1], t.cn001[1]
    retrain(sm, a, "width", 1)
    sm.lines(), sm.events()
    sm.configure("[expect]\ncn001 = off\ncn002* = 2xHDR\nleaf1 = 4xHDR\n")
    swept(sm, link("restored", a, b, "1X EDR"),
          link("degraded", t.leaf1[3], t.cn003[1], "4X EDR",
               reason="expected", speed="HDR"))


def test_a_rule_takes_any_node_and_says_if_it_matches_none(sm, t):
    sm.configure("[expect]\ncn[001-002] = HDR\nCN004 = 200G\n"
                 f"{t.cn006.guid:#x} = 4X HDR\ngpu[01-16] = NDR\n")
    swept(sm, *(link("degraded", host[1].peer, host[1], "4X EDR",
                     reason="expected", speed="HDR")
                for host in (t.cn001, t.cn002, t.cn004, t.cn006)))
    status = sm.ibwatch("status").stdout
    assert [line.split()[-7] for line in status.split("\n")
            if "matches no node" in line] == ["gpu[01-16]"]


@pytest.mark.parametrize("rate, could_be", [
    ("4xEDR", {"width": "12X", "speed": "HDR"}), ("2xHDR", {"width": "12X"})])
def test_settings(new_lab, rate, could_be, start_collector):
    t = topology.Topology()
    host = t.host("admin1", t.switch("sw", 4)[1], rate)[1]
    sm = start_collector(new_lab(t))
    told(sm)
    sm.configure("[links]\ncheck = supported")
    swept(sm, link("degraded", host.peer, host, rate.replace("x", "X "),
                   reason="settings", **could_be))


@pytest.mark.plugin_only
def test_a_rename_brings_a_link_under_another_rule(sm, sim, t):
    sm.configure("[expect]\nstorage* = 4xHDR")
    swept(sm)
    sim.rename(t.cn001, b"storage1 mlx5_0")
    sm.console("update_desc")
    wait_for(lambda: "storage1" in sm.console("perfmgr print_counters"))
    swept(sm, link("degraded", t.leaf1[1], t.cn001[1], "4X EDR",
                   reason="expected", speed="HDR"))


@pytest.mark.plugin_only
def test_a_master_whose_routing_fails_still_follows_the_cables(lab, sim, t):
    roots = lab.directory / "roots"
    roots.write_text(f"{t.core1.guid:#x}\n")
    sm = lab.opensm(routing_engine="updn,no_fallback",
                    root_guid_file=roots).start()
    roots.unlink()
    sim.unlink(t.cn003)
    wait_for(lambda: "No routing engine able" in sm.log.read_text())
    sm.sweep()
    assert [e for e in sm.events() if e["type"] == "link"] == [
        link("down", t.leaf1[3], t.cn003[1])[1]]

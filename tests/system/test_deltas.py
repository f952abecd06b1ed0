# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Amounts are true through every kind of clear, timeout and absence."""
import pytest

from expect import (ERROR_COUNTERS, SYMBOL, error_line, error_totals, errors,
                    link, port_record, rediscovered, swept, told)
from harness import topology
from harness.simulator import COUNTER_QUERIES

pytestmark = pytest.mark.both_hosts


def test_the_line_is_opensm_s_own_with_the_true_peer(sm, sim, t):
    sim.set(t.leaf1[2], VL15Dropped=17)
    sm.sweep()
    assert sm.messages() == [(
        3 << 3 | 4,
        'perfmgr_log_errors: ERR 543C: VL15Dropped : 17 : node "leaf1" '
        '(NodeGUID: 0x2c90300a00004) : port 2 connected to "cn002 mlx5_0" '
        '(NodeGUID: 0x2c90300b00050) : port 1')]


def test_every_error_counter_from_both_ends(sm, sim, t):
    amounts = {name: 1 + i % 9 for i, name in enumerate(ERROR_COUNTERS)}
    for port in t.leaf1[1], t.cn001[1]:
        sim.set(port, **amounts)
        swept(sm, errors(port, port.peer, **amounts))
    swept(sm)
    sim.set(t.leaf1[1], SymbolErrorCounter=6)
    swept(sm, errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=5))
    assert error_totals(sm, t.leaf1[1]) == {**amounts, SYMBOL: 6}


def test_the_first_reading_is_a_baseline(lab, sim, t, start_collector):
    sim.set(t.leaf1[1], SymbolErrorCounter=900)
    sm = start_collector(lab)
    told(sm, ([], {"type": "baseline", "port": t.leaf1[1].json,
                   "peer": t.cn001[1].json, "counters": {SYMBOL: 900}}))
    sim.set(t.leaf1[1], SymbolErrorCounter=903)
    swept(sm, errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=3))


def test_a_port_without_a_peer(sm, sim, t):
    sim.set(t.leaf1[7], SymbolErrorCounter=2)
    swept(sm, errors(t.leaf1[7], None, "link_down", SymbolErrorCounter=2))


def test_a_node_that_leaves_and_returns_tells_only_what_is_new(sm, sim, t):
    host, switch = t.cn001[1], t.leaf1[1]
    sim.set(host, SymbolErrorCounter=40)
    swept(sm, errors(host, switch, SymbolErrorCounter=40))
    sim.unlink(host)
    rediscovered(sm, link("down", switch, host))
    swept(sm)
    sim.set(host, SymbolErrorCounter=42)
    sim.relink(host)
    sm.rediscover()
    sm.sweep()
    swept(sm, link("up", switch, host, "4X EDR"),
          errors(host, switch, SymbolErrorCounter=2))


def test_another_tool_clears_one_counter(sm, sim, t):
    port = t.leaf1[1]
    sim.set(port, SymbolErrorCounter=30, PortRcvErrors=20)
    swept(sm, errors(port, port.peer, SymbolErrorCounter=30, PortRcvErrors=20))
    sim.run("perfquery", "-R", sim.lid(port), port.num, "0x1")
    swept(sm)
    sim.set(port, SymbolErrorCounter=4)
    swept(sm, errors(port, port.peer, SymbolErrorCounter=4))
    sim.set(port, SymbolErrorCounter=1, PortRcvErrors=22)
    swept(sm, errors(port, port.peer, "cleared", SymbolErrorCounter=1,
                     PortRcvErrors=2))


@pytest.mark.parametrize("counter, limit", [
    (SYMBOL, 49152), ("LinkDownedCounter", 192),
    ("LocalLinkIntegrityErrors", 10)])
@pytest.mark.plugin_only
def test_opensm_clears_at_its_limit(sm, sim, t, counter, limit):
    port = t.leaf1[1]
    sim.set(port, PortRcvErrors=5, **{counter: limit - 1})
    swept(sm, errors(port, port.peer, PortRcvErrors=5, **{counter: limit - 1}))
    sim.set(port, **{counter: limit})
    swept(sm, errors(port, port.peer, **{counter: 1}))
    sim.set(port, PortRcvErrors=8)
    swept(sm, errors(port, port.peer, PortRcvErrors=8))


@pytest.mark.plugin_only
def test_clears_in_consecutive_sweeps(sm, sim, t):
    port = t.leaf1[1]
    for amount, *flags in (55000,), (50000,), (51000, "uncertain"), (9,):
        sim.set(port, SymbolErrorCounter=amount)
        swept(sm, errors(port, port.peer, *flags, SymbolErrorCounter=amount))
    assert error_totals(sm, port) == {SYMBOL: 156009}


@pytest.mark.plugin_only
def test_xmit_wait_makes_opensm_clear_the_errors(sm, sim, t):
    port = t.leaf1[1]
    sim.set(port, SymbolErrorCounter=5, PortXmitWait=3221225472)
    swept(sm, errors(port, port.peer, SymbolErrorCounter=5))
    sim.set(port, SymbolErrorCounter=5)
    swept(sm, errors(port, port.peer, SymbolErrorCounter=5))


def test_saturation_is_tagged_on_that_counter_alone(sm, sim, t):
    port = t.leaf1[1]
    sim.set(port, SymbolErrorCounter=65535, PortRcvErrors=3)
    _, event = errors(port, port.peer, "saturated", SymbolErrorCounter=65535,
                      PortRcvErrors=3)
    swept(sm, ([error_line(port, port.peer, SYMBOL, 65535, "saturated"),
                error_line(port, port.peer, "PortRcvErrors", 3)],
               dict(event, at_least=[SYMBOL])))


def test_zeros_followed_by_the_old_values_are_uncertain(sm, sim, t):
    port = t.leaf1[1]
    sim.set(port, SymbolErrorCounter=30)
    swept(sm, errors(port, port.peer, SymbolErrorCounter=30))
    sim.set(port, SymbolErrorCounter=0)
    swept(sm)
    swept(sm)
    sim.set(port, SymbolErrorCounter=31)
    swept(sm, errors(port, port.peer, "uncertain", SymbolErrorCounter=31))


def test_a_query_that_times_out_loses_neither_errors_nor_the_peer(sm, sim, t):
    port = t.cn001[1]
    sim.set(port, SymbolErrorCounter=10, PortXmitWait=500)
    swept(sm, errors(port, port.peer, SymbolErrorCounter=10))
    sim.drop(port, COUNTER_QUERIES)
    sim.set(port, SymbolErrorCounter=13)
    assert sm.sweep()["ports_missing"] == 1
    told(sm)
    sim.drop(port, None)
    sm.sweep()
    swept(sm, errors(port, port.peer, SymbolErrorCounter=3))
    assert port_record(sm, port)["total"]["PortXmitWait"] == 500


def test_xmit_wait_is_traffic_and_is_logged_with_its_peer(
        lab, sim, t, start_collector):
    sm = start_collector(lab, settings="[thresholds]\nPortXmitWait = 100")
    port = t.leaf1[1]
    sim.set(port, PortXmitWait=100)
    swept(sm)
    sim.set(port, PortXmitWait=201)
    swept(sm, ([error_line(port, port.peer, "XmitWait", 101)], None))


def traffic(sm, port):
    sm.sweep()
    [event] = [e for e in sm.events() if e["port"] == port.json]
    assert event["type"] == "traffic"
    return event


@pytest.mark.parametrize("rate", "1xQDR 2xHDR 4xEDR 8xFDR 12xDDR".split())
def test_bytes_are_four_times_the_words_on_every_width(
        new_lab, rate, start_collector):
    t = topology.small()
    t.cable(t.leaf1[7], t.leaf1[8], rate)  # only a poller's check crosses it
    lab, port = new_lab(t), t.leaf1[7]
    sm = start_collector(lab)
    sm.client.ask("subscribe", types=["traffic", "sweep"])
    lab.sim.set(port, PortXmitData=10**12, PortRcvPkts=10**9, PortXmitWait=9,
                PortMultiCastXmitPkts=4)
    event = traffic(sm, port)
    noise = event["delta"].pop("PortXmitBytes") - 4 * 10**12
    assert -10**4 < noise <= 0  # the baseline held some discovery
    assert -100 < event["delta"].pop("PortRcvPkts") - 10**9 <= 0
    assert event["delta"].pop("PortXmitPkts", 0) <= 2
    assert event["delta"].pop("PortRcvBytes", 0) <= 2 * 288
    assert event == {
        "type": "traffic", "port": port.json, "peer": port.peer.json,
        "delta": {"PortXmitWait": 9, "PortMulticastXmitPkts": 4}, "flags": []}


@pytest.mark.plugin_only
def test_32_bit_data_counters_share_a_clear_with_the_errors(lab, sim, t):
    sm = lab.opensm(perfmgr_query_cpi="FALSE").start()
    port = t.leaf1[7]
    # Nothing in the second reading of the errors confirms the clear.
    for words, *flags in (3221225472,), (5, "uncertain"):
        sim.set_field(port, "PortCounters.PortXmitData", words)
        sim.set(port, SymbolErrorCounter=3)
        swept(sm, errors(port, None, "link_down", *flags,
                         SymbolErrorCounter=3))
    assert port_record(sm, port)["total"] == {
        SYMBOL: 6, "PortXmitBytes": 4 * 3221225477}

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The poller: it only reads, gently and rightly, whatever the fabric does."""
import bisect
import collections
import signal
import statistics

import pytest

from expect import SYMBOL, error_totals, errors, link, port_record, swept, told
from harness import topology
from harness.findings import diagnose, on
from harness.opensm import records
from harness.process import freeze, wait_for
from harness.replay import Replay
from harness.simulator import NODE_INFO

KEY = 0x5ec2e75ec2e7
# By class: NodeDescription, NodeInfo, SwitchInfo, PortInfo, the forwarding
# table, SMInfo and two of NVIDIA's; ClassPortInfo and the two of the counters;
# and NVIDIA's GeneralInfo.
SMPS = {0x10, 0x11, 0x12, 0x15, 0x19, 0x20, 0xff20, 0xff90}
ATTRIBUTES = {0x81: SMPS, 0x01: SMPS, 0x04: {0x01, 0x12, 0x1d}, 0x0a: {0x17}}


@pytest.fixture
def manager(lab):
    return lab.manager()


@pytest.fixture
def poller(lab, manager, t):
    return lab.poller(t.admin2, manager).start()


def causes(poller):
    [status] = poller.records("status")
    return [spot["cause"] for spot in status["blind_spots"]]


def duplicates(poller):
    return [(d["kind"], int(str(d["value"]), 0))
            for d in poller.status()["duplicates"]]


def link_events(poller):
    return [e for e in poller.events() if e["type"] == "link"]


def test_it_sends_nothing_but_gets(poller, manager, sim, t):
    sim.set(t.leaf1[1], SymbolErrorCounter=65535, PortXmitWait=2**32 - 1)
    sim.unlink(t.leaf2)
    poller.rediscover()
    sim.relink(t.leaf2)
    manager.rediscover()
    for _ in range(130):
        poller.sweep()
    assert poller.stop() == 0
    packets = [p.data for p in poller.packets()]
    assert len(packets) > 130 * 44
    for data in packets:
        assert data[3] == 1  # the method
        assert int.from_bytes(data[16:18], "big") in ATTRIBUTES[data[1]]
        assert not any(data[66:128])  # no CounterSelect, and no value
    assert "65535" in sim.run("perfquery", sim.lid(t.leaf1[1]), 1)


def most_in_a_second(packets):
    times = [p.time for p in packets]
    return max(bisect.bisect(times, time + 1) - i
               for i, time in enumerate(times))


def test_it_is_gentle(new_lab):
    lab = new_lab(topology.fat_tree(12, 6, 12))
    poller = lab.poller(manager=lab.manager(), settings="[poller]\n"
                        "queries_per_second = 3000\n"
                        "smps_per_second = 1000").start()
    packets = poller.packets()
    assert most_in_a_second(packets) <= 3000 * 1.02
    assert most_in_a_second(p for p in packets if p.is_smp) <= 1000 * 1.02
    assert max(p.in_flight for p in packets) <= 128 + 4
    assert len(poller.whole_pass()) <= 3.25 * poller.status()["ports"]


def test_a_slow_fabric_gets_four_smps_at_a_time(new_lab):
    lab = new_lab(topology.fat_tree(6, 3, 8))
    poller = lab.poller(manager=lab.manager())
    poller.rewrite(service=3000)
    poller.start(warm=False)
    wait_for(lambda: poller.status()["sweeps"])
    assert max(p.smps_in_flight for p in poller.packets()) == 4
    poller.rewrite(service=500, lose=10)
    in_flight = [p.smps_in_flight for p in poller.whole_pass() if p.is_smp]
    assert statistics.median(in_flight) <= 2


def test_smps_to_silent_nodes_wait_apart(new_lab):
    lab = new_lab(topology.fat_tree(2, 1, 10))
    poller = lab.poller(manager=lab.manager()).start()
    first = poller.status()["nodes"] - 5
    poller.rewrite(astray=first)
    poller.whole_pass()
    lost = [p for p in poller.whole_pass() if p.is_smp and
            first <= p.lid < 0xc000]
    # Each first try waits for 0.4 s, so these cannot share a window of four.
    assert lost[4].time - lost[0].time < 0.4


def test_a_silent_node_is_asked_little_and_holds_up_nobody(poller, sim, t):
    lid, before = int(sim.lid(t.leaf1[1])), len(poller.packets())
    poller.rewrite(mute=lid)
    assert poller.sweep()["ports_missing"] == 5
    counters = [p for p in poller.packets()[before:] if p.data[1] == 4]
    asked = [i for i, p in enumerate(counters) if p.lid == lid]
    assert len(asked) == 6  # three tries for each of two ports
    assert asked[1] == len(counters) - 5  # all others were done by then
    assert poller.events() == []


def test_a_change_is_seen_within_two_passes(poller, manager, sim, t):
    def changes():
        manager.rediscover()
        poller.sweep()
        poller.sweep()
        return collections.Counter(e["event"] for e in link_events(poller))
    sim.unlink(t.core1[4])
    sim.unlink(t.cn004)
    assert changes() == {"down": 2}
    sim.relink(t.cn004)
    assert changes() == {"up": 1}
    with manager.looking_away():
        sim.unlink(t.cn001)
        sim.unlink(t.cn005)
        sim.link(t.cn001[1], t.leaf2[2])
        sim.link(t.cn005[1], t.leaf1[1])
    assert changes()["moved"] == 2
    assert port_record(poller, t.leaf1[1])["peer"] == t.cn005[1].json
    with manager.looking_away():
        sim.enable(t.leaf1[2], "width", 1)
        sim.unlink(t.cn002)
        sim.relink(t.cn002)
    assert changes() == {"degraded": 1}


def test_an_error_has_the_new_peer_in_the_same_pass(poller, manager, sim, t):
    for amount, host in enumerate([t.cn005, t.cn001]):
        with manager.looking_away():
            for node in t.cn001, t.cn005:
                sim.unlink(node)
            sim.link(host[1], t.leaf1[1])
        manager.rediscover()
        sim.set(t.leaf1[1], SymbolErrorCounter=amount + 1)
        poller.sweep()
        assert [e["peer"] for e in poller.events()
                if SYMBOL in e.get("delta", {})] == [host[1].json]
        poller.rediscover()
        poller.sweep()  # so that the next is of the other parity


def test_a_lost_reply_is_not_a_link_down(poller, sim, t):
    sim.drop(t.cn001[1], NODE_INFO)
    swept(poller, (["1 node left the subnet manager's sight"], None))
    assert "peers_not_answering" in causes(poller)
    sim.drop(t.cn001[1], None)
    swept(poller)
    assert port_record(poller, t.cn001[1])["state"] == "up"


@pytest.mark.parametrize("rules", [{"lose": 7}, {"busy": 5}, {"redirect": 77},
                                   {"stateless": 1}, {"patience": 700}])
def test_replies_that_need_care(lab, manager, sim, t, rules):
    poller = lab.poller(t.admin2, manager)
    poller.rewrite(**rules)
    poller.start()
    sim.set(t.cn001[1], SymbolErrorCounter=4)
    for _ in range(4):
        poller.sweep()
    assert error_totals(poller, t.cn001[1]) == {SYMBOL: 4}
    assert link_events(poller) == []


def test_a_reply_with_a_bad_status_is_no_reading(poller, sim, t):
    poller.rewrite(refuse=sim.lid(t.cn001[1]))
    assert poller.sweep()["ports_missing"] == 1
    told(poller)


def test_lids_that_have_changed_hands(lab, poller, manager, sim, t):
    sim.set(t.cn001[1], SymbolErrorCounter=100)
    poller.sweep()
    poller.events()
    lids = sim.lid(t.cn001[1]), sim.lid(t.cn002[1])
    manager.stop()
    for node, lid in zip([t.cn002, t.cn001], lids):
        sim.command(f"Baselid {node[1].id} {lid}")
    (manager.directory / "guid2lid").unlink(missing_ok=True)
    manager.start(warm=False)
    assert (sim.lid(t.cn002[1]), sim.lid(t.cn001[1])) == lids
    poller.sweep()
    assert poller.sweep()["ports_missing"] == 0
    assert error_totals(poller, t.cn001[1]) == {SYMBOL: 100}
    assert error_totals(poller, t.cn002[1]) == {}


def test_64_bit_error_counters(lab, manager, sim, t):
    poller = lab.poller(t.admin2, manager)
    poller.rewrite(wide=10**6)
    poller.start()
    sim.set(t.cn001[1], SymbolErrorCounter=65535)
    swept(poller, errors(t.cn001[1], t.leaf1[1], **{SYMBOL: 10**6 + 65535}))
    assert causes(poller) == []
    live = records(poller.live("--json", "port", "cn001", 1))[0]
    assert live["raw"][SYMBOL] == 10**6 + 65535


def test_64_bit_error_counters_that_do_not_count(lab, manager, sim, t):
    poller, port = lab.poller(t.admin2, manager), t.cn001[1]
    poller.rewrite(wide=1, cx7=1, absurd=1)
    poller.start()
    sim.set(port, SymbolErrorCounter=44000, LinkDownedCounter=4)
    poller.sweep()
    assert error_totals(poller, port) == {SYMBOL: 44000,
                                          "LinkDownedCounter": 4}
    sim.set(port, SymbolErrorCounter=65535)
    poller.sweep()
    assert error_totals(poller, port)[SYMBOL] == 65535
    assert causes(poller) == ["counters_full"]


def test_only_an_adapter_may_leave_its_port_unnamed(poller, sim, t):
    poller.rewrite(unselected=1)
    for port in t.cn001[1], t.leaf1[2]:
        sim.set(port, SymbolErrorCounter=4)
    poller.sweep()
    assert error_totals(poller, t.cn001[1]) == {SYMBOL: 4}
    assert error_totals(poller, t.leaf1[2]) == {}


def test_a_full_counter_is_named_with_its_cure(poller, sim, t):
    sim.set(t.leaf1[2], SymbolErrorCounter=65535, PortRcvErrors=7)
    poller.sweep()
    [full] = poller.records("status")[0]["full_ports"]
    assert causes(poller) == ["counters_full"]
    assert full["command"] in poller.ibwatch("diagnose", "cn002").stdout
    sim.run(*full["command"].split())
    poller.sweep()
    assert causes(poller) == []
    assert error_totals(poller, t.leaf1[2]) == {SYMBOL: 65535,
                                                "PortRcvErrors": 7}


def test_beside_a_plugin_that_clears(lab, sm, sim, t):
    poller = lab.poller(t.admin2, sm).start()
    daemon = lab.daemon(sm, "--socket", poller.socket).start()
    port = t.leaf1[2]
    sim.set(port, SymbolErrorCounter=50000)
    swept(poller, errors(port, port.peer, **{SYMBOL: 50000}))
    sm.sweep()
    sim.set(port, SymbolErrorCounter=9)
    swept(poller, errors(port, port.peer, "cleared", **{SYMBOL: 9}))
    # If the plugin's exact amount came first, there would be no "at least".
    wait_for(lambda: "least 50009 symbol" in str(daemon.report()))
    sm.sweep()
    freeze(sm.process)
    try:
        sim.set(port, SymbolErrorCounter=10)
        poller.sweep()
        wait_for(lambda: "least 50010 symbol" in str(daemon.report()))
    finally:
        sm.process.send_signal(signal.SIGCONT)


def test_a_host_s_late_second_port(new_lab, t):
    host = t.host("io1 mlx5_0", t.leaf1[4], ports=2)
    t.cable(t.leaf2[4], host[2])
    lab = new_lab(t)
    lab.sim.unlink(host[2])
    poller = lab.poller(manager=lab.manager()).start()
    lab.sim.relink(host[2])
    poller.rediscover()
    told(poller, link("up", t.leaf2[4], host[2], "4X EDR"))
    lab.sim.set(host[2], SymbolErrorCounter=3)
    swept(poller, errors(host[2], t.leaf2[4], SymbolErrorCounter=3))


def test_a_manager_that_is_absent_returns_and_hands_over(lab, sim, t):
    poller = lab.poller(t.cn001).start()
    assert "no_manager" in causes(poller) and poller.status()["nodes"] == 11
    # With no LIDs, no counter can be read.
    assert set(diagnose(poller, status=3).values()) == {"warning link_down",
                                                        "critical manager"}
    for handovers, host in enumerate([t.admin1, t.admin2]):
        manager = lab.manager(host)
        poller.sweep()
        poller.sweep()
        takeover = {on(host[0]): "warning manager"} if handovers else {}
        assert causes(poller) == [] and diagnose(poller) == takeover
        assert (f"on port 0x{host.guid + 1:016x}, handovers seen {handovers}"
                in poller.ibwatch("status").stdout)
        manager.stop()
        assert poller.sweep()["ports_missing"] == 0
        assert causes(poller) == ["no_manager"]


@pytest.mark.parametrize("restarts", ["admin1", "core1"])
def test_a_master_whose_port_has_forgotten_it(lab, manager, sim, t, restarts):
    """The simulator clears a port's IsSM bit when its link drops."""
    poller = lab.poller(t.cn001, manager).start()
    with manager.looking_away():
        sim.unlink(getattr(t, restarts))
        sim.relink(getattr(t, restarts))
    poller.rediscover()
    assert "IsSM" not in sim.run("smpquery", "-D", "portinfo", 0,
                                 host=t.admin1)
    for _ in range(2):
        poller.sweep()
        assert [(m["name"], m["state"]) for m in poller.status()["managers"]
                ] == [(t.admin1.name, "master")]
    assert causes(poller) == []
    # A query of NVIDIA's class would crash that manager.
    spared = int(sim.lid(t.admin1[1]))
    asked = {p.lid for p in poller.packets() if p.data[1] == 0x0a}
    assert asked and spared not in asked
    manager.stop()
    poller.sweep()
    assert [m["state"] for m in poller.status()["managers"]] == ["lost"]


def test_its_own_link_goes_down(poller, manager, sim, t):
    sim.unlink(t.admin2)
    poller.sweep()
    assert "own_link_down" in causes(poller)
    assert poller.ibwatch("status").returncode == 3
    assert diagnose(poller, status=3) == {
        on(t.admin2[1]): "critical link_down"}
    sim.relink(t.admin2)
    manager.rediscover()
    poller.sweep()
    assert poller.status()["nodes"] == 11 and causes(poller) == []


@pytest.mark.parametrize("where", ["settings", "file", "diags"])
def test_the_m_key(lab, manager, t, where):
    poller, file = lab.poller(t.admin2, manager), lab.directory / "key"
    poller.rewrite(key=KEY)
    poller.start(warm=False)
    wait_for(lambda: causes(poller) == ["no_answer"])
    assert "M_Key" in poller.ibwatch("diagnose").stdout
    file.write_text(f"\ufeff# ours\r\n\r\n {KEY:#X} \r\n")
    if where == "diags":
        poller.diags.write_text(f"#m_key=0x00\nm_key={KEY:#x}\n")
    poller.configure(f"[log]\nto = stderr\n[poller]\nmkey = {KEY:#x}\n" + {
        "settings": f"m_key = {KEY:#x}", "file": f"m_key = {file}",
        "diags": ""}[where])
    poller.sweep()
    assert poller.sweep()["ports"] == 44
    assert poller.live("port", "cn001", 1).returncode == 0
    said = (poller.output.read_text() + str(poller.lines())
            + poller.ibwatch("dump").stdout + poller.ibwatch("status").stdout)
    assert "mkey: unknown key" in said
    assert f"{KEY:x}" not in said.lower() and str(KEY) not in said


@pytest.mark.parametrize("code, speed", [(8, "NDR"), (16, "XDR"),
                                         (32, "unknown")])
def test_speeds_that_the_simulator_lacks(lab, manager, t, code, speed):
    poller = lab.poller(t.admin2, manager)
    poller.rewrite(speed=code)
    assert port_record(poller.start(), t.cn001[1])["speed"] == speed
    assert diagnose(poller) == {}


def test_a_link_that_stays_in_initialize(poller, t):
    poller.rewrite(inactive=12)
    poller.rediscover()
    assert diagnose(poller) == {}
    poller.sweep()
    assert diagnose(poller) == {on(t.leaf1[12]): "warning link_down",
                                on(t.leaf2[12]): "warning link_down"}


def test_an_adapter_that_becomes_active_after_its_switch(poller):
    poller.rewrite(inactive=1)
    poller.rediscover()
    poller.rewrite()
    poller.sweep()
    poller.sweep()
    assert diagnose(poller) == {}


def test_two_adapters_with_one_guid(poller, sim, t):
    sim.command(f'Guid {t.cn004[1].id.split("[")[0]} {t.cn001.guid:#x}')
    poller.manager = None  # OpenSM would give up
    poller.rediscover()
    poller.sweep()
    events = poller.events()
    for _ in range(3):
        poller.sweep()
    assert poller.events() == events
    assert "peers_not_answering" in causes(poller)
    assert duplicates(poller) == [("guid", t.cn001.guid)]


def test_two_adapters_with_one_lid(poller, manager, sim, t):
    lid = sim.lid(t.cn001[1])
    manager.stop()
    poller.manager = None
    sim.command(f"Baselid {t.cn004[1].id} {lid}")
    poller.rediscover()
    assert duplicates(poller) == [("lid", int(lid))]


def test_all_managers_are_found(lab, manager, t):
    def managers():
        return {m["name"].split()[0]: (m["state"], m["priority"])
                for m in poller.status()["managers"]}
    poller = lab.poller(t.cn001, manager).start()
    with manager.looking_away():
        standby = lab.manager(t.admin2)
    manager.rediscover()
    poller.sweep()
    poller.sweep()
    assert managers() == {"admin1": ("master", 0), "admin2": ("standby", 0)}
    freeze(manager.process)
    try:
        poller.sweep()
    finally:
        manager.process.send_signal(signal.SIGCONT)
    assert managers()["admin1"][0] == "silent"
    assert poller.status()["manager"] == ""
    standby.stop()
    poller.sweep()
    assert managers() == {"admin1": ("master", 0), "admin2": ("lost", 0)}


def test_a_master_that_cannot_be_reached_is_not_missing(lab, sim, t):
    poller = lab.poller(t.cn001, lab.manager(sm_priority=9)).start()
    assert [m["priority"] for m in poller.status()["managers"]] == [9]
    sim.drop(t.admin1[1], NODE_INFO)
    poller.sweep()
    assert "managers" not in poller.status()
    sim.drop(t.admin1[1], None)


def test_a_recording_has_no_key_and_plays_back(lab, manager, sim, t):
    def seen_by(collector):
        return [collector.records(command) for command
                in ("links", "topology")], collector.events()
    poller, file = lab.poller(t.admin2, manager,
                              settings=f"m_key = {KEY}"), lab.directory / "rec"
    poller.rewrite(key=KEY)
    poller.options = ["--record", file]
    poller.start()
    sim.set(t.leaf1[1], SymbolErrorCounter=17)
    sim.unlink(t.cn004)
    manager.rediscover()
    for _ in range(2):
        poller.sweep()
    recorded = seen_by(poller)
    assert {e["type"] for e in recorded[1]} >= {"errors", "link"}
    poller.stop()
    assert f"{KEY:x}" not in file.read_text()
    assert file.stat().st_mode & 0o077 == 0
    sim.unlink(t.leaf1)  # so that the simulator cannot give these answers
    again = lab.poller(t.cn005)
    replay = Replay(file, again)
    again.start()
    replay.advance()
    while replay.passes:
        replay.advance()
        again.sweep()
    links, events = seen_by(again)
    assert links == recorded[0]
    assert sorted(map(str, events)) == sorted(map(str, recorded[1]))


def test_a_key_file_that_goes_away(lab, manager, t):
    file = lab.directory / "key"
    file.write_text(str(KEY))
    poller = lab.poller(t.admin2, manager,
                        settings=f"m_key = {file}\n{KEY}\n")
    poller.rewrite(key=KEY)
    poller.start()
    file.unlink()
    assert poller.sweep()["ports"] == 44
    assert "No such file" in poller.status()["key_error"]
    assert str(KEY) not in str(poller.lines())


def test_it_ends_when_its_device_has_gone(poller):
    poller.rewrite(gone=1)
    poller.start_sweep()
    assert wait_for(poller.process.poll) == 3
    assert "device has gone" in poller.output.read_text()
    poller.stop()


def test_a_poller_on_an_island_gives_way(lab, poller, manager, sim, t):
    first = lab.poller(t.cn001, manager).start()
    sim.unlink(t.leaf1[11])
    sim.unlink(t.leaf1[12])
    for _ in range(3):
        first.sweep()
        poller.sweep()
    assert list(diagnose(poller).values()) == ["critical switch_down"]
    assert diagnose(first, "--socket", poller.socket) == diagnose(poller)


def test_names(lab, poller, sim, t):
    def name(port):
        return port_record(poller, port.peer)["peer"]["name"]
    names = lab.directory / "names"
    names.write_text(f'\ufeff# racks\r\n\r\n {t.cn001.guid:#018X}\t"rack #7" '
                     f'# top\r\n{t.cn003.guid:#x} bare\nnonsense\n')
    poller.configure(f"[poller]\nname_map = {names}")
    sim.rename(t.cn002, b"login1 mlx5_0")
    for _ in range(8):
        poller.sweep()
    assert [name(host[1]) for host in (t.cn001, t.cn002, t.cn003)] == [
        "rack #7", "login1 mlx5_0", "bare"]
    assert poller.lines() == [
        f'{names}:5: expected 0xGUID "name"; line skipped']


@pytest.mark.parametrize("settings, cause", [
    ("[poller]\nca = mlx9_9", "no InfiniBand port on mlx9_9"),
    (None, "No such file")])
def test_it_says_why_it_cannot_start(lab, t, settings, cause):
    poller = lab.poller(settings=settings or "")
    if not settings:
        poller.settings.unlink()
    result = poller.run()
    assert result.returncode == 3 and cause in result.stderr

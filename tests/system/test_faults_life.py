# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The subnet manager starts, stops, hands over and loses its link."""
import os
import random
import signal
import time

from expect import errors, link, port_record, still_works, swept, told
from harness import topology
from harness.process import wait_for
from level import stays_level


def test_sigterm_at_any_moment(new_lab):
    """Any but among counter queries, which tests/patches has."""
    rng = random.Random(1)
    for delay in [0, 0] + [rng.uniform(0, 0.3) ** 2 for _ in range(8)]:
        sm = new_lab(topology.small()).opensm().launch()
        # From here on OpenSM handles the signal.
        wait_for(sm.log.exists)
        if delay > 0.03:
            sm.start()
            sm.console("perfmgr sweep")
        time.sleep(delay / 10)
        assert sm.stop() == 0, delay
        assert not sm.socket.exists()


def test_a_start_with_no_usable_port(lab):
    sm = lab.opensm().launch("--guid", "0x1234")
    assert sm.process.wait(60) == 0
    assert "Error from osm_opensm_bind" in sm.output.read_text()
    assert not sm.socket.exists()


def test_sighup(sm, t):
    with stays_level(sm):
        for _ in range(5):
            sm.process.send_signal(signal.SIGHUP)
            sm.rediscover()
    told(sm)
    still_works(sm, t.leaf1[1])


def test_daemon_mode(lab, sim, t):
    sm = lab.opensm(console="off", perfmgr_sweep_time_s=1)
    pidfile = lab.directory / "pid"
    sm.launch("--daemon", "--pidfile", pidfile)
    pid = int(wait_for(lambda: pidfile.exists() and pidfile.read_text()))
    try:
        sm.start(warm=False).client.wait(lambda e: e["type"] == "sweep")
        sim.set(t.leaf1[1], SymbolErrorCounter=2)
        seq = sm.client.wait(lambda e: e["type"] == "errors")["seq"]
        sm.client.wait(lambda e: e["type"] == "sweep" and e["seq"] > seq)
        told(sm, errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=2))
    finally:
        os.kill(pid, signal.SIGTERM)
    wait_for(lambda: not sm.socket.exists() and not pidfile.exists())


def test_handover_in_both_directions(lab, sim, t):
    # A standby that claims the fabric sends a trap and waits for an answer,
    # which ibsim neither delivers nor times out. So the master steps down.
    sm, standby = (
        lab.opensm(host, sm_priority=priority, sminfo_polling_timeout=3600000)
        for host, priority in ((t.admin1, 15), (t.admin2, 10)))
    standby.start_beside(sm.start())
    port = t.leaf1[1]
    for turn, (new, old) in enumerate([(standby, sm), (sm, standby)], 1):
        old.console(f"priority {10 - turn}")
        old.console("resweep heavy")
        wait_for(lambda: (new.status()["sm_state"], old.status()["sm_state"])
                 == ("master", "standby"), "the handover")
        new.rediscover()
        sim.set(port, SymbolErrorCounter=3 * turn)
        for manager in new, old:
            swept(manager, errors(port, port.peer, SymbolErrorCounter=3))
        gone = t.leaf2[turn]
        sim.unlink(gone)
        new.rediscover()
        for manager in new, old:
            swept(manager, link("down", gone, gone.peer))


def loses_its_own_link(sm, port, command):
    def look():
        sm.console(command)
        sm.settle()  # asked again too soon, a master abandons its sweep
        return port_record(sm, port)["state"]

    sm.sim.unlink(port)
    look()
    sm.client.wait(lambda e: e["type"] == "link")
    down = link("down", port.peer, port)
    assert [e for e in sm.events() if e["type"] == "link"] == [down[1]]
    assert [line for line in sm.lines() if "ERR" not in line] == down[0] + [
        "10 nodes left the subnet manager's sight"]
    sm.sim.relink(port)
    wait_for(lambda: look() == "up")
    assert [e for e in sm.events() if e["type"] == "link"] == [
        link("up", port.peer, port, "4X EDR")[1]]


def test_a_master_loses_its_own_link(sm, t):
    loses_its_own_link(sm, t.admin1[1], "resweep heavy")
    still_works(sm, t.leaf1[1])


def test_a_standby_loses_its_own_link(standby, t):
    loses_its_own_link(standby, t.admin2[1], "perfmgr sweep")


def test_the_performance_manager_is_disabled_and_enabled(sm, sim, t):
    sm.console("perfmgr disable")
    assert not sm.status()["perfmgr"]
    sim.set(t.leaf1[1], SymbolErrorCounter=5)
    sm.console("perfmgr enable")
    sm.console("perfmgr clear_counters")
    assert sm.status()["perfmgr"]
    swept(sm, errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=5))


def test_a_storm_of_link_changes_during_sweeps(sm, standby, sim, t):
    rng = random.Random(1)
    flapping = [t.core1[4], t.core1[6], t.leaf1[2], t.leaf2[1], t.leaf2[2]]
    down = set()
    seen_down = set()
    for step in range(1, 151):
        port = rng.choice(flapping)
        (sim.relink if port in down else sim.unlink)(port)
        down ^= {port}
        rng.choice([sm, standby]).console("perfmgr sweep")
        if step % 30 == 0:  # or else both might miss it all
            sm.rediscover()
            wait_for(lambda: standby.sweep() and all(
                port_record(standby, p)["state"] == "down" for p in down))
            seen_down |= down
    assert seen_down == set(flapping)
    for port in down:
        sim.relink(port)
    sm.rediscover()
    # The first sweeps to end may be the storm's, and have seen ports down.
    wait_for(lambda: standby.sweep() and all(
        port_record(standby, port)["state"] == "up" for port in flapping),
        "the standby's view")
    for manager in sm, standby:
        changes = [e for e in manager.events() if e["type"] == "link"]
        for port in flapping:
            own = [e for e in changes if e["port"] == port.json]
            assert all(e["peer"] == port.peer.json for e in own)
            assert [e["event"] for e in own] == ["down", "up"] * max(
                len(own) // 2, 1)
            changes = [e for e in changes if e not in own]
        assert changes == []
    still_works(sm, t.leaf1[1])

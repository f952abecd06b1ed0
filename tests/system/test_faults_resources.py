# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Hostile names, and memory, descriptors and clocks that fail."""
import itertools
import re
import resource
import socket

import pytest

from expect import SYMBOL, errors, port_record, still_works, swept
from harness import topology
from harness.lab import Lab
from harness.process import wait_for
from level import descriptors, stays_level

FORGERY = b'x" (NodeGUID: 0x1) : port 9 connected to "y'


def tell_of(sm, host):
    sm.sim.set(host[1], SymbolErrorCounter=1)
    sm.sweep()
    [line], [event] = sm.lines(), sm.events()
    assert line.count('"') == 4 and line.count("connected to") == 1
    assert line.count("NodeGUID:") == 2
    assert line.endswith(f" : port 1 connected to {host[1].peer}")
    return re.search('"(.*?)"', line)[1], event["port"]["name"]


@pytest.mark.parametrize("name, in_log, in_record", [
    (FORGERY, r"x\x22 (NodeGUID\x3a 0x1) : port 9 connected\x20to \x22y",
     FORGERY.decode()),
    (b"a\\ %n%s\\", r"a\x5c %n%s\x5c", "a\\ %n%s\\"),
    (b"a\nb\x1b[2J\xff", "a b [2J ", "a b [2J "),
    (b"n" * 64, "n" * 63, "n" * 63),
], ids=["forgery", "backslashes", "controls", "unterminated"])
def test_a_hostile_description(lab, sim, t, name, in_log, in_record):
    sim.rename(t.cn001, name)
    assert tell_of(lab.opensm().start(), t.cn001) == (in_log, in_record)


@pytest.mark.parametrize("name, shown", [
    (b"a\x1b[2J\x7f\xc2\x9bb", "a [2J   b"), (b"caf\xe9\xff", "caf??"),
    ("Zürich".encode(), "Zürich")], ids=["controls", "latin-1", "utf-8"])
def test_a_hostile_name_map(lab, t, name, shown):
    names = lab.directory / "names"
    names.write_bytes(b'%#x "%s"\n' % (t.cn001.guid, name))
    sm = lab.opensm(node_name_map_name=names).start()
    assert tell_of(sm, t.cn001) == (shown, shown)


def exercise(sm, t):
    sm.start()
    sm.client.ask("nodes", guids=["0x1"], names=["*"])
    still_works(sm, t.leaf1[1])


def run_with_failure(site):
    """Returns how many allocation sites the plugin came by."""
    t = topology.small()
    with Lab(t) as lab:
        sm = lab.opensm(event_plugin_name="faulty",
                        env={"FAIL_SITE": str(site)}).launch()
        wait_for(lambda: sm.log.exists() and "SUBNET UP" in sm.log.read_text())
        if sm.socket.exists():
            try:
                exercise(sm, t)
            except (EOFError, ConnectionError, RuntimeError):
                # One failure may cost a client its answer or its connection.
                exercise(sm, t)
        else:
            # Only the settings, with the socket's path, are read again later.
            assert re.search("not loaded|no socket|stay as they are",
                             "".join(sm.own_log()))
        assert sm.stop() == 0
        sites, leaked = (sm.directory / "faulty.report").read_text().split()
        assert leaked == "0"
        return int(sites)


def test_a_failed_allocation_at_each_site():
    for site in itertools.count():
        print("failing site", site)
        if run_with_failure(site) <= site:
            break
    assert site > 20


def test_descriptors_run_out(sm, t):
    pid, files = sm.process.pid, resource.RLIMIT_NOFILE
    with stays_level(sm):
        limit = resource.prlimit(pid, files)
        resource.prlimit(pid, files, (len(descriptors(sm)) + 2, limit[1]))
        waiting = [socket.socket(socket.AF_UNIX) for _ in range(20)]
        for client in waiting:
            client.connect(str(sm.socket))
        sm.sim.set(t.leaf2[1], SymbolErrorCounter=3)
        sm.sweep()
        assert sm.status()["clients"] < 10
        resource.prlimit(pid, files, limit)
        for client in waiting:
            assert client.recv(16) == b'{"type":"hello",'
            client.close()
        swept(sm, errors(t.leaf2[1], t.cn004[1], SymbolErrorCounter=3))
    still_works(sm, t.leaf1[1])


def test_the_wall_clock_steps_back(lab, sim, t):
    sm = lab.opensm(event_plugin_name="faulty").start()
    before = sm.sweep()["time"]
    (sm.directory / "clock.step").write_bytes(bytes(86400))
    sim.set(t.leaf1[1], SymbolErrorCounter=3)
    sm.sweep()
    event, status = sm.client.wait(lambda e: "delta" in e), sm.status()
    assert event["time"] < before - 80000 and event["delta"] == {SYMBOL: 3}
    assert 0 < event["interval"] <= status["uptime"]
    assert status["sweep_age"] <= status["uptime"] < 80000


def test_new_guids_come_and_go_for_ever(new_lab, t):
    guest = t.switch("guest", 200)
    t.cable(t.core1[8], guest[1])
    lab = new_lab(t)
    sm = lab.opensm().start()
    lab.sim.unlink(t.cn006)
    with stays_level(sm, slack=6 << 20):
        for turn in range(1, 70):
            lab.sim.unlink(t.core1[8])
            sm.rediscover()
            guid = 0x0002c90400000000 + turn
            lab.sim.command(f'Guid "{guest.id}" {guid:#x}')
            lab.sim.command(f'Guid "{guest.id}"[0] {guid:#x}')
            lab.sim.relink(t.core1[8])
            sm.rediscover()
    status = sm.status()
    assert status["nodes_absent"] <= 4096 // 201 + 2
    assert status["nodes_absent"] + status["dropped"]["nodes"] == 70
    assert port_record(sm, t.leaf2[3])["peer"] == t.cn006[1].json
    still_works(sm, t.leaf1[1])

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Clients and log daemons that misbehave."""
import os
import socket
import subprocess
import sys

import pytest

from expect import SYMBOL, error_line, still_works
from harness import topology
from harness.devlog import LogDaemon
from harness.process import wait_for
from level import descriptors, stays_level


def test_a_client_that_sends_but_never_reads(sm, t):
    with stays_level(sm), socket.socket(socket.AF_UNIX) as deaf:
        deaf.connect(str(sm.socket))
        deaf.settimeout(0.5)
        with pytest.raises(TimeoutError):
            for _ in range(10000):
                deaf.sendall(b'{"id":1,"op":"ports"}\n' * 1000)
        still_works(sm, t.leaf1[1])


def test_thousands_that_vanish_in_mid_reply(sm, t):
    with stays_level(sm):
        for i in range(3000):
            with socket.socket(socket.AF_UNIX) as client:
                client.connect(str(sm.socket))
                client.sendall(b'{"id":1,"op":"ports"}\n' * 30)
                client.recv(1)
                client.recv(200 * (i % 2))
    still_works(sm, t.leaf1[1])


def test_more_than_the_limit(sm, t):
    with stays_level(sm):
        clients = [sm.connect() for _ in range(100)]
        greetings = [c.hello.get("message", "hello") for c in clients]
        assert greetings == ["hello"] * 63 + ["too many clients"] * 37
        assert sm.status()["dropped"]["clients"] == 37
        still_works(sm, t.leaf1[1])
        for client in clients:
            client.close()


def test_a_request_that_never_ends(sm, t):
    with stays_level(sm):
        client = sm.connect()
        with pytest.raises(ConnectionError):
            for _ in range(10000):
                client.socket.sendall(b"7" * 10000)
        assert client.read()["message"] == (
            "the request is longer than 65536 bytes")
        client.close()
    still_works(sm, t.leaf1[1])


def test_no_descriptor_would_survive_an_exec(lab, sim, t):
    def inherited(sm):
        return sum(not int(info.split()[3], 8) & os.O_CLOEXEC
                   for info in descriptors(sm))
    bare = lab.opensm(event_plugin_name=None).launch()
    wait_for(lambda: "MASTER" in bare.console("status").upper())
    bare.console("perfmgr sweep")
    expected = min(inherited(bare) for _ in range(200))
    bare.stop()
    sm = lab.opensm().start()
    still_works(sm, t.leaf1[1])
    assert wait_for(lambda: inherited(sm) <= expected)


@pytest.fixture
def large(new_lab):
    """An OpenSM, and a function that puts all 2,560 ports in error."""
    t = topology.fat_tree(40, 8, 24)
    lab = new_lab(t)
    sm = lab.opensm(settings="[log]\nmax_lines_per_sweep = 100000").start()
    ports = [node[num] for node in t.nodes for num in node.cables]
    total = 0

    def storm():
        nonlocal total
        total += 1
        for port in ports:
            lab.sim.set(port, SymbolErrorCounter=total)
        sm.sweep()
        return ports
    return sm, storm


def test_every_port_in_error_at_once(large):
    sm, storm = large
    ports = storm()
    assert sorted(sm.lines()) == sorted(
        error_line(port, port.peer, SYMBOL, 1) for port in ports)
    assert [e["delta"] for e in sm.events()] == [{SYMBOL: 1}] * len(ports)


def test_a_slow_client_gets_the_true_count_and_holds_nobody_up(large):
    sm, storm = large
    sm.configure("[log]\nto = none")
    slow, first = sm.connect(), sm.status()["seq"]
    injected = sum(len(storm()) for _ in range(12))
    assert len(sm.events()) == injected
    status = sm.status()
    slow.wait(lambda e: e.get("seq") == status["seq"])
    expected, lost = first + 1, 0
    for event in slow.events:
        assert event.get("seq", expected) == expected
        expected += event.get("lost", 1)
        lost += event.get("lost", 0)
    assert 0 < lost == status["dropped"]["events"]
    slow.take()
    slow.ask("subscribe", since=1)
    gap, oldest, *_ = slow.take()
    assert gap["lost"] == oldest["seq"] - 2


def test_a_whole_fabric_is_written_as_it_is_read(large):
    sm, storm = large
    reader = sm.connect()
    reader.socket.sendall(b'{"id":1,"op":"ports"}\n')
    first = reader.read()
    storm()
    *_, last, _ = reader.reply()
    assert SYMBOL not in first["total"] and last["total"][SYMBOL] == 1


def test_a_stalled_log_daemon_blocks_neither_us_nor_opensm(large):
    sm, storm = large
    with sm.syslog.stall:
        injected = sum(len(storm()) for _ in range(3))
        status = sm.status()
        assert status["log_lines_waiting"] and status["dropped"]["log_lines"]
        # Our lines have left room in its queue for OpenSM's.
        subprocess.run([sys.executable, "-c", "import socket, sys; socket."
                        "socket(socket.AF_UNIX, socket.SOCK_DGRAM).sendto("
                        "b'x', socket.MSG_DONTWAIT, sys.argv[1])",
                        sm.syslog.path], check=True)
    assert len(sm.lines()) + status["dropped"]["log_lines"] == injected
    assert len(sm.events()) == injected


def test_a_log_daemon_that_goes_away_and_returns(sm, sim, t):
    port = t.leaf1[1]
    for total in 1, 3:
        sm.syslog.close()
        sim.set(port, SymbolErrorCounter=total)
        sm.sweep()
        assert sm.status()["log_lines_waiting"] == 1
        sm.syslog = LogDaemon(sm.syslog.path)
        assert sm.lines() == [
            error_line(port, port.peer, SYMBOL, min(total, 2))]

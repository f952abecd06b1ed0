# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The socket, as a program written against it sees it."""
import json
import socket
import subprocess
import time

import pytest

from expect import SYMBOL, errors, port_record
from harness.process import spawn, stop

pytestmark = pytest.mark.both_hosts

NOT_JSON = "the request is not a JSON object, at most 16 deep"


def test_a_silent_client_gets_hello_and_all_but_traffic(sm, sim, t, cleanup):
    sm.client.ask("subscribe", types=["traffic", "sweep"])
    socat = spawn(["socat", "-u", f"UNIX-CONNECT:{sm.socket}", "-"],
                  stdout=subprocess.PIPE)
    cleanup.callback(stop, socat)
    hello, status = json.loads(socat.stdout.readline()), sm.status()
    assert hello == {"type": "hello", "protocol": 1, "run": status["run"],
                     "seq": status["seq"],
                     "sm_guid": f"0x{t.admin1.guid + 1:016x}"}
    sim.set(t.leaf1[1], SymbolErrorCounter=3)
    before = time.time() - 0.002
    sm.sweep()
    error, sweep = (json.loads(socat.stdout.readline()) for _ in range(2))
    assert before <= sweep.pop("start") <= error.pop("time") <= sweep["time"]
    assert 0 < error.pop("interval") <= sm.status()["uptime"]
    assert error == dict(errors(t.leaf1[1], t.cn001[1], **{SYMBOL: 3})[1],
                         seq=hello["seq"] + 1)
    del sweep["time"], sweep["duration"]
    assert sweep == {"type": "sweep", "seq": hello["seq"] + 2, "ports": 44,
                     "number": status["sweeps"] + 1, "ports_missing": 0}


def test_traffic_has_no_seq_and_comes_before_its_sweep_ends(sm):
    sm.client.take()
    sm.client.ask("subscribe", types=["traffic", "sweep", "not yet known"])
    sm.sweep()
    *traffic, last = sm.client.take()
    assert last["type"] == "sweep" and traffic
    assert all(e["type"] == "traffic" and "seq" not in e for e in traffic)
    assert len({str(e["port"]) for e in traffic}) == len(traffic)


def test_replay(sm, sim, t):
    for total in 1, 2, 3:
        sim.set(t.leaf1[1], SymbolErrorCounter=total)
        sm.sweep()
    seen = sm.client.take()
    first = next(i for i, e in enumerate(seen) if e["type"] == "errors")
    late = sm.connect()
    late.ask("subscribe", since=seen[first]["seq"], run=late.hello["run"])
    assert late.take() == seen[first + 1:]
    late.ask("subscribe", since=0, types=["errors"])
    assert late.take() == [e for e in seen if e["type"] == "errors"]
    late.ask("subscribe", since=2, run="another")
    gap, *backlog = late.take()
    assert (gap["type"], gap["lost"]) == ("gap", None)
    assert [e["seq"] for e in backlog] == list(range(1, seen[-1]["seq"] + 1))


def test_ports_and_its_filters(sm, sim, t):
    sim.set(t.cn002[1], PortRcvErrors=4)
    sm.sweep()
    record = port_record(sm, t.cn002[1])
    assert record["total"]["PortRcvErrors"] == 4
    assert (record["type"], record["peer"], record["state"]) == (
        "port", t.leaf1[2].json, "up")

    def ports(**filters):
        return [r["port"] for r in sm.client.ask("ports", **filters)]
    assert len(ports()) == 44
    assert ports(only="errors") == [t.cn002[1].json]
    assert ports(names=["cn00[12]"]) == [t.cn001[1].json, t.cn002[1].json]
    assert ports(names=["leaf1"], only="down") == [
        t.leaf1[n].json for n in range(4, 11)]


@pytest.mark.parametrize("line, id, message", [
    (b"hello?", None, NOT_JSON),
    (b"\xff\0{}", None, NOT_JSON),
    (b"[" * 50000, None, NOT_JSON),
    (b'{"id":"x","op":"reboot"}', "x",
     "op must be subscribe, status, ports, nodes or routes"),
    (b'{"id":2,"op":"subscribe","since":-1}', 2,
     "since must be a whole number"),
    (b'{"id":3,"op":"ports","guids":["7"]}', 3,
     "guids must be a list of at most 2048 strings like 0x1f"),
], ids=range(6))
def test_a_bad_request_gets_an_error_and_the_next_an_answer(sm, line, id,
                                                            message):
    sm.client.socket.sendall(line + b"\r\n\r\n")
    assert sm.client.reply() == [
        {"type": "error", "id": id, "message": message}]
    assert sm.status()["sweeps"] > 0


def test_requests_in_one_write_from_a_client_that_then_shuts_up(sm):
    client = sm.connect()
    client.socket.sendall(b'{"id":1,"op":"ports"}\n{"id":2,"op":"status"}')
    client.socket.shutdown(socket.SHUT_WR)
    assert {line["id"] for line in client.reply()} == {1}
    assert [line["type"] for line in client.reply()] == ["status", "end"]
    assert sm.sweep() == client.read()


def test_nodes_by_their_lids(sm, sim, t):
    lids = [int(sim.lid(host[1])) for host in (t.cn001, t.cn005)]
    assert [r["name"] for r in sm.client.ask("nodes", lids=lids)
            if r["type"] == "node"] == [t.cn001.name, t.cn005.name]

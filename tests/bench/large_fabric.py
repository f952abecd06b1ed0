# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd on 40,192 nodes, which a stand-in tells of: no simulator holds
them. The fat tree has 36 pods of 32 leaves and 32 spines, and 1,024 cores."""
import contextlib
import socket
import tempfile
import time
from pathlib import Path
from typing import Iterator

from harness import topology
from harness.daemon import Daemon, query
from harness.process import wait_for
from harness.stand_in import StandIn, line
from harness.story import ALL_READ, Story

from .report import Report, resident

PODS, HALF, REROUTES = 36, 32, 10
HOST, LEAF, SPINE, CORE = range(4)
COUNTS = [PODS * HALF * HALF, PODS * HALF, PODS * HALF, HALF * HALF]
NAMES = ["cn{:05} mlx5_0", "leaf{}", "spine{}", "core{}"]
TRAFFIC = {"PortXmitBytes": 10**11, "PortRcvBytes": 10**11,
           "PortXmitPkts": 10**8, "PortRcvPkts": 10**8}


def guid(tier: int, n: int) -> str:
    return f"0x0002c9030{tier}{16 * n:06x}"


def peers(tier: int, n: int) -> list[tuple[int, int, int]]:
    """The tier, number and port behind each port, downward ones first."""
    pod, place = divmod(n, HALF)
    if tier == HOST:
        return [(LEAF, pod, place + 1)]
    if tier == CORE:
        return [(SPINE, i * HALF + pod, HALF + place + 1) for i in range(PODS)]
    if tier == LEAF:
        return ([(HOST, n * HALF + i, 1) for i in range(HALF)]
                + [(SPINE, pod * HALF + i, place + 1) for i in range(HALF)])
    return ([(LEAF, pod * HALF + i, HALF + place + 1) for i in range(HALF)]
            + [(CORE, place * HALF + i, pod + 1) for i in range(HALF)])


def node_record(tier: int, n: int) -> dict:
    ports = [{"num": i + 1, "peer": guid(*peer[:2]), "peer_num": peer[2],
              "interval": 30, "total": TRAFFIC, "delta": TRAFFIC}
             for i, peer in enumerate(peers(tier, n))]
    ports[0].update(state="up", port_guid=guid(tier, n), port_state=4, width=3,
                    lid=1 + sum(COUNTS[:tier]) + n, physical_state=5, speed=7,
                    read=ALL_READ)
    return {"type": "node", "guid": guid(tier, n), "last_port": len(ports),
            "kind": "switch" if tier else "host",
            "name": NAMES[tier].format(n), "ports": ports}


def table(tier: int, n: int, turn: int) -> bytes:
    """Each turn sends all upward traffic by the next uplink."""
    down = bytes(range(1, HALF + 1))
    up = bytes(HALF + 1 + (i + turn) % HALF for i in range(HALF))

    def spread(ports: bytes, hosts: int) -> bytes:
        return b"".join(bytes([port]) * hosts for port in ports)
    if tier == CORE:
        ports = spread(bytes(range(1, PODS + 1)), HALF * HALF)
    elif tier == LEAF:
        ports = up * n + down + up * (COUNTS[LEAF] - n - 1)
    else:
        away, pod = spread(up, HALF), n // HALF
        ports = away * pod + spread(down, HALF) + away * (PODS - pod - 1)
    return b"\xff" + ports + b"\xff" * sum(COUNTS[LEAF:])


def all_of(*tiers: int) -> Iterator[tuple[int, int]]:
    return ((tier, n) for tier in tiers for n in range(COUNTS[tier]))


class LargeFabric(StandIn):
    def __init__(self, home: Path) -> None:
        story = Story(topology.small(), home, now=time.time())
        story.status.update(sm_guid=guid(HOST, 0), nodes=sum(COUNTS),
                            routes=sum(COUNTS[LEAF:]), routings=1)
        super().__init__(story, home)
        self.records = b"".join(line(node_record(*node)) for node in
                                all_of(HOST, LEAF, SPINE, CORE))

    def _answer(self, client: socket.socket, request: dict) -> list[dict]:
        if request["op"] == "nodes":
            client.sendall(self.records)
            return []
        if request["op"] != "routes":
            return super()._answer(client, request)
        turn = self.story.status["routings"]
        return [{"type": "routes", "guid": guid(*switch),
                 "since": self.story.now, "ports": table(*switch, turn).hex()}
                for switch in all_of(LEAF, SPINE, CORE)]


def measure(report: Report) -> None:
    def stored() -> int:
        time.sleep(0.5)
        return query(daemon.db, "SELECT count(*) FROM routes WHERE guid = ?",
                     guid(LEAF, 0))[0][0]
    with contextlib.ExitStack() as stack:
        fabric = LargeFabric(Path(stack.enter_context(
            tempfile.TemporaryDirectory(prefix="ibwatch-", dir="/tmp"))))
        stack.callback(fabric.start().stop)
        daemon = Daemon(fabric.socket, fabric.db)
        stack.callback(daemon.close)
        daemon.start().wait_until_said("recording to")
        for turn in range(1, REROUTES + 2):
            fabric.story.status["routings"] = turn
            fabric.story.status["sweeps"] += 1
            fabric.sweep()
            wait_for(lambda: stored() == turn, "the routes", 300)
        daemon.finds({}, "OK")
        report.at_most("Memory at 40,000 nodes, after ten reroutes",
                       resident(daemon.process, "VmHWM"), 600, "MB",
                       "the peak that was resident")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A fabric and its past, written by hand as the collector would tell them."""
import json
import subprocess
from pathlib import Path
from typing import Any, Iterator, Optional, Union

from .opensm import ibwatch, records
from .topology import Node, Port, Topology

MINUTE, HOUR, DAY = 60, 3600, 86400
WIDTHS = [None, "1X", "2X", "4X", "8X", "12X"]
SPEEDS = [None, "SDR", "DDR", "QDR", "FDR10", "FDR", "EDR", "HDR", "NDR"]
ALL_READ = 2**21 - 1


def cable(port: Port) -> frozenset:
    return frozenset((port, port.peer))


class Story:
    """Things happen `ago` seconds before the present, and are told oldest
    first. Every link starts up and sound, and has been read at both ends."""

    def __init__(self, fabric: Topology, directory: Path,
                 now: float = 1_800_000_000, uptime: float = 40 * DAY) -> None:
        self.fabric, self.path = fabric, directory / "story.dump"
        self.now, self.start = now, now - uptime
        self.events: list[dict] = []
        self.down_since: dict[frozenset, float] = {}
        self.members: dict[Port, dict] = {}
        self.reports: dict[Node, dict] = {}
        self.tables: dict[Node, dict] = {}
        self.silent: set = set()  # nodes that do not answer
        self.unknown: set = set()  # what was out of sight at the last start
        self.status: dict[str, Any] = {
            "type": "status", "protocol": 1, "run": "00000001",
            "sm_guid": f"0x{fabric.admin1.guid + 1:016x}",
            "sm_state": "master", "perfmgr": True, "sweep_time": 30,
            "sweeps": 100, "sweep_age": 1, "topology_age": 1, "settings": {}}

    def tell(self, kind: str, port: Port, ago: float, **members: Any) -> None:
        self.events.append({
            "type": kind, "seq": len(self.events) + 1,
            "time": round(self.now - ago, 3), "port": port.json,
            "peer": port.peer.json, **members})

    def set(self, port: Port, **members: Any) -> None:
        """Overrides members of the port's part of a `node` record."""
        self.members.setdefault(port, {}).update(members)

    def errors(self, port: Port, ago: float = MINUTE, flags: tuple = (),
               interval: float = 30, **delta: int) -> None:
        self.tell("errors", port, ago, interval=interval, delta=delta,
                  flags=list(flags))

    def waits(self, port: Port, ticks: int) -> None:
        """In the last sweep."""
        self.set(port, delta={"PortXmitWait": ticks})

    def phy(self, port: Port, **members: Any) -> None:
        """What its registers say now."""
        was = self.members.get(port, {}).get("phy", {})
        if members.get("serial", was.get("serial")) != was.get("serial"):
            members.setdefault("since", self.now)
        self.set(port, phy={**was, "time": self.now, **members})

    def plug(self, port: Port, serial: str, **members: Any) -> None:
        """Both ends of a cable tell this serial."""
        for end in cable(port):
            self.phy(end, vendor="Mellanox", part="MCP1650-H002E26", length=2,
                     technology="passive copper", serial=serial, **members)

    def report(self, node: Node, **members: Any) -> None:
        """What the device tells of itself, such as its firmware."""
        self.reports.setdefault(node, {}).update(members)

    def lid(self, node: Node) -> int:
        return self.fabric.nodes.index(node) + 1

    def route(self, *exits: Port, ago: float = 30 * DAY,
              adaptive: bool = False) -> None:
        """Gives all switches shortest paths, by these ports where there is a
        choice, and else by the lowest."""
        tables = {node: bytearray(b"\xff" * (len(self.fabric.nodes) + 1))
                  for node in self.fabric.nodes if node.is_switch}
        for target in self.fabric.nodes:
            queue = [target]
            for node in queue:
                for back in sorted((p.peer for p in self.ports(node)),
                                   key=lambda p: (p not in exits, p.num)):
                    if back.node.is_switch and back.node not in queue:
                        tables[back.node][self.lid(target)] = back.num
                        queue.append(back.node)
        for node, table in tables.items():
            if self.tables.get(node, {}).get("ports") != table.hex():
                self.tables[node] = {
                    "type": "routes", "guid": node[0].json["guid"],
                    "since": self.now - ago, "adaptive": adaptive,
                    "ports": table.hex()}
        self.status.update(routes=len(tables),
                           routings=self.status.get("routings", 0) + 1)

    def ports(self, where: Union[Node, Port]) -> list[Port]:
        return [where] if isinstance(where, Port) else [
            where[num] for num in where.cables]

    def unlink(self, where: Union[Node, Port], ago: float = MINUTE) -> None:
        ports = self.ports(where)
        self.down_since.update({cable(p): self.now - ago for p in ports})
        seen = self.in_sight()
        for port in ports:
            if {port.node, port.peer.node} & seen:
                self.tell("link", port, ago, event="down")

    def relink(self, where: Union[Node, Port], ago: float = MINUTE) -> None:
        seen = self.in_sight()
        for port in self.ports(where):
            del self.down_since[cable(port)]
            if {port.node, port.peer.node} & seen:
                self.tell("link", port, ago, event="up", **self.rate(port))

    def cycle(self, where: Union[Node, Port], ago: float = MINUTE,
              lasting: float = 20) -> None:
        self.unlink(where, ago + lasting)
        self.relink(where, ago)

    def silence(self, *nodes: Node) -> None:
        """They stop answering, with all their links up."""
        self.silent.update(nodes)

    def narrow(self, port: Port, ago: float = MINUTE,
               reason: str = "history") -> None:
        """The link drops to 1X, and fails the check."""
        fault = {"could_be": {"width": "4X"}, "reason": reason}
        for end in cable(port):
            self.set(end, width=1, **fault)
        self.tell("link", port, ago, event="degraded", **self.rate(port),
                  **fault)

    def restore(self, port: Port, ago: float = MINUTE) -> None:
        for end in cable(port):
            del self.members[end]
        self.tell("link", port, ago, event="restored", **self.rate(port))

    def remove(self, port: Port) -> None:
        """Takes a cable away for good. A restart must follow."""
        self.down_since.pop(cable(port), None)
        for end in cable(port):
            del end.node.cables[end.num]

    def restart(self) -> None:
        """The collector starts anew, and knows only what it sees."""
        self.status["run"] = f"{int(self.status['run']) + 1:08}"
        self.start, self.events = self.now, []
        self.unknown = {*self.down_since, *self.fabric.nodes} - self.in_sight()
        for members in self.members.values():
            if members.get("reason") == "history":
                del members["reason"], members["could_be"]

    def rate(self, port: Port) -> dict:
        width, speed = port.node.cables[port.num][1].split("x")
        set_width = self.members.get(port, {}).get("width")
        return {"width": WIDTHS[set_width] if set_width else width + "X",
                "speed": speed}

    def in_sight(self) -> frozenset:
        seen, queue = {self.fabric.admin1}, [self.fabric.admin1]
        for node in queue:
            for port in self.ports(node):
                far = port.peer.node
                if (far not in seen and far not in self.silent
                        and cable(port) not in self.down_since):
                    seen.add(far)
                    queue += [far] if far.is_switch else []
        return frozenset(seen)

    def port_record(self, port: Port, seen: frozenset) -> dict:
        here = port.node in seen
        record = {"num": port.num, "state": "down" if here else "unreachable",
                  "port_guid": f"0x{port.node.guid + port.num:016x}",
                  "lid": self.lid(port.node),
                  "port_state": int(here), "physical_state": 2, "width": 0,
                  "speed": 0, "read": ALL_READ, "interval": 30}
        if port.num in port.node.cables and not (
                cable(port) in self.unknown & set(self.down_since)):
            rate, since = self.rate(port), self.down_since.get(cable(port))
            record.update(peer=port.peer.json["guid"], peer_num=port.peer.num,
                          width=WIDTHS.index(rate["width"]),
                          speed=SPEEDS.index(rate["speed"]))
            if here and not since:
                record.update(state="up", port_state=4, physical_state=5)
                if port.peer.node not in seen:
                    record.update(state="unreachable")
            elif since and (here or port.peer.node in seen):
                record.update(state="down", since=since)
            else:
                record.update(since=max(self.down_since.values(),
                                        default=self.now))
        return {**record, **self.members.get(port, {})}

    def node_records(self) -> Iterator[dict]:
        seen = self.in_sight()
        for node in self.fabric.nodes:
            if node in self.unknown and node not in seen:
                continue
            yield {"type": "node", "guid": node[0].json["guid"],
                   "name": node.name, "device": node.device,
                   "kind": "switch" if node.is_switch else "host",
                   "last_port": node.ports, "absent": node not in seen,
                   **self.reports.get(node, {}),
                   "ports": [self.port_record(node[num + 1], seen)
                             for num in range(node.ports)]}

    def status_record(self) -> dict:
        return {"time": self.now, "uptime": self.now - self.start,
                "seq": len(self.events), "nodes": len(self.in_sight()),
                **self.status}

    def dump(self, path: Optional[Path] = None) -> Path:
        body = [self.status_record(), *self.node_records(),
                *self.tables.values(), *self.events]
        path = path or self.path
        path.write_text("".join(json.dumps(record) + "\n" for record in [
            {"type": "dump", "version": 1}, *body,
            {"type": "end", "records": len(body)}]))
        return path

    def ibwatch(self, *words: object) -> subprocess.CompletedProcess:
        return ibwatch("--from", self.dump(), *words)

    def records(self, *words: object) -> list[dict]:
        return records(self.ibwatch("--json", *words))

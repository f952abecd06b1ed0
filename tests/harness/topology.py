# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Fabrics of our own, written as the files that ibsim loads."""
from dataclasses import dataclass, field


@dataclass(eq=False)
class Node:
    name: str
    guid: int
    ports: int
    is_switch: bool
    device: int
    cables: dict = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{'S' if self.is_switch else 'H'}-{self.guid:016x}"

    def __getitem__(self, num: int) -> "Port":
        return Port(self, num)


@dataclass(frozen=True)
class Port:
    node: Node
    num: int

    @property
    def id(self) -> str:
        return f'"{self.node.id}"[{self.num}]'

    @property
    def peer(self) -> "Port":
        """As the fabric was built."""
        return self.node.cables[self.num][0]

    @property
    def json(self) -> dict:
        return {"guid": f"0x{self.node.guid:016x}", "name": self.node.name,
                "num": self.num}

    def __str__(self) -> str:
        """As in a log line."""
        return (f'"{self.node.name}" (NodeGUID: {self.node.guid:#x})'
                f" : port {self.num}")


class Topology:
    """Nodes are also attributes, by the first word of their name."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []

    def add(self, node: Node) -> Node:
        self.nodes.append(node)
        setattr(self, (node.name.split() or ["nameless"])[0], node)
        return node

    def switch(self, name: str, ports: int, device: int = 0xd2f0) -> Node:
        guid = 0x0002c90300a00001 + len(self.nodes)
        return self.add(Node(name, guid, ports, True, device))

    def host(self, name: str, on: Port, rate: str = "4xEDR",
             ports: int = 1) -> Node:
        guid = 0x0002c90300b00000 + 0x10 * len(self.nodes)
        host = self.add(Node(name, guid, ports, False, 0x1017))
        self.cable(on, host[1], rate)
        return host

    def cable(self, a: Port, b: Port, rate: str = "4xEDR") -> None:
        a.node.cables[a.num] = (b, rate)
        b.node.cables[b.num] = (a, rate)

    def __str__(self) -> str:
        lines = []
        for node in self.nodes:
            kind = "Switch" if node.is_switch else "Ca"
            lines += ["", "vendid=0x2c9", f"devid={node.device:#x}",
                      f"sysimgguid={node.guid:#x}",
                      f"{kind.lower()}guid={node.guid:#x}",
                      f'{kind}\t{node.ports} "{node.id}"\t\t# "{node.name}"']
            lids = "" if node.is_switch else "lid 0 lmc 0 "
            lines += [f'[{num}]\t{peer.id}\t\t# {lids}"x" lid 0 {rate}'
                      for num, (peer, rate) in sorted(node.cables.items())]
        return "\n".join(lines) + "\n"


def small() -> Topology:
    """Two managers on a core switch, and two leaves of three hosts each."""
    t = Topology()
    core = t.switch("core1", 12)
    t.host("admin1 mlx5_0", core[1])
    t.host("admin2 mlx5_0", core[2])
    for i in range(2):
        leaf = t.switch(f"leaf{i + 1}", 12)
        for uplink in range(2):
            t.cable(core[3 + 2 * i + uplink], leaf[11 + uplink], "4xHDR")
        for num in range(1, 4):
            t.host(f"cn{3 * i + num:03} mlx5_0", leaf[num])
    return t


def fat_tree(leaves: int, spines: int, hosts_per_leaf: int) -> Topology:
    """Two tiers; the first host, admin1, runs the subnet manager."""
    t = Topology()
    tops = [t.switch(f"spine{i + 1}", leaves) for i in range(spines)]
    for i in range(leaves):
        leaf = t.switch(f"leaf{i + 1}", hosts_per_leaf + spines)
        for j, spine in enumerate(tops):
            t.cable(spine[i + 1], leaf[hosts_per_leaf + j + 1], "4xHDR")
        for j in range(hosts_per_leaf):
            number = i * hosts_per_leaf + j
            name = f"cn{number:03}" if number else "admin1"
            t.host(name + " mlx5_0", leaf[j + 1], "4xHDR")
    return t

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A cluster with enough like hosts to show what is usual."""
from .story import Story
from .topology import Port, Topology


def railed(racks: int = 4, size: int = 4) -> Topology:
    """Two rails, each with its own leaf in each rack: leaf1a, leaf1b."""
    t = Topology()
    spines = [t.switch(f"spine{i + 1}", 2 * racks + 1) for i in range(4)]
    t.host("admin1 mlx5_0", t.spine1[2 * racks + 1])
    for i in range(2 * racks):
        rack, rail = divmod(i, 2)
        leaf = t.switch(f"leaf{rack + 1}{'ab'[rail]}", 12)
        for j, spine in enumerate(spines):
            t.cable(spine[i + 1], leaf[9 + j])
        for j in range(size):
            t.host(f"gpu{rack * size + j + 1:02} mlx5_{rail}", leaf[j + 1])
    return t


def take_away(story: Story, *ports: Port) -> None:
    """These cables were never there, nor the nodes that are left bare."""
    for port in ports:
        story.remove(port)
    story.fabric.nodes = [n for n in story.fabric.nodes if n.cables]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Whole fabrics against the diagnostic tools.

IBWATCH_FABRICS names a directory with more of them, as *.topo files.
"""
import os
import re
from pathlib import Path

import pytest

from harness import topology
from harness.topology import Node


def assorted():
    t = topology.small()
    board = t.switch("MF0;director:IS5100/L01/U1", 36, device=0xbd36)
    t.cable(t.core1[7], board[3], "4xQDR")
    t.cable(board[18], board[19], "4xDDR")
    for num, rate in enumerate(["1xSDR", "4xFDR10", "12xFDR", "2xHDR"], 4):
        t.host(f" odd #{num} ", t.leaf1[num], rate)
    twin = t.host("two ports", t.leaf2[4], ports=2)
    t.cable(t.leaf2[5], twin[2])
    t.host("one of two", t.leaf2[6], ports=2)
    return t


MORE = os.environ.get("IBWATCH_FABRICS")
FABRICS = [assorted()] + (sorted(Path(MORE).glob("*.topo")) if MORE else [])
CABLE = re.compile(r'^(0x\w+) " *(.*?)" +\d+ +(\d+)\[.*?==>  0x\w+ +\d+ +(\d+)'
                   r'\[..\] "(.*)" \(', re.M)


def blocks(text, start):
    """Each node's lines, whatever the order of the nodes."""
    text = re.sub(r"^#.*\n", "", text, flags=re.M)
    return sorted(b.rstrip("\n") for b in re.split(start, text, flags=re.M))


def agrees_with_the_tools(sm):
    for options in ("", "-l", "-d", "-l --additional", "--switches-only",
                    "--cas-only"):
        ours = sm.ibwatch("links", *options.split()).stdout
        theirs = sm.sim.run("iblinkinfo", *options.split())
        assert theirs or options == "-d"
        assert blocks(ours, r"^(?=\S)") == blocks(theirs, r"^(?=\S)"), options
    assert (blocks(sm.ibwatch("topology").stdout, "^\n")
            == blocks(sm.sim.run("ibnetdiscover"), "^\n"))


@pytest.mark.parametrize("fabric", FABRICS,
                         ids=lambda f: getattr(f, "name", "assorted"))
def test_a_whole_fabric(new_lab, fabric):
    lab = new_lab(fabric)
    sm = lab.opensm().start()
    sm.sweep()
    assert sm.lines() == []
    agrees_with_the_tools(sm)
    plan = (fabric if isinstance(fabric, Path)
            else lab.directory / "fabric.topo")
    # The simulator loads NDR as SDR.
    assert [d for d in sm.records("diff", plan)
            if d["planned_rate"] != "4X NDR"] == []

    *_, (guid, name, num, peer_num, peer) = CABLE.findall(
        lab.sim.run("iblinkinfo", "-l", "--switches-only"))
    port = Node(name, int(guid, 16), 0, True, 0)[int(num)]
    lab.sim.set(port, SymbolErrorCounter=17)
    sm.sweep()
    [line] = sm.lines()
    assert re.fullmatch(
        re.escape("perfmgr_log_errors: ERR 5431: SymbolErrorCounter : 17 : "
                  f'node {port} connected to "{peer}" (NodeGUID: ')
        + rf"\w+\) : port {peer_num}", line)

    lab.sim.unlink(port)
    sm.rediscover()
    agrees_with_the_tools(sm)


def test_a_standby_agrees_too(standby):
    agrees_with_the_tools(standby)


def test_the_simulator_loads_our_topology(sm, lab, new_lab):
    saved = lab.directory / "saved.topo"
    saved.write_text(sm.ibwatch("topology").stdout)
    copy = new_lab(saved).opensm().start()
    assert copy.ibwatch("diff", saved).returncode == 0
    assert copy.status()["ports"] == sm.status()["ports"]

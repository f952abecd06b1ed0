# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The ways of naming a node."""
import re

import pytest

from harness import topology
from harness.findings import diagnose, on
from harness.railed import railed
from harness.story import Story


def matched(story, word):
    return {r["port"]["name"] for r in story.records("links", word)}


@pytest.mark.parametrize("name, word", [
    ("cn002 mlx5_0", "CN002"), ("CN002 mlx5_0", "cn002"),
    ("cn002 mlx5_0", "cn002.example.org"),
    ("cn002.example.org HCA-1", "cn002"), ("cn002 mlx5_0", "lid:6"),
    ("CN002.example.org HCA-1", "cn002.EXAMPLE.org"),
    ("cn002 mlx5_0", "0x0002c90300b00051"), ("cn002 mlx5_0", "C?002"),
    ("MF0;top2:MQM8700/U1", "top2"), ("MF0;top2:MQM8700/U1", "top*")])
def test_what_matches(story, t, name, word):
    t.cn002.name = name
    assert matched(story, word) == {name}


@pytest.mark.parametrize("word", [
    "cn001 cn003", "cn001\ncn003\n", "cn001 mlx5_0, cn003 mlx5_0",
    "00:02:c9:03:00:b0:00:40,0002:c903:00b0:0060"])
def test_lists_as_they_are_pasted(story, word):
    assert matched(story, word) == {"cn001 mlx5_0", "cn003 mlx5_0"}


def test_a_bracket_of_scattered_numbers(tmp_path):
    numbers = range(1, 411, 2)
    story = Story(topology.fat_tree(14, 1, 30), tmp_path)
    assert matched(story, f"cn[{','.join(f'{n:03}' for n in numbers)}]") == {
        f"cn{n:03} mlx5_0" for n in numbers}


def test_an_exact_match_wins(story, t):
    t.cn001.name, t.cn003.name = "CN002 mlx5_0", "cn002.b mlx5_0"
    assert matched(story, "cn002") == {"cn002 mlx5_0"}
    assert matched(story, "CN002") == {"CN002 mlx5_0"}
    assert matched(story, "cn002.b") == {"cn002.b mlx5_0"}


def test_domains_are_not_confused(story, t):
    t.cn001.name, t.cn002.name = "io1.a mlx5_0", "io1.b mlx5_0"
    assert "add its domain" in story.ibwatch("links", "io1").stderr
    assert matched(story, "io1.c") == set()


def test_an_unknown_name_does_not_hide_the_others(story, t):
    story.errors(t.leaf1[2], SymbolErrorCounter=5000)
    assert diagnose(story, "cn[001-008]", status=3) == {
        on(t.cn002[1]): "critical physical"}
    assert story.ibwatch("diagnose", "cn[001-008]").stdout.startswith(
        'UNKNOWN: no node matches "cn007", "cn008"\n')


def called(story, port):
    """What text for people calls the port's peer."""
    return re.search(r'Peer: "(.*)"', story.ibwatch(
        "port", port.json["guid"], port.num).stdout)[1]


@pytest.mark.parametrize("names, short", [
    (["MF0;top2:MQM8700/U1"], "top2"),
    (["MF0;big:MCS8500/L06/U2 ", "MF0;big:MCS8500/L06/U1"], "big/L06/U2"),
    (["MF0;xdr:Q3400_RA/U1", "MF0;xdr:Q3400_RA/U2"], "xdr/U1"),
    (["MF0;a,b:MQM8700/U1"], "MF0;a,b:MQM8700/U1")])
def test_a_short_name_can_be_typed(story, t, names, short):
    t.leaf1.name, t.leaf2.name = (names + ["leaf2"])[:2]
    assert called(story, t.cn001[1]) == short
    assert matched(story, short) == {names[0]}


@pytest.mark.parametrize("other", [
    "MF0;TOP:MQM9700/U1", "MF0;top:MQM8700/U2", "top mlx5_0"])
def test_a_short_name_that_clashes_is_not_used(story, t, other):
    t.leaf1.name, t.leaf2.name = "MF0;top:MQM8700/U1", other
    story.errors(t.leaf1[1], SymbolErrorCounter=5000)
    assert f'"{t.leaf1.name}" ({t.leaf1.guid:#018x}) port 1' in story.ibwatch(
        "diagnose").stdout


def test_a_port_may_be_typed_as_it_is_printed(story, t):
    ndr = t.switch("ndr1", 65, device=0xd2f2)
    t.cable(ndr[33], t.core1[9])
    for word in "1/17/1", "Port 33", "IB1/17/1":
        assert story.records("port", "ndr1", word)[0]["port"] == ndr[33].json
    assert story.ibwatch("port", "ndr1", "1/33/1").stderr == (
        'ibwatch: "ndr1" has no port "1/33/1"; its last is 65\n')


def test_a_cable_is_found_by_its_serial(story, t):
    def ends(*words):
        found = story.records("cables", *words)
        return sorted(r["port"]["name"] for r in found)
    story.plug(t.leaf1[1], "MT01")
    story.phy(t.leaf2[1], serial="MT02")
    assert ends("mt01") == ["cn001 mlx5_0", "leaf1"]
    assert ends("MT02", "cn002") == [
        "cn002 mlx5_0", "cn004 mlx5_0", "leaf1", "leaf2"]
    assert story.ibwatch("cables", "MT03").stderr == (
        'ibwatch: no node matches "MT03", and no module has such a serial\n')


def test_cables_asks_for_a_setting_only_if_it_is_off(story):
    story.status.update(collector="poller")
    assert "read = on" in story.ibwatch("cables").stderr
    story.status.update(settings={"phy": {"read": "on"}})
    assert "read = on" not in story.ibwatch("cables").stderr
    assert "waiting for their turn" in story.ibwatch("cables").stderr


@pytest.mark.parametrize("other", ["gpu02.cluster.org", "GPU02"])
def test_a_host_s_adapters_may_spell_its_name_in_two_ways(tmp_path, other):
    story = Story(railed(), tmp_path)
    rail = story.fabric.leaf1b[2].peer
    rail.node.name = other + " mlx5_1"
    assert diagnose(story) == {}
    story.errors(rail, SymbolErrorCounter=5000)
    for word in "gpu02", other, "gpu0[2]", "g?u02":
        assert matched(story, word) == {"gpu02 mlx5_0", rail.node.name}
        [finding] = story.records("diagnose", word)
        assert finding["drain"] and finding["hosts"] == ["gpu02"]
    assert matched(story, "gpu02 mlx5_0") == {"gpu02 mlx5_0"}

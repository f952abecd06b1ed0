# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What pulling a cable would do: the command, the findings, the work list."""
import csv

import pytest

from harness import topology
from harness.story import HOUR, Story

QUANTUM_2 = 0xd2f2


@pytest.fixture
def t():
    """A leaf has hosts on ports 1 and 2, and uplinks on 3 to 10."""
    return topology.fat_tree(4, 8, 2)


@pytest.fixture
def story(t, tmp_path):
    return Story(t, tmp_path)


def impact(story, *words):
    result = story.ibwatch("--json", "impact", *words)
    [record] = story.records("impact", *words)
    assert record["pull"] == ["safe", "slows", "cuts_off"][result.returncode]
    return record


def work_list(story):
    return list(csv.DictReader(
        story.ibwatch("diagnose", "--format", "csv").stdout.splitlines()))


@pytest.mark.parametrize("down, pull", [
    (0, "safe"), (3, "safe"), (4, "slows"), (6, "slows"), (7, "cuts_off")])
def test_an_uplink(story, t, down, pull):
    for num in range(10, 10 - down, -1):
        story.unlink(t.leaf2[num])
    answer = impact(story, "leaf2", 3)
    assert answer["pull"] == pull
    assert {s["name"]: s["share"] for s in answer["switches"]} == {
        "leaf2": (7 - down) / 8, "spine1": 3 / 4}
    assert answer["cut_off"] == (
        [t.cn002[1].json, t.cn003[1].json] if pull == "cuts_off" else [])
    lid = story.lid(t.spine1)
    assert answer["commands"] == (
        [f"ibportstate {lid} 2 disable", f"ibportstate {lid} 2 enable"]
        if pull == "safe" else [])


@pytest.mark.parametrize("words, pull, hosts", [
    (["cn002"], "safe", ["cn002"]),
    (["leaf2", 1], "safe", ["cn002"]),
    (["leaf2"], "cuts_off", ["cn002", "cn003"]),
    (["spine1"], "safe", []),
    (["spine[1-5]"], "slows", []),
    (["admin1", 1], "cuts_off", ["admin1", *(f"cn00{i}" for i in range(1, 8))])
])
def test_hosts_and_switches(story, words, pull, hosts):
    answer = impact(story, *words)
    assert (answer["pull"], answer["drain_first"]) == (pull, hosts)
    assert answer["commands"] == []
    text = story.ibwatch("impact", *words).stdout
    assert text.startswith(pull + ": ") and ",".join(hosts) in text


@pytest.mark.parametrize("words, message", [
    (["nobody"], "nobody"), (["leaf*", 1], "matches 4 nodes"),
    (["leaf1", 99], "99")])
def test_what_is_not_there_is_refused(story, words, message):
    result = story.ibwatch("impact", *words)
    assert result.returncode == 3 and message in result.stderr


def test_a_blind_collector_calls_nothing_safe(story, t):
    story.unlink(t.admin1)
    assert story.ibwatch("impact", "leaf2", 3).returncode == 3


def test_what_is_out_of_sight_is_not_called_safe(story, t):
    story.errors(t.leaf2[1], 600, SymbolErrorCounter=50000)
    for num in range(3, 11):
        story.unlink(t.leaf2[num])
    for words in ["leaf2", 1], ["cn002"]:
        result = story.ibwatch("impact", *words)
        assert result.returncode == 3 and "out of sight" in result.stderr
    assert [f["pull"] for f in story.records("diagnose")] == [None, None]
    assert impact(story, "leaf2")["pull"] == "safe"


def test_the_last_uplink_is_not_just_to_be_reseated(story, t):
    for num in range(4, 11):
        story.unlink(t.leaf2[num])
    story.errors(t.leaf2[3], SymbolErrorCounter=50000)
    worst = story.records("diagnose")[0]
    assert worst["pull"] == "cuts_off"
    assert worst["action"].startswith("Reseat the cable")
    assert worst["action"].endswith(
        "First bring up another link to its switch, or drain the hosts, "
        "since pulling this cable cuts off 2 hosts (cn002, cn003).")
    rows = work_list(story)
    assert [row["pull"] for row in rows] == ["safe"] * 7 + ["cuts_off"]
    assert rows[-1]["drain_first"] == "cn002,cn003"


def test_the_worst_cables_get_the_room_that_there_is(story, t):
    for num in range(3, 9):
        story.errors(t.leaf2[num], (9 - num) * HOUR,
                     SymbolErrorCounter=10000 * num)
    story.errors(t.leaf3[10], SymbolErrorCounter=1000)
    rows = work_list(story)
    assert [(row["peer"], row["peer_port"], row["pull"])
            if row["peer"].startswith("leaf") else
            (row["node"], row["port"], row["pull"]) for row in rows] == [
        *(("leaf2", str(num), "safe") for num in (8, 7, 6, 5)),
        ("leaf3", "10", "safe"), ("leaf2", "4", "slows"),
        ("leaf2", "3", "slows")]
    assert rows[-1]["action"].endswith(
        "First put the others back, since while the cables that are safe to "
        'pull are out, pulling this one leaves "leaf2" with 38% of its '
        "capacity.")
    assert impact(story, "leaf2", 3)["pull"] == "safe"


def test_both_ports_of_a_module_come_out(story, t):
    t.leaf2.device, t.leaf2.ports = QUANTUM_2, 65
    story.errors(t.leaf2[1], SymbolErrorCounter=50000)
    [finding] = story.records("diagnose")
    assert finding["pull"] == "cuts_off" and "cn003" in finding["action"]
    answer = impact(story, "leaf2", "1/2/1")
    assert answer["switches"][0]["share"] == 6 / 8
    assert len(answer["links"]) == 2 and len(answer["commands"]) == 4


def test_a_host_is_told_that_it_loses_its_rail(story):
    assert story.ibwatch("impact", "leaf2", 1).stdout.startswith(
        "safe: cn002 loses a rail, but no other host does")
    assert story.ibwatch("impact", "cn00[2-3]").stdout.startswith(
        "safe: these 2 hosts lose a rail or more, but no other host does")


@pytest.mark.parametrize("state", ["lost", "silent", "standby", "discovering"])
def test_no_live_trunk_is_safe_without_a_master(story, t, state):
    story.status["managers"] = [{
        "guid": f"0x{t.admin1.guid + 1:016x}", "num": 1, "priority": 1,
        "node": t.admin1[1].json["guid"], "name": t.admin1.name,
        "state": state, "since": story.now}]
    story.errors(t.leaf2[3], SymbolErrorCounter=50000)
    story.unlink(t.leaf3[3])
    for words in ["leaf2", 3], ["spine2"]:
        answer = impact(story, *words)
        assert (answer["pull"], answer["commands"]) == ("cuts_off", [])
        assert "no master" in story.ibwatch("impact", *words).stdout
    for words in ["leaf3", 3], ["cn002"]:
        assert impact(story, *words)["pull"] == "safe"
    found = {f["cause"]: f for f in story.records("diagnose")}
    assert found["link_down"]["pull"] == "safe"
    assert found["physical"]["pull"] == "cuts_off"
    assert "First start a subnet manager" in found["physical"]["action"]


@pytest.mark.parametrize("bad, pull", [(6, "safe"), (7, "slows")])
def test_a_sound_uplink_must_remain(story, t, bad, pull):
    for num in range(4, 4 + bad):
        story.errors(t.leaf2[num], SymbolErrorCounter=50000)
    assert impact(story, "leaf2", 3)["pull"] == pull
    assert impact(story, "spine1")["pull"] == pull
    assert (pull == "slows") == ('"leaf2" keeps only uplinks with critical'
                                 in story.ibwatch("impact", "leaf2", 3).stdout)
    for words in ["leaf2", 4], ["leaf3", 3], ["cn002"]:
        assert impact(story, *words)["pull"] == "safe"


def test_no_uplink_is_safe_if_all_are_critical(story, t):
    for num in range(3, 11):
        story.errors(t.leaf2[num], (11 - num) * HOUR, SymbolErrorCounter=50000)
    rows = work_list(story)
    assert [row["pull"] for row in rows] == ["slows"] * 8
    assert rows[0]["action"].endswith(
        'this cable leaves "leaf2" only uplinks with critical findings.')


@pytest.mark.parametrize("name", [
    "$(reboot)", "`id`", "ALL", "all", "a,b", "cn[1-9]", "-x", "a;b",
    "$(id) Mellanox Technologies"])
def test_a_list_of_hosts_can_be_pasted(story, t, name):
    t.cn002.name = f"{name} mlx5_0"
    for num in range(4, 11):
        story.unlink(t.leaf2[num])
    story.errors(t.leaf2[3], SymbolErrorCounter=50000)
    hosts = [t.cn002[1].json["guid"], "cn003"]
    assert impact(story, "leaf2")["drain_first"] == hosts
    assert (f"  Drain first: {','.join(hosts)}\n"
            in story.ibwatch("impact", "leaf2").stdout)
    assert work_list(story)[-1]["drain_first"] == "'" + ",".join(hosts)


@pytest.mark.parametrize("code", [
    0xad, 0x61c, 0x200b, 0x200f, 0x2028, 0x202e, 0x2066, 0x2069, 0xfeff,
    0xe0041], ids=hex)
def test_invisible_controls_reach_neither_text_nor_csv(story, t, code):
    t.cn002.name = f"cn002 é{chr(code)}‰"
    story.errors(t.leaf2[1], SymbolErrorCounter=50000)
    blanks = " " * len(chr(code).encode())
    for words in ["impact", "cn002"], ["diagnose", "--format", "csv"]:
        assert f"cn002 é{blanks}‰" in story.ibwatch(*words).stdout


def test_nothing_is_safe_for_a_leaf_that_is_silent(story, t):
    story.silence(t.leaf3)
    result = story.ibwatch("impact", t.leaf3[3].peer.node.name)
    assert result.returncode == 3 and "out of sight" in result.stderr


def test_nothing_is_safe_beyond_a_cut(story, t):
    for num in range(3, 11):
        story.unlink(t.leaf1[num])
    result = story.ibwatch("impact", t.leaf1[3].peer.node.name)
    assert result.returncode == 3 and "out of sight" in result.stderr


def test_a_dead_leaf_is_no_reason_to_refuse(story, t):
    story.unlink(t.leaf3)
    assert impact(story, t.leaf3[3].peer.node.name)["pull"] == "safe"
    assert impact(story, "leaf3")["pull"] == "safe"

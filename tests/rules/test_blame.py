# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Which part is named: by what fails together, and by the light."""
import csv

import pytest

from harness.findings import diagnose
from harness.railed import railed
from harness.story import HOUR, Story


def spoil(story, ports, apart=1):
    for n, port in enumerate(ports):
        story.errors(port, 12 * HOUR - n * apart, SymbolErrorCounter=5000)


def test_links_that_fail_together_are_their_switch_s(story, t):
    spoil(story, [t.leaf1[n] for n in (1, 2, 3)])
    [finding] = story.records("diagnose")
    assert (finding["port"], finding["part"]) == (t.leaf1[0].json, "switch")
    assert finding["action"].startswith('Replace the switch "leaf1"')
    assert finding["hosts"] == ["cn001", "cn002", "cn003"]
    assert diagnose(story, "cn004") == {}


def test_links_that_fail_at_unrelated_times_are_not(story, t):
    spoil(story, [t.leaf1[n] for n in (1, 2, 3)], apart=HOUR)
    assert [f["part"] for f in story.records("diagnose")] == ["cable"] * 3


@pytest.mark.parametrize("bad, parts", [(2, ["host"]), (1, ["cable"])])
def test_all_rails_of_a_host(story, t, bad, parts):
    rails = [t.host(f"gpu1 mlx5_{i}", leaf[5])
             for i, leaf in enumerate([t.leaf1, t.leaf2])]
    spoil(story, [rail[1] for rail in rails[:bad]])
    assert [f["part"] for f in story.records("diagnose")] == parts


@pytest.mark.parametrize("sent, got, part, did, end", [
    ((0, 0), (-7, -2), "cable", "cleaned", None),
    ((0, 0), (-7, -7), "cable", "cable", None),
    ((0, -6), (-8, -2), "module", "module", 1),
    ((0, 0), (-2, -2), "module", "cleaned", 0)])
def test_the_light_names_the_part(story, t, sent, got, part, did, end):
    ends = t.leaf1[2], t.cn002[1]
    for n, port in enumerate(ends):
        story.phy(port, serial=f"M{n}", technology="transceiver",
                  since=story.start, tx_power=[sent[n]], rx_power=[got[n]],
                  tx_power_limits=[0, 0], rx_power_limits=[0, 0])
    spoil(story, ends[:1])
    [finding] = story.records("diagnose")
    assert finding["also"] == [] and finding["part"] == part
    assert finding["next"] == {
        "did": did, "port": None if end is None else ends[end].json}


def test_a_dim_transmitter_has_one_next_step(story, t):
    for port, sent, got in (t.leaf1[2], 0, -11), (t.cn002[1], -9, -2):
        story.phy(port, serial=port.node.name, since=story.start,
                  technology="transceiver", tx_power=[sent],
                  rx_power=[got], tx_power_limits=[-5, 4],
                  rx_power_limits=[-8, 4])
    [finding] = story.records("diagnose")
    assert finding["action"].startswith(
        'Replace the module in "cn002 mlx5_0" port 1')


def test_the_work_list_has_only_work_and_goes_by_switch(story, t):
    story.cycle(t.cn003, HOUR, 120)  # a reboot
    for n, port in enumerate([t.leaf1[1], t.leaf2[1], t.leaf1[2]]):
        story.errors(port, (9 - n) * HOUR, SymbolErrorCounter=9000 - n)
    rows = csv.DictReader(story.ibwatch(
        "diagnose", "--format", "csv").stdout.splitlines())
    assert [(row["node"], row["act_on"]) for row in rows] == [
        ("leaf1", "cable"), ("leaf1", "cable"), ("leaf2", "cable")]


def test_three_bad_spines_are_not_their_leaves(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    spines = t.spine2, t.spine3, t.spine4
    for spine in spines:
        spine.guid += 0x1000  # so that the leaves come first
    spoil(story, [spine[n] for spine in spines for n in range(1, 9)])
    assert sorted(f["port"]["name"] for f in story.records("diagnose")) == [
        "spine2", "spine3", "spine4"]


def test_a_trunk_in_two_groups_keeps_neither_apart(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    spoil(story, [t.leaf1a[n] for n in (1, 2, 3)]
          + [t.spine2[n] for n in range(1, 7)])
    assert sorted(f["port"]["name"] for f in story.records("diagnose")
                  ) == ["leaf1a", "spine2"]

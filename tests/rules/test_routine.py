# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Ordinary work, in combination, blames no cable. tests/weeks has more."""
import pytest

from harness.findings import diagnose, on
from harness.story import HOUR, MINUTE

NOISE = {"LinkDownedCounter": 1, "SymbolErrorCounter": 3000}


def causes(story, *words):
    return set(diagnose(story, *words).values())


def lose_peer(story, node, ago):
    story.unlink(node, ago)
    for port in story.ports(node):
        if port.peer.node in story.in_sight():
            story.errors(port.peer, ago - 10, **NOISE)


def restart(story, node, ago):
    lose_peer(story, node, ago)
    story.relink(node, ago - 2 * MINUTE)


@pytest.fixture
def rails(t):
    return [t.host(f"gpu1 mlx5_{i}", [t.leaf1, t.leaf2][i % 2][5 + i])
            for i in range(4)]


def test_a_switch_that_is_off_blames_no_uplink(story, t):
    lose_peer(story, t.leaf1, 5 * MINUTE)
    assert diagnose(story) == {on(t.leaf1[0]): "critical switch_down"}
    assert story.records("diagnose")[0]["also"] == []
    story.relink(t.leaf1)
    assert diagnose(story) == {on(t.leaf1[0]): "info reboot"}


def test_one_reboot_is_one_finding(story, rails):
    for adapter in rails:
        lose_peer(story, adapter, HOUR)
    for adapter in rails:
        story.relink(adapter, HOUR - 2 * MINUTE)
    [finding] = story.records("diagnose")
    assert (finding["cause"], finding["hosts"]) == ("reboot", ["gpu1"])


def test_one_drop_is_not_flapping(story, t):
    story.cycle(t.core1[3], HOUR)
    for end in t.core1[3], t.leaf1[11]:
        story.errors(end, HOUR - 10, **NOISE)
    assert diagnose(story) == {on(t.core1[3]): "info link_down"}


def test_one_more_uplink_changes_no_restart(story, t):
    restart(story, t.leaf1, 6 * HOUR)
    t.cable(t.core1[7], t.leaf1[10])
    story.tell("link", t.core1[7], HOUR, event="up", **story.rate(t.core1[7]))
    assert diagnose(story) == {on(t.leaf1[0]): "info reboot"}


def test_a_third_boot_with_an_adapter_that_answers_late(story, t):
    for ago in 5 * HOUR, 3 * HOUR, 4 * MINUTE:
        restart(story, t.cn002, ago)
    story.set(t.cn002[1], missed=3)
    assert causes(story, "cn002") == {"info reboot"}


def test_adapters_that_are_reset_in_turn(story, rails):
    for start in 3 * HOUR, 2 * HOUR, HOUR:
        for i, adapter in enumerate(rails):
            story.cycle(adapter, start - 15 * i, 10)
        for adapter in rails:
            story.errors(adapter[1].peer, start - 60, **NOISE)
    assert causes(story, "gpu1") == {"info reboot"}


def test_two_rails_that_drop_do_not_excuse_each_other(story, rails):
    for n in range(40, 0, -1):
        for i in 1, 0:
            story.errors(rails[i][1].peer, 1800 * n + 700 * i,
                         LinkDownedCounter=1)
    assert diagnose(story) == {on(adapter[1]): "critical flapping"
                               for adapter in rails[:2]}


def test_a_reboot_does_not_excuse_hours_of_errors(story, t):
    story.errors(t.leaf1[2], interval=3 * HOUR, SymbolErrorCounter=30000,
                 LinkDownedCounter=1)
    assert diagnose(story) == {on(t.cn002[1]): "critical physical"}


def test_all_switches_lose_power(story, t):
    story.cycle(t.admin1, HOUR, 2 * MINUTE)
    story.errors(t.admin1[1], HOUR - 10, **NOISE)
    assert {cause.split()[0] for cause in causes(story)} == {"info"}


def test_a_storm_of_drops_is_no_series_of_reboots(story, t):
    for n in range(50):
        story.cycle(t.cn002, 100 - 0.8 * n, 0.4)
        if n % 2:
            story.errors(t.leaf1[2], 99.9 - 0.8 * n, interval=1.6,
                         LinkDownedCounter=2)
    assert diagnose(story) == {on(t.cn002[1]): "critical flapping"}

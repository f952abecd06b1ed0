# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""No cluster is drained, and no fabric passed, on what cannot be seen."""
import pytest

from harness import topology
from harness.findings import diagnose, on
from harness.railed import railed
from harness.story import HOUR, MINUTE, Story


@pytest.fixture
def t():
    return topology.fat_tree(4, 2, 3)


def drained(story):
    return {host for f in story.records("diagnose") if f["drain"]
            for host in f["hosts"]}


def test_our_own_leaf_loses_its_uplinks(story, t):
    for num in 4, 5:
        story.unlink(t.leaf1[num])
    assert diagnose(story, status=3) == {
        on(t.leaf1[0]): "critical switch_down"}
    assert drained(story) == set()
    for host in "cn001", "cn007":
        assert story.ibwatch("diagnose", host).stdout.startswith(
            "UNKNOWN: the subnet manager is cut off from most of the fabric"
            ' at "leaf1"')


def test_another_leaf_loses_its_uplinks(story, t):
    for num in 4, 5:
        story.unlink(t.leaf2[num])
    assert diagnose(story) == {on(t.leaf2[0]): "critical switch_down"}
    assert drained(story) == {"cn003", "cn004", "cn005"}


def test_the_spines_stop_answering(story, t):
    story.silence(t.spine1, t.spine2)
    assert diagnose(story, status=3) == {
        on(spine[0]): "critical switch_down" for spine in (t.spine1, t.spine2)}
    assert drained(story) == set()
    assert "does not answer" in story.records("diagnose")[0]["summary"]
    assert '"spine1" is out of sight' in story.ibwatch(
        "diagnose", "cn007").stdout.splitlines()[0]


def test_a_silent_leaf_drains_nobody(story, t):
    story.silence(t.leaf2)
    assert drained(story) == set()
    assert diagnose(story, "cn004", status=3) == {
        on(t.leaf2[0]): "critical switch_down"}
    assert diagnose(story, "cn007") == {}


def test_the_spines_have_never_answered(story, t):
    story.silence(t.spine1, t.spine2)
    story.restart()
    [finding] = story.records("diagnose")
    assert finding["affected"] == [t.leaf1[4].json, t.leaf1[5].json]
    assert diagnose(story, status=3) == {on(t.leaf1[0]): "warning link_down"}


def test_one_host_has_never_answered(story, t):
    story.silence(t.cn007)
    story.restart()
    assert diagnose(story) == {on(t.leaf3[0]): "warning link_down"}
    assert diagnose(story, "cn006") == {}


class TestRestarts:
    @pytest.fixture
    def t(self):
        return railed(racks=3, size=8)

    def test_rails_that_return_in_turn(self, story, t):
        first, second = t.leaf1a[2], t.leaf1b[2]
        story.unlink(first, 10 * MINUTE)
        story.unlink(second, 10 * MINUTE)
        story.relink(first, 40)
        assert diagnose(story).get(on(second)) == "info link_down"
        assert drained(story) == {"gpu02"}
        story.now += 2 * MINUTE
        assert diagnose(story)[on(second)] == "warning link_down"

    def test_rails_that_go_down_in_turn(self, story, t):
        story.unlink(t.leaf1a[2], 5)
        assert diagnose(story) == {on(t.leaf1a[2]): "info link_down"}
        assert drained(story) == {"gpu02"}

    @pytest.mark.parametrize("apart, warnings", [(1, 1), (5 * MINUTE, 0)])
    def test_half_of_each_rack_goes_dark(self, story, t, apart, warnings):
        for n in range(12):
            for rail in "ab":
                leaf = getattr(t, f"leaf{n // 4 + 1}{rail}")
                story.unlink(leaf[n % 4 + 1], 2 * HOUR - n * apart)
        assert list(diagnose(story).values()).count(
            "warning link_down") == warnings


@pytest.mark.parametrize("is_read, times, lasting", [(True, 59, 120),
                                                     (False, 100, 45)])
def test_a_host_that_keeps_leaving(tmp_path, t, is_read, times, lasting):
    story = Story(t, tmp_path)
    if not is_read:
        story.set(t.cn004[1], read=0)
    for n in range(times, 0, -1):
        story.cycle(t.cn004, n * 14 * MINUTE, lasting)
    assert diagnose(story) == {on(t.cn004[1]): "warning reboot"}


def test_a_rail_that_was_dead_before_a_reboot_gets_no_time(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    story.unlink(t.leaf2b[3], 5 * HOUR)
    story.cycle(t.leaf2a[3], 30, 120)
    assert diagnose(story)[on(t.leaf2b[3])] == "warning link_down"


def test_a_rail_may_come_up_twice_in_one_boot(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    story.unlink(t.leaf2b[3], 420)
    story.cycle(t.leaf2a[3], 240, 180)  # for the network's boot loader
    story.cycle(t.leaf2a[3], 30, 180)
    assert diagnose(story)[on(t.leaf2b[3])] == "info link_down"

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the counters held at first sight."""
import pytest

from harness.findings import diagnose, on
from harness.story import DAY, HOUR, Story


@pytest.fixture
def story(t, tmp_path):
    return Story(t, tmp_path, uptime=HOUR)


def test_a_large_count_of_unknown_age(story, t):
    story.set(t.leaf1[2], baseline={"SymbolErrorCounter": 48000})
    assert diagnose(story) == {on(t.leaf1[2]): "warning physical"}
    [finding] = story.records("diagnose")
    assert "48000 symbol errors of unknown age" in finding["summary"]
    assert not finding["drain"]


@pytest.mark.parametrize("age, severity", [(DAY, "warning"),
                                           (300 * DAY, "info")])
def test_an_uptime_gives_a_mean_rate(story, t, age, severity):
    story.set(t.leaf1[2], baseline={"SymbolErrorCounter": 48000})
    story.report(t.leaf1, booted=story.now - age)
    assert diagnose(story) == {on(t.leaf1[2]): f"{severity} physical"}
    assert "on average at least" in story.records("diagnose")[0]["summary"]


def test_drops_of_one_end_are_the_others_restarts(story, t):
    story.set(t.leaf1[2], baseline={"SymbolErrorCounter": 48000,
                                    "LinkDownedCounter": 200})
    assert diagnose(story) == {}


def test_drops_of_both_ends_are_the_cables(story, t):
    for end in t.leaf1[11], t.core1[3]:
        story.set(end, baseline={"LinkDownedCounter": 200})
    assert diagnose(story) == {on(t.core1[3]): "warning flapping"}


def test_a_clean_window_ends_them(t, tmp_path):
    story = Story(t, tmp_path, uptime=DAY + HOUR)
    story.set(t.leaf1[2], baseline={"SymbolErrorCounter": 48000})
    assert diagnose(story) == {}


def test_they_do_not_follow_an_adapter(story, t):
    story.set(t.cn002[1], baseline={"SymbolErrorCounter": 48000})
    story.remove(t.leaf1[2])
    t.cable(t.leaf1[7], t.cn002[1])
    story.tell("link", t.leaf1[7], 60, event="up", **story.rate(t.leaf1[7]))
    assert diagnose(story) == {}


def test_a_full_counter_is_cleared_before_it_is_watched(story, t):
    story.set(t.leaf1[2], baseline={"SymbolErrorCounter": 65535},
              full=["SymbolErrorCounter"])
    [finding] = story.records("diagnose")
    assert "clear the counter" in finding["action"]

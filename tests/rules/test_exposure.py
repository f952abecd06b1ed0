# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A count over an exposure is over its limit, within it, or not yet known."""
import pytest

from harness.findings import diagnose, on
from harness.story import DAY, HOUR, MINUTE, Story


@pytest.mark.parametrize("watched, errors, found", [
    (MINUTE, 330, "warning physical"), (MINUTE, 30, None),
    (DAY, 330, "info physical")])
def test_a_short_look_is_held_to_the_rate(t, tmp_path, watched, errors, found):
    story = Story(t, tmp_path, uptime=watched)
    story.errors(t.leaf1[2], 1, SymbolErrorCounter=errors)
    assert diagnose(story).get(on(t.leaf1[2])) == found
    text = story.ibwatch("diagnose").stdout
    assert ("within the limit" in text) == (watched == DAY)


def test_a_short_look_says_what_it_could_have_seen(t, tmp_path):
    result = Story(t, tmp_path, uptime=MINUTE).ibwatch("diagnose")
    assert result.stdout.startswith("OK: no findings")
    assert "a look of 60 s finds no rare drop" in result.stdout


def old_counts(story, port, uptime, **counts):
    story.start = story.now - HOUR
    story.report(port.node, booted=story.now - uptime)
    story.set(port, baseline=counts)


def test_old_counts_are_never_within_the_limit(story, t):
    old_counts(story, t.leaf1[2], 60 * DAY, SymbolErrorCounter=60000)
    [finding] = story.records("diagnose")
    assert "at least" in finding["summary"]
    assert "within" not in str(finding)


def test_old_retrainings_and_integrity_errors_count(story, t):
    old_counts(story, t.leaf1[2], DAY, LinkErrorRecoveryCounter=250,
               LocalLinkIntegrityErrors=14)
    assert diagnose(story) == {on(t.leaf1[2]): "warning physical"}


def test_the_noise_of_a_reboot_is_shown(story, t):
    story.cycle(t.cn002, HOUR, 120)
    story.errors(t.leaf1[2], HOUR - 5, LinkDownedCounter=1,
                 SymbolErrorCounter=32000)
    [finding] = story.records("diagnose")
    assert finding["severity"] == "info"
    assert "32000 errors" in finding["summary"]


def test_resets_stay_resets_as_they_leave_the_window(story, t):
    rails = [t.host(f"gpu1 mlx5_{i}", t.leaf1[5 + i]) for i in range(2)]
    for n, adapter in enumerate([rails[0]] * 3 + [rails[1]] * 3):
        ago = DAY + 100 - 40 * n
        story.cycle(adapter, ago, 10)
        story.errors(adapter[1].peer, ago - 5, LinkDownedCounter=1)
    assert set(diagnose(story).values()) == {"info reboot"}


def test_each_of_two_reboots_in_a_reading_has_its_noise(story, t):
    story.cycle(t.cn002, HOUR + 80, 40)
    story.cycle(t.cn002, HOUR, 40)
    story.errors(t.leaf1[2], HOUR - 5, interval=180, LinkDownedCounter=2,
                 SymbolErrorCounter=50000)
    assert diagnose(story) == {on(t.leaf1[2]): "info reboot"}

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A link passes a burn-in only on evidence."""
import csv
import io

import pytest

from harness.findings import on, place
from harness.railed import railed, take_away
from harness.story import HOUR, Story


def accept(story, *words, since="12h"):
    """The exit status, and the links that did not pass."""
    words = "accept", "--since", since, *words
    return story.ibwatch(*words).returncode, {
        place(row["port"], row["peer"]): row["result"]
        for row in story.records(*words) if row["result"] != "pass"}


def test_a_sound_fabric_passes(story, t):
    story.errors(t.leaf1[2], HOUR, SymbolErrorCounter=3)
    story.cycle(t.leaf1[3], 13 * HOUR)
    assert accept(story) == (0, {})
    assert story.ibwatch("accept", "--since", "12h").stdout.startswith(
        "PASS: 12 pass, 0 fail and 0 untested")


@pytest.mark.parametrize("harm, status, result", [
    (lambda s, p: s.errors(p, HOUR, SymbolErrorCounter=5000), 2, "fail"),
    (lambda s, p: s.narrow(p, HOUR), 2, "fail"),
    (lambda s, p: s.cycle(p, HOUR), 3, "untested"),
    (lambda s, p: s.unlink(p, HOUR), 3, "untested"),
    (lambda s, p: s.set(p.peer, read=0), 3, "untested")])
def test_one_link_that_does_not_pass(story, t, harm, status, result):
    harm(story, t.leaf1[2])
    assert accept(story) == (status, {on(t.leaf1[2]): result})
    assert accept(story, "leaf2") == (0, {})


def test_a_rail_that_was_never_plugged_in(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    host = t.leaf2a[3].peer.node
    take_away(story, t.leaf2b[3])
    assert accept(story) == accept(story, "gpu07") == (
        2, {on(host[0]): "fail"})
    assert accept(story, "gpu08") == (0, {})


def test_too_few_bits(story, t):
    status, links = accept(story, since="30s")
    assert status == 3 and links.keys() == {
        on(t.core1[num]) for num in range(3, 7)}  # those at HDR


def test_a_window_that_was_not_watched(t, tmp_path):
    status, links = accept(Story(t, tmp_path, uptime=HOUR))
    assert status == 3 and list(links.values()) == 12 * ["untested"]


def test_csv_for_the_vendor(story, t):
    t.cn002.name = "=cmd|x mlx5_0"
    story.plug(t.leaf1[2], "MT0042", since=story.start)
    story.errors(t.leaf1[2], HOUR, SymbolErrorCounter=5000)
    rows = list(csv.DictReader(io.StringIO(story.ibwatch(
        "accept", "--since", "12h", "--format", "csv").stdout)))
    assert [row["result"] for row in rows] == ["fail"] + 11 * ["pass"]
    assert "MT0042" in rows[0]["serial"]
    assert rows[0]["peer"] == "'=cmd|x mlx5_0"


def cross_rails(story, t):
    a, b = t.leaf1a[2].peer.node, t.leaf1b[2].peer.node
    a.name, b.name = b.name, a.name
    return t.leaf1a[2], t.leaf1b[2]


def slow_down(story, t):
    t.cable(t.leaf1a[2], t.leaf1a[2].peer, "4xFDR")
    return [t.leaf1a[2]]


def raise_raw_rate(story, t):
    story.phy(t.leaf1a[2], raw_ber=1e-3, raw_limit=1e-6, effective_ber=0)
    return [t.leaf1a[2]]


@pytest.mark.parametrize("harm", [cross_rails, slow_down, raise_raw_rate])
def test_what_is_information_in_service_fails_a_burn_in(tmp_path, harm):
    t = railed()
    story = Story(t, tmp_path)
    failing = {on(port): "fail" for port in harm(story, t)}
    assert accept(story) == (2, failing)

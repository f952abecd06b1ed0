# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What is wrong with the subnet managers, and hosts that go dark together."""
import pytest

from harness import topology
from harness.findings import diagnose, on
from harness.story import DAY, HOUR, Story


def manager(story, host, state, ago=HOUR):
    return {"guid": f"0x{host.guid + 1:016x}", "node": host[1].json["guid"],
            "num": 1, "name": host.name, "priority": 1, "state": state,
            "since": story.now - ago}


@pytest.mark.parametrize("first, second, expected, words", [
    ("master", "standby", None, ""),
    ("master", "master", "critical", "two master"),
    ("master", "lost", "warning", '"admin2 mlx5_0" is gone'),
    ("master", "silent", "warning", '"admin2 mlx5_0" has not answered'),
    ("standby", "silent", "critical", '"admin2 mlx5_0" does not answer')])
def test_states(story, t, first, second, expected, words):
    story.status["managers"] = [manager(story, t.admin1, first),
                                manager(story, t.admin2, second)]
    assert diagnose(story) == (
        {on(t.admin2[0]): f"{expected} manager"} if expected else {})
    for finding in story.records("diagnose"):
        assert words in finding["summary"] and not finding["drain"]
        assert finding["pull"] is None
    assert "admin2 mlx5_0" in story.ibwatch("status").stdout


def test_no_manager_at_all(story):
    story.status["managers"] = []
    assert list(diagnose(story).values()) == ["critical manager"]
    assert "Monitoring is working" not in story.ibwatch("status").stdout


@pytest.mark.parametrize("ago, is_news", [(HOUR, True), (2 * DAY, False)])
def test_a_takeover(story, t, ago, is_news):
    new, old = story.status["managers"] = [
        manager(story, t.admin2, "master"),
        manager(story, t.admin1, "standby")]
    story.status["takeover"] = {"time": story.now - ago, "from": old["guid"],
                                "to": new["guid"]}
    assert diagnose(story) == (
        {on(t.admin2[0]): "warning manager"} if is_news else {})


@pytest.mark.parametrize("sweeps, found", [(29, 0), (30, 1)])
def test_a_storm_of_heavy_sweeps(story, t, sweeps, found):
    story.status.update(managers=[manager(story, t.admin1, "master")],
                        heavy_sweeps=sweeps)
    assert list(diagnose(story).values()) == found * ["warning manager"]


def test_a_duplicate_guid(story, t):
    story.status["duplicates"] = [{
        "kind": "guid", "value": t.cn001[1].json["guid"],
        "port": t.leaf1[1].json}]
    assert diagnose(story) == {on(t.leaf1[1]): "warning manager"}


@pytest.mark.parametrize("first, last, apart, warnings", [
    (8, 8, 0, 0), (8, 10, 0, 0), (8, 15, 0, 1), (8, 15, HOUR, 0),
    (1, 47, 0, 1), (1, 47, 1000, 1)])
def test_hosts_that_go_dark(tmp_path, first, last, apart, warnings):
    t = topology.fat_tree(6, 2, 8)
    story = Story(t, tmp_path)
    for n in range(first, last + 1):
        story.unlink(getattr(t, f"cn{n:03}"), 100 + (last - n) * apart)
    found = [f for f in story.records("diagnose") if f["severity"] != "info"]
    assert len(found) == warnings
    for finding in found:
        assert len(finding["hosts"]) == last - first + 1
        assert len(story.records("diagnose")) == 1

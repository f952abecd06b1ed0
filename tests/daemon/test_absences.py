# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""`mark retired` accepts a rail or an uplink that was never there."""
import pytest

from harness.findings import diagnose, on
from harness.railed import railed, take_away


@pytest.fixture
def t():
    return railed(racks=5)


def retire(collector, *words):
    collector.sweep()
    result = collector.ibwatch("mark", "retired", *words)
    assert result.returncode == 0, result.stderr
    collector.tick()
    collector.sweep()
    return result.stdout


@pytest.mark.parametrize("words", [["gpu07"], ["leaf2a", 3]])
def test_a_missing_rail(collector, new_daemon, story, t, words):
    take_away(story, t.leaf2b[3])
    daemon = new_daemon()
    daemon.finds({on(t.leaf2a[3].peer.node[0]): "warning shape"})
    assert daemon.check("gpu07") == "drain: warning shape: host gpu07\n"
    assert 'the missing rails of "gpu07"' in retire(collector, *words)
    daemon.finds({})
    assert daemon.check("gpu07") == "ok\n"
    # The cable that the mark stands on is not retired with it.
    collector.tick()
    story.unlink(t.leaf2a[3], 0)
    collector.sweep()
    assert diagnose(collector) == {on(t.leaf2a[3]): "info link_down"}


def test_one_host_of_a_rack(collector, new_daemon, story, t):
    take_away(story, *story.ports(t.leaf2b))
    new_daemon().wait_until_said("recording to")
    retire(collector, "gpu05")
    [finding] = collector.records("diagnose")
    assert finding["hosts"] == ["gpu06", "gpu07", "gpu08"]


def test_a_missing_uplink(collector, new_daemon, story, t):
    take_away(story, t.leaf3a[9])
    daemon = new_daemon()
    daemon.finds({on(t.leaf3a[0]): "info shape"})
    retire(collector, "leaf3a")
    daemon.finds({})


@pytest.mark.parametrize("num", [3, 10])
def test_what_is_retired_when_down_is_not_missing(collector, daemon, story, t,
                                                  num):
    collector.tick()
    story.unlink(t.leaf2b[num], 0)
    retire(collector, "leaf2b", num)
    assert diagnose(collector) == {}


def test_the_command_too_waits_for_a_new_hosts_rails(collector, daemon, story,
                                                     t):
    t.host("gpu17 mlx5_0", t.leaf1a[5])
    collector.tick()
    story.tell("link", t.leaf1a[5], 0, event="up", **story.rate(t.leaf1a[5]))
    collector.sweep()
    daemon.has_stored(story.status_record())
    assert collector.records("diagnose") == daemon.report()["findings"] == []

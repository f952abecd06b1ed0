# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What `ibwatch port` tells people."""
import re

from harness.ibdiagnet import Run
from harness.opensm import ibwatch


def test_the_verdict_is_of_this_link_alone(story, t):
    story.errors(t.cn002[1], SymbolErrorCounter=50000)
    for node, num in ("leaf1", 2), ("cn002", 1):
        result = story.ibwatch("port", node, num)
        assert result.returncode == 0
        assert result.stdout.startswith("CRITICAL: ")
        assert "50000 symbol errors" in " ".join(result.stdout.split())
        assert max(map(len, result.stdout.splitlines())) <= 80
    assert story.ibwatch("port", "leaf1", 1).stdout.startswith("OK: ")


def test_a_link_behind_a_dead_switch(story, t):
    story.unlink(t.leaf2, ago=3600)
    assert "switch_down" in story.ibwatch("port", "cn004", 1).stdout


def test_an_unread_link_is_not_ok(story, t):
    for end in t.leaf1[1], t.cn001[1]:
        story.set(end, read=0, missed=2)
    text = story.ibwatch("port", "leaf1", 1).stdout
    assert text.startswith("UNKNOWN: ") and "have not been read" in text


def test_zeros_are_shown_only_when_asked_for(t, tmp_path):
    def counts(*words):
        text = ibwatch("--from", run.write(), "port", "cn001", 1,
                       *words).stdout
        return dict(re.findall(r"^  (\w+) +(\w[\w ]*) \|",
                               text.split('\n"leaf1" port 1 (')[0], re.M))
    run = Run(t, tmp_path)
    run.set("PM_INFO", t.cn001[1], SymbolErrorCounter=7,
            PortRcvErrorsExt=2**64 - 40)
    assert [counts().get(name) for name in (
        "SymbolErrorCounter", "LinkDownedCounter", "PortRcvErrors",
        "VL15Dropped")] == ["7", None, "absurd", "not read"]
    assert counts("--all")["LinkDownedCounter"] == "0"

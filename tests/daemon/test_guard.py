# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd --plan."""
import subprocess

import pytest

from harness.process import BUILD, wait_for

HEADER = "StartDevice,StartPort,EndDevice,EndPort\n"
CROSSED = HEADER + "leaf1,1,cn002,1\nleaf1,2,cn001,1\n"


@pytest.fixture
def plan(home):
    return home / "plan.csv"


def findings(daemon, *causes):
    def found():
        report = daemon.report()
        return [f["cause"] for f in report["findings"]] == [*causes] and report
    return wait_for(found, str(causes))["findings"]


def test_crossed_cables_are_one_finding_that_drains_nobody(
        new_daemon, plan, collector, t):
    plan.write_text(CROSSED)
    daemon = new_daemon("--plan", plan)
    finding, = findings(daemon, "miscabled")
    assert (finding["severity"], finding["drain"], finding["planned_peer"],
            finding["action"]) == (
        "warning", False, t.cn002[1].json,
        'Swap the plugs in "leaf1" port 1 and "leaf1" port 2.')
    assert daemon.report(node="cn002")["findings"] == [finding]
    assert daemon.check("cn001") == "ok\n"
    wait_for(lambda: [f["id"] for f in collector.records("diagnose")]
             == [finding["id"]])
    daemon.close()
    daemon = new_daemon()
    wait_for(lambda: not collector.records("diagnose"))


def test_a_plan_says_where(new_daemon, plan, collector, story, t):
    plan.write_text(HEADER.strip() + ",StartLocation,EndLocation\n"
                    "cn002,1,leaf1,2,=Rack 4 U12,Rack 4 U40\n")
    story.errors(t.leaf1[2], SymbolErrorCounter=5000)
    finding, = findings(new_daemon("--plan", plan), "physical")
    assert (finding["location"], finding["peer_location"]) == (
        "Rack 4 U40", "=Rack 4 U12")
    wait_for(lambda: "in Rack 4 U40" in collector.ibwatch("diagnose").stdout)
    assert "'=Rack 4 U12" in collector.ibwatch("diagnose", "--format",
                                               "csv").stdout


def test_a_planned_cable_that_was_never_seen(new_daemon, plan, collector, t):
    plan.write_text(HEADER + "leaf1,7,cn007,1\nleaf1,8,leaf2,8\n")
    daemon = new_daemon("--plan", plan)
    host, trunk = findings(daemon, "link_down", "link_down")
    assert (host["port"], host["peer"], host["planned_peer"]) == (
        t.leaf1[7].json, None, {"guid": None, "name": "cn007", "num": 1})
    assert trunk["planned_peer"] == t.leaf2[8].json
    assert daemon.check("cn007").startswith("unknown: ")
    assert daemon.check("cn001") == "ok\n"
    wait_for(lambda: not collector.ibwatch(
        "mark", "retired", "leaf1", 8).returncode)
    t.host("cn007 mlx5_0", t.leaf1[7])
    collector.sweep()
    findings(daemon)


def test_a_known_cable_that_is_down_is_said_once(
        new_daemon, plan, collector, story, t):
    plan.write_text(str(t))
    daemon = new_daemon("--plan", plan)
    findings(daemon)
    story.unlink(t.leaf1[11])
    story.unlink(t.leaf2)
    collector.sweep()
    assert [f["also"] for f in findings(daemon, "switch_down", "link_down")
            ] == [[], []]


def test_edits_are_followed_and_a_broken_one_is_not(new_daemon, plan):
    def says_broken():
        return any("the last good plan stays in force" in caveat
                   and "plan.csv:4: EndPort is empty" in caveat
                   for caveat in daemon.report()["caveats"])
    plan.write_text(HEADER + "leaf1,1,cn001,1\n")
    daemon = new_daemon("--plan", plan)
    findings(daemon)
    plan.write_text(CROSSED)
    findings(daemon, "miscabled")
    plan.write_text(CROSSED + "leaf1,3,cn003,\n")
    wait_for(says_broken)
    daemon.close()
    daemon = new_daemon("--plan", plan)
    assert findings(daemon, "miscabled") and says_broken()
    plan.write_text(HEADER + "leaf1,1,cn001,1\n")
    assert not findings(daemon) and not says_broken()


def test_a_line_that_has_become_ambiguous_is_left_out(
        new_daemon, plan, collector, t):
    plan.write_text(CROSSED + "leaf2,1,cn004,1\n")
    t.host("cn004 mlx5_1", t.leaf2[4])
    daemon = new_daemon("--plan", plan)
    findings(daemon, "miscabled")
    caveats = daemon.report()["caveats"]
    assert 'plan.csv:4: "cn004" is ambiguous' in str(caveats)


def test_no_start_without_any_good_plan(collector, plan):
    result = subprocess.run(
        [BUILD / "ibwatchd", "--socket", collector.socket, "--listen",
         "127.0.0.1:0", "--plan", plan], capture_output=True, text=True)
    assert result.returncode == 3 and "plan.csv: No such file" in result.stderr


def test_a_crossed_host_is_not_drained_for_the_other_cable(
        new_daemon, plan, story, t):
    plan.write_text(CROSSED)
    story.errors(t.leaf1[1], SymbolErrorCounter=5000)
    daemon = new_daemon("--plan", plan)
    findings(daemon, "physical", "miscabled")
    assert daemon.check("cn001").startswith("drain: ")
    assert daemon.check("cn002") == "ok\n"
    assert [f["cause"] for f in daemon.report(node="cn002")["findings"]] == [
        "miscabled"]


def test_the_plan_holds_in_any_window_without_a_database(new_daemon, plan):
    plan.write_text(CROSSED)
    daemon = new_daemon("--plan", plan, db=None)
    findings(daemon, "miscabled")
    assert [f["cause"] for f in daemon.report(since="2h")["findings"]] == [
        "miscabled"]

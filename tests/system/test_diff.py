# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatch diff."""
import re

import pytest

from harness import topology


@pytest.fixture
def plan(lab, sm):
    path = lab.directory / "plan.txt"
    path.write_text(lab.sim.run("ibnetdiscover"))
    return path


def differences(sm, plan):
    return [(d["kind"], d["port"], d["peer"], d["planned_peer"])
            for d in sm.records("diff", plan)]


def test_one_difference_for_each_mistake(new_lab, t):
    planned = topology.small()
    planned.cn005.guid = 0xdead
    planned.cable(planned.leaf2[3], planned.cn006[1], "4xHDR")
    planned.cable(planned.core1[3], planned.leaf1[11], "4xQDR")  # now faster
    lab = new_lab(t)
    for host in t.cn001, t.cn002, t.cn003:
        lab.sim.unlink(host)
    lab.sim.link(t.leaf1[1], t.cn002[1])
    lab.sim.link(t.leaf1[2], t.cn001[1])
    lab.sim.link(t.leaf1[7], t.leaf2[7])
    sm, plan = lab.opensm().start(), lab.directory / "plan.txt"
    plan.write_text(str(planned))
    assert differences(sm, plan) == [
        ("moved", t.leaf1[1].json, t.cn002[1].json, t.cn001[1].json),
        ("missing", t.leaf1[3].json, None, t.cn003[1].json),
        ("extra", t.leaf1[7].json, t.leaf2[7].json, None),
        ("replaced", t.leaf2[2].json, t.cn005[1].json, planned.cn005[1].json),
        ("slower", t.leaf2[3].json, t.cn006[1].json, t.cn006[1].json)]
    result = sm.ibwatch("diff", plan)
    assert result.returncode == 1
    assert result.stdout.splitlines()[-1] == (
        'slower      "leaf2" port 3 to "cn006 mlx5_0" port 1 is 4X EDR, '
        "planned 4X HDR")


def test_cables_out_of_sight_are_not_called_missing(sm, sim, t, plan):
    sim.unlink(t.leaf2)
    sm.rediscover()
    assert [kind for kind, *_ in differences(sm, plan)] == (
        ["missing"] * 2 + ["unreachable"] * 3)


def test_a_plan_as_a_terminal_caught_it(sm, sim, plan):
    text = ("\ufeffSwitch 2 is down for maintenance!\n[1] 4711\n"
            "\x1b[32m[root@admin1 ~]# \x1b[0mibnetdiscover -g\n"
            "ibwarn: [123] _do_madrpc: recv failed: Connection timed out\n"
            "Chassis 1 (guid 0x2c90300a00001)\nHostname: x\n"
            + sim.run("ibnetdiscover", "-g", "-f").replace("[3]", "[3][ext 3]")
            .expandtabs() + "[root@admin1 ~]# exit")
    plan.write_bytes(text.replace("\n", " \r\n  ").encode())
    result = sm.ibwatch("diff", plan)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


def test_the_real_list_of_ports(sm, sim, t, plan):
    plan.write_text(sim.run("ibnetdiscover", "-p"))
    assert not differences(sm, plan)
    sim.unlink(t.cn001)
    sim.link(t.leaf1[7], t.leaf2[7])
    sm.rediscover()
    assert [d[0] for d in differences(sm, plan)] == ["missing", "extra"]


def refusal(sm, plan, text):
    plan.write_text(text)
    result = sm.ibwatch("diff", plan)
    assert (result.returncode, result.stdout) == (3, ""), text[-80:]
    assert re.match(rf"ibwatch: {plan}:\d+: ", result.stderr)
    return result.stderr


def test_a_plan_cut_short_anywhere_is_refused(sm, plan):
    text = plan.read_text()
    for length in range(0, text.rindex('"['), 29):
        refusal(sm, plan, text[:length])


def test_a_plan_that_contradicts_itself(sm, plan, t):
    text = plan.read_text()
    assert "no node in the file" in refusal(sm, plan, "hello\n")
    assert "is already on line" in refusal(sm, plan, text + text)
    assert "contradicts this line" in refusal(
        sm, plan, text.replace(t.leaf1[1].id, t.leaf1[2].id))

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A finding is on the part that one can hold, and says where that is."""
import csv
import io

import pytest

from harness.findings import diagnose, on
from harness.story import HOUR


def work_list(story):
    return list(csv.DictReader(io.StringIO(
        story.ibwatch("diagnose", "--format", "csv").stdout)))


@pytest.mark.parametrize("other, findings", [("TWIN", 1), ("OTHER", 2)])
def test_two_links_of_a_module_fail_together(story, t, other, findings):
    for port, serial in (t.leaf1[1], "TWIN"), (t.leaf1[2], other):
        story.phy(port, serial=serial, since=story.start)
        story.errors(port, SymbolErrorCounter=5000)
    found = story.records("diagnose")
    assert len(found) == len(work_list(story)) == findings
    assert ("the module in" in found[0]["action"]) == (findings == 1)
    assert sorted(host for f in found for host in f["hosts"]) == [
        "cn001", "cn002"]
    assert story.records("diagnose", "cn002")[0]["drain"]


def test_the_sound_link_of_a_module_is_not_drained(story, t):
    for port in t.leaf1[1], t.leaf1[2]:
        story.phy(port, serial="TWIN", since=story.start)
    story.errors(t.leaf1[1], SymbolErrorCounter=5000)
    assert diagnose(story) == {on(t.leaf1[1]): "critical physical"}
    assert diagnose(story, "cn002") == {}
    assert story.records("diagnose")[0]["drain_first"] == ["cn001", "cn002"]


@pytest.fixture
def chips(story, t):
    """Of an XDR switch, with one host and an uplink each."""
    chips = [t.switch(f"MF0;xdr:Q3400_RA/U{i + 1}", 4) for i in range(4)]
    host = t.host("gpu1 mlx5_0", chips[0][1], ports=4)
    for i, chip in enumerate(chips):
        story.report(chip, system_guid=chips[0][0].json["guid"])
        t.cable(chip[4], t.core1[7 + i])
        t.cable(chip[1], host[i + 1])
    return chips


@pytest.mark.parametrize("num, pull", [([], "cuts_off"), ([1], "safe")])
def test_pulling_one_xdr_plane_takes_all_four(story, chips, num, pull):
    [impact] = story.records("impact", chips[2][0].json["guid"], *num)
    assert impact["pull"] == pull
    assert sorted((end["name"], end["num"]) for end in impact["cut_off"]) == [
        ("gpu1 mlx5_0", plane) for plane in (1, 2, 3, 4)]


def test_an_xdr_cable_is_one_finding(story, chips):
    for chip in chips:
        story.errors(chip[1], SymbolErrorCounter=5000)
    [finding], [_] = story.records("diagnose"), work_list(story)
    assert finding["hosts"] == ["gpu1"] and len(finding["also"]) == 3
    assert "has not met hardware" in story.ibwatch("diagnose").stdout


def flap(story, port):
    for hours in 3, 2, 1:
        story.cycle(port, hours * HOUR)


def test_a_link_inside_a_director_has_no_cable(story, t):
    t.leaf1.name = "MF0;big:MCS8500/L15/U1"
    t.core1.name = "MF0;big:MCS8500/S02/U1"
    story.report(t.leaf1, system_guid=t.core1[0].json["guid"])
    story.report(t.core1, system_guid=t.core1[0].json["guid"])
    flap(story, t.leaf1[11])
    [finding] = story.records("diagnose")
    assert (finding["part"], finding["pull"]) == ("module", None)
    assert "leaf module 15" in finding["action"]
    assert "spine module 2" in finding["action"]


def test_the_ring_in_an_xdr_switch_carries_no_job(story, t, chips):
    for chip in chips[:2]:
        chip.ports = 146
    t.cable(chips[0][145], chips[1][146])
    t.host("gpu2 mlx5_0", chips[0][2])
    t.host("gpu3 mlx5_0", chips[1][3])
    flap(story, chips[0][145])
    [finding] = story.records("diagnose")
    assert (finding["part"], finding["pull"]) == ("switch", None)
    assert story.records("job", "gpu2,gpu3") == []


def test_a_plane_that_never_came_up_is_in_its_host_s_cable(story, t, chips):
    for chip in chips:
        chip.ports = 12
    for n in range(2, 9):
        host = t.host(f"gpu{n} mlx5_0", chips[0][n + 3], ports=4)
        for i, chip in enumerate(chips):
            t.cable(chip[n + 3], host[i + 1])
    story.remove(chips[2][1])
    [finding] = story.records("diagnose")
    assert (finding["part"], finding["hosts"]) == ("cable", ["gpu1"])
    assert finding["action"].startswith("Reseat the cable")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Incidents and their record, while parts are moved, tried and replaced."""
import pytest

from harness.admin import lives
from harness.story import DAY, HOUR, MINUTE


@pytest.mark.parametrize("has_failed_before", [False, True])
def test_a_bad_cable_that_errs_again_is_to_be_replaced(admin, t,
                                                       has_failed_before):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "NEW")
    admin.prove()
    admin.wait(2 * DAY)
    if has_failed_before:
        admin.errors(t.leaf1[3])
    admin.swap(t.leaf1[3], "S2")
    admin.prove()
    admin.wait(20 * MINUTE)
    [finding] = admin.errors(t.leaf1[3])
    assert finding["next"]["did"] == "cable"
    assert len(finding["steps"]) == has_failed_before


def test_a_cable_is_only_a_suspect_until_the_probation_ends(admin, t):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "NEW")
    admin.swap(t.leaf1[3], "S2")
    suspect, _ = admin.prove()
    assert "S2 may be bad" in suspect["summary"] and not suspect["drain"]
    [found] = admin.wait(2 * HOUR)
    assert "S2 was found bad" in found["summary"] and found["drain"]


def test_a_suspect_that_is_cleared_was_not_repaired(admin, t):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "NEW")
    admin.swap(t.leaf1[3], "S2")
    admin.prove()
    admin.wait(20 * MINUTE)
    assert len(admin.errors(t.leaf1[2])) == 1
    assert lives(admin.record()) == [("open", None, "port"),
                                     ("closed", "recovered", None)]


def test_a_spare_that_is_taken_out_again_is_no_new_cable(admin, t):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "SPARE")
    admin.swap(t.leaf1[2], "S2")
    admin.prove()
    admin.wait(20 * MINUTE)
    [finding] = admin.errors(t.leaf1[2])
    assert [step["did"] for step in finding["steps"]] == ["reseated"]
    assert finding["next"]["did"] == "cable"


def test_a_retired_link_comes_back_with_its_fault(admin, daemon, t):
    admin.errors(t.leaf1[2])
    admin.unplug(t.leaf1[2])
    admin.mark("retired", t.leaf1[2])
    assert admin.wait(2 * DAY) == []
    admin.plug_in(t.leaf1[2])
    assert daemon.check("cn002").startswith("drain")
    assert lives(admin.record()) == [("open", None, "cable")]


def test_hosts_that_are_moved_off_a_bad_switch_are_free(admin, t):
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    admin.move(t.leaf1[2], t.leaf2[7])
    [finding] = admin.prove()
    assert (finding["hosts"], finding["part"]) == (["cn001", "cn003"],
                                                   "switch")
    admin.move(t.leaf1[1], t.leaf2[8])
    assert "one link left" in admin.prove()[0]["summary"]
    [finding] = admin.wait(2 * DAY)
    assert (finding["hosts"], finding["drain"]) == (["cn003"], True)
    admin.move(t.leaf1[3], t.leaf2[9])
    admin.prove()
    assert admin.wait(8 * DAY) == []


def test_a_job_names_a_switch_that_has_been_replaced(admin, collector, story,
                                                     t):
    story.route()
    began = story.now
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3], t.leaf1[11])
    admin.unplug(t.leaf1)
    admin.wait(30 * MINUTE)
    admin.replace(t.leaf1)
    story.route(ago=0)
    admin.prove()
    admin.wait(DAY)
    said = collector.ibwatch("job", "cn001,cn002", f"--since=@{began}").stdout
    assert 'critical physical: switch "leaf1"' in said
    assert "4 links of this switch" in said


def test_a_dead_switch_that_is_replaced_has_not_just_recovered(admin, t):
    old = t.leaf1[0].json["guid"]
    admin.unplug(t.leaf1)
    admin.wait(DAY)
    admin.replace(t.leaf1)
    admin.prove()
    [incident] = admin.record()
    assert lives([incident]) == [("closed", "repaired", "switch")]
    assert [(step["left"], step["came"]) for step in incident["steps"]] == [
        ([old], [t.leaf1[0].json["guid"]])]


def test_each_cable_of_a_group_has_the_incident_in_its_story(admin, t):
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    for serial in "S1", "S2", "S3":
        assert "incident" in [one["type"] for one in admin.record(serial)]


def test_a_cable_s_stay_in_an_adapter_ends_with_that(admin, t):
    old = t.cn002[1].json
    admin.unplug(t.cn002)
    admin.wait(2 * HOUR)
    admin.replace(t.cn002)
    assert [bool(stay["to"]) for stay in admin.record("S2")
            if stay["port"] == old] == [True]

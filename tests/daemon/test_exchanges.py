# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Incidents and their record, while parts are moved, tried and replaced."""
import pytest

from harness.admin import Admin, lives
from harness.daemon import query
from harness.railed import railed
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


def test_the_judgement_that_ends_a_probation_drains_for_the_bad_cable(
        admin, collector, daemon, t):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "NEW")
    admin.swap(t.leaf1[3], "S2")
    admin.prove()
    daemon.stop()  # so that the command's judgement is the first
    collector.watch(2 * HOUR)
    [finding] = collector.records("diagnose")
    assert "S2 was found bad" in finding["summary"] and finding["drain"]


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


@pytest.mark.parametrize("then, did", [
    (lambda admin, t: admin.swap(t.leaf1[2], "SPARE"), "cable"),
    (lambda admin, t: admin.move(t.leaf1[2], t.leaf1[7]), "port")])
def test_work_after_the_trial_of_a_spare_blames_no_cable(admin, daemon, t,
                                                         then, did):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "SPARE")
    admin.swap(t.leaf1[2], "S2")
    then(admin, t)
    admin.prove()
    admin.wait(2 * HOUR)
    [incident] = admin.record()
    assert [step["did"] for step in incident["steps"]] == [did]
    assert query(daemon.db, "SELECT serial FROM modules WHERE failed") == []


def test_reseating_acquits_no_bad_cable(admin, daemon, t):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "NEW")
    admin.prove()
    admin.wait(DAY)
    admin.swap(t.leaf1[3], "S2")
    admin.repair(t.leaf1[3], "--did", "reseated")
    assert daemon.check("cn003").startswith("drain")
    [finding] = [f for f in admin.collector.records("job", "cn003")
                 if "found bad" in f["summary"]]
    assert finding["action"].startswith("Replace it")


@pytest.mark.parametrize("num, state", [(2, "open"), (7, "proving")])
def test_a_retired_link_comes_back_with_its_fault(admin, t, num, state):
    [before] = admin.errors(t.leaf1[2])
    admin.unplug(t.leaf1[2])
    admin.mark("retired", t.leaf1[2])
    assert admin.wait(2 * DAY) == []
    admin.plug_in_at(t.leaf1[2], t.leaf1[num])
    [finding] = admin.look()
    assert (finding["opened"], finding["state"], finding["drain"]) == (
        before["opened"], state, True)


def test_a_bad_switch_keeps_only_the_hosts_that_are_on_it(admin, collector,
                                                          story, t):
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    admin.wait(HOUR)
    before = f"--until=@{story.now}"
    admin.wait(HOUR)
    admin.move(t.leaf1[2], t.leaf2[7])
    [finding] = admin.prove()
    assert finding["hosts"] == ["cn001", "cn003"]
    assert "3 links of this switch" in finding["summary"]
    assert collector.ibwatch("diagnose", "cn002", before).returncode == 2
    admin.unplug(t.leaf1)
    assert admin.daemon.check("cn002") == "ok\n"
    admin.plug_in(t.leaf1)
    for num in 1, 3:
        admin.move(t.leaf1[num], t.leaf2[7 + num])
    [finding] = admin.wait(2 * DAY)
    assert (finding["hosts"], finding["part"]) == ([], "switch")
    admin.move(t.leaf2[7], t.leaf1[2])
    [finding] = admin.look()
    assert (finding["hosts"], finding["drain"]) == (["cn002"], True)


@pytest.mark.parametrize("end, outcome", [
    (lambda admin, t: admin.mark("dismissed", t.leaf1[0]), "dismissed"),
    (lambda admin, t: admin.mark("repaired", t.leaf1[0]), "repaired"),
    (lambda admin, t: (admin.unplug(t.leaf1), admin.replace(t.leaf1)),
     "repaired")])
@pytest.mark.parametrize("moved", [1, 3])
def test_a_bad_switch_that_hosts_have_left_can_end(admin, t, moved, end,
                                                   outcome):
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    admin.wait(20 * MINUTE)
    for num in range(1, moved + 1):
        admin.move(t.leaf1[num], t.leaf2[6 + num])
    admin.prove()
    admin.restart()
    end(admin, t)
    admin.prove()
    admin.wait(3 * HOUR)
    assert admin.record()[0]["outcome"] == outcome


def test_a_retired_switch_stays_closed_though_a_host_has_moved(admin, t):
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    admin.move(t.leaf1[2], t.leaf2[7])
    admin.unplug(t.leaf1)
    admin.mark("retired", t.leaf1[0])
    closed = admin.record()[0]["closed"]
    admin.wait(3 * DAY)
    assert closed and admin.record()[0]["closed"] == closed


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


def test_a_neighbour_that_takes_its_hosts_is_no_new_switch(admin, t):
    admin.unplug(t.leaf1)
    admin.wait(HOUR)
    for num in 1, 2, 3:
        admin.plug_in_at(t.leaf1[num], t.leaf2[6 + num])
    admin.prove()
    [incident] = admin.record()
    assert (incident["outcome"], incident["steps"]) == ("dismissed", [])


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


class TestModules:
    @pytest.fixture
    def fit(self, admin, collector, story, t):
        def module(port, serial, **readings):
            collector.tick()
            story.phy(port, **{
                "vendor": "NVIDIA", "part": "MMA4Z00", "serial": serial,
                "technology": "transceiver", "tx_power": [0] * 4,
                "rx_power": [-1] * 4, "tx_power_limits": [-5, 4],
                "rx_power_limits": [-8, 4], "temperature": 40,
                "temperature_limits": [0, 80], **readings})
            return admin.look()
        module(t.leaf2[1], "NEAR")
        module(t.cn004[1], "FAR")
        admin.wait(2 * HOUR)
        return module

    def test_the_serial_is_that_of_the_one_to_blame(self, admin, fit, t):
        fit(t.cn004[1], "FAR", tx_power=[-4.5] * 4)
        [finding] = admin.errors(t.leaf2[1])
        assert (finding["part"], finding["cable"]["serial"]) == ("module",
                                                                 "FAR")
        fit(t.cn004[1], "NEW")
        admin.prove()
        admin.wait(2 * HOUR)
        [incident] = admin.record()
        assert (incident["part"], incident["cable"]["serial"]) == ("module",
                                                                   "FAR")

    def test_two_that_change_ends_undo_no_cleaning(self, admin, fit, t):
        admin.errors(t.leaf2[1])
        admin.mark("repaired", t.leaf2[1], "--did", "cleaned")
        fit(t.leaf2[1], "FAR")
        [finding] = fit(t.cn004[1], "NEAR")
        assert [step["did"] for step in finding["steps"]] == ["cleaned"]
        [finding] = fit(t.cn004[1], "NEW")
        assert [step["did"] for step in finding["steps"]] == ["module"]

    @pytest.mark.parametrize("alarm", [{"temperature": 85},
                                       {"rx_power": [-8.2] * 4}])
    def test_an_alarm_outlasts_the_repair_of_errors(self, admin, fit, t,
                                                    alarm):
        fit(t.leaf2[1], "NEAR", **alarm)
        admin.errors(t.leaf2[1])
        [finding] = admin.repair(t.leaf2[1], "--did", "cleaned")
        assert (finding["state"], finding["drain"]) == ("probation", False)
        [finding] = admin.wait(2 * HOUR)
        assert (finding["cause"], finding["state"]) == ("module", "open")
        assert [one["outcome"] for one in admin.record()] == ["repaired", None]


class TestRails:
    @pytest.fixture
    def t(self):
        return railed()

    def test_one_that_is_back_was_still_retired_before(self, collector, daemon,
                                                       story, t):
        admin = Admin(collector, daemon)
        admin.unplug(t.leaf1a[2])
        admin.mark("retired", t.leaf1a[2])
        admin.wait(2 * DAY)
        then = f"--until=@{story.now}"
        admin.wait(HOUR)
        admin.plug_in(t.leaf1a[2])
        admin.restart()
        assert collector.records("diagnose", then) == []

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A fault is remembered until it is mended, and the record names its part."""
import pytest

from harness.admin import lives
from harness.daemon import query
from harness.findings import by_place, on
from harness.process import wait_for
from harness.story import DAY, HOUR, MINUTE


def test_a_critical_fault_waits_until_someone_acts(admin, daemon, t):
    admin.errors(t.leaf1[2])
    for _ in range(3):
        [finding] = admin.wait(2 * DAY)
    assert (finding["severity"], finding["state"]) == ("critical", "open")
    assert "nobody has acted" in finding["summary"]
    assert daemon.check("cn002").startswith("drain")


def test_only_a_first_warning_ends_by_itself(admin, t):
    admin.errors(t.leaf1[2], count=400)
    assert admin.wait(23 * HOUR) != []
    assert admin.wait(3 * HOUR) == []
    admin.wait(9 * DAY)
    admin.errors(t.leaf1[2], count=400)
    [finding] = admin.wait(3 * DAY)
    assert "second fault within a month" in finding["summary"]
    assert lives(admin.record()) == [("closed", "recovered", None),
                                     ("open", None, "cable")]


def test_a_link_that_drops_once_a_day(admin, t):
    seen = []
    for _ in range(3):
        admin.wait(26 * HOUR)
        seen += by_place(admin.drop(t.leaf1[2])).values()
    assert seen == ["info link_down"] * 2 + ["warning flapping"]


def test_one_drop_ends_a_probation(admin, t):
    port = t.leaf1[2]
    for _ in range(3):
        admin.wait(4 * HOUR)
        admin.drop(port)
    [finding] = admin.repair(port)
    assert (finding["state"], finding["drain"]) == ("probation", False)
    assert finding["wait"] == pytest.approx(12 * HOUR, rel=0.05)
    admin.wait(4 * HOUR)
    [finding] = admin.drop(port)
    assert (finding["state"], finding["drain"]) == ("open", True)
    assert finding["next"]["did"] == "cable"


def test_after_two_failures_probation_drains(admin, t):
    port, drains = t.leaf1[2], []
    for _ in range(3):
        admin.errors(port)
        [finding] = admin.repair(port)
        drains.append((finding["state"], finding["drain"]))
        admin.wait(20 * MINUTE)
    assert drains == [("probation", False)] * 2 + [("probation", True)]
    assert admin.wait(2 * HOUR) == []
    [incident] = admin.record()
    assert [step["did"] for step in incident["steps"]] == [
        "reseated", "cable", "port"]


@pytest.mark.parametrize("words, part", [([], None),
                                         (["--did", "port"], "port")])
def test_a_port_that_was_only_advised_is_not_at_fault(admin, t, words, part):
    admin.errors(t.leaf1[2])
    admin.repair(t.leaf1[2], "--did", "cable")
    [finding] = admin.errors(t.leaf1[2])
    assert finding["next"]["did"] == "port"
    admin.repair(t.leaf1[2], *words)
    admin.wait(2 * HOUR)
    assert lives(admin.record()) == [("closed", "repaired", part)]


def test_a_fault_follows_its_adapter(admin, t):
    admin.errors(t.leaf1[2])
    admin.repair(t.leaf1[2], "--did", "cable")
    [before] = admin.errors(t.leaf1[2])
    admin.move(t.leaf1[2], t.leaf1[7])
    [moved] = admin.look()
    assert (moved["id"], moved["state"], moved["drain"]) == (
        before["id"], "proving", True)
    admin.prove()
    [finding] = admin.errors(t.leaf1[7])
    assert finding["part"] == "adapter"
    assert finding["action"].startswith('Replace the adapter "cn002 mlx5_0"')


def test_a_link_s_best_rate_follows_its_adapter(admin, story, t):
    admin.move(t.leaf1[2], t.leaf1[7])
    for end in t.leaf1[7], t.cn002[1]:
        story.set(end, speed=3)
    assert by_place(admin.look()) == {on(t.leaf1[7]): "warning degraded"}


def test_a_bad_port_stays_listed(admin, t):
    admin.errors(t.leaf1[2])
    admin.move(t.leaf1[2], t.leaf1[7])
    admin.prove()
    admin.wait(2 * HOUR)
    admin.collector.ahead += 40 * DAY
    [finding] = admin.restart()
    assert (finding["severity"], finding["port"]) == ("info", t.leaf1[2].json)
    admin.move(t.leaf1[3], t.leaf1[2])
    [finding] = admin.look()
    assert (finding["severity"], finding["part"]) == ("warning", "port")


def test_a_dismissed_fault_counts_no_more(admin, collector, t):
    admin.errors(t.leaf1[2])
    assert admin.mark("dismissed", t.leaf1[2]) == []
    assert lives(admin.record()) == [("closed", "dismissed", None)]
    assert collector.ibwatch("mark", "--undo", 1).returncode == 0
    assert wait_for(admin.look)[0]["severity"] == "critical"


def test_a_mark_before_the_walk_is_no_failed_repair(admin, t):
    admin.errors(t.leaf1[2])
    admin.mark("repaired", t.leaf1[2])
    admin.wait(5 * MINUTE)
    admin.errors(t.leaf1[2])
    admin.wait(5 * MINUTE)
    admin.swap(t.leaf1[2], "NEW")
    [finding] = admin.prove()
    assert [(step["did"], step["failed"]) for step in finding["steps"]] == [
        ("cable", None)]


def test_only_the_part_that_a_fault_ended_with_has_failed(admin, t):
    port = t.leaf1[2]
    for serial in "SOUND", "SPARE":
        admin.errors(port)
        admin.wait(HOUR)
        admin.swap(port, serial)
        admin.repair(port)
        admin.wait(10 * MINUTE)
    admin.errors(t.leaf1[3], count=400)  # which ends by itself
    admin.wait(2 * DAY)
    [part] = admin.record("--by", "part")
    assert part["failed"] == 1
    [host] = [row for row in admin.record("--by", "host")
              if row["host"] == "cn002"]
    assert host["median_seconds"] == pytest.approx(2.2 * HOUR, rel=0.1)
    [incident] = [one for one in admin.record("SOUND")
                  if one["type"] == "incident"]
    assert [(step["left"], step["came"]) for step in incident["steps"]] == [
        (["S2"], ["SOUND"]), (["SOUND"], ["SPARE"])]


@pytest.mark.parametrize("after, advice", [(2 * HOUR, "cable"),
                                           (9 * DAY, "reseated")])
def test_a_relapse_is_told_from_a_new_fault(admin, t, after, advice):
    admin.errors(t.leaf1[2])
    admin.repair(t.leaf1[2])
    assert admin.wait(HOUR + MINUTE) == []
    admin.wait(after)
    assert admin.errors(t.leaf1[2])[0]["next"]["did"] == advice


def test_two_links_that_outlive_a_repair_are_their_switch_s(admin, t):
    both = t.leaf1[1], t.leaf1[3]
    assert [f["part"] for f in admin.errors(*both)] == ["cable"] * 2
    admin.repair(both[0])
    [finding] = admin.errors(*both)
    assert (finding["part"], len(finding["steps"])) == ("switch", 1)


def test_a_job_has_a_trunk_that_was_repaired_meanwhile(admin, collector, story,
                                                       t):
    story.route()
    began = story.now
    admin.errors(t.leaf1[11])
    admin.repair(t.leaf1[11])
    admin.wait(2 * HOUR)
    assert by_place(collector.records(
        "job", "cn001,cn004", "--since", f"@{began}")) == {
            on(t.leaf1[11]): "critical physical"}


def test_a_switch_s_maintenance_hides_no_flapping_trunk(admin, t):
    admin.mark("maintenance", t.leaf1[0], "--for", "2h")
    for _ in range(6):
        found = admin.drop(t.leaf1[11])
    assert by_place(found) == {on(t.leaf1[11]): "warning flapping"}


def test_a_long_restart_excuses_the_noise_of_hidden_links(admin, story, t):
    story.unlink(t.leaf1, 0)
    admin.look()
    admin.wait(20 * MINUTE)
    story.relink(t.leaf1, 0)
    for port in story.ports(t.leaf1):
        story.errors(port.peer, 0, interval=20 * MINUTE + 30,
                     LinkDownedCounter=1, SymbolErrorCounter=10000)
    assert by_place(admin.prove()) == {on(t.leaf1[0]): "info reboot"}


def test_a_switch_s_mark_is_a_step_of_its_incident(admin, t):
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    admin.mark("repaired", t.leaf1[0], "--did", "switch")
    [finding] = admin.prove()
    [incident] = admin.record()
    assert finding["also"] == [] and incident["readings"] is None
    assert [step["did"] for step in incident["steps"]] == ["switch"]


def test_a_job_before_the_history_had_no_outage(admin, collector, story, t):
    admin.drop(t.leaf1[1])
    result = collector.ibwatch("job", "cn001", "--since=60d", "--until=59d")
    assert result.returncode == 3 and "went down" not in result.stdout
    assert "nothing is known" in result.stdout


def test_errors_in_maintenance_prove_nothing(admin, daemon, t):
    admin.errors(t.leaf1[2])
    admin.mark("maintenance", t.leaf1[2], "--for", "4h")
    admin.swap(t.leaf1[2], "NEW")
    for _ in range(3):
        assert admin.wait(40 * MINUTE)[0]["state"] == "probation"
        assert admin.errors(t.leaf1[2])[0]["state"] == "proving"
        assert daemon.check("cn002").startswith("drain")


@pytest.mark.parametrize("swapped, state", [(1, "open"), (3, "probation")])
def test_one_cable_does_not_mend_a_switch(admin, t, swapped, state):
    ports = t.leaf1[1], t.leaf1[2], t.leaf1[3]
    admin.errors(*ports)
    admin.wait(26 * HOUR)
    for port in ports[:swapped]:
        admin.swap(port, f"NEW{port.num}")
    assert [f["state"] for f in admin.prove()] == [state]


def test_two_parts_at_one_visit_blame_neither(admin, story, t):
    admin.errors(t.leaf1[2])
    admin.swap(t.leaf1[2], "NEW")
    admin.move(t.leaf1[2], t.leaf1[7])
    admin.prove()
    assert admin.wait(2 * HOUR) == []
    assert lives(admin.record()) == [("closed", "repaired", None)]


def test_a_swap_after_a_reseat_that_worked_blames_no_cable(admin, t):
    admin.errors(t.leaf1[2])
    admin.repair(t.leaf1[2])
    admin.wait(40 * MINUTE)
    [finding] = admin.swap(t.leaf1[2], "NEW")
    assert [step["did"] for step in finding["steps"]] == ["reseated", "cable"]
    assert admin.wait(2 * HOUR) == [] and not finding["drain"]
    assert admin.record("--by", "part")[0]["failed"] == 0


def test_a_repair_that_is_taken_back_reopens(admin, collector, t):
    admin.errors(t.leaf1[2])
    admin.repair(t.leaf1[2])
    assert admin.wait(2 * HOUR) == []
    assert collector.ibwatch("mark", "--undo", 1).returncode == 0
    [finding] = admin.restart()
    assert (finding["state"], finding["drain"]) == ("open", True)


def test_a_failed_repair_is_told_once(admin, t):
    admin.errors(t.leaf1[2])
    admin.repair(t.leaf1[2])
    admin.errors(t.leaf1[2], count=30000)
    assert admin.wait(2 * DAY)[0]["summary"].count("failed again") == 1


def test_only_the_link_that_fails_again_stays_in_its_incident(admin, t):
    admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    admin.drop(t.leaf1[2])
    admin.mark("repaired", t.leaf1[0], "--did", "switch")
    admin.prove()
    admin.wait(20 * MINUTE)
    [finding] = admin.errors(t.leaf1[2])
    assert (finding["hosts"], finding["part"]) == (["cn002"], "cable")
    assert [again["id"] for again in admin.look()] == [finding["id"]]
    assert len(admin.record()) == 1


def test_a_port_that_was_found_bad_is_the_first_suspect(admin, t):
    admin.errors(t.leaf1[2])
    admin.move(t.leaf1[2], t.leaf1[7])
    admin.prove()
    admin.wait(2 * HOUR)
    admin.move(t.leaf1[3], t.leaf1[2])
    admin.prove()
    assert admin.errors(t.leaf1[2])[0]["next"] == {"did": "port",
                                                   "port": t.leaf1[2].json}


def test_a_job_in_a_quiet_gap_was_not_hit(admin, collector, story, t):
    story.route()
    admin.errors(t.leaf1[11])
    quiet = story.now + HOUR
    admin.wait(5 * HOUR)
    admin.errors(t.leaf1[11])
    admin.repair(t.leaf1[11])
    admin.wait(2 * DAY)
    assert by_place(collector.records(
        "job", "cn001,cn004", f"--since=@{quiet}", f"--until=@{quiet + HOUR}"
    )) == {on(t.leaf1[11]): "info physical"}


def flap_around_a_mark(admin, port):
    for _ in range(3):
        admin.drop(port)
    admin.mark("repaired", port)
    for _ in range(4):
        admin.drop(port)


@pytest.mark.parametrize("goes_on, state", [(False, "closed"),
                                            (True, "open")])
def test_a_link_may_flap_until_someone_has_walked_to_it(admin, t, goes_on,
                                                        state):
    port = t.leaf1[2]
    flap_around_a_mark(admin, port)
    admin.wait(HOUR)
    if goes_on:
        admin.drop(port)
    admin.wait(3 * HOUR)
    [incident] = admin.record()
    assert incident["state"] == state
    assert [bool(step["failed"]) for step in incident["steps"]] == [goes_on]


def test_a_link_has_not_calmed_while_nobody_watched(admin, collector, t):
    flap_around_a_mark(admin, t.leaf1[2])
    collector.ahead += 3 * HOUR  # with no sweep
    admin.look()
    admin.restart()
    [finding] = admin.prove()
    assert (finding["state"], finding["drain"]) == ("open", True)
    assert not any(finding["drain"] for finding in admin.wait(HOUR))


def test_a_second_mark_in_a_probation_drains_nobody(admin, t):
    admin.errors(t.leaf1[2])
    admin.repair(t.leaf1[2])
    [finding] = admin.mark("repaired", t.leaf1[2], "--did", "cleaned")
    assert (finding["state"], finding["drain"]) == ("probation", False)


def test_errors_that_the_history_has_lost_are_not_explained(admin, collector,
                                                            daemon, story, t):
    before = story.now
    admin.wait(HOUR)
    admin.errors(t.leaf1[2])
    daemon.stop()
    # The host has died before the events were stored.
    query(daemon.db, "DELETE FROM errors")
    query(daemon.db, "DELETE FROM totals")
    for table in "runs", "extent":
        query(daemon.db, f"UPDATE {table} SET end_time = ?",
              round(1000 * before))
    collector.restart()
    collector.sweep()
    daemon.start()
    [finding] = admin.prove()
    assert (finding["state"], finding["drain"]) == ("open", True)


def test_two_modules_at_one_visit_blame_neither(admin, collector, story, t):
    def plug(*serials):
        collector.tick()
        for end, serial in zip((port, port.peer), serials):
            story.phy(end, vendor="NVIDIA", part="MMA4Z00", serial=serial,
                      technology="transceiver")
        admin.look()
    port = t.leaf1[2]
    plug("A", "B")
    admin.wait(2 * HOUR)
    admin.errors(port)
    plug("C", "D")
    admin.prove()
    assert admin.wait(2 * HOUR) == []
    assert lives(admin.record()) == [("closed", "repaired", "cable")]
    assert [row["failed"] for row in admin.record("--by", "part")] == [0]


def test_dismissing_one_link_of_several_says_what_is_left(admin, collector, t):
    [finding] = admin.errors(t.leaf1[1], t.leaf1[2], t.leaf1[3])
    admin.restart()
    said = collector.ibwatch("mark", "dismissed", "leaf1", 2).stdout
    assert f"{finding['id']} stays open" in said
    assert "It closes" in collector.ibwatch("mark", "dismissed",
                                            "leaf1").stdout


def test_no_cable_is_safe_to_pull_without_the_history(admin, collector, daemon,
                                                      t):
    admin.errors(t.leaf1[11])
    admin.wait(2 * DAY)
    daemon.stop()
    assert collector.ibwatch("impact", "leaf1", 12).returncode == 1
    query(daemon.db, "DROP TABLE incidents")
    result = collector.ibwatch("impact", "leaf1", 12)
    assert result.returncode == 3 and "history" in result.stderr


def test_the_record_says_how_far_back_it_reaches(admin, collector):
    for since, has_note in ("90d", True), ("1d", False):
        said = collector.ibwatch("incidents", "--since", since).stderr
        assert ("nothing is known of the time before" in said) == has_note


def test_a_bad_port_is_forgotten_with_its_incident(admin, daemon, t):
    daemon.command += ["--keep", "3d"]
    admin.errors(t.leaf1[2])
    admin.move(t.leaf1[2], t.leaf1[7])
    admin.prove()
    assert len(admin.wait(2 * HOUR)) == 1
    admin.collector.watch(4 * DAY)
    wait_for(lambda: admin.look() == [])


def test_old_counts_do_not_follow_an_adapter(admin, collector, story, t):
    counts = {"SymbolErrorCounter": 48000}
    story.set(t.cn002[1], total=counts, raw=counts)
    admin.errors(t.cn002[1], count=48000)
    admin.move(t.leaf1[2], t.leaf1[7])
    admin.prove()
    story.set(t.cn002[1], total={}, baseline=counts)
    collector.restart()
    story.tell("baseline", t.cn002[1], 0, counters=counts)
    assert {f["severity"] for f in admin.prove()} == {"info"}


def test_the_time_that_a_link_was_still_slow_proves_nothing(admin, collector,
                                                            story, t):
    story.narrow(t.leaf1[2], 0)
    admin.look()
    admin.mark("repaired", t.leaf1[2])
    admin.wait(10 * MINUTE)
    collector.tick()
    story.restore(t.leaf1[2], 0)
    [finding] = admin.look()
    assert (finding["state"], finding["drain"]) == ("proving", True)
    assert not any(f["drain"] for f in admin.prove())


def test_a_failure_stays_when_its_evidence_ages(admin, t):
    port = t.leaf1[2]
    admin.errors(port)
    admin.repair(port)
    admin.wait(10 * MINUTE)
    admin.errors(port)
    admin.wait(20 * MINUTE)
    admin.drop(port)
    admin.wait(24 * HOUR)
    for _ in range(6):
        [finding] = admin.wait(10 * MINUTE)
        assert finding["state"] == "open"


def test_a_probation_starts_with_the_work(admin, t):
    admin.errors(t.leaf1[2])
    admin.mark("repaired", t.leaf1[2])
    admin.wait(50 * MINUTE)
    admin.drop(t.leaf1[2])
    [finding] = admin.wait(20 * MINUTE)
    assert finding["state"] == "probation"


def test_an_incident_that_has_ended_is_no_work(admin, collector, t):
    admin.errors(t.leaf1[2], count=400)
    assert admin.wait(26 * HOUR) == []
    [finding] = collector.records("diagnose", "--since=7d")
    assert finding["outcome"] == "recovered"
    rows = collector.ibwatch("diagnose", "--since=7d", "--format=csv").stdout
    assert len(rows.splitlines()) == 1

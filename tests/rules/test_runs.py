# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Several runs of ibdiagnet as one history."""
import pytest

from harness.findings import diagnose, on
from harness.ibdiagnet import TIME, Run
from harness.opensm import ibwatch, records
from harness.story import DAY, HOUR


class Site:
    """Each run shows the fabric as it is when the run is made."""

    def __init__(self, fabric, directory):
        self.fabric, self.directory, self.runs = fabric, directory, []

    def run(self, after, counts=None, args=""):
        """`counts` has, by port, what its counters hold."""
        directory = self.directory / f"run{len(self.runs)}"
        directory.mkdir()
        run = Run(self.fabric, directory)
        run.postpone(after)
        run.set("RUN_INFO", 0, Args=f'"{args}"')
        for port, cells in (counts or {}).items():
            run.set("PM_INFO", port, **cells)
        self.runs.append(run)
        return run

    def uncable(self, port):
        """A host goes out of sight with its only cable."""
        peer = port.peer
        del port.node.cables[port.num], peer.node.cables[peer.num]
        if not peer.node.cables:
            self.fabric.nodes.remove(peer.node)

    def ibwatch(self, *words):
        return ibwatch(*(f"--from={run.write()}" for run in self.runs[::-1]),
                       *words)

    def records(self, *words):
        return records(self.ibwatch("--json", *words))

    def told(self, kind):
        return [r for r in self.records("dump") if r["type"] == kind]

    def rises(self):
        """Each as (from, to, amounts, flags), in seconds from the first run's
        last reading."""
        return [(e["time"] - e["interval"] - TIME - 1, e["time"] - TIME - 1,
                 e["delta"], e["flags"]) for e in self.told("errors")]

    def changes(self):
        return [(e["event"], e["port"]["name"], e["port"]["num"],
                 e["time"] - TIME) for e in self.told("link")]


@pytest.fixture
def site(t, tmp_path):
    return Site(t, tmp_path)


def symbols(n):
    return {"SymbolErrorCounter": n}


def drops(n):
    return {"LinkDownedCounter": n}


def test_a_rise_covers_the_time_between_two_runs(site, t):
    site.run(0, {t.cn001[1]: symbols(100), t.cn002[1]: symbols(7)})
    site.run(HOUR, {t.cn001[1]: symbols(1105), t.cn002[1]: symbols(7)},
             "--pm_pause_time 600").set("PM_DELTA", t.cn001[1], **symbols(5))
    assert site.rises() == [(0, HOUR - 1, symbols(1000), []),
                            (HOUR - 1, HOUR + 599, symbols(5), [])]
    assert [(r["total"], r["baseline"]) for r in site.records("errors", "-a")
            ] == [(symbols(1005), symbols(100)), ({}, symbols(7))]
    assert list(diagnose(site)) == [on(t.cn001[1])]


def test_counts_that_stand_still_are_no_news(site, t):
    for day in range(3):
        site.run(day * DAY, {t.cn001[1]: symbols(60000)})
    assert site.rises() == []
    assert diagnose(site) == {}


def test_a_counter_that_fell_was_cleared(site, t):
    site.run(0, {t.cn001[1]: {**symbols(500), "PortRcvErrors": 3}})
    site.run(HOUR, {t.cn001[1]: {**symbols(40), "PortRcvErrors": 5}})
    assert site.rises() == [
        (0, HOUR - 1, {**symbols(40), "PortRcvErrors": 2}, ["cleared"])]


def test_a_counter_that_fills_is_a_lower_bound(site, t):
    site.run(0, {t.cn001[1]: symbols(535)})
    site.run(HOUR, {t.cn001[1]: symbols(65535)})
    assert site.rises() == [(0, HOUR - 1, symbols(65000), ["saturated"])]
    assert diagnose(site) == {on(t.cn001[1]): "critical physical"}


def test_the_time_before_a_clear_was_not_watched(site, t):
    site.run(0, {t.cn001[1]: symbols(5)})
    site.run(2 * HOUR, args="-pc")
    assert "a later run cleared" in site.ibwatch("diagnose").stdout
    assert [site.ibwatch("diagnose", f"--until=@{TIME + then}").returncode
            for then in (1, HOUR, 2 * HOUR)] == [0, 3, 0]


def test_counts_since_a_restart_are_all_new(site, t):
    site.run(0, {t.cn001[1]: symbols(50)})
    site.run(5 * HOUR, {t.cn001[1]: symbols(70)}).set(
        "NODES_INFO", t.cn001, HWInfo_UpTime=HOUR)
    assert site.rises() == [(4 * HOUR - 1, 5 * HOUR - 1, symbols(70), [])]


@pytest.mark.parametrize("at_switch, at_host, uptime, causes", [
    (1, 0, HOUR, {"reboot"}), (3, 0, HOUR, {"reboot"}),
    (9, 9, None, {"flapping"}), (10, 9, HOUR, {"flapping"})])
def test_a_reboot_is_told_from_flapping(
        site, t, at_switch, at_host, uptime, causes):
    site.run(0)
    run = site.run(DAY - HOUR, {t.leaf1[1]: drops(at_switch),
                                t.cn001[1]: drops(at_host)})
    if uptime:
        run.set("NODES_INFO", t.cn001, HWInfo_UpTime=uptime)
    assert {f["cause"] for f in site.records("diagnose")} == causes


def test_a_switch_that_restarted_is_one_finding(site, t):
    site.run(0)
    site.run(5 * HOUR, {t.leaf1[num].peer: drops(1) for num in t.leaf1.cables}
             ).set("NODES_INFO", t.leaf1, HWInfo_UpTime=HOUR)
    assert [(f["port"], f["cause"]) for f in site.records("diagnose")] == [
        (t.leaf1[0].json, "reboot")]


def test_a_link_goes_down_and_comes_back(site, t):
    near, far = t.core1[3], t.core1[3].peer
    place = on(near)
    site.run(0, {near: symbols(10)})
    site.uncable(near)
    site.run(HOUR)
    site.run(2 * HOUR)
    assert diagnose(site) == {place: "warning link_down"}
    t.cable(near, far, "4xHDR")
    site.run(3 * HOUR, {near: symbols(12)})
    assert site.changes() == [("down", "core1", 3, HOUR),
                              ("up", "core1", 3, 3 * HOUR)]
    assert site.rises() == [(0, 3 * HOUR - 1, symbols(2), [])]
    assert "warning link_down" not in diagnose(site).values()


def test_a_host_that_has_gone_keeps_its_name_and_place(site, t):
    place = on(t.leaf1[2])
    site.run(0)
    site.uncable(t.leaf1[2])
    site.run(HOUR)
    assert list(diagnose(site, "cn002")) == [place]
    assert [site.told("status")[0][key] for key in ("nodes", "nodes_absent")
            ] == [10, 1]


def test_a_move_leaves_the_old_cables_faults_behind(site, t):
    site.run(0).flag("WARNINGS_BER", t.leaf1[1], "BER_THRESHOLD_ERROR", "bad")
    site.run(HOUR)
    assert diagnose(site) == {on(t.leaf1[1]): "warning physical"}
    t.cable(t.leaf1[1], t.cn002[1])
    t.cable(t.leaf1[2], t.cn001[1])
    site.run(2 * HOUR, {t.leaf1[1]: symbols(9000)})
    assert site.changes() == [("moved", "leaf1", 1, 2 * HOUR),
                              ("moved", "leaf1", 2, 2 * HOUR)]
    assert [rise[3] for rise in site.rises()] == [["peer_changed"]]
    assert diagnose(site) == {}


def test_a_link_that_was_faster_is_degraded(site, t):
    site.run(0)
    t.cable(t.leaf1[1], t.cn001[1], "4xQDR")
    site.run(HOUR)
    site.run(2 * HOUR)
    assert diagnose(site) == {on(t.leaf1[1]): "warning degraded"}
    t.cable(t.leaf1[1], t.cn001[1])
    site.run(3 * HOUR)
    assert site.changes() == [("degraded", "leaf1", 1, HOUR),
                              ("restored", "leaf1", 1, 3 * HOUR)]


def test_names_firmware_and_the_master_are_the_last_runs(site, t):
    site.run(0)
    t.cn001.name = "gpu1 HCA-1"
    t.cn002.name = "MT4129 ConnectX7   Mellanox Technologies"
    run = site.run(HOUR)
    run.set("NODES_INFO", t.cn001, FWInfo_Extended_Minor=41)
    run.set("SM_INFO", 0, NodeGUID=hex(t.admin2.guid),
            PortGUID=hex(t.admin2.guid + 1))
    nodes = {node["name"]: node for node in site.told("node")}
    assert nodes["gpu1 HCA-1"]["firmware"] == "28.41.1000"
    assert "cn002 mlx5_0" in nodes
    assert site.changes() == []
    assert [f["cause"] for f in site.records("diagnose")
            if "took over" in f["summary"]] == ["manager"]


def test_uncorrectable_blocks_rise_between_runs(site, t):
    column = "PortFECUncorrectableBlockCounter"
    for after, blocks in (0, 10), (HOUR, 20), (2 * HOUR, 120):
        run = site.run(after)
        run.add_column(column)
        run.set("PM_INFO", t.leaf1[1], **{column: blocks})
    [finding] = site.records("diagnose")
    assert "counted 100 uncorrectable FEC blocks in " in finding["summary"]


def test_a_saved_history_gives_the_same_answer(site, t, tmp_path):
    site.run(0).flag("WARNINGS_BER", t.leaf1[3], "BER_THRESHOLD_ERROR", "bad")
    site.uncable(t.leaf1[2])
    site.run(HOUR, {t.cn001[1]: symbols(5000)})
    site.ibwatch("dump", tmp_path / "saved")
    assert len(site.records("diagnose")) == 3
    assert records(ibwatch("--from", tmp_path / "saved", "--json", "diagnose")
                   ) == site.records("diagnose")


@pytest.mark.parametrize("after, section, cause", [
    (0, None, "of the same time"), (50 * DAY, None, "49 days apart"),
    (HOUR, "PM_INFO", "only one of them has counters"),
    (HOUR, "RUN_INFO", "must say when")])
def test_runs_that_are_no_history_are_refused(site, after, section, cause):
    site.run(0)
    site.run(after).sections.pop(section, None)
    result = site.ibwatch("links")
    assert result.returncode == 3 and cause in result.stderr


def test_other_fabrics_and_tools_are_refused(site, t, tmp_path):
    first = site.run(0).write()
    for command, cause in ("dump", "alone"), ("topology", "different tools"):
        (tmp_path / "other").write_text(site.ibwatch(command).stdout)
        assert cause in site.ibwatch("--from", tmp_path / "other",
                                     "links").stderr
    for node in t.nodes:
        node.guid += 1 << 32
    assert "no node in common" in ibwatch(
        "--from", first, "--from", site.run(HOUR).write(), "links").stderr


def test_captures_of_ibnetdiscover_show_what_has_gone(site, t, tmp_path):
    place = on(t.core1[3])
    runs = [site.run(0)]
    site.uncable(t.core1[3])
    runs.append(site.run(HOUR))
    for run in runs:
        (run.directory / "topo").write_text(
            ibwatch("--from", run.write(), "topology").stdout)
    site.ibwatch = lambda *words: ibwatch(
        *(f"--from={run.directory}/topo" for run in runs), *words)
    assert diagnose(site, status=3) == {place: "warning link_down"}


def test_what_is_left_out_of_an_earlier_run_is_not_passed_over(site, t):
    site.run(0, {t.leaf1[2]: {"PortRcvErrors": 65535,
                              "PortRcvErrorsExt": 2**62}})
    site.run(HOUR)
    site.run(2 * HOUR)
    assert ("1 earlier run has remarks of its own"
            in site.ibwatch("diagnose").stdout)


def test_a_switch_s_restart_explains_no_night_of_flapping(site, t):
    site.run(0)
    site.run(DAY - HOUR, {t.core1[3]: drops(40), t.core1[4]: drops(1)}).set(
        "NODES_INFO", t.leaf1, HWInfo_UpTime=HOUR)
    assert diagnose(site)[on(t.core1[3])] == "critical flapping"


def test_a_host_s_reboot_explains_no_night_of_flapping(site, t):
    rail = t.host("cn001 mlx5_1", t.leaf2[5])
    site.run(0)
    run = site.run(DAY - HOUR, {t.leaf1[1]: drops(40), t.leaf2[5]: drops(1)})
    for adapter in t.cn001, rail:
        run.set("NODES_INFO", adapter, HWInfo_UpTime=HOUR)
    assert diagnose(site)[on(t.leaf1[1])] == "critical flapping"


def test_a_night_does_not_show_that_links_failed_together(site, t):
    for day in range(5):
        site.run(day * DAY, {t.leaf1[n]: symbols(9000 * max(0, day - n))
                             for n in (1, 2, 3)})
    assert [f["part"] for f in site.records("diagnose")] == ["cable"] * 3


def test_a_night_s_mean_is_only_the_least_of_its_worst_hour(site, t):
    site.run(0)
    site.run(DAY, {t.cn001[1]: symbols(8000)})
    [finding] = site.records("diagnose")
    assert "(at least 334 in the worst hour" in finding["summary"]
    assert "not yet known" in finding["action"]


def test_errors_that_have_stopped_are_dated(site, t):
    for day in range(5):
        site.run(day * DAY, {t.cn001[1]: symbols(20000 * min(day, 2))})
    [finding] = site.records("diagnose", "--since=30d")
    assert "last over the limit at 2026-03-0" in finding["summary"]


def test_errors_around_a_move_are_not_passed_over(site, t):
    site.run(0)
    del t.leaf1.cables[1]
    t.cable(t.leaf1[5], t.cn001[1])
    site.run(DAY, {t.cn001[1]: symbols(30000)})
    assert "30000 errors" in site.ibwatch("diagnose").stdout


def test_errors_does_not_deny_what_ibdiagnet_has_flagged(site, t):
    site.run(0).flag("WARNINGS_BER", t.leaf1[1], "BER_THRESHOLD_ERROR", "bad")
    said = site.ibwatch("errors").stdout
    assert "No errors." not in said and "diagnose" in said

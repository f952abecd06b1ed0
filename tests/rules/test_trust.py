# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Neither a broken node waved through, nor a sound one drained."""
import csv
import io

import pytest

from harness.findings import diagnose, on
from harness.story import DAY, HOUR, MINUTE


def drained(story, node):
    return any(f["drain"] for f in story.records("diagnose", node))


def rails(t, n=4):
    return [t.host(f"gpu1 mlx5_{i}", [t.leaf1, t.leaf2][i % 2][5 + i])
            for i in range(n)]


def reboot(story, adapters, ago, **noise):
    for adapter in adapters:
        story.cycle(adapter, ago + 60, 120)
    for adapter in adapters:
        story.errors(adapter[1].peer, ago + 170, LinkDownedCounter=1, **noise)


@pytest.mark.parametrize("state, name", [(2, "Initialize"), (3, "Armed")])
def test_a_link_that_is_not_activated(story, t, state, name):
    story.set(t.cn002[1], port_state=state, settling=1)
    assert diagnose(story) == {}
    story.set(t.cn002[1], settling=0)
    assert diagnose(story) == {on(t.cn002[1]): "warning link_down"}
    [finding] = story.records("diagnose", "cn002")
    assert name in finding["summary"] and "subnet manager" in finding["action"]


def test_one_dead_rail(story, t):
    adapters = rails(t)
    story.unlink(adapters[2])
    [finding] = story.records("diagnose")
    assert (finding["severity"], finding["drain"]) == ("warning", True)
    assert "1 of the host's 4 rails is dead" in finding["summary"]
    for n in 0, 1, 3:
        story.unlink(adapters[n])
    assert set(diagnose(story).values()) == {"info link_down"}
    assert set(diagnose(story, "gpu1").values()) == {"warning link_down"}


def test_one_rail_that_drops_is_no_reboot(story, t):
    adapters = rails(t)
    for hours in 3, 2, 1:
        reboot(story, adapters[:1], hours * HOUR)
    assert diagnose(story) == {on(adapters[0][1]): "warning flapping"}


@pytest.mark.parametrize("unread", [{"read": 0}, {"missed": 255}])
def test_a_port_that_is_not_read_is_no_witness(story, t, unread):
    story.set(t.cn002[1], **unread)
    story.errors(t.leaf1[2], 2 * HOUR, LinkDownedCounter=1, PortRcvErrors=40)
    assert diagnose(story) == {on(t.cn002[1]): "info reboot"}
    story.errors(t.leaf1[2], HOUR, LinkDownedCounter=1, PortRcvErrors=5000)
    assert diagnose(story) == {on(t.cn002[1]): "info reboot"}
    story.errors(t.leaf1[2], LinkDownedCounter=1)
    assert diagnose(story) == {on(t.cn002[1]): "warning flapping"}
    assert "uptime" in story.records("diagnose")[0]["summary"]


def test_a_restart_explains_only_a_little_noise(story, t):
    reboot(story, [t.cn002], HOUR, SymbolErrorCounter=60000)
    assert diagnose(story) == {on(t.cn002[1]): "critical physical"}


def test_no_host_reboots_forty_times_in_a_sweep(story, t):
    story.errors(t.leaf1[2], LinkDownedCounter=40)
    assert diagnose(story) == {on(t.cn002[1]): "critical flapping"}


def test_a_counter_that_was_full_from_the_start_is_a_warning(story, t):
    story.set(t.leaf1[2], full=["SymbolErrorCounter", "LinkDownedCounter"])
    assert diagnose(story) == {on(t.cn002[1]): "warning physical"}
    assert "perfquery -R 4 2 0x5" in str(story.records("diagnose")[0])


def test_a_counter_that_noise_has_filled_is_no_all_clear(story, t):
    story.errors(t.core1[3], 3 * HOUR, ["saturated"], SymbolErrorCounter=2000,
                 LinkDownedCounter=1)
    story.set(t.core1[3], full=["SymbolErrorCounter"])
    assert diagnose(story) == {on(t.core1[3]): "warning configuration"}


def test_the_noise_of_two_reboots_in_one_reading_drains_nobody(story, t):
    story.cycle(t.cn002, HOUR + 150, 100)
    story.cycle(t.cn002, HOUR + 10, 100)
    story.errors(t.leaf1[2], HOUR, ["saturated"], interval=300,
                 SymbolErrorCounter=60000, LinkDownedCounter=2)
    story.set(t.leaf1[2], full=["SymbolErrorCounter"])
    [finding] = story.records("diagnose")
    assert (finding["cause"], finding["drain"]) == ("configuration", False)


@pytest.mark.parametrize("errors, found", [(3000, "info link_down"),
                                           (30000, "critical physical")])
def test_a_drop_without_a_restart_explains_less_noise(story, t, errors, found):
    story.errors(t.core1[3], LinkDownedCounter=1, SymbolErrorCounter=errors)
    assert diagnose(story) == {on(t.core1[3]): found}


@pytest.mark.parametrize("cables, status", [(1, 0), (2, 3)])
def test_much_that_is_unread_is_unknown(story, t, cables, status):
    for port in story.ports(t.leaf1)[:cables]:
        story.set(port, read=0)
        story.set(port.peer, read=0)
    assert diagnose(story, status=status) == {}


def test_an_outage_explains_only_its_own_moment(story, t):
    reboot(story, [t.cn002], 20 * HOUR, PortXmitDiscards=900)
    assert diagnose(story) == {on(t.cn002[1]): "info reboot"}
    story.errors(t.leaf1[2], 30 * MINUTE, PortXmitDiscards=50000)
    assert diagnose(story) == {on(t.cn002[1]): "warning congestion"}
    assert not drained(story, "cn002")


def test_a_slow_spell_is_told_with_its_times(story, t, monkeypatch):
    monkeypatch.setenv("TZ", "UTC")
    story.narrow(t.cn002[1], 6 * HOUR)
    story.restore(t.cn002[1], 3 * HOUR)
    [finding] = story.records("diagnose")
    assert (finding["severity"], finding["summary"]) == (
        "info", "The link ran at 1X EDR from 2027-01-15 02:00:00 to "
        "2027-01-15 05:00:00.")
    assert diagnose(story, "--since", "4h") != {}
    assert diagnose(story, "--since", "2h") == {}


@pytest.mark.parametrize("read", [True, False])
def test_reboots_are_never_drained(story, t, read):
    adapters = [t.cn002] if read else rails(t, 2)
    story.status["perfmgr_ignore_cas"] = not read
    for hours in 20, 9, 5, 1:
        reboot(story, adapters, hours * HOUR, SymbolErrorCounter=900)
    subject = adapters[0][1 if len(adapters) == 1 else 0]
    assert diagnose(story) == {on(subject): "info reboot"}
    assert "4 times" in story.records("diagnose")[0]["summary"]
    assert not drained(story, adapters[0].name)


@pytest.mark.parametrize("days, severity", [
    ((25, 12, 2), "info"), ((12.9, 12.5, 12.1), "warning")])
def test_only_drops_add_up_over_a_month(story, t, days, severity):
    for day in days:
        story.cycle(t.core1[3], day * DAY)
        story.errors(t.leaf1[1], day * DAY, PortRcvConstraintErrors=4)
        story.errors(t.leaf1[2], day * DAY, PortXmitDiscards=40)
    assert diagnose(story, "--since", "30d") == {
        on(t.core1[3]): "warning flapping",
        on(t.leaf1[1]): f"{severity} configuration",
        **({on(t.leaf1[2]): "warning congestion"} if severity != "info"
           else {})}


def test_a_rack_on_slower_cables(story, t):
    story.narrow(t.cn001[1], reason="training")
    assert diagnose(story) == {on(t.cn001[1]): "warning degraded"}
    for host in t.cn002, t.cn003:
        story.narrow(host[1], reason="training")
    assert set(diagnose(story).values()) == {"info degraded"}
    assert not drained(story, "cn001")
    story.set(t.leaf1[2], ran_faster=True)
    assert drained(story, "cn002")


def test_a_disabled_port(story, t):
    story.unlink(t.core1[3])
    story.set(t.leaf1[11], physical_state=3)
    [finding] = story.records("diagnose")
    assert '"leaf1" port 11 is disabled' in finding["summary"]
    assert "ibportstate 4 11 enable" in finding["action"]


def test_the_manager_s_own_switch(story, t):
    story.unlink(t.admin1)
    [finding] = story.records("diagnose")
    assert 'either this cable or "core1"' in finding["summary"]
    assert "can see nothing else" in finding["summary"]
    assert story.ibwatch("diagnose").returncode == 3


@pytest.mark.parametrize("name", [
    "MT4123 ConnectX6 Mellanox Technologies", "node mlx5_0"])
def test_namesakes_get_their_guid(story, t, name):
    t.cn001.name = t.cn002.name = name
    story.errors(t.cn002[1], SymbolErrorCounter=5000)
    for command in ["diagnose"], ["errors", "--since", "1h"]:
        text = story.ibwatch(*command).stdout
        assert f'"{name}" ({t.cn002[1].json["guid"]}) port 1' in text
        assert '"leaf1" port 2' in text


def test_factory_names_make_no_host(story, t):
    t.cn001.name = t.cn002.name = "MT4123 ConnectX6 Mellanox Technologies"
    story.unlink(t.cn001)
    assert diagnose(story) == {on(t.cn001[1]): "info link_down"}


def test_an_aggregation_node_is_part_of_its_switch(story, t):
    inner = t.host("Mellanox Technologies Aggregation Node", t.leaf1[10])
    lines = story.ibwatch("metrics", "--format", "influx").stdout
    assert "Aggregation" in lines and "hostname=Mellanox" not in lines
    assert "Aggregation" not in story.ibwatch(
        "metrics", "--ports", "hosts").stdout
    story.unlink(t.leaf1)
    [finding] = story.records("diagnose")
    assert "cuts off 3 hosts" in finding["summary"]
    assert inner[1].json not in finding["affected"]


def test_a_question_about_a_host_is_the_whole_answer_filtered(story, t):
    story.cycle(t.leaf1)
    for num in 1, 2, 3, 11, 12:
        story.errors(t.leaf1[num].peer, 50, LinkDownedCounter=1,
                     SymbolErrorCounter=5000)
    assert story.records("diagnose", "cn001") == story.records("diagnose")
    assert diagnose(story, "cn001") == {on(t.leaf1[0]): "info reboot"}
    assert diagnose(story, "cn004") == {}


def test_until_shows_the_fabric_as_it_was(story, t):
    story.cycle(t.leaf2, 5 * HOUR, 2 * HOUR)
    story.narrow(t.cn001[1], 4 * HOUR)
    story.restore(t.cn001[1], 3 * HOUR)
    story.unlink(t.core1[3], HOUR)
    story.errors(t.leaf1[2], HOUR, SymbolErrorCounter=5000)
    assert diagnose(story, "--until", "8h") == {}
    assert diagnose(story, "--until", f"@{story.now - 6 * HOUR}") == {
        on(t.leaf2[0]): "critical switch_down"}
    assert diagnose(story, "--until", "3.5h", "cn001") == {
        on(t.cn001[1]): "warning degraded"}
    assert diagnose(story, "--until", "50d", status=3) == {}


def test_errors_points_to_what_it_leaves_out(story, t):
    story.set(t.leaf1[2], total={"SymbolErrorCounter": 9}, last_error=1)
    story.errors(t.leaf1[2], SymbolErrorCounter=9)
    story.set(t.cn003[1], baseline={"SymbolErrorCounter": 65535})
    assert story.ibwatch("errors", "cn001").stdout == "No errors.\n"
    assert "--all" in story.ibwatch("errors", "cn003").stdout
    for window in [], ["--since", "1h"]:
        assert "--peers" in story.ibwatch("errors", "cn002", *window).stdout
        [row] = story.records("errors", "cn002", "--peers", *window)
        assert row["port"] == t.leaf1[2].json


@pytest.mark.parametrize("name, cell", [
    ('=HYPERLINK("x")', '\'=HYPERLINK("x")'), ("007", "'007"),
    (" @SUM(1)", "' @SUM(1)"), ("MF0;=1+1", "MF0;'=1+1"), ("a,b", "a,b")])
def test_the_work_list(story, t, name, cell):
    t.leaf1.name = name
    story.errors(t.leaf1[2], SymbolErrorCounter=5000)
    result = story.ibwatch("diagnose", "--format", "csv")
    [row] = csv.DictReader(io.StringIO(result.stdout))
    assert result.returncode == 2 and row["action"].startswith("Reseat")
    assert [row[key] for key in ("node", "port", "peer", "peer_port")] == [
        cell, "2", "cn002 mlx5_0", "1"]
    assert row["since"].startswith("2027-01-1")

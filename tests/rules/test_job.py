# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Which findings could have touched a job, and paths that go wrong."""
import pytest

from harness.findings import by_place, on, place
from harness.railed import railed
from harness.story import HOUR, Story


def job(story, *words, status=None):
    result = story.ibwatch("job", *words)
    assert status in (None, result.returncode), result
    return {place(f["port"], f["peer"]): (f["where"], f["share"])
            for f in story.records("job", *words)}


def misroute(story, switch, host, num):
    table = bytearray.fromhex(story.tables[switch]["ports"])
    table[story.lid(host)] = num
    story.tables[switch]["ports"] = table.hex()


@pytest.fixture
def bad(story, t):
    for num, hours in (11, 3.6), (12, 3.2), (1, 2.8), (3, 2.4):
        story.errors(t.leaf1[num], hours * HOUR, SymbolErrorCounter=5000)


def test_own_cables_and_routes(story, t, bad):
    story.route()
    assert job(story, "cn00[1,2,4]", status=2) == {
        on(t.leaf1[1]): ("own", None),
        on(t.leaf1[11]): ("path", pytest.approx(4 / 6))}
    assert job(story, "cn00[4-6]", status=0) == {}
    # The faults are still open then, but did not show.
    assert len(job(story, "cn00[1,4]", "--since=2h", status=0)) == 2
    assert job(story, "cn00[1,4]", "--until=4h", status=0) == {}
    text = story.ibwatch("job", "cn00[2,4]").stdout
    assert "2 of the job's 2 host pairs (100%) were routed across" in text
    assert "load and congestion are not known from" in text


@pytest.mark.parametrize("routes", [None, dict(adaptive=True),
                                    dict(ago=HOUR)])
def test_unknown_routes_are_all_shortest_paths(story, t, bad, routes):
    if routes:
        story.route(**routes)
    words = "--since=4h", "--until=2h"
    assert job(story, "cn00[2,4]", *words) == {
        on(t.leaf1[num]): ("possible", None) for num in (11, 12)}
    assert job(story, "admin1", "cn004", *words) == {}


def test_congestion_that_started_elsewhere(story, t):
    story.route()
    for port in t.leaf1[11], t.core1[5], t.leaf2[2]:
        story.waits(port, 10**10)
    assert list(job(story, "cn00[1,4]").items()) == [
        (on(t.leaf2[2]), ("path", 1))]
    assert job(story, "cn00[1,2]") == {}


def test_nothing_found_needs_data(story, t):
    story.start = story.now - HOUR
    result = story.ibwatch("job", "cn00[1,4]", "--since=5h", "--until=3h")
    assert result.returncode == 3 and "nothing is known" in result.stdout
    assert story.ibwatch("job", "cn999").returncode == 3


@pytest.mark.parametrize("core_exit, ending", [
    (3, "loop: the route comes back to \"leaf1\""),
    (255, "dead end: \"core1\" has no route"),
    (9, "dead end: \"core1\" port 9 is down"),
    (2, "dead end: the route leads to \"admin2 mlx5_0\"")])
def test_a_path_that_does_not_arrive(story, t, core_exit, ending):
    story.route()
    misroute(story, t.core1, t.cn004, core_exit)
    result = story.ibwatch("path", "cn001", "cn004")
    assert result.returncode == 2 and ending in result.stderr
    assert '"leaf1" port 11' in result.stdout


@pytest.mark.parametrize("device, percent",
                         [(0xd2f0, "1.1"), (0xcf08, "17.1")])
def test_the_tick_follows_the_switch(story, t, device, percent):
    t.leaf1.device = device
    story.waits(t.leaf1[1], 5 * 10**8)
    assert f"about {percent}%" in story.ibwatch("diagnose").stdout


def test_a_full_wait_counter_is_a_lower_bound(story, t):
    story.start = story.now - 60
    story.set(t.leaf1[1], total={"PortXmitWait": 2**32}, wait_was_full=True)
    assert "waited at least 4.6%" in story.ibwatch("diagnose").stdout


def test_a_window_may_start_before_1970(story):
    story.route()
    assert job(story, "cn00[1,4]", "--since=9999w", status=0) == {}


@pytest.mark.parametrize("core_exit", [3, 255, 9, 2])
def test_a_job_whose_route_does_not_arrive_is_not_ok(story, t, core_exit):
    story.route()
    misroute(story, t.core1, t.cn004, core_exit)
    result = story.ibwatch("job", "cn00[1,4]")
    assert result.returncode == 2 and "cannot be followed" in result.stdout
    assert job(story, "cn00[1,5]", status=0) == {}


def test_a_job_across_an_unread_trunk_is_not_ok(story, t):
    story.route()
    for port in t.leaf1[11], t.core1[3]:
        story.set(port, read=0, missed=5)
    result = story.ibwatch("job", "cn00[1,4]")
    assert result.returncode == 3 and "unread" in result.stdout
    assert job(story, "cn00[1,2]", status=0) == {}


def test_the_detour_round_a_down_cable_is_possible(story, t, bad):
    t.cable(t.leaf1[10], t.leaf2[10])
    story.unlink(t.leaf1[10], 100 * HOUR)
    assert job(story, "cn00[2,4]")[on(t.leaf1[11])] == ("possible", None)


def test_a_port_with_several_lids_has_several_routes(story, t, bad):
    story.route()
    story.set(t.cn004[1], lmc=1)
    assert job(story, "cn00[2,4]")[on(t.leaf1[12])] == ("possible", None)


@pytest.mark.parametrize("where, found", [
    (lambda t: t.leaf1[11], "warning link_down"),
    (lambda t: t.core1[3].peer.node, "warning reboot")])
def test_one_outage_on_the_routes(story, t, where, found):
    story.route()
    story.cycle(where(t), HOUR, 120)
    assert list(by_place(story.records(
        "job", "cn00[1,4]", "--since=2h")).values()) == [found]
    assert job(story, "cn00[1,4]", "--since=30m", status=0) == {}


def test_firmware_is_nothing_to_a_job(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    for node in t.nodes:
        if not node.is_switch:
            story.report(node, psid="MT_1", firmware="1.1" if node.name
                         == "gpu01 mlx5_0" else "1.2")
    assert story.records("diagnose", "gpu01") != []
    assert job(story, "gpu[01-02]", status=0) == {}


def test_only_cross_rail_pairs_is_only_possible(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    story.route()
    story.errors(t.leaf1a[9], HOUR, SymbolErrorCounter=5000)
    assert job(story, "gpu[01-02]") == {on(t.leaf1a[9]): ("possible", None)}
    assert job(story, "gpu01,gpu05")[on(t.leaf1a[9])][0] == "path"


def test_a_full_wait_counter_is_not_calm(story, t):
    story.route()
    story.set(t.leaf1[11], full=["PortXmitWait"])
    result = story.ibwatch("job", "cn00[1,4]")
    assert result.returncode == 3 and "PortXmitWait" in result.stdout


def test_a_time_before_the_history(story):
    result = story.ibwatch("job", "cn001", "--since=60d", "--until=59d")
    assert result.returncode == 3 and "nothing is known" in result.stdout


def test_the_text_has_only_the_worst_stalls(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    ports = [node[1].peer for node in t.nodes if node.name.startswith("gpu")]
    for n, port in enumerate(ports):
        story.waits(port, 10**9 + n * 10**7)
    text = story.ibwatch("job", "gpu[01-16]").stdout
    assert text.count("info congestion") == 10
    assert ports[-1].peer.node.name in text and "22 lesser stalls" in text
    assert len(job(story, "gpu[01-16]")) == 32


def test_a_reboot_is_about_the_host_and_none_of_its_rails(tmp_path):
    t = railed()
    story = Story(t, tmp_path)
    rails = [node for node in t.nodes if node.name.startswith("gpu01 ")]
    for adapter in rails:
        story.cycle(adapter, HOUR, 120)
    assert by_place(story.records("job", "gpu[01-02]", "--since=2h")) == {
        on(rails[0][0]): "warning reboot"}


def test_a_reboot_is_about_neither_port_of_a_hosts_one_card(t, tmp_path):
    t.cn002.ports = 2
    t.cable(t.leaf2[7], t.cn002[2])
    story = Story(t, tmp_path)
    story.cycle(t.cn002, HOUR, 120)
    found = by_place(story.records("job", "cn00[1-2]", "--since=2h"))
    assert found == {on(t.cn002[0]): "warning reboot"}
    assert list(by_place(story.records("diagnose"))) == list(found)

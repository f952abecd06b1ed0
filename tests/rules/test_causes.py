# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Each cause, and each look-alike that must not be blamed."""
import pytest

from harness.findings import diagnose, on
from harness.story import DAY, HOUR, MINUTE


def test_a_healthy_fabric(story):
    assert story.ibwatch("diagnose").stdout.startswith("OK: no findings from")
    assert diagnose(story) == {}


@pytest.mark.parametrize("errors, on_edr, on_hdr", [
    ({"SymbolErrorCounter": 1}, None, None),
    ({"PortRcvErrors": 400}, "warning", "info"),
    ({"SymbolErrorCounter": 50}, None, "info"),
    ({"SymbolErrorCounter": 400, "PortRcvErrors": 400}, "warning", "warning"),
    ({"SymbolErrorCounter": 2000}, "critical", "critical"),
    ({"LinkErrorRecoveryCounter": 1}, None, None),
    ({"LinkErrorRecoveryCounter": 5}, "warning", "warning"),
    ({"LocalLinkIntegrityErrors": 1}, "warning", "warning"),
    ({"ExcessiveBufferOverrunErrors": 15}, "critical", "critical"),
    ({"VL15Dropped": 5000}, None, None)])
def test_physical_errors_by_the_link_s_speed(story, t, errors, on_edr, on_hdr):
    expected = {t.cn001[1]: on_edr, t.leaf2[11]: on_hdr}
    for port in expected:
        story.errors(port, **errors)
    assert diagnose(story) == {
        on(port): f"{severity} physical"
        for port, severity in expected.items() if severity}


def test_the_allowance_is_for_any_one_hour(story, t):
    for n in range(40, 0, -1):
        story.errors(t.cn001[1], n * 30 * MINUTE, SymbolErrorCounter=80)
    for ago in 5 * HOUR, 4.2 * HOUR:
        story.errors(t.cn002[1], ago, SymbolErrorCounter=200)
    assert diagnose(story) == {on(t.cn002[1]): "warning physical"}


def test_the_window(story, t):
    story.errors(t.cn001[1], 3 * DAY, SymbolErrorCounter=5000)
    assert diagnose(story) == {}
    assert diagnose(story, "--since", "4d") == {
        on(t.cn001[1]): "critical physical"}


def test_limits_come_from_the_settings(story, t):
    story.errors(t.cn001[1], SymbolErrorCounter=40)
    assert diagnose(story) == {}
    story.status["settings"] = {"diagnose": {"bit_error_rate": 1e-13}}
    assert diagnose(story) == {on(t.cn001[1]): "warning physical"}


def test_spoiled_packets_are_listed_and_never_blamed(story, t):
    for port in t.core1[3], t.leaf2[11], t.cn005[1]:
        story.errors(port, PortRcvRemotePhysicalErrors=9000)
    assert diagnose(story) == {}

    story.errors(t.leaf1[2], flags=["saturated"], SymbolErrorCounter=65535)
    story.errors(t.cn002[1], PortRcvErrors=3)
    [finding] = story.records("diagnose")
    assert "Reseat" in finding["action"]
    assert finding.items() >= {
        "type": "finding", "severity": "critical", "cause": "physical",
        "port": t.leaf1[2].json, "peer": t.cn002[1].json, "also": [],
        "time": story.now - MINUTE,
        "affected": [t.cn005[1].json, t.core1[3].json, t.leaf2[11].json],
        "summary": '"leaf1" port 2 counted at least 65535 symbol errors (at'
        " least 65535 in the worst hour, where 4X EDR allows 360), and"
        ' "cn002 mlx5_0" port 1 counted 3 receive errors; 3 other ports'
        " received packets that were probably spoiled here."}.items()
    assert diagnose(story, "cn005") == {}
    assert diagnose(story, "cn00[1-2]") == {
        on(t.cn002[1]): "critical physical"}


def test_flapping(story, t):
    for port in t.core1[3], t.core1[3].peer, t.cn004[1], t.cn004[1].peer:
        story.errors(port, 9 * HOUR, LinkDownedCounter=2)
    for hours in 3, 2, 1:
        story.cycle(t.core1[5], hours * HOUR)
    story.cycle(t.core1[6])
    assert diagnose(story) == {
        on(t.core1[3]): "warning flapping", on(t.cn004[1]): "warning flapping",
        on(t.core1[5]): "warning flapping", on(t.core1[6]): "info link_down"}


def test_a_reboot_and_its_noise_are_only_info(story, t):
    story.cycle(t.cn001)
    for num in 1, 2:  # cn002 is back before anyone has looked
        story.errors(t.leaf1[num], 50, LinkDownedCounter=1,
                     SymbolErrorCounter=30000, PortXmitDiscards=500)
    assert diagnose(story) == {on(t.cn001[1]): "info reboot",
                               on(t.cn002[1]): "info reboot"}


def test_one_port_of_two_is_no_reboot(story, t):
    host = t.host("io1 mlx5_0", t.leaf1[4], ports=2)
    t.cable(t.leaf2[4], host[2])
    story.unlink(host[2], 2 * MINUTE)
    assert diagnose(story) == {on(host[2]): "warning link_down"}
    story.relink(host[2])
    assert diagnose(story) == {on(host[2]): "info link_down"}
    assert "went down once and came back" in story.ibwatch("diagnose").stdout
    assert diagnose(story, "io1") == {on(host[2]): "info link_down"}
    story.errors(t.leaf2[4], 50, LinkDownedCounter=1, SymbolErrorCounter=3000)
    assert diagnose(story) == {on(host[2]): "info link_down"}
    story.errors(t.leaf2[4], 20, SymbolErrorCounter=9000)
    assert diagnose(story) == {on(host[2]): "critical physical"}


def test_a_switch_that_restarts_is_one_finding(story, t):
    story.cycle(t.leaf1)
    for num in 1, 2, 3, 11, 12:
        story.errors(t.leaf1[num].peer, 50, LinkDownedCounter=1)
    assert diagnose(story) == {on(t.leaf1[0]): "info reboot"}


def test_link_down(story, t):
    story.unlink(t.core1[3])
    story.unlink(t.cn004)
    assert diagnose(story) == {on(t.core1[3]): "warning link_down",
                               on(t.cn004[1]): "info link_down"}
    assert diagnose(story, "cn004") == {on(t.cn004[1]): "warning link_down"}
    assert diagnose(story, "cn001") == {}


def test_switch_down(story, t):
    behind = t.switch("edge1", 4)
    t.cable(t.leaf1[5], behind[1])
    far = t.host("far1 mlx5_0", behind[2])
    story.unlink(t.leaf1)
    [finding] = story.records("diagnose")
    assert finding["affected"] == [
        host[1].json for host in (t.cn001, t.cn002, t.cn003, far)]
    assert "it cuts off 4 hosts" in finding["summary"]
    for nodes in [], ["cn002"], ["leaf1"]:
        assert diagnose(story, *nodes) == {
            on(t.leaf1[0]): "critical switch_down"}
    assert diagnose(story, "cn004") == {}


def test_degraded_and_one_finding_for_a_cable(story, t):
    story.cycle(t.cn001, HOUR)
    story.narrow(t.leaf1[1], HOUR)
    assert diagnose(story) == {on(t.cn001[1]): "warning degraded"}
    story.errors(t.leaf1[1], SymbolErrorCounter=5000)
    [finding] = story.records("diagnose")
    assert [f["cause"] for f in [finding] + finding["also"]] == [
        "physical", "degraded", "reboot"]
    assert finding["also"][0]["summary"] == (
        "The link runs at 1X EDR, though it has reached 4X.")


def test_congestion_is_laid_where_it_starts(story, t):
    victims = [t.cn001[1], t.core1[5], t.leaf1[11]]
    for port in victims + [t.leaf2[2]]:
        story.waits(port, 3 * 10**9)
    story.waits(t.leaf1[3], 1000)
    assert diagnose(story) == {on(t.cn005[1]): "info congestion"}

    story.errors(t.core1[5], PortXmitDiscards=500)
    [finding] = story.records("diagnose")
    assert (finding["severity"], finding["port"], finding["affected"]) == (
        "warning", t.leaf2[2].json, [port.json for port in victims])
    assert diagnose(story, "cn001") == {}


def test_configuration(story, t):
    story.errors(t.leaf1[1], PortRcvConstraintErrors=50)
    story.errors(t.leaf1[2], PortRcvSwitchRelayErrors=5000)
    story.errors(t.leaf1[3], PortRcvSwitchRelayErrors=5)
    assert diagnose(story) == {on(t.cn001[1]): "warning configuration",
                               on(t.cn002[1]): "info configuration"}


@pytest.mark.parametrize("damage", [
    {"time": None}, {"time": "noon"}, {"time": -5}, {"port": 7}])
def test_a_malformed_event_is_named(story, t, damage):
    story.errors(t.cn001[1], SymbolErrorCounter=5)
    story.events[0].update(damage)
    for command in ["diagnose"], ["events"], ["errors", "--since", "1d"]:
        result = story.ibwatch(*command)
        assert result.returncode == 3
        assert "record 14 is damaged" in result.stderr


def test_events_need_not_be_in_order(story, t):
    for ago in MINUTE, 20 * HOUR, 30 * MINUTE:
        story.errors(t.cn001[1], ago, SymbolErrorCounter=200)
    [finding] = story.records("diagnose")
    assert "(400 in the worst hour" in finding["summary"]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Error rates, modules and link-down reasons."""
import csv
import re

import pytest

from harness.findings import diagnose, on
from harness.process import SOURCE
from harness.story import DAY, HOUR, MINUTE


def rate(story, port, ago=MINUTE, **members):
    story.tell("phy", port, ago, interval=600, **members)


@pytest.mark.parametrize("ber, found", [
    (4e-14, None), (6e-14, "info"), (2e-13, "warning"), (2e-12, "critical")])
def test_an_effective_rate(story, t, ber, found):
    rate(story, t.cn001[1], 5 * HOUR, effective_ber=ber, effective_limit=1e-13)
    rate(story, t.cn002[1], 2 * DAY, effective_ber=1, effective_limit=1e-13)
    assert diagnose(story) == (
        {on(t.cn001[1]): found + " physical"} if found else {})
    assert [f["drain"] for f in story.records("diagnose")] == (
        [ber > 1e-13] if found else [])


def test_errors_of_training_are_no_rate(story, t):
    story.cycle(t.cn001, 5 * MINUTE)
    rate(story, t.leaf1[1], symbol_ber=1e-9, symbol_limit=1e-13)
    assert diagnose(story) == {on(t.cn001[1]): "info reboot"}


def test_a_corrected_raw_rate_drains_nobody(story, t):
    story.phy(t.cn001[1], raw_ber=1e-3, raw_limit=1e-6, effective_ber=0)
    story.phy(t.cn002[1], raw_ber=1e-3)  # hardware without a limit
    [finding] = story.records("diagnose")
    assert (finding["severity"], finding["cause"], finding["drain"]) == (
        "info", "physical", False)
    assert "FEC corrects all" in finding["summary"]


@pytest.mark.parametrize("members, advice", [
    (dict(temperature=81, temperature_limits=[0, 80]), "airflow"),
    (dict(rx_power=[0, -11], rx_power_limits=[-10, 5]), "Clean the fibre"),
    (dict(rx_power=[-11], rx_power_limits=[-10, 5],
          technology="active optical"), "Replace the cable"),
    (dict(tx_power=[-11], tx_power_limits=[-10, 5]), "transmitter"),
    (dict(temperature=80, temperature_limits=[0, 80], rx_power=[-30]), None)])
def test_a_module_by_its_own_limits(story, t, members, advice):
    story.phy(t.leaf1[1], **members)
    assert diagnose(story) == (
        {on(t.leaf1[1]): "warning module"} if advice else {})
    for finding in story.records("diagnose"):
        assert advice in finding["action"] and not finding["drain"]


def test_a_host_that_is_off_leaves_its_fibre_dark(story, t):
    story.phy(t.leaf1[1], rx_power=[-40], rx_power_limits=[-10, 5])
    story.unlink(t.cn001)
    assert diagnose(story) == {on(t.leaf1[1]): "info link_down"}


@pytest.mark.parametrize("settings, phy, errors, found", [
    ({}, {}, 72, "warning"), ({}, {}, 35, None),
    ({}, {"fec": "RS-544+PLR", "symbol_limit": 1e-14}, 8, "warning"),
    ({"bit_error_rate_set": True}, {}, 300, None),
    ({"diagnose": {"bit_error_rate": 1e-11}}, {}, 900, None)])
def test_stricter_limits_from_hdr_on(story, t, settings, phy, errors, found):
    story.status["settings"] = settings
    if phy:
        story.phy(t.leaf1[11], **phy)
    story.errors(t.leaf1[11], SymbolErrorCounter=errors)
    story.errors(t.leaf1[1], SymbolErrorCounter=72)  # EDR
    story.errors(t.leaf2[11], PortRcvErrors=72)
    assert diagnose(story) == (
        {on(t.leaf1[11]): found + " physical"} if found else {})


@pytest.mark.parametrize("code, times, found", [
    (0, 4, "warning flapping"), (37, 4, "info reboot"),
    (138, 4, "info reboot"), (0, 1, "info reboot"), (2, 1, "info link_down")])
def test_the_reason_settles_reboot_against_flap(story, t, code, times, found):
    story.status["perfmgr_ignore_cas"] = True
    for hours in range(times, 0, -1):
        story.errors(t.leaf1[1], hours * HOUR, LinkDownedCounter=1)
        rate(story, t.leaf1[1], hours * HOUR - 1, down_code=code)
    assert diagnose(story) == {on(t.leaf1[1]): found}


def test_a_power_cut_is_a_lost_signal_too(story, t):
    for hours in range(4, 0, -1):
        story.errors(t.leaf1[1], hours * HOUR, LinkDownedCounter=1)
        rate(story, t.leaf1[1], hours * HOUR - 1, down_code=5)
    assert diagnose(story) == {on(t.leaf1[1]): "info reboot"}


def test_the_work_list_names_the_spare_and_the_cage(story, t):
    quantum = t.switch("ndr1", 65, device=0xd2f2)
    t.cable(t.core1[9], quantum[33], "4xNDR")
    story.plug(quantum[33], "=1+1", down_code=23)
    story.unlink(quantum[33])
    t.cable(t.core1[10], quantum[34], "4xNDR")
    [row] = csv.DictReader(
        story.ibwatch("diagnose", "--format=csv").stdout.splitlines())
    assert row == {**row, "part": "MCP1650-H002E26", "length": "2",
                   "serial": "'=1+1", "label": "", "peer_label": "'1/17/1"}
    text = story.ibwatch("diagnose").stdout
    assert "port 33 is 1/17/1" in text and '"module unplugged"' in text


def test_the_dashboard_s_series_are_there(story, t):
    story.phy(t.cn001[1], raw_ber=1e-7, effective_ber=1e-15, temperature=50,
              rx_power=[-1.5])
    names = re.findall(r"ibwatch_port_\w+",
                       (SOURCE / "conf/grafana/ibwatch.json").read_text())
    text = story.ibwatch("metrics").stdout
    assert len(names) == 4 and all(f"\n{name}{{" in text for name in names)

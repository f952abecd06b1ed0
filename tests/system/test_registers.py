# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The poller's reading of NVIDIA's registers, which the wiretap answers."""
import collections
import subprocess
import time

import pytest

from harness.findings import diagnose, on
from harness.process import BUILD, wait_for
from harness.registers import (MGIR, PCAM, PDDR, PLIB, PMLP, PPCNT, Registers,
                               chip_port, field_of)
from harness.replay import Replay
from harness.web import fetch

REFUSAL = b"\0\x0c"
OPTICS = dict(
    vendor_name="NVIDIA", vendor_pn="MMA4Z00-NS", vendor_sn="MT2243FT07777",
    cable_type=2, cable_identifier=8, cable_length=0x80 | 5,
    monitor_cap_mask=15, temperature=45 * 256 + 128,
    temperature_high_th=80 * 256, temperature_low_th=-10 * 256,
    rx_power_high_th=3162, rx_power_low_th=100, tx_power_high_th=3162,
    tx_power_low_th=100, rx_power_lane0=1000, rx_power_lane1=2000,
    rx_power_lane2=500, rx_power_lane3=1000,
    **{f"tx_power_lane{lane}": 1000 for lane in range(4)})


@pytest.fixture
def manager(lab):
    return lab.manager()


@pytest.fixture
def poller(lab, manager, t):
    return lab.poller(t.admin2, manager,
                      settings="[phy]\nread = on\ninterval = 1")


@pytest.fixture
def trunk(t):
    return t.leaf1[11]


@pytest.fixture
def registers(poller, t, trunk):
    r = Registers(poller)
    for port in trunk, trunk.peer, t.leaf1[1], t.cn001[1]:
        r.device(port.node)
        r.sound(port, "TRUNK" if port.node.is_switch
                and port.peer.node.is_switch else "HOST")
    return r


def end(poller, port, **expected):
    """Waits until a port's line of `cables` has these members."""
    def has():
        [last[:]] = [[c for c in poller.records("cables")
                      if c["port"] == port.json]]
        return "time" in last[0] and all(
            last[0].get(key) == value for key, value in expected.items())
    last = []
    try:
        wait_for(has)
    except TimeoutError:
        raise AssertionError(last) from None
    return last[0]


def two_more_readings(poller, port):
    for _ in range(2):
        before = end(poller, port)["time"]
        wait_for(lambda: end(poller, port)["time"] > before)


def register_queries(poller):
    return [p for p in poller.packets() if p.data[1] == 0x0a]


def test_no_register_is_asked_by_default(lab, manager):
    poller = lab.poller(manager=manager).start()
    poller.sweep()
    assert {p.attribute for p in register_queries(poller)} == {0x17}
    result = poller.ibwatch("cables")
    assert result.returncode == 3 and "read = on" in result.stderr


def test_a_module_is_decoded(poller, registers, t, trunk):
    registers.module(trunk, **OPTICS)
    registers.last_down(trunk, local_reason_opcode=20, e2e_reason_opcode=102)
    poller.start()
    found = end(poller, trunk)
    assert found == {
        **found, "peer": trunk.peer.json, "vendor": "NVIDIA",
        "part": "MMA4Z00-NS", "serial": "MT2243FT07777", "length": 50,
        "technology": "transceiver", "temperature": 45.5,
        "temperature_limits": [-10, 80], "rx_power": [0, 3.01, -3.01, 0],
        "rx_power_limits": [-10, 5], "fec": "RS-544+PLR",
        "down_reason": "high bit error rate, at the peer"}
    copper = end(poller, t.cn001[1], serial="HOST", length=2)
    assert not {"temperature", "rx_power", "down_reason"} & set(copper)
    assert "MT2243FT07777" in poller.ibwatch("port", "leaf1", 11).stdout
    poller.ibwatch("dump", poller.directory / "dump")
    assert "MT2243FT07777" in subprocess.check_output(
        [BUILD / "ibwatch", "--from", poller.directory / "dump", "cables"],
        text=True)


def test_whole_dbm_and_a_hostile_name(poller, registers, t, trunk):
    registers.device(t.leaf1, without=("microwatts", "effective"))
    registers.module(trunk, **{
        **OPTICS, "vendor_name": '"\x1b[2J\xff\0x', "rx_power_lane0": -12,
        "rx_power_lane1": 0, "rx_power_lane2": 1, "rx_power_lane3": -1,
        "rx_power_high_th": 5, "rx_power_low_th": -10, "monitor_cap_mask": 8})
    poller.start()
    end(poller, trunk, vendor='" [2J? x', rx_power=[-12, 0, 1, -1])
    assert diagnose(poller) == {on(trunk): "warning module"}
    assert not any(field_of(p.data[36:], "pddr_reg", "module_info_ext")
                   for p in register_queries(poller)
                   if p.lid == registers.lid(t.leaf1))


@pytest.mark.parametrize("lanes, rx, tx", [
    ((range(4, 8),), [-10] * 4, [-3.01] * 4),
    ((range(4, 6), range(2, 4)), [-3.01, 0], [-3.01] * 2),
    (None, None, None)], ids=["second port", "split", "unknown"])
def test_light_is_of_the_port_s_own_lanes(poller, registers, trunk, lanes, rx,
                                          tx):
    registers.module(trunk, **{
        **OPTICS, "rx_power_lane0": 1, "rx_power_low_th": 50,
        **{f"rx_power_lane{lane}": 100 for lane in range(4, 8)},
        **{f"tx_power_lane{lane}": 500 for lane in range(4, 8)}})
    if lanes:
        registers.lanes(trunk, *lanes)
    else:
        registers.put(trunk.node, PMLP, chip_port(trunk), 0, REFUSAL)
    end(poller.start(), trunk, rx_power=rx, tx_power=tx, temperature=45.5)
    assert diagnose(poller) == {}


def test_a_switch_that_refuses_much_is_still_read(poller, registers, t):
    port = t.leaf2[11]
    registers.device(t.leaf2)
    registers.refuses_pnat.add(t.leaf2)
    for register in PCAM, MGIR:
        registers.put(t.leaf2, register, 0, 0, REFUSAL)
    registers.sound(port, "BY_CHIP_PORT")
    registers.operation(port, fec=18)

    def count(bits, effective):
        registers.counts(port, phy_received_bits=bits,
                         phy_effective_errors=effective,
                         effective_ber_magnitude=255)
    count(1, 0)
    end(poller.start(), port, serial="BY_CHIP_PORT", fec="other")
    count(10**14, 50)
    # It gives no sign of counting symbol errors, so there is no such rate.
    end(poller, port, effective_ber=5e-13, effective_limit=1e-13,
        symbol_ber=None)


@pytest.mark.parametrize("status", [0x0c, 0x14, 0x1c, 0x100])
def test_the_chips_port_is_sought_past_any_refusal(poller, registers, t,
                                                   status):
    port = t.leaf2[3]
    registers.device(t.leaf2)
    registers.refuses_pnat.add(t.leaf2)
    registers.put(t.leaf2, PLIB, 1, 0, status.to_bytes(2, "big"))
    registers.sound(port, "BY_CHIP_PORT")
    assert "BY_CHIP_PORT" in poller.run(
        "--try", f"{registers.lid(t.leaf2)}:3").stdout
    end(poller.start(), port, serial="BY_CHIP_PORT")


def test_a_suspect_port_is_read_in_every_pass(poller, registers, sim, trunk):
    def count(bits, effective):
        registers.counts(trunk, phy_received_bits=bits,
                         phy_effective_errors=effective)

    def read_again():
        before = end(poller, trunk)["time"]
        poller.sweep()
        wait_for(lambda: end(poller, trunk)["time"] > before)
    poller.configure("[phy]\nread = on\ninterval = 86400")
    poller.start()
    sim.set(trunk, LinkDownedCounter=1)
    poller.sweep()
    for bits, effective in (10**12, 0), (10**15, 10**6), (10**15 + 9, 10**6):
        end(poller, trunk)
        count(bits, effective)  # too few bits, then errors, then too few
        read_again()
    count(10**16, 10**6)
    read_again()
    clean = end(poller, trunk, effective_ber=0)
    # The peer's counts stand still, so it is never shown to be clean.
    for _ in range(2):
        before = end(poller, trunk.peer)["time"]
        poller.sweep()
        wait_for(lambda: end(poller, trunk.peer)["time"] > before)
    assert end(poller, trunk)["time"] == clean["time"]


def test_rates_are_between_readings_with_enough_bits(poller, registers, trunk):
    def count(age, bits, effective, raw=0):
        registers.counts(trunk, time_since_last_clear=age,
                         phy_received_bits=bits,
                         phy_effective_errors=effective,
                         phy_raw_errors_lane0=raw, phy_raw_errors_lane7=raw)
    count(1000, 10**15, 10**9)  # a bad past, before we came
    poller.start()
    two_more_readings(poller, trunk)
    count(2000, 10**15 + 10**12, 10**9 + 5, 500)
    assert "effective_ber" not in end(poller, trunk, raw_ber=1e-9)
    assert diagnose(poller) == {}
    count(3000, 10**15 + 10**14, 10**9 + 50, 500)
    end(poller, trunk, effective_ber=5e-13, effective_limit=1e-13)
    [finding] = poller.records("diagnose")
    assert (finding["severity"], finding["port"]) == ("warning", trunk.json)
    assert "effective bit error rate of 5e-13" in finding["summary"]
    assert finding["cable"]["serial"] == "TRUNK"
    assert poller.records("cables")[0]["port"] == trunk.json
    assert poller.records("top", "-g", "SIGNAL")[0]["value"] == pytest.approx(
        500)
    count(10, 10**16, 10**12)  # someone has cleared them
    end(poller, trunk, effective_ber=None)
    assert len(poller.records("events", "-b", "-t", "phy")) == 1


def test_it_asks_gently_and_clears_nothing(poller, registers, t, trunk):
    poller.configure("[phy]\nread = on\ninterval = 3")
    registers.put(t.leaf2, 0, 0, 0, b"")
    registers.put(t.cn002, 0, 0, 0, b"\0\1")
    registers.put(t.cn003, 0, 0, 0, 0)
    poller.start()
    two_more_readings(poller, trunk)
    queries = register_queries(poller)
    for p in queries:
        register = p.data[36:]
        assert p.data[3] == 1 and p.data[16:18] in (b"\0\x17", b"\0\x51")
        assert not field_of(register, "ppcnt_reg", "clr")
        if (int.from_bytes(p.data[20:24], "big") in (PPCNT, PDDR)
                and p.lid == registers.lid(t.cn001)):
            assert field_of(register, "pddr_reg", "pnat") == 0
    asked = collections.Counter(p.lid for p in queries)
    # Once for its firmware, and once for its registers.
    assert asked[registers.lid(t.cn003)] == asked[registers.lid(t.cn004)] == 2
    assert asked[registers.lid(t.leaf2)] <= 6
    assert not asked[registers.lid(t.admin1)]
    refused = [p for p in queries if p.lid == registers.lid(t.leaf1)
               and p.data[37:39] == b"\2\x40"]
    assert len(refused) == 4  # each page once
    status = poller.status()
    assert [status["phy_" + word] for word in (
        "answering", "refusing", "unsupported", "slow", "waiting")] == [
        4, 8, 5, 6, 0]
    assert "4 ports answer" in poller.ibwatch("status").stdout


def test_reads_are_spread_and_news_goes_first(poller, registers, sim, t):
    poller.configure("[phy]\nread = on\ninterval = 86400")
    poller.start()
    sim.set(t.cn001[1], SymbolErrorCounter=1)
    poller.sweep()
    end(poller, t.cn001[1])
    end(poller, t.leaf1[1])
    assert sum("time" in c for c in poller.records("cables")) == 2


def test_the_reason_settles_a_drop(poller, registers, sim, trunk):
    poller.start()
    end(poller, trunk)
    for drops, code, finding in [(2, 17, "info reboot"),
                                 (4, 5, "warning flapping")]:
        registers.last_down(trunk, local_reason_opcode=code)
        end(poller, trunk, down_code=code)
        for port in trunk, trunk.peer:
            sim.set(port, LinkDownedCounter=drops)
        time.sleep(0.2)  # readings closer than this count as one sweep's
        poller.sweep()
        two_more_readings(poller, trunk)
        poller.sweep()  # until then, a drop may still get its explanation
        assert diagnose(poller) == {on(trunk): finding}
    assert poller.records("diagnose")[0]["down_reason"] == "FEC lost sync"


def test_a_plugins_site_adds_a_poller(lab, t, trunk):
    sm = lab.opensm().start()
    poller = lab.poller(t.admin2, sm,
                        settings="[phy]\nread = on\ninterval = 1")
    registers = Registers(poller)
    registers.device(t.leaf1)
    registers.sound(trunk)
    registers.module(trunk, **{**OPTICS, "temperature": 85 * 256})
    end(poller.start(), trunk)
    daemon = lab.daemon(sm, "--socket", poller.socket).start()
    daemon.finds({on(trunk): "warning module"})
    metrics = fetch(daemon.address, "/metrics").text
    assert (f'ibwatch_port_temperature_celsius{{guid="{trunk.json["guid"]}",'
            'port="11",node="leaf1"} 85\n') in metrics
    assert 'serial="MT2243FT07777"' in metrics
    subprocess.run(["promtool", "check", "metrics"], input=metrics, text=True,
                   check=True)
    assert " value=85 " in poller.ibwatch("metrics", "--format=influx").stdout


def test_one_port_can_be_tried(poller, registers, t, trunk):
    def attempt(where):
        return poller.run("--try", where)
    registers.module(trunk, **OPTICS)
    registers.counts(trunk, phy_effective_errors=7, effective_ber_coef=3,
                     effective_ber_magnitude=14)
    result = attempt(f"{registers.lid(t.leaf1)}:11")
    assert result.returncode == 0, result
    assert b"NVID".hex() in result.stdout and "MMA4Z00-NS" in result.stdout
    assert "7 (the device's own rate is 3e-14)" in result.stdout
    assert {(int.from_bytes(p.data[20:24], "big"), p.data[38], p.data[40],
             p.data[43]) for p in register_queries(poller)} == {
        *((register, 0, 0, 0) for register in (0, PCAM, MGIR, PLIB, PMLP)),
        *((register, pnat, unit, page) for pnat in (0, 0x40)
          for register, unit, page in [(PPCNT, 0, 0), (PDDR, 0, 0),
                                       (PDDR, 0, 3), (PDDR, 0x20, 3),
                                       (PDDR, 0, 6)])}
    result = attempt(str(registers.lid(t.cn004)))
    assert result.returncode == 3 and "status 0xc" in result.stdout
    assert "LID:PORT" in attempt(str(registers.lid(t.leaf1))).stderr


def test_a_recorded_trial_plays_back(lab, poller, registers, t, trunk):
    registers.module(trunk, **OPTICS)
    where, file = f"{registers.lid(t.leaf1)}:11", lab.directory / "recording"
    recorded = poller.run("--try", where, "--record", file)
    again = lab.poller()  # which has no registers of its own
    Replay(file, again)
    assert "MMA4Z00-NS" in recorded.stdout
    assert again.run("--try", where).stdout == recorded.stdout

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The poller's reading of NVIDIA's registers, which the wiretap answers."""
import collections
import subprocess
import time

import pytest

from harness.findings import diagnose, on
from harness.process import BUILD, wait_for
from harness.registers import PDDR, PPCNT, Registers, field_of
from harness.web import fetch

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


def test_nothing_is_asked_by_default(lab, manager):
    poller = lab.poller(manager=manager).start()
    poller.sweep()
    assert not register_queries(poller)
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


def test_rates_are_between_readings_with_enough_bits(poller, registers, trunk):
    def count(age, bits, effective, raw=0):
        registers.counts(trunk, time_since_last_clear=age,
                         phy_received_bits=bits,
                         phy_effective_errors=effective,
                         phy_raw_errors_lane0=raw, phy_raw_errors_lane7=raw)
    count(1000, 10**15, 10**9)  # a bad past, before we came
    poller.start()
    two_more_readings(poller, trunk)
    count(2000, 10**15 + 10**12, 10**9 + 50, 500)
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
        if int.from_bytes(p.data[20:24], "big") in (PPCNT, PDDR):
            assert field_of(register, "pddr_reg", "pnat") == (
                p.lid != registers.lid(t.cn001))
    asked = collections.Counter(p.lid for p in queries)
    assert asked[registers.lid(t.cn003)] == asked[registers.lid(t.cn004)] == 1
    assert asked[registers.lid(t.leaf2)] <= 4
    refused = [p for p in queries if p.lid == registers.lid(t.leaf1)
               and p.data[37] == 2]
    assert len(refused) == 4  # each page once
    status = poller.status()
    assert [status["phy_" + word] for word in (
        "answering", "refusing", "unsupported", "slow", "waiting")] == [
        4, 8, 6, 6, 0]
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
    for drops, code, finding in [(1, 17, "reboot"), (2, 15, "reboot"),
                                 (3, 5, "flapping")]:
        registers.last_down(trunk, local_reason_opcode=code)
        end(poller, trunk, down_code=code)
        for port in trunk, trunk.peer:
            sim.set(port, LinkDownedCounter=drops)
        time.sleep(0.2)  # readings closer than this count as one sweep's
        poller.sweep()
        two_more_readings(poller, trunk)
        assert diagnose(poller) == {on(trunk): "info " + finding}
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
        env = poller.environment()
        return subprocess.run(
            [BUILD / "ibwatch-poller", "--config", poller.settings, "--try",
             where], env=env, cwd=poller.directory, text=True,
            capture_output=True)
    registers.module(trunk, **OPTICS)
    registers.counts(trunk, phy_effective_errors=7, effective_ber_coef=3,
                     effective_ber_magnitude=14)
    result = attempt(f"{registers.lid(t.leaf1)}:11")
    assert result.returncode == 0, result
    assert b"NVID".hex() in result.stdout and "MMA4Z00-NS" in result.stdout
    assert "7 (the device's own rate is 3e-14)" in result.stdout
    result = attempt(str(registers.lid(t.cn004)))
    assert result.returncode == 3 and "status 0xc" in result.stdout
    assert "LID:PORT" in attempt(str(registers.lid(t.leaf1))).stderr

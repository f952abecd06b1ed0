# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Uptime, firmware and PSID, which the wiretap answers; and `inventory`."""
import collections
import re
import subprocess
import time

import pytest

from harness.opensm import ibwatch, records
from harness.registers import Registers


@pytest.fixture
def poller(lab, t):
    return lab.poller(t.admin2, lab.manager())


@pytest.fixture
def registers(poller, t):
    r = Registers(poller)
    for node in t.nodes:
        r.general_info(node, *([9 * 86400, (27, 2012, 942), "MT_0063"]
                               if node.is_switch else []))
    return r


def device(poller, node):
    [record] = poller.records("inventory", hex(node.guid))
    return record


def asked(packets):
    return collections.Counter(p.lid for p in packets if p.data[1] == 0x0a)


@pytest.mark.parametrize("is_old, model", [(False, 0x1017), (True, 0x6278)])
def test_it_reads_what_vendstat_does(poller, registers, t, is_old, model):
    lid = registers.lid(t.cn001)
    registers.general_info(t.cn001, 5000, (16, 35, 222), "MT_0000000010ABC",
                           is_old, model)
    said = dict(re.findall(r"(\w+): +'?([\w.]+)", subprocess.check_output(
        ["vendstat", "-N", str(lid)], env=poller.environment(), text=True,
        cwd=poller.directory)))
    began = time.time()
    ours = device(poller.start(), t.cn001)
    assert [int(part) for part in ours["firmware"].split(".")] == [
        int(part) for part in said["fw_version"].split(".")] == [16, 35, 222]
    assert ours["psid"] == said["fw_psid"] == "MT_0000000010ABC"
    booted = ours["booted"] + int(said["hw_uptime"], 16)
    assert began - 2 <= booted <= time.time() + 2


def test_a_device_is_asked_at_first_sight_and_after_a_drop(poller, registers,
                                                           sim, t):
    registers.put(t.cn002, 0, 0, 0, b"\0\4")
    registers.put(t.cn003, 0, 0, 0, b"")
    poller.start()
    for _ in range(10):
        poller.sweep()
    counts = asked(poller.packets())
    assert counts.pop(registers.lid(t.cn003)) == 4  # in passes 1, 2, 4 and 8
    assert counts == {registers.lid(node): 1 for node in t.nodes
                      if node not in (t.admin1, t.cn003)}
    registers.general_info(t.cn001, uptime=20, firmware=(28, 41, 1000))
    for num in 1, 2:
        sim.set(t.leaf1[num], LinkDownedCounter=1)
    assert set(asked(poller.whole_pass())) == {registers.lid(t.cn001),
                                               registers.lid(t.leaf1)}
    after = device(poller, t.cn001)
    assert after["firmware"] == "28.41.1000"
    assert after["booted"] > time.time() - 500


def test_a_manager_on_a_switch_is_not_asked(lab, t):
    poller = lab.poller(t.admin2, lab.manager(t.core1)).start()
    assert int(lab.sim.lid(t.core1[1])) not in asked(poller.packets())


def test_the_inventory_names_the_odd_ones(poller, registers, t):
    registers.general_info(t.cn004, firmware=(28, 39, 2048), psid='\x1b[2J"')
    poller.start()
    rows = [re.split(r"\s{2,}", line.strip()) for line
            in poller.ibwatch("inventory").stdout.splitlines()[1:]]
    assert rows == [
        ["switch", "Quantum", "MT_0063", "27.2012.0942", "3"],
        ["host", "ConnectX-5", '[2J"', "28.39.2048", "1", '"cn004 mlx5_0"'],
        ["host", "ConnectX-5", "MT_0838", "28.40.1000", "6"],
        ["host", "ConnectX-5", "unknown", "unknown", "1", '"admin1 mlx5_0"']]
    assert device(poller, t.admin1) == {
        "type": "device", "guid": t.admin1[1].json["guid"], "kind": "host",
        "name": "admin1 mlx5_0", "device": 0x1017, "model": "ConnectX-5"}
    dump = poller.directory / "dump"
    poller.ibwatch("dump", dump)
    assert records(ibwatch("--from", dump, "--json", "inventory")) == (
        poller.records("inventory"))

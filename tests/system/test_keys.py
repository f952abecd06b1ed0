# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""M_Keys, from the files that OpenSM writes. The simulator has no keys, so
portkeys.c shows OpenSM one for each port, and the wiretap asks for it."""
import re
import shutil
import subprocess

import pytest

from harness.process import BUILD, PATIENCE, wait_for
from harness.registers import Registers

SEED = 0x5ec2 << 48
NODE_INFO = 0x11


def port_guid(port):
    return port.node.guid + (0 if port.node.is_switch else port.num)


@pytest.fixture
def manager(lab):
    seed = lab.directory / "seed"
    seed.write_text(str(SEED))
    manager = lab.manager(preload=f"{BUILD}/tests/.libs/libportkeys.so",
                          env={"PORT_KEYS": str(seed)})
    manager.rediscover()
    return manager


@pytest.fixture
def keys(lab, manager):
    """A copy of the two files."""
    (lab.directory / "keys").mkdir()
    for name in "guid2mkey", "neighbors":
        shutil.copy(manager.directory / name, lab.directory / "keys")
    return lab.directory / "keys"


@pytest.fixture
def poller(lab, manager, t, keys):
    poller = lab.poller(t.admin2, manager, settings=f"keys = {keys}")
    poller.options = ["--record", lab.directory / "recording"]
    poller.rewrite(seed=SEED)
    return poller


def make_pass(poller):
    """Also where no sweep comes of it. Returns its SMPs."""
    def has_ended(number):
        return begun() >= number and poller.status()["activity"] == "resting"

    def begun():
        return poller.options[1].read_text().count("pass")
    wait_for(lambda: has_ended(1))
    before = begun()
    (poller.directory / "packets").write_text("")
    poller.start_sweep()
    wait_for(lambda: has_ended(before + 1))
    return smps_of(poller)


def wrongly_keyed(smps, sim, t):
    """The names of the nodes that got another key than their own."""
    at_lid = {int(sim.lid(node[1])): node[1] for node in t.nodes}

    def addressee(smp):
        if smp.data[1] == 1:
            return at_lid[smp.lid]
        port = t.admin2[1]
        for hop in smp.data[129:129 + smp.data[7]]:
            port = port.node[hop].peer
        return port
    assert smps
    return {addressee(smp).node.name for smp in smps
            if int.from_bytes(smp.data[24:32], "big")
            != SEED + port_guid(addressee(smp))}


def smps_of(poller):
    return [p for p in poller.packets() if p.is_smp]


def scan(poller, *options):
    return subprocess.run(
        [BUILD / "ibwatch", "scan", "--for", "0", "--config", poller.settings,
         *options], env=poller.environment(), cwd=poller.directory,
        capture_output=True, text=True, timeout=PATIENCE)


def test_each_smp_has_its_ports_key_and_none_is_shown(poller, keys, sim, t):
    recording, dump = poller.options[1], keys / "dump"
    registers = Registers(poller)
    registers.device(t.leaf1)
    registers.sound(t.leaf1[11], "KEYED")
    poller.configure(f"keys = {keys}\n[phy]\nread = on\ninterval = 1\n"
                     "[log]\nto = stderr")
    assert poller.start().sweep()["ports"] == 44
    wait_for(lambda: "KEYED" in poller.ibwatch("dump").stdout)
    said = [poller.ibwatch("dump"), poller.ibwatch("status"),
            poller.live("port", "cn001", 1), poller.live("port", "leaf2", 3),
            poller.run("--try", f"{registers.lid(t.leaf1)}:11"),
            scan(poller, "-o", dump)]
    assert [result.returncode for result in said[2:5]] == [0, 0, 0]
    assert "KEYED" in said[4].stdout and "cn006" in dump.read_text()
    poller.stop()
    assert wrongly_keyed(smps_of(poller), sim, t) == set()
    text = "".join([*map(str, said), *(file.read_text() for file in (
        recording, dump, poller.output))]).lower()
    for key in (SEED + port_guid(node[1]) for node in t.nodes):
        assert f"{key:x}" not in text and str(key) not in text


def test_opensm_changes_its_files(lab, poller, manager, sim, t):
    poller.configure(f"keys = {manager.directory}")
    poller.start()
    with manager.looking_away():
        for host in t.cn001, t.cn005:
            sim.unlink(host)
        sim.link(t.cn005[1], t.leaf1[1])
        (lab.directory / "seed").write_text(str(SEED + 1))
    manager.rediscover()
    poller.rewrite(seed=SEED + 1)
    make_pass(poller)
    make_pass(poller)
    status = poller.status()
    assert (status["trouble"], status["silent_peers"]) == ("", 0)
    assert poller.records("port", "leaf1", 1)[0]["peer"] == t.cn005[1].json


@pytest.mark.parametrize("name", ["admin2", "core1", "leaf2", "cn004"])
def test_a_wrong_key_is_tried_ever_more_rarely(poller, keys, t, name):
    key, file = SEED + port_guid(getattr(t, name)[1]), keys / "guid2mkey"
    text = file.read_text()

    def tries_it():
        return any(int.from_bytes(smp.data[24:32], "big") == 7
                   for smp in make_pass(poller))
    file.write_text(text.replace(f"{key:#018x}", f"{7:#018x}"))
    poller.start(warm=False)
    assert [n for n in range(2, 50) if tries_it()] == [2, 4, 8, 16, 32, 48]
    file.write_text(text)
    make_pass(poller)
    assert poller.status()["nodes"] == 11


@pytest.mark.parametrize("news", ["sighup", "link"])
def test_news_ends_the_pause(poller, manager, sim, t, news):
    poller.start()
    sim.drop(t.cn004[1], NODE_INFO)
    for _ in range(20):
        poller.sweep()
    sim.drop(t.cn004[1], None)
    poller.sweep()
    assert poller.status()["silent_peers"] == 1
    if news == "sighup":
        poller.rediscover()
    else:
        for change in sim.unlink, sim.relink:
            change(t.cn004)
            manager.rediscover()
            poller.sweep()
        poller.sweep()
    assert poller.status()["silent_peers"] == 0
    assert poller.records("port", "cn004", 1)[0]["state"] == "up"


def test_status_tells_whether_the_fabric_has_answered_before(poller):
    def after_a_pass(seed):
        poller.rewrite(seed=seed)
        make_pass(poller)
        return poller.status()["trouble"], poller.status()["answered_before"]
    poller.rewrite(seed=1)
    poller.start(warm=False)
    assert after_a_pass(1) == ("no_answer", False)
    assert "M_Key" in poller.ibwatch("status").stdout
    make_pass(poller)
    assert after_a_pass(SEED) == ("", True)
    assert after_a_pass(1) == ("no_answer", True)
    said = poller.ibwatch("status").stdout + poller.ibwatch("diagnose").stdout
    assert "has gone silent" in said and "M_Key" not in said


def test_files_as_people_save_them(poller, keys):
    for file in keys.iterdir():
        file.write_text("\ufeff# from sm1\r\n" + file.read_text().upper()
                        .replace(" ", " \t").replace("\n", " \r\n "))
    assert poller.start().sweep()["ports"] == 44
    assert poller.status()["key_error"] == ""


@pytest.mark.parametrize("name", ["guid2mkey", "neighbors"])
@pytest.mark.parametrize("size, cause", [
    (None, ": No such file"), (0, ": it is empty"), (30, ":1: expected 0x")])
def test_a_file_that_is_being_copied(poller, keys, sim, t, name, size, cause):
    poller.start()
    file = keys / name
    text = file.read_text()
    file.unlink()
    if size is not None:
        file.write_text(text[:size])
    assert poller.sweep()["ports"] == poller.sweep()["ports"] == 44
    [line] = poller.lines()
    assert line == poller.status()["key_error"]
    assert line.startswith(f"{file}{cause}")
    assert "5ec" not in line.replace(str(keys), "")
    assert wrongly_keyed(smps_of(poller), sim, t) == set()
    file.write_text(text)
    poller.sweep()
    assert poller.status()["key_error"] == ""


def test_without_its_keys_a_single_look_sends_nothing(poller, keys):
    (keys / "neighbors").write_text("")
    for result in scan(poller), poller.run("--try", "1:1"):
        assert result.returncode == 3
        assert "neighbors: it is empty" in result.stderr
    assert not (poller.directory / "packets").exists()


def test_a_port_that_is_not_listed_gets_the_m_key(poller, keys, t):
    guid, file = port_guid(t.cn004[1]), keys / "guid2mkey"
    file.write_text(re.sub(f"{guid:#018x} .*", "", file.read_text()))
    poller.configure(f"keys = {keys}\nm_key = {SEED + guid}")
    assert poller.start().sweep()["ports"] == 44


def test_a_key_in_place_of_the_directory_is_not_logged(lab, manager, t):
    poller = lab.poller(t.admin2, settings=f"keys = {SEED:#x}").start()
    [line] = poller.lines()
    assert ": keys: expected the whole path" in line
    assert "5ec2" not in line.replace(str(lab.directory), "")


@pytest.mark.parametrize("size", [0, 60])
def test_the_service_sends_nothing_until_it_has_its_keys(poller, keys, size):
    file = keys / "guid2mkey"
    text = file.read_text()
    file.write_text(text[:size])
    poller.start(warm=False)
    wait_for(lambda: "guid2mkey" in poller.status()["key_error"])
    result = poller.ibwatch("diagnose")
    assert result.returncode == 3
    assert not (poller.directory / "packets").exists()
    file.write_text(text)
    assert poller.sweep()["ports"] == 44

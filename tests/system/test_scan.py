# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""`ibwatch scan`: the poller and the judgement, with nothing installed."""
import json
import os
import pty
import re
import signal
import subprocess
from pathlib import Path

import pytest

from harness.devlog import with_private_dev
from harness.findings import on, place
from harness.opensm import ibwatch, records
from harness.process import BUILD, PATIENCE, spawn, wait_for
from harness.registers import Registers


@pytest.fixture
def host(lab, t):
    """A poller that is never started. It lends the wiretap and a syslog."""
    return lab.poller(t.admin2, lab.manager())


def start(host, *options, settings="", **more):
    """The settings are a site's, whose socket and log it must not touch."""
    host.settings.write_text(
        f"[log]\nto = both\n[socket]\npath = {host.socket}\n{settings}")
    env = host.environment()
    command = ["env", "--default-signal=INT",  # which a background job lacks
               f"LD_PRELOAD={env.pop('LD_PRELOAD')}", BUILD / "ibwatch",
               "scan", "--config", host.settings, *options]
    return spawn(with_private_dev(host.directory / "dev", command), env=env,
                 cwd=host.directory, text=True,
                 **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE,
                    **more})


def finish(process):
    out, err = process.communicate(timeout=PATIENCE)
    return subprocess.CompletedProcess([], process.returncode, out, err)


def found(result):
    return {place(f["port"], f["peer"]): f["cause"] for f in records(result)}


def has_read_counters(host):
    """The forwarding tables come last in a pass."""
    return (host.directory / "packets").exists() and any(
        p.attribute == 0x19 for p in host.packets())


def socket_of(process):
    """The path on which a running scan listens."""
    inodes = {os.readlink(fd)[8:-1]
              for fd in Path(f"/proc/{process.pid}/fd").iterdir()
              if fd.name.isdigit() and fd.is_socket()}
    [path] = [words[7] for words in map(
        str.split, Path("/proc/net/unix").read_text().splitlines())
        if words[6] in inodes and words[-1].endswith("/socket")]
    return Path(path)


def test_one_pass_reads_counters_uptimes_and_routes(host, sim, t):
    Registers(host).general_info(t.cn001)
    sim.set(t.cn001[1], PortXmitDiscards=3)
    dump = host.directory / "dump"
    result = finish(start(host, "--for", 0, "-o", dump))
    assert (result.returncode, result.stderr) == (0, ""), result
    assert result.stdout == ibwatch("--from", dump, "diagnose").stdout
    lines = list(map(json.loads, dump.read_text().splitlines()))
    assert [e["port"] for e in lines if e["type"] == "baseline"
            and e["port"]["name"] == t.cn001.name] == [t.cn001[1].json]
    assert "booted" in records(
        ibwatch("--from", dump, "--json", "inventory", "cn001"))[0]
    assert ibwatch("--from", dump, "path", "cn001", "cn004").returncode == 0


def test_one_pass_judges_what_the_counters_hold(host, sim, t):
    Registers(host).general_info(t.leaf1, uptime=3600)
    sim.set(t.leaf1[11], SymbolErrorCounter=48000)
    result = finish(start(host, "--for", 0, "--json"))
    assert result.returncode == 1
    assert found(result) == {on(t.leaf1[11]): "physical"}
    assert "the routes are not read" in result.stderr


def test_it_judges_what_rose_and_leaves_nothing(host, sim, t):
    process = start(host, "--for", "10s", "--json", settings="nonsense\n")
    wait_for(lambda: has_read_counters(host))
    sim.set(t.leaf1[11], SymbolErrorCounter=48000)
    socket = socket_of(process)
    result = finish(process)
    assert result.returncode == 2
    assert found(result) == {on(t.leaf1[11]): "physical"}
    assert "nonsense" in result.stderr
    assert not socket.parent.exists() and not host.syslog.take()
    assert {file.name for file in host.directory.iterdir()} == {
        "dev", "ibwatch.conf", "packets"}


def test_ctrl_c_judges_what_it_has(host, t):
    terminal, its_end = pty.openpty()
    process = start(host, "--for", "1h", stderr=its_end)
    os.close(its_end)
    shown = b""
    while not re.search(rb"Pass 1, 11 nodes: resting; .* left", shown):
        shown += os.read(terminal, 1000)
    process.send_signal(signal.SIGINT)
    result = finish(process)
    os.close(terminal)
    assert result.returncode == 0 and result.stdout.startswith("OK")


@pytest.mark.parametrize("how, status", [(signal.SIGINT, 3),
                                         (signal.SIGTERM, -signal.SIGTERM)])
def test_a_scan_that_is_stopped_early_is_not_ok(host, how, status):
    process = start(host, settings="[poller]\nqueries_per_second = 2\n")
    wait_for((host.directory / "packets").exists)
    socket = socket_of(process)
    process.send_signal(how)
    assert finish(process).returncode == status
    assert not socket.parent.exists()


def test_cables(host, t):
    registers = Registers(host)
    registers.device(t.leaf1)
    registers.sound(t.leaf1[11])
    registers.module(t.leaf1[11], cable_type=2, monitor_cap_mask=1,
                     temperature=90 * 256, temperature_high_th=80 * 256)
    assert found(finish(start(host, "--for=0", "--cables", "--json"))) == {
        on(t.leaf1[11]): "module"}


@pytest.mark.parametrize("options, cause", [
    (["--for", "5"], "such as 0, 90s or 5m"),
    (["-o", "nowhere/dump"], "No such file"),
    (["--from", "dump"], "neither --socket nor --from")])
def test_a_mistake_shows_before_it_polls(lab, options, cause):
    host = lab.poller()
    result = finish(start(host, *options))
    assert result.returncode == 3 and cause in result.stderr
    assert not (host.directory / "packets").exists()


def test_a_fabric_that_does_not_answer_ends_it_at_once(host):
    host.rewrite(key=7)
    result = finish(start(host, "--for", "1h"))
    assert result.returncode == 3 and "M_Key" in result.stdout


def test_a_fabric_that_does_not_answer_is_not_ok(host, sim, t):
    for leaf in t.leaf1, t.leaf2:
        for num in 11, 12:
            sim.drop(leaf[num], 17)
    result = finish(start(host, "--for", 0))
    assert result.returncode == 3, result
    assert "Nothing answers behind 4 links" in result.stdout

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Getting into OpenSM, and the settings file."""
import os
import re
import subprocess

import pytest

from expect import SYMBOL, error_line, errors, link, rediscovered, swept
from harness.process import BUILD, SOURCE, spawn, stop, wait_for


def subnet_is_up(sm):
    return wait_for(lambda: sm.log.exists()
                    and "SUBNET UP" in sm.log.read_text())


def test_one_symbol_bound_at_once():
    plugin = BUILD / ".libs/libibwatch.so"
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j",
                                       plugin], text=True)
    assert symbols.split() == ["osm_event_plugin"]
    assert b"BIND_NOW" in subprocess.check_output(["readelf", "-d", plugin])


def test_beside_another_plugin_with_options_of_its_own(lab, sim, t):
    settings = lab.directory / "sm1/ibwatch.conf"
    sm = lab.opensm(
        event_plugin_name="probe ibwatch", env={"PROBE_TARGET": "print"},
        event_plugin_options=f"-x 1 --ibwatch-config={settings} --y").start()
    sim.set(t.leaf1[1], SymbolErrorCounter=1)
    swept(sm, errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=1))
    assert sm.stop() == 0
    assert "leaf1" in (sm.directory / "probe.lines").read_text()


def test_another_layout_is_refused_and_opensm_runs_on(lab):
    sm = lab.opensm(event_plugin_name="probe", env={
        "PROBE_TARGET": "libibwatch.so", "PROBE_SHIFTED": "1"}).launch()
    assert subnet_is_up(sm)
    [line] = sm.lines()
    assert line.startswith("not loaded: OpenSM's structures are not laid out")
    assert "--with-opensm" in line and not sm.socket.exists()


def test_without_the_performance_manager_links_are_still_watched(lab, sim, t):
    sm = lab.opensm(perfmgr="FALSE").start(warm=False)
    assert sm.lines() == sm.own_log() == [
        "the performance manager is off, so no counters are read; "
        'set "perfmgr TRUE" in opensm.conf']
    sim.unlink(t.cn001)
    rediscovered(sm, link("down", t.leaf1[1], t.cn001[1]))


@pytest.mark.parametrize("to, syslog, own", [
    ("syslog", 1, 0), ("opensm", 0, 1), ("both", 1, 1), ("none", 0, 0)])
def test_destinations(sm, sim, t, to, syslog, own):
    sm.configure(f"[log]\nto = {to}\nfacility = local2")
    sim.set(t.leaf1[1], SymbolErrorCounter=1)
    sm.sweep()
    [line], event = errors(t.leaf1[1], t.cn001[1], SymbolErrorCounter=1)
    assert sm.messages() == [(18 << 3 | 4, line)] * syslog
    assert sm.own_log() == [line] * own
    assert sm.events() == [event]


def test_thresholds_hold_back_lines_but_not_records(sm, sim, t):
    sm.configure("\ufeff [THRESHOLDS]\r\n  symbolerrorcounter = 5\r\n"
                 "  PortRcvErrors = Off\r\n")
    port = t.leaf1[1]
    sim.set(port, SymbolErrorCounter=5, PortRcvErrors=900)
    swept(sm, ([], errors(port, port.peer, SymbolErrorCounter=5,
                          PortRcvErrors=900)[1]))
    sim.set(port, SymbolErrorCounter=11)
    swept(sm, errors(port, port.peer, SymbolErrorCounter=6))


def test_the_limit_per_sweep(sm, sim, t):
    sm.configure("[log]\nmax_lines_per_sweep = 2")
    ports = [leaf[n] for leaf in (t.leaf1, t.leaf2) for n in (1, 2, 3)]
    for total in 1, 2:
        for port in ports:
            sim.set(port, SymbolErrorCounter=total)
        sm.sweep()
        *lines, last = sm.lines()
        assert len(lines) == 2 and len(sm.events()) == 6
        assert set(lines) < {error_line(p, p.peer, SYMBOL, 1) for p in ports}
        assert last == ("4 more lines held back in this sweep "
                        "(max_lines_per_sweep = 2)")
    assert sm.status()["dropped"]["log_lines_held_back"] == 8


def test_a_wrong_line_is_reported_once_in_both_logs(sm):
    sm.configure("[log]\nto = pager\nmax_lines_per_sweep = 9")
    sm.sweep()
    sm.sweep()
    assert sm.lines() == sm.own_log() == [
        f"{sm.settings}:4: to = pager: expected syslog, opensm, both or none"
        "; line skipped"]
    assert sm.status()["settings"]["max_lines_per_sweep"] == 9


def test_a_file_that_vanishes_leaves_the_settings_in_force(sm):
    sm.configure("[log]\nmax_lines_per_sweep = 9")
    sm.sweep()
    sm.settings.unlink()
    sm.sweep()
    swept(sm, ([f"{sm.settings}: No such file or directory; the settings "
                "stay as they are"], None))
    assert sm.status()["settings"]["max_lines_per_sweep"] == 9


def test_the_sample_holds_the_defaults_and_valid_examples(sm):
    defaults = sm.status()["settings"]
    sample = (SOURCE / "conf/ibwatch.conf").read_text()
    sm.configure(sample)
    swept(sm)
    assert sm.status()["settings"] == defaults
    sm.configure(re.sub(r"^;(?=\S)", "", sample, flags=re.M))
    sm.sweep()
    settings = sm.status()["settings"]
    assert settings["expect"] and not settings["lines_skipped"]


def test_a_real_rsyslogd_writes_the_line(lab, sim, t, cleanup):
    sm = lab.opensm()
    sm.syslog.close()
    file, config = lab.directory / "ibwatch.log", lab.directory / "rsyslog"
    rule = (SOURCE / "conf/rsyslog/30-ibwatch.conf").read_text()
    config.write_text(
        f'module(load="imuxsock" SysSock.Name="{sm.syslog.path}")\n'
        + rule.replace("/var/log/ibwatch.log", os.fspath(file)))
    cleanup.callback(stop, spawn(["rsyslogd", "-n", "-iNONE", "-f", config]))
    sm.start()
    sim.set(t.leaf1[1], VL15Dropped=17)
    sm.sweep()
    [line] = wait_for(lambda: file.exists() and file.read_text().splitlines())
    assert line.endswith(" ibwatch: " + error_line(
        t.leaf1[1], t.cn001[1], "VL15Dropped", 17))

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""status, events, errors, links and dump, and what all commands share."""
import json
import os
import pty
import re
import signal
import socket
import subprocess

import pytest

from expect import SYMBOL
from harness import topology
from harness.opensm import ibwatch, records
from harness.process import BUILD, spawn, stop, wait_for
from harness.simulator import COUNTER_QUERIES

COMMANDS = re.findall(r"^  ([a-z]+) +[A-Z]", ibwatch("--help").stdout, re.M)


def blind_spots(sm):
    result = sm.ibwatch("status", "--json")
    [status] = records(result)
    assert all(spot["action"] for spot in status["blind_spots"])
    return result.returncode, [s["cause"] for s in status["blind_spots"]]


def test_status_when_all_is_well(lab):
    sm = lab.opensm(perfmgr_sweep_time_s=120).start()
    result = sm.ibwatch("status")
    assert result.returncode == 0
    for words in (os.uname().release, "OpenSM 3.3", "master", "to = syslog",
                  "11 in sight", "Monitoring is working."):
        assert words in result.stdout


def test_blind_spots_of_opensm_conf(lab):
    sm = lab.opensm(perfmgr_ignore_cas="TRUE", perfmgr_log_errors="TRUE",
                    perfmgr_query_cpi="FALSE",
                    settings="oops").start(warm=False)
    assert blind_spots(sm) == (1, ["warming_up", "perfmgr_slow",
                                   "hosts_ignored", "capabilities_unread",
                                   "double_logging", "settings_skipped"])
    sm.console("perfmgr disable")
    assert blind_spots(sm)[0] == 3 and blind_spots(sm)[1][0] == "perfmgr_off"
    assert sm.ibwatch("errors").returncode == 3
    assert sm.ibwatch("links").returncode == 0


def test_ports_that_are_never_polled_or_do_not_answer(new_lab, t):
    twin = t.host("twin", t.leaf1[4], ports=2)
    lab = new_lab(t)
    sm = lab.opensm().start()
    lab.sim.link(t.leaf1[5], twin[2])
    sm.rediscover()
    lab.sim.drop(t.cn001[1], COUNTER_QUERIES)
    for _ in range(3):
        sm.sweep()
    # An OpenSM with our patches does poll that port.
    unpolled = not os.environ.get("IBWATCH_PATCHED")
    assert blind_spots(sm)[1] == (["perfmgr_slow"]
                                  + ["ports_never_polled"] * unpolled
                                  + ["ports_not_answering"])
    assert sm.records("status")[0]["unread_ports"] == (
        [t.cn001[1].json] + [twin[2].json] * unpolled)


def test_stale_data_is_said_to_be(sm):
    # OpenSM's timer still runs for an hour, so sweeps seem to have stopped.
    sm.console("perfmgr sweep_time 1")
    result = wait_for(lambda: (r := sm.ibwatch("errors")).returncode and r)
    assert result.returncode == 3 and "the data is stale" in result.stderr


def test_events(sm, sim, t, cleanup):
    followers = [spawn([BUILD / "ibwatch", "--socket", sm.socket, "events",
                        "-t", "errors,link", *more], stdout=subprocess.PIPE,
                       text=True) for more in ([], ["--json"])]
    for follower in followers:
        cleanup.callback(stop, follower)
    wait_for(lambda: sm.status()["clients"] == 3)
    sim.set(t.leaf1[1], SymbolErrorCounter=3)
    sm.sweep()
    sim.unlink(t.cn002)
    sm.rediscover()
    text, as_json = ([f.stdout.readline() for _ in range(2)]
                     for f in followers)
    assert [line[20:] for line in text] == [
        'errors   "leaf1" port 1 to "cn001 mlx5_0" port 1: '
        "SymbolErrorCounter 3\n",
        'link     "leaf1" port 2 to "cn002 mlx5_0" port 1: down\n']
    assert [json.loads(line) for line in as_json] == [
        e for e in sm.client.take() if e["type"] != "sweep"]
    sm.stop()
    assert followers[0].wait(60) == 3


def test_errors_worst_first(lab, sim, t):
    sim.set(t.leaf2[1], PortRcvErrors=99)
    sm = lab.opensm().start()
    assert sm.ibwatch("errors", "leaf1").stdout == "No errors.\n"
    assert "--all shows them" in sm.ibwatch("errors").stdout
    assert sm.records("errors") == []
    sim.set(t.cn001[1], SymbolErrorCounter=2)
    sim.set(t.leaf1[3], SymbolErrorCounter=65535)
    sm.sweep()
    assert [(r["port"], r["peer"], r["total"], r["flags"])
            for r in sm.records("errors")] == [
        (t.leaf1[3].json, t.cn003[1].json, {SYMBOL: 65535}, ["saturated"]),
        (t.cn001[1].json, t.leaf1[1].json, {SYMBOL: 2}, [])]
    assert sm.records("errors", "--all")[2]["baseline"] == {
        "PortRcvErrors": 99}
    assert re.fullmatch(
        r'PORT +PEER +LAST ROSE +ERRORS *\n"cn001 mlx5_0" port 1  '
        r'"leaf1" port 1  [\d-]{10} [\d:]{8}  SymbolErrorCounter 2 *\n',
        sm.ibwatch("errors", "cn00[1-2]").stdout)


def test_ways_to_name_nodes(new_lab, t):
    for name, num in ("cn10", 4), ("cn9", 5), ("rack [1], top", 6):
        t.host(name, t.leaf1[num])
    sm = new_lab(t).opensm().start()

    def names(*nodes):
        return [r["port"]["name"].split()[0]
                for r in sm.records("links", *nodes)]
    assert names("cn[001-002,005],admin1") == [
        "admin1", "cn001", "cn002", "cn005"]
    assert names("cn*")[-3:] == ["cn006", "cn9", "cn10"]
    assert names("cn003 mlx5_0", "rack [1], top") == ["cn003", "rack"]
    assert names(hex(t.cn001.guid), f"{t.cn002.guid + 1:016X}") == [
        "cn001", "cn002"]
    for node, message in [("cn[005-007]", 'no node matches "cn007"'),
                          ("gpu*", 'no node matches "gpu*"'),
                          ("cn[9-1]", "a range must rise"),
                          ("cn[0-99999999]", "more than 100000 names")]:
        result = sm.ibwatch("errors", "cn001", node)
        assert result.returncode == 3 and message in result.stderr


def test_a_question_about_one_node_does_not_fetch_the_fabric(new_lab, cleanup):
    lab = new_lab(topology.fat_tree(40, 8, 24))
    sm = lab.opensm().start()
    tap, copy = lab.directory / "tap", lab.directory / "copy"
    cleanup.callback(stop, spawn(["socat", "-R", copy, f"UNIX-LISTEN:{tap}",
                                  f"UNIX-CONNECT:{sm.socket}"]))
    result = wait_for(
        lambda: ibwatch("--socket", tap, "links", "cn100").stdout)
    assert '"leaf5"' in result
    assert copy.read_text().count('"type":"node"') == 2


def test_degraded_links_have_their_reason(sm, t):
    sm.configure("[expect]\ncn002 = 4xHDR")
    sm.sweep()
    lines = sm.ibwatch("links", "--degraded", "-l").stdout.splitlines()
    assert len(lines) == 2
    assert all(line.endswith(" [expected: could be HDR]") and "cn002" in line
               for line in lines)


def test_graphviz_takes_hostile_names(lab, sim, t):
    sim.rename(t.cn001, b'a"];b\\N&lt;\\')
    graph = lab.opensm().start().ibwatch("topology", "--format", "dot").stdout
    svg = subprocess.check_output(["dot", "-Tsvg"], input=graph, text=True)
    assert svg.count('class="node"') == 11 and svg.count('class="edge"') == 12
    assert ">a&quot;];b\\N&amp;lt;\\<" in svg


def test_a_dump_gives_the_same_answers(sm, sim, t, lab):
    plan, dump = lab.directory / "fabric.topo", lab.directory / "fabric.dump"
    sim.set(t.leaf1[1], SymbolErrorCounter=5000)
    sim.unlink(t.core1[4])
    sm.rediscover()
    sm.sweep()
    assert sm.ibwatch("dump", dump).returncode == 0
    questions = [[*form, *words.split()] for form in ([], ["--json"])
                 for words in ("links", "links -d leaf1", "errors --all",
                               f"diff {plan}", "events --backlog", "topology",
                               "links nobody")]
    live = [sm.ibwatch(*question) for question in questions]
    sm.stop()
    dump.write_bytes(dump.read_bytes().replace(b"\n", b"\r\n"))
    for question, before in zip(questions, live):
        after = ibwatch("--from", dump, *question)
        assert (re.sub("as of .*", "", after.stdout), after.returncode) == (
            re.sub("as of .*", "", before.stdout), before.returncode), question


def test_a_dump_that_is_not_whole_is_refused(sm, lab):
    dump = lab.directory / "fabric.dump"
    lines = sm.ibwatch("dump").stdout.splitlines(keepends=True)
    for kept, message in [
            (lines[:-1], "is cut short"), (lines[:5] + ['{"ty'], "cut short"),
            (lines[:3] + lines[4:], "is not whole"), ([], "is not a dump"),
            (['{"type":"dump","version":2}\n'], "from a newer ibwatch")]:
        dump.write_text("".join(kept))
        result = ibwatch("--from", dump, "links")
        assert result.returncode == 3 and message in result.stderr
        assert result.stdout == ""


def test_a_prompt_after_a_dump_and_one_past_the_limit(story):
    dump = story.dump()
    with dump.open("a") as file:
        file.write("[root@admin1 ~]# exit")
    assert ibwatch("--from", dump, "links").returncode == 0
    os.truncate(dump, 3 << 30)
    result = subprocess.run(
        ["/usr/bin/time", "-f%M", BUILD / "ibwatch", "--from", dump, "links"],
        capture_output=True, text=True)
    assert result.returncode == 3 and "larger than the limit" in result.stderr
    assert int(result.stderr.split()[-1]) < 100_000  # kB


def test_a_failed_dump_leaves_the_old_file(sm, lab):
    dump = lab.directory / "out/fabric.dump"
    dump.parent.mkdir()
    dump.write_text("old")
    result = subprocess.run(
        ["sh", "-c", 'trap "" XFSZ; ulimit -f 1; exec "$@"', "sh",
         BUILD / "ibwatch", "--socket", sm.socket, "dump", dump])
    assert result.returncode == 3
    assert [f.read_text() for f in dump.parent.iterdir()] == ["old"]


def test_no_socket_a_dead_one_and_no_permission(tmp_path):
    path = tmp_path / "s"

    def complaint(*before):
        result = subprocess.run([*before, BUILD / "ibwatch", "--socket", "s",
                                 "status"], capture_output=True, text=True,
                                cwd=tmp_path)
        assert result.returncode == 3
        return result.stderr
    assert "event_plugin_name ibwatch" in complaint()
    socket.socket(socket.AF_UNIX).bind(str(path))
    assert "has died" in complaint()
    path.chmod(0)
    unprivileged = ["setpriv", "--bounding-set=-dac_override"]
    assert "join the socket's group" in complaint(
        *unprivileged * (os.geteuid() == 0))


def test_a_closed_pipe_is_silent(sm):
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run([BUILD / "ibwatch", "--socket", sm.socket,
                             "links"],
                            stdout=writer, stderr=subprocess.PIPE,
                            restore_signals=False)
    os.close(writer)
    assert (result.returncode, result.stderr) == (-signal.SIGPIPE, b"")


def test_colour_only_on_a_terminal_that_wants_it(sm):
    def on_terminal(**env):
        ours, theirs = pty.openpty()
        subprocess.run([BUILD / "ibwatch", "--socket", sm.socket, "status"],
                       stdout=theirs, env=env)
        os.write(theirs, b"\0")
        text = b""
        while b"\0" not in text:
            text += os.read(ours, 4096)
        os.close(ours)
        os.close(theirs)
        return text
    assert b"\033[" in on_terminal(TERM="xterm")
    assert b"\033" not in on_terminal(TERM="xterm", NO_COLOR="1")
    assert "\033" not in sm.ibwatch("status").stdout


@pytest.mark.parametrize("command", COMMANDS)
def test_help_and_bad_usage(command):
    result = ibwatch(command, "--help")
    assert result.returncode == 0 and "Example:\n  ibwatch " in result.stdout
    result = ibwatch(command, "--nonsense")
    assert (result.returncode, result.stderr) == (
        3, "ibwatch: --nonsense is not an option; see --help\n")

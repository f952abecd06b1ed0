# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The schedulers' scripts when something fails, and the Kubernetes check."""
import json
import shutil
import subprocess

import pytest

from harness.findings import on
from harness.process import SOURCE, wait_for
from harness.slurm import Slurm
from harness.web import Server

PROLOG, EPILOG, RESUME = (SOURCE / f"conf/slurm/ibwatch-{name}"
                          for name in ("prolog", "epilog", "resume"))
NHC = ["/bin/bash", "-c", '. "$0"; check_ibwatch $IBWATCH_URL',
       SOURCE / "conf/nhc/ibwatch.nhc"]
KUBERNETES = SOURCE / "conf/kubernetes"
COMMON_PROGRAMS = "awk cat curl date echo grep head sed sort tr uname xargs"
FINDING = "CRITICAL: 1 finding\ncritical physical: leaf1 port 2\n"


class Host:
    """Its PATH has only some common programs, and those that a test adds."""

    def __init__(self, home):
        self.bin = home / "bin"
        self.bin.mkdir()
        for name in COMMON_PROGRAMS.split():
            (self.bin / name).symlink_to(shutil.which(name))
        self.add("logger", 'echo "logged $*" >&2')
        self.add("sleep", 'echo "slept $1" >&2')
        self.add("mail", f'cat >{home}/mail')

    def add(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def remove(self, name):
        (self.bin / name).unlink()

    def run(self, command, address, node="cn002", **more):
        return subprocess.run(command, capture_output=True, text=True, env={
            "IBWATCH_URL": f"http://{address}", "SLURMD_NODENAME": node,
            "HOSTNAME": node, "NODE_NAME": node, "SLURM_JOB_NODELIST": node,
            "SLURM_JOB_ID": "17", "SLURM_JOB_USER": "owner",
            "SLURM_JOB_START_TIME": "1", **more, "PATH": str(self.bin)})


def logged(result):
    return "\n".join(line for line in result.stderr.splitlines()
                     if line.startswith("logged "))


@pytest.fixture
def host(home):
    return Host(home)


@pytest.fixture
def bad_cable(collector, daemon, story, t):
    story.errors(t.leaf1[2], 1, SymbolErrorCounter=5000)
    collector.sweep()
    daemon.finds({on(t.cn002[1]): "critical physical"})


@pytest.mark.parametrize("command", [PROLOG, NHC])
def test_an_unknown_is_logged(host, daemon, command):
    def said():
        result = host.run(command, daemon.address, "cn999")
        assert result.returncode == 0
        return logged(result)
    assert "unknown: no node matches cn999" in said()
    daemon.stop()
    assert "unknown: no answer" in said()
    host.remove("curl")
    assert "curl: " in said() and "not found" in said()


def test_the_prolog_misses_sinfo_before_it_needs_it(host, daemon):
    daemon.finds({})
    result = host.run(PROLOG, daemon.address)
    assert result.returncode == 0
    assert "sinfo is not in PATH=" in logged(result)


@pytest.mark.parametrize("sinfo, why", [
    ("echo no controller >&2; exit 1", "no controller"),
    ("true", "does not list it"), ("echo none", "not permitted")])
def test_a_drain_without_our_reason_is_logged(host, daemon, bad_cable, sinfo,
                                              why):
    host.add("sinfo", sinfo)
    host.add("scontrol", "echo not permitted >&2; exit 1")
    result = host.run(PROLOG, daemon.address)
    assert result.returncode == 1
    assert "resume it by hand" in logged(result) and why in logged(result)


def test_resume_fails_aloud(host, cleanup):
    answers = {"/drain": "", "/check?node=cn002": "ok\n"}
    server = cleanup.enter_context(Server(
        lambda path, body: (200, answers[path]) if answers else (503, "")))

    def complaint():
        result = host.run(RESUME, server.address)
        assert (result.returncode, result.stdout) == (1, "")
        return logged(result)
    assert "sinfo is not in PATH=" in complaint()
    host.add("sinfo", "exit 1")
    host.add("scontrol", "exit 1")
    assert "sinfo failed" in complaint()
    host.add("sinfo", "echo cn002 cn002 drained ibwatch: a cable")
    assert "cn002 could not be" in complaint()
    answers.clear()
    assert "no answer from" in complaint()


def test_resume_asks_only_about_what_may_change(host, cleanup):
    asked = []

    def answer(path, body):
        asked.append(path)
        return 200, ("CN7.example drain: a cable\ncn[1-9] drain: a name\n"
                     "cn8 unknown: not read\n" if path == "/drain"
                     else "drain: a cable\n")
    server = cleanup.enter_context(Server(answer))
    host.add("sinfo", "for i in 1 2 3 4 5 6 7 8 9; do"
             ' case ${7:-n$i} in n$i) echo "n$i cn$i mixed none";; esac; done')
    host.add("scontrol", 'echo "$*"')
    assert host.run(RESUME, server.address).stdout.splitlines() == [
        "update NodeName=n7 State=DRAIN Reason=ibwatch: a cable",
        "Drained n7: a cable"]
    assert asked == ["/drain", "/check?node=n7"]


@pytest.mark.parametrize("state, is_drained", [
    ("blocked", True), ("planned", True), ("mixed-", True),
    ("blocked*", False), ("idle~", False)])
def test_resume_knows_the_states_of_service(host, cleanup, state, is_drained):
    server = cleanup.enter_context(Server(lambda path, body: (
        200, "cn7 " * (path == "/drain") + "drain: a cable\n")))
    host.add("sinfo", f"echo 'cn7 cn7 {state} none'")
    host.add("scontrol", "true")
    assert host.run(RESUME, server.address).stdout == (
        "Drained cn7: a cable\n" * is_drained)


@pytest.mark.parametrize("replies, pauses, said", [
    ([(503, "busy"), (503, "busy"), (200, FINDING)], 2, None),
    ([(503, "busy")] * 5, 4, "job 17: busy"),
    ([(503, "UNKNOWN: not read")], 0, "job 17: UNKNOWN: not read"),
    ([(404, "no node matches")], 0, "job 17: no node matches")])
def test_the_epilog_tries_again_while_it_is_refused(host, home, cleanup,
                                                    replies, pauses, said):
    left = list(replies)
    server = cleanup.enter_context(Server(lambda path, body: left.pop(0)))
    result = host.run(EPILOG, server.address)
    assert result.returncode == 0 and not left
    assert result.stderr.count("slept") == pauses
    if said:
        assert said in logged(result)
    else:
        assert FINDING in (home / "mail").read_text() and not logged(result)


def test_the_epilog_fails_aloud(host, collector, daemon, bad_cable):
    def complaint(**variables):
        result = host.run(EPILOG, daemon.address, **variables)
        assert result.returncode == 0
        return logged(result)
    assert "squeue: not found" in complaint(SLURM_JOB_START_TIME="")
    host.remove("mail")
    assert "mail: not found" in complaint()
    collector.stop()
    host.add("sleep", 'echo "logged a pause" >&2')
    assert "pause" not in wait_for(
        lambda: "UNKNOWN" in (said := complaint(SLURM_JOB_NODELIST="cn001"))
        and said)
    daemon.stop()
    assert "no answer from" in complaint()


def test_a_job_of_5000_scattered_hosts_is_told(host, collector, new_daemon,
                                               story, t, home, cleanup):
    numbers = range(10000000, 10010000, 2)
    for i, number in enumerate(numbers):
        if i % 250 == 0:
            leaf = t.switch(f"big{i}", 251)
            t.cable(leaf[251], t.nodes[-252][252] if i else t.core1[12])
            leaf.ports = 252
        t.host(f"n{number} mlx5_0", leaf[i % 250 + 1])
    story.errors(leaf[250], 1, SymbolErrorCounter=5000)
    daemon = new_daemon()
    wait_for(lambda: daemon.report()["verdict"] == "CRITICAL")
    slurm = cleanup.enter_context(Slurm(home, ["cn001"]))
    (host.bin / "scontrol").symlink_to(shutil.which("scontrol"))
    host.run(EPILOG, daemon.address, f"n[{','.join(map(str, numbers))}]",
             **slurm.variables)
    assert f"n{numbers[-1]} mlx5_0" in (home / "mail").read_text()


def test_a_list_that_is_refused_is_asked_in_parts(host, home, cleanup):
    asked = []

    def answer(path, body):
        if "[" in path:
            return 414, ""
        asked.extend(path.split("node=")[1].split(","))
        return 200, FINDING if "cn4999" in path else "OK: no findings"
    server = cleanup.enter_context(Server(answer))
    slurm = cleanup.enter_context(Slurm(home, ["cn001"]))
    (host.bin / "scontrol").symlink_to(shutil.which("scontrol"))
    host.run(EPILOG, server.address, "cn[0000-4999]", **slurm.variables)
    assert asked == [f"cn{number:04}" for number in range(5000)]
    mail = (home / "mail").read_text()
    assert FINDING in mail and "only within parts" in mail


def test_the_kubernetes_check(host, daemon, bad_cable):
    settings = json.loads((KUBERNETES / "ibwatch-monitor.json").read_text())
    [rule], [condition] = settings["rules"], settings["conditions"]
    assert rule["condition"] == condition["type"]
    for program in list(host.bin.iterdir()):  # it needs nothing but bash
        program.unlink()

    def check(node):
        result = host.run(
            [KUBERNETES / rule["path"].split("/")[-1],
             *(word.replace("ibwatch:19315", daemon.address)
               for word in rule["args"])], "", node)
        assert len(result.stdout) <= settings["pluginConfig"][
            "max_output_length"]
        return result.returncode, result.stdout.strip()
    assert check("cn001") == check("cn001.example.org") == (0, "ok")
    assert check("cn002") == (
        1, "drain: critical physical: leaf1 port 2 to cn002 mlx5_0 port 1")
    assert check("cn999") == (2, "unknown: no node matches cn999")
    assert check("cn001 x") == (2, "unknown: NODE_NAME is not a host's name")
    daemon.stop()
    assert check("cn001") == (
        2, f"unknown: no answer from http://{daemon.address}")

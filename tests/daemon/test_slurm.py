# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The scripts for Slurm, sacct and topology.conf, in Debian's Slurm."""
import os
import re

from harness import topology
from harness.findings import by_place, on
from harness.opensm import ibwatch, records
from harness.process import SOURCE, wait_for
from harness.slurm import Slurm
from harness.story import Story

SCRIPTS = SOURCE / "conf/slurm"


def test_drain_and_resume(collector, daemon, story, t, home, cleanup):
    url, prolog = f"http://{daemon.address}", home / "prolog"
    slurm = cleanup.enter_context(
        Slurm(home, ["cn001", "cn002"], f"Prolog={prolog}"))
    slurm.script(prolog, SCRIPTS / "ibwatch-prolog", IBWATCH_URL=url)
    slurm.start()

    def submit(node):
        return slurm.run("sbatch", "--parsable", "-w", node, "-o", "/dev/null",
                         "--wrap", f"touch {home}/ran-{node}")

    def resume():
        return slurm.run(SCRIPTS / "ibwatch-resume", IBWATCH_URL=url)
    story.errors(t.leaf1[2], 1, SymbolErrorCounter=5000)
    collector.sweep()
    daemon.finds({on(t.cn002[1]): "critical physical"})
    submit("cn001")
    job = submit("cn002")
    wait_for((home / "ran-cn001").exists)
    wait_for(lambda: slurm.node("cn002") == "drained ibwatch: critical "
             "physical: leaf1 port 2 to cn002 mlx5_0 port 1")
    wait_for(lambda: "held" in slurm.run("squeue", "-hj", job, "-o", "%r"))
    slurm.run("scontrol", "update", "NodeName=cn001", "State=DRAIN",
              "Reason=a new disk; not ibwatch: mine")
    assert resume() == "" and not (home / "ran-cn002").exists()

    collector.ibwatch("mark", "repaired", "cn002")
    collector.read_clean()
    daemon.finds({on(t.cn002[1]): "info physical"})
    assert resume() == "Resumed cn002"
    wait_for(lambda: slurm.node("cn002") == "idle none")
    assert slurm.node("cn001").startswith("drained a new disk")
    slurm.run("scontrol", "release", job)
    slurm.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    wait_for((home / "ran-cn002").exists)


def test_a_job_by_its_number(collector, daemon, story, t, home, cleanup):
    slurm = cleanup.enter_context(Slurm(
        home, ["cn001", "cn004"], f"EpilogSlurmctld={home}/epilog"))
    slurm.script(home / "epilog", SCRIPTS / "ibwatch-epilog",
                 IBWATCH_URL=f"http://{daemon.address}",
                 PATH=f"{home}:{os.environ['PATH']}")
    (home / "mail").write_text(f'#!/bin/sh\n(echo "$@"; cat) >{home}/new\n'
                               f"mv {home}/new {home}/mailed\n")
    (home / "mail").chmod(0o755)
    slurm.add_accounting()
    slurm.start()

    def ask(job):
        return ibwatch("--socket", collector.socket, "--json", "job",
                       "--slurm", job, env={**os.environ, **slurm.variables,
                                            "SLURM_TIME_FORMAT": "relative"})

    def state():
        return slurm.run("sacct", "-XnPj", job, "-o", "State")

    def fail(port, ago=0):
        collector.tick()
        story.errors(port, ago, SymbolErrorCounter=5000)
        collector.sweep()
        wait_for(lambda: daemon.report()["until"] > story.now)
    fail(t.leaf1[12], 3000)
    job = slurm.run("sbatch", "--parsable", "-N2", "-o", "/dev/null", "--wrap",
                    f"until [ -e {home}/go ]; do sleep 0.1; done")
    wait_for(lambda: state() == "RUNNING")
    assert ask(job).returncode == 0
    fail(t.leaf1[11])
    fail(t.leaf1[2])
    (home / "go").touch()
    wait_for(lambda: state() == "COMPLETED" and (home / "mailed").exists())
    assert by_place(records(ask(job))) == {
        on(t.leaf1[11]): "critical physical", on(t.leaf1[12]): "info physical"}
    mail = (home / "mailed").read_text()
    assert f"Job {job}:" in mail and '"leaf1" port 11' in mail
    assert mail.index("port 11") < mail.index("port 12")
    assert "knows no job" in ask(999).stderr
    assert "not the id" in ask("--help=1").stderr


def test_slurm_places_a_job_by_our_topology(home, cleanup):
    t = topology.small()
    t.host("cn007 mlx5_0", t.leaf1[4])
    t.cable(t.leaf2[4], t.switch('odd # "leaf" \\', 2)[1])
    t.host("cn10 mlx5_0", t.nodes[-1][2])
    (home / "topology.conf").write_text(
        Story(t, home).ibwatch("topology", "--format", "slurm").stdout)
    slurm = cleanup.enter_context(Slurm(
        home, ["cn001", "cn004", "cn007", "cn10"],
        "TopologyPlugin=topology/tree", "SelectType=select/cons_tres")).start()
    assert re.findall(r"Level=(\d) .*Nodes=(\S+)",
                      slurm.run("scontrol", "show", "topology")) == [
        ("0", "admin[1-2]"), ("0", "cn[001-003,007]"), ("0", "cn[004-006]"),
        ("0", "cn10"), ("1", "cn[10,001,004,007]")]
    job = slurm.run("sbatch", "--parsable", "-N2", "-o", "/dev/null", "--wrap",
                    "true")
    assert wait_for(lambda: slurm.run("squeue", "-t", "all", "-hj", job, "-o",
                                      "%N")) == "cn[001,007]"


def test_nodes_are_drained_without_a_job(collector, daemon, story, t, home,
                                         cleanup):
    slurm = cleanup.enter_context(Slurm(
        home, ["cn001", "cn002", "cn003", "cn004", "cn999"],
        "SuspendProgram=/bin/true", "ResumeProgram=/bin/true",
        "SuspendTime=3600")).start()

    def run():
        return slurm.run(SCRIPTS / "ibwatch-resume",
                         IBWATCH_URL=f"http://{daemon.address}")

    def update(node, *settings):
        slurm.run("scontrol", "update", f"NodeName={node}", *settings)
    update("cn003", "State=DRAIN", "Reason=a new disk")
    update("cn004", "State=POWER_DOWN")
    update("cn999", "State=DRAIN", "Reason=ibwatch: no longer known")
    for host in t.cn002, t.cn003:
        story.errors(host[1].peer, 1, SymbolErrorCounter=5000)
    story.unlink(t.cn004)
    collector.sweep()
    wait_for(lambda: all(daemon.check(host).startswith("drain:")
                         for host in ("cn002", "cn003", "cn004")))
    reason = "critical physical: leaf1 port 2 to cn002 mlx5_0 port 1"
    assert run() == f"Drained cn002: {reason}"
    assert slurm.node("cn002") == f"drained ibwatch: {reason}"
    assert run() == ""

    collector.ibwatch("mark", "repaired", "cn00[2-3]")
    collector.read_clean()
    wait_for(lambda: daemon.check("cn00[2-3]") == "ok\n")
    assert run() == "Resumed cn002"
    assert slurm.node("cn003") == "drained a new disk"
    assert slurm.node("cn999") == "drained ibwatch: no longer known"

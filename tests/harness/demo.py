# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The story that ./demo tells, and the shell of ./demo --shell."""
import json
import os
import shlex
import signal
import subprocess
import sys
import time

from . import topology
from .daemon import Daemon
from .lab import Lab
from .opensm import Collector, ibwatch
from .process import BUILD, wait_for

# The simulator discards management packets whenever a cable changes.
SETTINGS = """
[thresholds]
PortXmitDiscards = off
PortRcvSwitchRelayErrors = off
"""


def heading(text: str) -> None:
    bold = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    print(f"\n\033[1m{text}\033[0m" if bold else f"\n== {text}", flush=True)


def start_collector(lab: Lab, seconds: int) -> Collector:
    if "--poller" not in sys.argv:
        return lab.opensm(settings=SETTINGS + "[log]\nto = opensm",
                          syslog=False, perfmgr_sweep_time_s=seconds).start()
    return lab.poller(
        lab.fabric.admin2, lab.manager(), syslog=False, wiretap=False,
        settings=f"{SETTINGS}[log]\nto = stderr\n"
                 f"[poller]\ninterval = {seconds}").start()


class Story:
    def __init__(self, sm: Collector, daemon: Daemon) -> None:
        self.sm, self.daemon = sm, daemon
        self.lines_shown = 0

    def show(self, text: str) -> None:
        heading(text)
        self.sm.rediscover()
        self.sm.sweep()
        events = [e for e in self.sm.client.take() if e["type"] == "link"
                  or "SymbolErrorCounter" in e.get("delta", {})]
        lines = self.sm.own_log()[self.lines_shown:]
        self.lines_shown += len(lines)
        for line, event in zip(lines, events):
            print("log:    ibwatch:", line)
            print("socket:", json.dumps(event, separators=(",", ":")))

    def run(self, command: str) -> None:
        heading(f"$ ibwatch {command}")
        result = self.sm.ibwatch(
            *shlex.split(command), cwd=self.sm.directory,
            env=dict(os.environ, IBWATCH_DB=str(self.daemon.db)))
        print(result.stdout + result.stderr, end="")

    def scan(self, host: topology.Node) -> None:
        heading("Without a plugin or a daemon, a scan from any host finds it")
        print("$ ibwatch scan --for 2s", flush=True)
        result = ibwatch("scan", "--for", "2s", "--config", "/dev/null",
                         env=self.sm.sim.environment(host),
                         cwd=self.sm.directory)
        print(result.stdout + result.stderr, end="")

    def alert(self, change: str) -> None:
        print("alert: ", self.daemon.wait_until_said(f".*{change}.*")[0])

    def check(self, host: str, expected: str, text: str) -> None:
        heading(text)
        wait_for(lambda: self.daemon.check(host).startswith(expected))
        print(f"$ curl 'http://{self.daemon.address}/check?node={host}'")
        print(self.daemon.check(host), end="")


def mend_a_cable(story: Story, t: topology.Topology) -> None:
    sm = story.sm
    sm.sim.set(t.leaf1[2], SymbolErrorCounter=4200)
    story.show("The cable of cn002 takes errors")
    story.alert("opened")
    story.check("cn002", "drain", "Slurm's prolog asks, and drains the node")
    story.run("diagnose cn002")
    story.scan(t.cn001)

    sm.sim.unlink(t.cn002)
    sm.rediscover()
    sm.sim.relink(t.cn002)
    story.show("Someone reseats the cable")
    story.run("mark repaired leaf1 2 -m 'reseated both ends'")
    story.check("cn002", "drain", "The repair has yet to be proven")

    def is_proven() -> bool:
        time.sleep(1)  # the pace of the sweeps
        sm.sweep()
        return story.daemon.check("cn002") == "ok\n"
    heading("The link is read for some seconds, and stays clean")
    wait_for(is_proven, "the proof of the repair")
    story.check("cn002", "ok", "ibwatch-resume asks, and resumes the node")


def break_more(story: Story, t: topology.Topology) -> None:
    sm, sim = story.sm, story.sm.sim
    with sm.looking_away():
        sim.unlink(t.core1[4])
        sim.link(t.core1[4], t.leaf2[10])
    story.show("One of leaf1's uplinks is moved to leaf2")

    with sm.looking_away():
        sim.enable(t.leaf2[1], "width", 1)
        sim.unlink(t.cn004)
    sm.rediscover()
    sim.relink(t.cn004)
    story.show("The link of cn004 comes back narrow")

    sim.unlink(t.core1[6])
    story.show("An uplink of leaf2 is pulled")

    for command in "diff plan.csv", "diagnose", "path cn001 cn004":
        story.run(command)


def tell(lab: Lab, t: topology.Topology) -> None:
    sm = start_collector(lab, 60)
    story = Story(sm, lab.daemon(sm).start())
    story.daemon.wait_until_said("recording to")
    (sm.directory / "plan.csv").write_text(
        sm.ibwatch("topology", "--format", "csv").stdout)
    story.run("status")
    mend_a_cable(story, t)
    break_more(story, t)
    heading(f"The page is at http://{story.daemon.address}/")
    if sys.stdin.isatty() and sys.stdout.isatty():
        print("Press Enter to stop the fabric.")
        sys.stdin.readline()
    else:
        print('It stops with this demo; "./demo --shell" keeps it running.')


def shell(lab: Lab, t: topology.Topology) -> None:
    sm = start_collector(lab, 2)
    sm.client.ask("subscribe", types=[])
    daemon = lab.daemon(sm).start()
    rc = lab.directory / "bashrc"
    sim = lab.sim.process.stdin.fileno()
    rc.write_text("PS1='ibwatch demo$ '\n"
                  f"sim() {{ echo \"$*\" >&{sim}; }}\n")
    leaf, host = f'"{t.leaf1.id}"', f'"{t.cn003.id}"'
    print(f"""
The fabric is running, with a sweep every 2 s. "exit" stops it. Try:

  sim 'PerformanceSet {leaf}[2] PortCounters.SymbolErrorCounter=5000'
  sim 'Unlink {host}'      # pull the cable of cn003
  sim 'ReLink {host}'      # and put it back
  ibwatch diagnose     ibwatch events     ibwatch top     ibwatch --help
  grep ibwatch: $LOG

The page is at http://{daemon.address}/
""", flush=True)
    signal.signal(signal.SIGINT, lambda *_: None)
    subprocess.run(
        ["bash", "--rcfile", rc, "-i"], cwd=lab.directory,
        pass_fds=[sim],
        env=dict(os.environ, IBWATCH_SOCKET=str(sm.socket), LOG=str(sm.log),
                 IBWATCH_DB=str(daemon.db),
                 PATH=f"{BUILD}:{os.environ['PATH']}"))


def main() -> None:
    for number in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda n, _: sys.exit(128 + n))
    t = topology.small()
    t.cable(t.core1[7], t.leaf2[10], "4xHDR")
    print("Starting OpenSM on a simulated fabric of 3 switches and 8 hosts")
    with Lab(t) as lab:
        lab.sim.unlink(t.core1[7])
        (shell if "--shell" in sys.argv else tell)(lab, t)


if __name__ == "__main__":
    try:
        main()
    except BrokenPipeError:
        os._exit(141)

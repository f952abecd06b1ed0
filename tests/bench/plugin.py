# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the plugin costs OpenSM."""
import contextlib
import os
import re
import struct
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Iterator, Union

from harness.lab import Lab
from harness.process import BUILD, spawn, stop, wait_for
from harness.topology import Node, Topology

from .report import Report


class Subject:
    """An OpenSM on a simulator of its own, with the probe around a plugin."""

    def __init__(self, lab: Lab, target: str) -> None:
        self.sm = sm = lab.opensm(
            event_plugin_name="probe", sweep_interval=0, syslog=False,
            settings="[log]\nto = opensm",
            env={"PROBE_TARGET": target, "PROBE_TIMED": "1"}).launch()
        wait_for(lambda: sm.log.exists() and "SUBNET UP" in sm.log.read_text(),
                 "the subnet", 600)
        self.samples: list[dict] = []
        for _ in range(3):
            self.sweep()
        self.samples.clear()

    def counts(self) -> tuple:
        return struct.unpack(
            "4q", (self.sm.directory / "probe.counts").read_bytes())

    def cpu(self) -> int:
        return sum(int(path.read_text().split()[0]) for path in Path(
            f"/proc/{self.sm.process.pid}/task").glob("*/schedstat"))

    def own_cpu(self) -> int:
        """Of the plugin's threads alone."""
        tasks = Path(f"/proc/{self.sm.process.pid}/task")
        return sum(int((task / "schedstat").read_text().split()[0])
                   for task in tasks.iterdir()
                   if (task / "comm").read_text().startswith("ibwatch"))

    def memory(self) -> int:
        status = Path(f"/proc/{self.sm.process.pid}/status").read_text()
        return 1024 * int(re.search(r"VmRSS:\s+(\d+)", status)[1])

    def sweep(self) -> None:
        with (self.sm.directory / "probe.counts").open("r+b") as counts:
            counts.write(bytes(32))
        cpu, own_cpu, seen = self.cpu(), self.own_cpu(), None
        self.sm.console("perfmgr sweep")
        while seen != (seen := self.counts()) or "Sleeping" not in (
                self.sm.console("perfmgr")):
            time.sleep(0.25)
        events, first, latest, inside = seen
        self.samples.append({"time": latest - first, "cpu": self.cpu() - cpu,
                             "own_cpu": self.own_cpu() - own_cpu + inside,
                             "callback": inside / max(events, 1)})

    def take(self) -> dict:
        samples, self.samples = self.samples, []
        return {key: median(s[key] for s in samples) for key in samples[0]}


@contextlib.contextmanager
def traffic_client(subject: Subject) -> Iterator[None]:
    client = spawn(["socat", "-b", "65536", "-",
                    f"UNIX-CONNECT:{subject.sm.socket}"],
                   stdin=subprocess.PIPE, stdout=subprocess.DEVNULL)
    client.stdin.write(b'{"id":1,"op":"subscribe","types":["traffic"]}\n')
    client.stdin.flush()
    yield
    stop(client)


def compare(subjects: list[Subject], sweeps: int) -> list[dict]:
    """Takes turns, so that the machine's moods hit all alike."""
    for turn in range(sweeps):
        for subject in subjects[::-1] if turn % 2 else subjects:
            subject.sweep()
    return [subject.take() for subject in subjects]


def scaling(ports: int, settings: Path, report: Report) -> None:
    settings.write_text(f"[log]\nto = none\n[socket]\npath = {settings}.sock")
    usual, tenfold = (median(float(subprocess.check_output(
        [BUILD / "tests/bench/replay", str(n), settings])) for _ in range(3))
        for n in (ports, 10 * ports))
    report.at_most("Cost per port at ten times the ports", tenfold / usual,
                   1.3, "x", f"{tenfold:.0f} ns against {usual:.0f} ns")


def measure_against(earlier: str, fabric: Union[Topology, Path], sweeps: int,
                    report: Report) -> None:
    """Compares the plugin with another build of it."""
    def turns(clients: str) -> None:
        a, b = (x["own_cpu"] for x in compare([old, new], sweeps))
        report.at_most(f"CPU against the earlier, {clients}", b / a, 1, "x",
                       f"{b / 1e6:.1f} ms against {a / 1e6:.1f} ms a sweep")
        a, b = old.memory() / 2**20, new.memory() / 2**20
        report.at_most(f"Memory above the earlier, {clients}", b - a, 0, "MiB",
                       f"{b:.1f} MiB against {a:.1f} MiB for all of OpenSM")

    with Lab(fabric) as one, Lab(fabric) as two:
        old, new = Subject(one, earlier), Subject(two, "libibwatch.so")
        turns("no client")
        with traffic_client(old), traffic_client(new):
            turns("traffic")


def measure(fabric: Union[Topology, Path], sweeps: int,
            report: Report) -> None:
    if earlier := os.environ.get("IBWATCH_EARLIER_PLUGIN"):
        measure_against(earlier, fabric, sweeps, report)
    with Lab(fabric) as one, Lab(fabric) as two, Lab(fabric) as three:
        idle, printer = Subject(one, "none"), Subject(two, "print")
        ours = Subject(three, "libibwatch.so")
        client = ours.sm.connect()
        client.ask("subscribe", types=[])
        ports, held = (client.status()[k] for k in ("ports", "lock_time_us"))
        print(f"{ports} ports; medians of {sweeps} sweeps")

        a, b, c = compare([idle, printer, ours], sweeps)
        report.at_most("Time of a counter sweep", c["time"] / a["time"], 1.05,
                       "x", f"{c['time'] / 1e6:.0f} ms against "
                       f"{a['time'] / 1e6:.0f} ms")
        # With no plugin behind it, the probe measures its own clock.
        inside, printing = (x["callback"] - a["callback"] for x in (c, b))
        report.at_most("Time in a counter callback", inside / printing, 0.5,
                       "x", f"{inside:.0f} ns against {printing:.0f} ns")
        lock = (client.status()["lock_time_us"] - held) / sweeps
        report.at_most("OpenSM's lock held, of a sweep",
                       1e5 * lock / c["time"], 2, "%", f"{lock:.0f} us")
        report.at_most("The same for a whole topology",
                       1e5 * whole_copy(ours) / c["time"], 2, "%",
                       "after a heavy sweep, and in each sweep of a standby")
        measure_routes(ours, report)

        with traffic_client(ours):
            a, c = compare([idle, ours], sweeps)
        report.at_most("CPU time with a client taking traffic",
                       c["cpu"] / a["cpu"], 1.15, "x",
                       f"{c['cpu'] / 1e6:.0f} ms against "
                       f"{a['cpu'] / 1e6:.0f} ms")
        whole_copy(idle)
        added = ours.memory() - idle.memory()
        # The backlog and the log's queue fill only in time.
        report.at_most("Added memory a port, with full buffers",
                       (added + (5 << 20)) / ports / 1024, 1, "KB",
                       f"{added / 2**20:.1f} MiB resident, 5 MiB yet to fill")
        scaling(ports, one.directory / "replay.conf", report)


def measure_routes(subject: Subject, report: Report) -> None:
    sm = subject.sm
    trunks = [r["port"] for r in sm.records("links", "--switches-only")
              if r["state"] == "up" and "Aggregation" not in r["peer"]["name"]]
    plain, routed, client = [], [], sm.connect()
    client.ask("subscribe", types=[])
    for port in trunks[-3:]:
        plain.append(whole_copy(subject))
        node = Node(port["name"], int(port["guid"], 16), 0, True, 0)
        before = client.status()
        sm.sim.unlink(node[port["num"]])
        after = wait_for(lambda: (now := client.status())["routings"]
                         > before["routings"] and now, "a reroute", 600)
        routed.append(after["lock_time_us"] - before["lock_time_us"])
    report.at_most("The same with new routes, against without",
                   median(routed) / median(plain), 1.1, "x",
                   f"{median(routed)} us against {median(plain)} us")


def whole_copy(subject: Subject) -> int:
    """Has a heavy sweep done, and returns the microseconds of the copy."""
    sm = subject.sm
    client = sm.connect() if sm.socket.exists() else None
    before = client and client.status()["lock_time_us"]
    sweeps = sm.log.read_text().count("SUBNET UP")
    sm.console("resweep heavy")
    wait_for(lambda: sm.log.read_text().count("SUBNET UP") > sweeps, "", 600)
    return client and wait_for(
        lambda: client.status()["lock_time_us"] - before)

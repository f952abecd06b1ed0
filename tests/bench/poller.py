# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The poller, with no rate limit, against the tools and OpenSM's own sweep."""
import re
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Callable, NamedTuple, Union

from harness import topology
from harness.lab import Lab
from harness.opensm import OpenSM
from harness.poller import Packet
from harness.process import BUILD, wait_for
from harness.topology import Topology

from .report import Report, resident
from .tools import seconds

QUIET = "[log]\nto = none\n"
FORWARDING_TABLE = 0x19
COMMANDS = ["ibqueryerrors --skip-sl --counters", "ibqueryerrors --skip-sl",
            "ibnetdiscover",
            f"{BUILD}/ibwatch scan --for 0 --config /dev/null"]


class Figures(NamedTuple):
    ports: int
    discovery: float
    quiet_pass: float
    queries: int
    megabytes: float


def run_poller(lab: Lab, rival: Callable[[], None] = lambda: None) -> Figures:
    """A rival runs between the passes, so that both meet the same noise."""
    poller = lab.poller(syslog=False, wiretap=False, settings=QUIET)
    start = time.perf_counter()
    poller.start(warm=False)
    wait_for(lambda: poller.status()["topology_age"] is not None)
    discovery = time.perf_counter() - start
    wait_for(lambda: time.sleep(0.1) or poller.status()["sweeps"])
    poller.sweep()
    passes = []
    for _ in range(8):
        passes.append((poller.sweep()["duration"], poller.status()["queries"]))
        wait_for(lambda: poller.status()["activity"] == "resting")
        rival()
    figures = Figures(poller.status()["ports"], discovery,
                      median(p[0] for p in passes), max(p[1] for p in passes),
                      resident(poller.process, "VmHWM"))
    poller.stop()
    return figures


def count_blocks(packets: list[Packet]) -> int:
    return sum(p.is_smp and p.attribute == FORWARDING_TABLE for p in packets)


def run_tapped(lab: Lab, sm: OpenSM, report: Report) -> None:
    """What the fabric bears, as the wiretap counts it."""
    poller = lab.poller(manager=sm, syslog=False, settings=QUIET)
    poller.rewrite(wide=1)
    poller.start()
    worst = max(p.smps_in_flight for p in poller.packets())
    quiet = [poller.whole_pass() for _ in range(2)]
    status = poller.status()
    queries = max(map(len, quiet))
    report.at_most("Queries a port, with 64-bit error counters",
                   queries / status["ports"], 3, "",
                   f"{queries} for {status['ports']} ports")
    topology_file = lab.fabric.read_text() if isinstance(
        lab.fabric, Path) else str(lab.fabric)
    switches = len(re.findall(r"^Switch", topology_file, re.M))
    host = re.findall(r'^Ca\s+\d+ ("[^"]+")', topology_file, re.M)[-1]
    blocks = 0
    for command in "Unlink", "ReLink":
        lab.sim.command(f"{command} {host}")
        sm.rediscover()
        for _ in range(4):
            packets = poller.whole_pass()
            blocks = max(blocks, count_blocks(packets))
            worst = max(worst, *(p.smps_in_flight for p in packets))
    report.at_most("Blocks a switch in the worst pass of a reboot",
                   blocks / switches, 2, "",
                   f"{blocks} SMPs for {switches} switches; a quiet pass "
                   f"reads {count_blocks(quiet[1])}, among "
                   f"{sum(p.is_smp for p in quiet[1])} SMPs")
    poller.rewrite(service=714)
    worst = max(worst, *(p.smps_in_flight for p in poller.whole_pass()))
    report.at_most("SMPs in flight at worst", worst, 4, "",
                   "also behind a queue that takes 1,400 a second")
    poller.stop()


def against_rivals(fabric: Union[Topology, Path], report: Report) -> None:
    with Lab(fabric) as lab:
        sm = lab.opensm(sweep_interval=0, syslog=False, settings=QUIET).start()
        rounds = []
        ours = run_poller(lab, lambda: rounds.append([
            sm.sweep()["duration"],
            *(seconds(command.split(), 1, lab.sim.environment(), lab.directory)
              for command in COMMANDS)]))
        sweep, query, errors, discover, scan = map(median, zip(*rounds))
        run_tapped(lab, sm, report)
    report.at_most("ibwatch scan --for 0, of the two tools",
                   scan / (discover + errors), 1, "x",
                   f"{scan:.2f} s against {discover + errors:.2f} s of "
                   "ibnetdiscover and ibqueryerrors")
    report.at_least("A quiet pass", query / ours.quiet_pass, 2.5, "x",
                    f"{ours.quiet_pass:.2f} s against {query:.2f} s of "
                    "ibqueryerrors --counters")
    report.at_most("The same, of OpenSM's sweep", ours.quiet_pass / sweep, 1,
                   "x", f"against {sweep:.2f} s")
    report.at_most("The first discovery, of ibnetdiscover",
                   ours.discovery / discover, 1, "x",
                   f"{ours.discovery:.2f} s against {discover:.2f} s")
    report.at_most("Queries a port in a quiet pass", ours.queries / ours.ports,
                   3, "", f"{ours.queries} for {ours.ports} ports")
    report.at_most("Memory of the poller", ours.megabytes, 64, "MB",
                   "the peak that was resident")


def per_port(report: Report, what: str, small: float, large: float,
             unit: str) -> None:
    report.at_most(what, large / small, 1.3, "x",
                   f"{large:.1f} against {small:.1f} {unit} a port")


def growth(report: Report) -> None:
    sizes = []
    for leaves in 15, 150:
        with Lab(topology.fat_tree(leaves, 16, 32)) as lab:
            lab.manager(sweep_interval=0)
            sizes.append(run_poller(lab))
    per_port(report, "A pass at 5,000 nodes, against 500",
             *(1e6 * f.quiet_pass / f.ports for f in sizes), "us")
    per_port(report, "Its memory",
             *(1e3 * f.megabytes / f.ports for f in sizes), "KB")


def collector_alone(report: Report) -> None:
    times, sizes = [], []
    with Lab(topology.small()) as lab:
        settings = lab.opensm(settings=QUIET).settings
        for nodes in 4800, 48000:
            ports = nodes // 42 * 120
            result = subprocess.run(
                ["time", "-f", "%M", BUILD / "tests/bench/replay", str(ports),
                 settings], capture_output=True, check=True)
            times.append(float(result.stdout))
            sizes.append(int(result.stderr) / ports)
    per_port(report, "The collector at 48,000 nodes, against 4,800", *times,
             "ns")
    per_port(report, "Its memory", *sizes, "KB")


def measure(fabric: Union[Topology, Path], report: Report) -> None:
    against_rivals(fabric, report)
    growth(report)
    collector_alone(report)

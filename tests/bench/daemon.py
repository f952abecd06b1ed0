# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd with a noisy day in its database."""
import asyncio
import contextlib
import json
import random
import re
import shutil
import sqlite3
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Iterable, Union

from harness.browser import Page, chromium
from harness.daemon import Daemon, query
from harness.lab import Lab
from harness.opensm import OpenSM
from harness.process import BUILD, SOURCE, wait_for
from harness.topology import Node, Topology
from harness.web import fetch

from . import large_fabric
from .report import Report, resident
from .tools import inject_errors, seconds

NOISY_PORTS, SWEEPS_A_DAY, DAY_MS = 350, 2880, 86400000


def write_noisy_day(path: Path, links: list[dict]) -> None:
    """In schema 1. Every other port is past its limit."""
    now = int(time.time()) * 1000
    ends = [json.dumps({"port": link["port"], "peer": link["peer"]})[1:-1]
            for link in links]
    rows = ((now - n * 30000, f'{{"type":"errors","seq":'
             f'{(SWEEPS_A_DAY - n) * len(ends) + i + 1},"time":'
             f'{now // 1000 - n * 30}.0,"interval":30.0,{end},"delta":'
             f'{{"SymbolErrorCounter":{1 + i % 2 * 20}}},"flags":[],'
             '"run":"00000001"}')
            for n in range(SWEEPS_A_DAY, 0, -1) for i, end in enumerate(ends))
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.executescript((SOURCE / "tests/stored/history-1.sql").read_text())
        db.execute("DELETE FROM events")
        db.executemany("INSERT INTO events VALUES (?, 'errors', ?)", rows)
        db.execute("UPDATE extent SET begin_time = ?, end_time = ?",
                   [now - 30 * DAY_MS, now])


def add_29_days(path: Path) -> None:
    columns = ", ".join(row[1] for row in
                        query(path, "PRAGMA table_info(errors)")[2:])
    query(path, f"""
        WITH days(n) AS (SELECT 1 UNION SELECT n + 1 FROM days WHERE n < 29)
        INSERT INTO errors SELECT ends, time - n * {DAY_MS}, {columns}
        FROM errors, days ORDER BY 1, 2""")


def metric(daemon: Daemon, name: str) -> float:
    text = fetch(daemon.address, "/metrics", counters="none", ports="hosts")
    return float(re.search(rf"^{name} (.*)", text.text, re.M)[1])


def cpu_seconds(daemon: Daemon) -> float:
    return sum(int(path.read_text().split()[0]) for path in Path(
        f"/proc/{daemon.process.pid}/task").glob("*/schedstat")) / 1e9


async def storm(address: str, cases: list[tuple[str, bytes]],
                at_a_time: int = 200) -> float:
    """The slowest of these requests. All must be right."""
    async def ask() -> float:
        slowest = 0.0
        for path, expected in waiting:
            start = time.perf_counter()
            reader, writer = await asyncio.open_connection(*address.split(":"))
            writer.write(f"GET {path} HTTP/1.0\r\n\r\n".encode())
            if expected not in (reply := await reader.read()):
                raise RuntimeError(f"{path}: {reply!r}")
            writer.close()
            slowest = max(slowest, time.perf_counter() - start)
        return slowest
    waiting = iter(cases)
    return max(await asyncio.gather(*(ask() for _ in range(at_a_time))))


def measure_requests(daemon: Daemon, sm: OpenSM, hosts: dict[str, bool],
                     report: Report) -> None:
    names = list(hosts) * (5000 // len(hosts) + 1)
    for route, answers in (("check", [b"\r\nok\n", b"\r\ndrain: "]),
                           ("diagnose", [b"Status: 0", b'"drain":true'])):
        sm.sweep()
        with subprocess.Popen(["curl", "-s", "--noproxy", "*", "-o",
                               "/dev/null", f"{daemon.address}/metrics"]):
            slowest = asyncio.run(storm(daemon.address, [
                (f"/{route}?node={name}", answers[hosts[name]])
                for name in names[:5000]]))
        report.at_most(f"Slowest of 5,000 /{route}", slowest, 1, "s",
                       "200 at a time, during a scrape")


def measure_judging(daemon: Daemon, sm: OpenSM, report: Report) -> None:
    def sweep() -> tuple[float, float, float]:
        before = metric(daemon, "ibwatch_judgements_total")
        duration = sm.sweep()["duration"]
        wait_for(lambda: metric(daemon, "ibwatch_judgements_total") > before)
        fetch(daemon.address, "/metrics")
        return (metric(daemon, "ibwatch_judgement_duration_seconds"),
                duration, resident(daemon.process))
    ours, theirs, memory = zip(*(sweep() for _ in range(16)))
    report.at_most("One judgement, of a sweep", median(ours) / median(theirs),
                   0.15, "x", f"{median(ours) * 1000:.0f} ms against "
                   f"{median(theirs) * 1000:.0f} ms")
    report.at_most("Memory of the daemon", resident(daemon.process, "VmHWM"),
                   150, "MB", "the peak that was resident")
    report.at_most("The same, later against earlier",
                   max(memory[8:]) / max(memory[:8]), 1.1, "x",
                   "in sweeps 9 to 16 against 1 to 8, each with a scrape")


def measure_page(daemon: Daemon, report: Report) -> None:
    def load() -> float:
        start = time.perf_counter()
        page.open(daemon).shows(".switch", "")
        return time.perf_counter() - start
    with chromium() as driver:
        page = Page(driver)
        report.at_most("The page, until it is usable",
                       max(load() for _ in range(3)), 2, "s",
                       "the slowest of three loads, with findings and picture")


def fill_busy_day(db: Path) -> None:
    """Repeats the last step for a day, with every port loaded and one in ten
    stalled for up to a tenth of the time, and has the routes be that old."""
    [(step, end)] = query(db, "SELECT id, max(to_time) FROM steps")
    rows = query(db, "SELECT id % 65536, length(data) FROM samples"
                 " WHERE id / 65536 = ?", step)
    draw = random.Random(1).randrange
    pool = b"".join((draw(1000) | 1000 << 10
                     | (i % 10 == 0) * draw(99) << 30
                     | 3 << 40 | 7 << 43).to_bytes(6, "little")
                    for i in range(10000))
    with contextlib.closing(sqlite3.connect(db)) as opened, opened:
        opened.execute("UPDATE routes SET time = time - ?", [DAY_MS])
        for n in range(SWEEPS_A_DAY // 10, 0, -1):
            step = opened.execute(
                "INSERT INTO steps VALUES (NULL, 0, ?, ?)",
                [end - n * 300000, end - (n - 1) * 300000]).lastrowid
            opened.executemany("INSERT INTO samples VALUES (?, ?)", [
                (step * 65536 + row, pool[6 * draw(9000):][:size])
                for row, size in rows])


def measure_sweeps(daemon: Daemon, sm: OpenSM, links: list[dict],
                   report: Report) -> None:
    def sweep(errors: int) -> tuple[float, float]:
        sm.sim.set(host[port["num"]], SymbolErrorCounter=errors)
        before = cpu_seconds(daemon)
        duration = sm.sweep()["duration"]
        daemon.has_stored(sm.status())
        fetch(daemon.address, "/check", node="lid:1")  # awaits the judgement
        time.sleep(0.5)
        return cpu_seconds(daemon) - before, duration

    def cost(errors: Iterable[int]) -> tuple[float, str]:
        ours, theirs = map(median, zip(*map(sweep, errors)))
        return (ours / theirs,
                f"{ours * 1000:.0f} ms against {theirs * 1000:.0f} ms")
    port = links[0]["port"]
    host = Node(port["name"], int(port["guid"], 16), 0, False, 0)
    ratio, times = cost(range(1, 12))
    report.at_most("CPU for a sweep with a new error, of that sweep", ratio,
                   0.15, "x", times)


def measure_many_jobs(daemon: Daemon, links: list[dict], sweep: float,
                      report: Report) -> None:
    """Each job has hosts of its own, and began at some time in the day."""
    def job() -> tuple[str, bytes]:
        return (f"/job?format=text&since=@{time.time() - rng.uniform(60, 8e4)}"
                "&node=" + ",".join(rng.sample(hosts, rng.randint(1, 16))),
                b" 200 OK\r\n")

    async def others() -> float:
        slowest = 0.0
        while not jobs.done():
            slowest = max(slowest, await loop.run_in_executor(None, look))
            await asyncio.sleep(0.25)
        return slowest

    def look() -> float:
        start = time.perf_counter()
        for path, arguments in [("/check", {"node": hosts[0]}), ("/", {}),
                                ("/diagnose", {}), ("/history", end)]:
            if fetch(daemon.address, path, **arguments).status != 200:
                raise RuntimeError(path)
        return time.perf_counter() - start
    rng = random.Random(1)
    hosts = sorted({r["port"]["name"].split()[0] for r in links
                    if "Mellanox" not in r["port"]["name"]})
    end = {"node": links[0]["port"]["guid"], "port": links[0]["port"]["num"]}
    cases = [job() for _ in range(2000)]
    with contextlib.closing(asyncio.new_event_loop()) as loop:
        start, cpu = time.perf_counter(), cpu_seconds(daemon)
        jobs = loop.create_task(storm(daemon.address, cases, 400))
        slowest = loop.run_until_complete(others())
        jobs.result()
    took = time.perf_counter() - start
    report.at_most("2,000 /job, 400 at a time, in sweeps", took / sweep, 5,
                   "x", f"{took:.1f} s against {sweep:.2f} s, with "
                   f"{cpu_seconds(daemon) - cpu:.1f} s of CPU")
    report.at_most("/check and the page's requests meanwhile", slowest, 1, "s",
                   "the slowest round of four")


def measure_job(lab: Lab, sm: OpenSM, links: list[dict],
                report: Report) -> None:
    daemon = lab.daemon(sm, db="traffic.db").start()
    sweeps = [sm.sweep()["duration"] for _ in range(3)]
    wait_for(lambda: query(daemon.db, "SELECT 1 FROM steps, routes LIMIT 1"))
    inject_errors(sm)
    measure_sweeps(daemon, sm, links, report)
    daemon.has_stored(sm.status())
    daemon.stop()
    before = daemon.db.stat().st_size
    fill_busy_day(daemon.db)
    report.at_most("A day of traffic on disk",
                   (daemon.db.stat().st_size - before) / 1e6, 80, "MB",
                   "with all ports busy")
    hosts = [r["port"]["guid"] for r in links[::len(links) // 1000 or 1]]
    ours = seconds([BUILD / "ibwatch", "--socket", sm.socket, "job", "--db",
                    daemon.db, *hosts[:1000]], 5)
    report.at_most("job for 1,000 hosts and a day, of a sweep",
                   ours / median(sweeps), 1, "x", f"{ours * 1000:.0f} ms "
                   f"against {median(sweeps) * 1000:.0f} ms")
    daemon.start().wait_until_said("recording to")
    measure_many_jobs(daemon, links, median(
        sm.sweep()["duration"] for _ in range(5)), report)
    daemon.stop()


def measure_month(lab: Lab, day: Daemon, sm: OpenSM, host: str,
                  report: Report) -> None:
    def judgement(daemon: Daemon) -> float:
        before = metric(daemon, "ibwatch_judgements_total")
        sm.sweep()
        wait_for(lambda: metric(daemon, "ibwatch_judgements_total") > before)
        return metric(daemon, "ibwatch_judgement_duration_seconds")

    def costs(daemon: Daemon) -> list[float]:
        start = time.perf_counter()
        daemon.start().check(host)
        found = [time.perf_counter() - start,
                 median(judgement(daemon) for _ in range(5)),
                 resident(daemon.process, "VmHWM")]
        daemon.stop()
        return found + [seconds([BUILD / "ibwatch", "--socket", sm.socket,
                                 "diagnose", host, "--db", daemon.db], 1)]
    month = lab.daemon(sm, db="month.db")
    add_29_days(Path(shutil.copy(day.db, month.db)))
    rounds = [(costs(day), costs(month)) for _ in range(3)]
    for i, (what, unit) in enumerate([
            ("The start", "s"), ("A judgement", "s"), ("Memory", "MB"),
            ("diagnose NODE --db", "s")]):
        one, thirty = (median(pair[n][i] for pair in rounds) for n in (0, 1))
        report.at_most(f"{what}, with 30 noisy days", thirty / one, 1.2, "x",
                       f"{thirty:.3g} {unit} against {one:.3g} with one")
    month.db.unlink()


def measure(fabric: Union[Topology, Path], report: Report) -> None:
    with Lab(fabric) as lab:
        sm = lab.opensm(sweep_interval=0, syslog=False,
                        settings="[log]\nto = opensm").start()
        links = [r for r in sm.records("links", "--cas-only")
                 if r["state"] == "up"
                 and "Aggregation" not in r["port"]["name"]]
        measure_job(lab, sm, links, report)
        noisy = links[::max(len(links) // NOISY_PORTS, 1)][:NOISY_PORTS]
        daemon = lab.daemon(sm)
        write_noisy_day(daemon.db, noisy)
        before, start = daemon.db.stat().st_size, time.perf_counter()
        daemon.start().wait_until_said("recording to")
        wait_for(lambda: time.sleep(0.5) or query(
            daemon.db, "PRAGMA auto_vacuum") == [(2,)], "the migration", 600)
        migration = time.perf_counter() - start
        daemon.stop()
        report.at_most("A noisy day on disk", daemon.db.stat().st_size / 1e6,
                       60, "MB", f"from {before / 1e6:.0f} MB in schema 1, "
                       f"migrated in {migration:.0f} s")

        measure_month(lab, daemon, sm, noisy[1]["port"]["guid"], report)
        daemon.start().wait_until_said("recording to")
        bad = {r["port"]["guid"] for r in noisy if daemon.check(
            r["port"]["guid"]).startswith("drain")}
        if not {r["port"]["guid"] for r in noisy[1::2]} <= bad:
            raise RuntimeError("the noisy ports have no findings")
        hosts = {r["port"]["guid"]: daemon.check(
            r["port"]["guid"]).startswith("drain") for r in links}
        measure_requests(daemon, sm, hosts, report)
        measure_judging(daemon, sm, report)
        measure_page(daemon, report)
    large_fabric.measure(report)

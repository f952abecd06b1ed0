# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd's database: through kills, restarts and a bad disk."""
import collections
import contextlib
import json
import os
import random
import signal
import sqlite3
import subprocess
import time

import pytest

from harness.daemon import query
from harness.opensm import ibwatch, records
from harness.process import BUILD, SOURCE, wait_for
from harness.web import fetch

NO_SOCKET = "--socket", "/nonexistent"


def caught_up(daemon, sm):
    daemon.has_stored(sm.status())


def totals(*words):
    result = ibwatch(*words, "--json")
    assert result.returncode == 0, result.stderr
    return {(r["port"]["name"], r["port"]["num"]): r["total"]["PortRcvErrors"]
            for r in records(result) if "PortRcvErrors" in r["total"]}


def stored(db, *words):
    return totals(*NO_SOCKET, "errors", "--db", db, *words)


class Injector:
    def __init__(self, sm, t, seed=0):
        self.sm, self.rng = sm, random.Random(seed)
        self.ports = [leaf[n] for leaf in (t.leaf1, t.leaf2) for n in (1, 2)]
        self.totals = collections.Counter()

    def sweep(self):
        for port in self.ports:
            key = port.node.name, port.num
            self.totals[key] += self.rng.randint(1, 50)
            self.sm.sim.set(port, PortRcvErrors=self.totals[key])
        self.sm.sweep()


@pytest.mark.parametrize("seed", range(3))
def test_kills_lose_and_double_nothing(lab, sm, t, seed):
    rng, faults = random.Random(seed), Injector(sm, t, seed)
    daemon = lab.daemon(sm).start()
    restarts = 0
    for _ in range(40):
        faults.sweep()
        time.sleep(rng.random() ** 3 / 50)  # a random moment
        daemon.stop(signal.SIGKILL)
        if rng.random() < 0.3:
            faults.sweep()
        if rng.random() < 0.9:
            daemon.launch()
            continue
        # What the backlog alone holds dies with OpenSM.
        caught_up(daemon.start(), sm)
        sm.console("perfmgr sweep")
        sm.stop(signal.SIGKILL)
        sm.start()
        caught_up(daemon, sm)
        restarts += 1
    daemon.wait_until_said("listening")
    caught_up(daemon, sm)
    assert stored(daemon.db) == faults.totals
    assert restarts and query(daemon.db, "SELECT count(*) FROM events WHERE "
                              "type = 'gap'") == [(restarts,)]
    assert "the history has" in sm.ibwatch("diagnose", "--db",
                                           daemon.db).stdout


def test_database_and_backlog_join_without_a_seam(lab, sm, t):
    faults, daemon = Injector(sm, t), lab.daemon(sm).start()
    faults.sweep()
    sm.sim.set(t.cn003[1], SymbolErrorCounter=5000)
    faults.sweep()
    caught_up(daemon, sm)
    assert daemon.stop() == 0
    old = dict(faults.totals)
    faults.sweep()
    live = "--socket", sm.socket, "errors"
    assert totals(*live, "--db", daemon.db) == faults.totals
    assert totals(*live, "--since", "1h") == faults.totals
    assert stored(daemon.db, "--since", "7d") == old
    assert set(stored(daemon.db, "leaf2")) == {("leaf2", 1), ("leaf2", 2)}
    wait_for(lambda: not stored(daemon.db, "--since", "1s"))
    sm.stop()
    sm.start()
    assert not any(f["drain"] for f in sm.records("diagnose"))
    [finding] = sm.records("diagnose", "cn003", "--db", daemon.db)
    assert finding["drain"] and "counted 5000 symbol errors" in str(finding)


def test_old_events_are_forgotten(lab, sm, t):
    daemon = lab.daemon(sm, "--keep", "2s").start()
    Injector(sm, t).sweep()
    wait_for(lambda: stored(daemon.db))
    wait_for(lambda: sm.sweep() and not stored(daemon.db))


def test_a_full_disk_loses_nothing(lab, sm, t):
    disk = lab.directory / "disk"
    disk.mkdir()
    daemon = lab.daemon(sm, db="disk/history.db", before=(
        "unshare", "-m" if os.geteuid() == 0 else "-Urm", "sh", "-c",
        'mount -t tmpfs -o size=1m disk "$0" && exec "$@"', disk)).start()
    home, faults = lab.directory, Injector(sm, t)
    filler = f"/proc/{daemon.process.pid}/root{disk}/filler"
    faults.sweep()
    daemon.wait_until_said("recording to")
    subprocess.run(["cp", "/dev/zero", filler], stderr=subprocess.DEVNULL)
    faults.sweep()
    daemon.wait_until_said("not recording.*the disk is full")
    wait_for(lambda: "history_recording 0"
             in fetch(daemon.address, "/metrics").text)
    faults.sweep()
    os.unlink(filler)
    daemon.wait_until_said("(?s)full.*recording to")

    def copy_is_whole():
        subprocess.run(["cp", filler.replace("filler", "history.db"), home])
        return [r["total"]["PortRcvErrors"] for r in records(ibwatch(
            *NO_SOCKET, "--json", "errors", "--db", home / "history.db"))
        ] == sorted(faults.totals.values(), reverse=True)
    wait_for(copy_is_whole)


def schema_1(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            (SOURCE / "tests/stored/history-1.sql").read_text())
    return path


def test_stored_files_of_format_1(tmp_path):
    expected = {("leaf1", 2): 4200}
    assert stored(schema_1(tmp_path / "db")) == expected
    dump = "--from", SOURCE / "tests/stored/dump-1.jsonl"
    assert totals(*dump, "errors") == expected
    finding = json.loads(ibwatch(*dump, "--json", "diagnose").stdout)
    assert finding["peer"]["name"] == "cn002 mlx5_0"


def overwrite(db, offset):
    with db.open("r+b") as file:
        file.seek(offset)
        file.write(b"\x55" * 4096)


@pytest.mark.parametrize("spoil, message", [
    (lambda db: query(db, "PRAGMA user_version = 99"), "newer ibwatch"),
    (lambda db: query(db, "PRAGMA application_id = 7"), "not a history"),
    (lambda db: overwrite(db, 0), "damaged"),
    (lambda db: overwrite(db, 4096), "damaged")])
def test_a_bad_database_is_left_alone(tmp_path, spoil, message):
    db = schema_1(tmp_path / "db")
    spoil(db)
    before = db.read_bytes()
    for words in (["ibwatchd", "--listen", "127.0.0.1:0"],
                  ["ibwatch", "errors"]):
        result = subprocess.run(
            [BUILD / words[0], *words[1:], *NO_SOCKET, "--db", db],
            capture_output=True, text=True, timeout=60)
        assert result.returncode == 3 and message in result.stderr
    assert db.read_bytes() == before


def test_one_writer_at_a_time(lab, sm):
    first = lab.daemon(sm).start()
    second = subprocess.run(first.command, capture_output=True, text=True)
    assert second.returncode == 3 and "another ibwatchd" in second.stderr

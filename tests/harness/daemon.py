# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd on a port of loopback that it keeps through restarts."""
import contextlib
import os
import re
import signal
import sqlite3
import subprocess
from pathlib import Path
from typing import Any, Callable, Iterator, Optional

from .findings import by_place
from .process import BUILD, PATIENCE, SOURCE, spawn, stop, wait_for
from .web import fetch, fetch_json, free_address


def query(db: Path, text: str, *parameters: object) -> list[tuple]:
    with contextlib.closing(sqlite3.connect(db, timeout=PATIENCE)) as opened:
        with opened:
            return opened.execute(text, parameters).fetchall()


@contextlib.contextmanager
def stalled(db: Path) -> Iterator[None]:
    """Nothing is stored meanwhile, as on a disk that is slow or full."""
    with contextlib.closing(sqlite3.connect(db, timeout=PATIENCE)) as opened:
        opened.execute("BEGIN IMMEDIATE")
        yield


def from_sql(path: Path, version: int) -> Path:
    """Writes the stored database of a schema."""
    with contextlib.closing(sqlite3.connect(path)) as db:
        db.executescript(
            (SOURCE / f"tests/stored/history-{version}.sql").read_text())
    return path


class Daemon:
    def __init__(self, socket: Path, db: Optional[Path], *options: object,
                 before: tuple = ()) -> None:
        self.db = db
        self.output = socket.with_name("ibwatchd.out")
        self.command = [*before, BUILD / "ibwatchd", "--socket", socket,
                        *(["--db", db] if db else []), *options]
        self.address = free_address()
        self.process: Optional[subprocess.Popen] = None

    def launch(self, **options: Any) -> None:
        harmless = Path(__file__).with_name("tsan.supp")
        options["env"] = dict(options.get("env") or os.environ,
                              TSAN_OPTIONS=f"suppressions={harmless}")
        with self.output.open("w") as output:
            self.process = spawn(self.command + ["--listen", self.address],
                                 stderr=output, **options)

    def start(self, **options: Any) -> "Daemon":
        self.launch(**options)
        self.wait_until_said("listening on")
        fetch(self.address, "/")  # which waits for the first judgement
        return self

    def wait_until_said(self, pattern: str) -> re.Match:
        def said() -> Optional[re.Match]:
            if self.process.poll() is not None:
                raise RuntimeError(self.output.read_text())
            return re.search(pattern, self.output.read_text())
        return wait_for(said, pattern)

    def report(self, **arguments: Any) -> dict:
        return fetch_json(self.address, "/diagnose", format="report",
                          **arguments)

    def check(self, node: str) -> str:
        answer = fetch(self.address, "/check", node=node)
        if answer.status != 200:
            raise RuntimeError(answer.text)
        return answer.text

    def finds(self, expected: dict, verdict: str = "") -> dict:
        """Waits for a report with these findings, and returns it."""
        def found() -> Optional[dict]:
            last[:] = [self.report()]
            right = (by_place(last[0]["findings"]) == expected
                     and (last[0]["verdict"] == verdict if verdict
                          else last[0]["verdict"] != "UNKNOWN"))
            return last[0] if right else None
        last: list[dict] = []
        try:
            return wait_for(found)
        except TimeoutError:
            raise AssertionError(f"{last} is not {expected}") from None

    def has_stored(self, status: dict) -> None:
        """Waits until the database has all events up to this status."""
        wait_for(lambda: query(self.db, "SELECT run, seq FROM extent")
                 == [(status["run"], status["seq"])], "the recorder")

    def has_stored_judgement(self, after: float) -> None:
        wait_for(lambda: query(self.db, "SELECT 1 FROM extent WHERE"
                               " findings_time > ?", round(1000 * after)),
                 "the recorder")

    def stop(self, how: int = signal.SIGTERM) -> int:
        process, self.process = self.process, None
        return stop(process, how)

    def close(self) -> None:
        if self.process and self.stop():
            raise RuntimeError(self.output.read_text())


def small_disk(new_daemon: Callable, home: Path, db: Path, spare: int,
               *options: str) -> tuple[Daemon, Path]:
    """A daemon with its own file system, and a path to that from outside."""
    disk = home / "disk"
    disk.mkdir()
    daemon = new_daemon(*options, db=disk / db.name, before=(
        "unshare", "-m" if os.geteuid() == 0 else "-Urm", "sh", "-c",
        f'mount -t tmpfs -o size={db.stat().st_size + spare} disk "$0" && '
        'cp "$1" "$0" && shift && exec "$@"', disk, db))
    return daemon, Path(f"/proc/{daemon.process.pid}/root{disk}") / db.name

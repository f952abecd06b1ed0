# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatch-poller on the simulator. It makes a pass only when it is told to."""
import contextlib
import signal
import subprocess
from pathlib import Path
from typing import Any, Iterator, NamedTuple, Optional

from .devlog import with_private_dev
from .opensm import RUNTIME, SANITIZERS, Collector, OpenSM
from .process import BUILD, PATIENCE, spawn, stop, wait_for
from .simulator import Simulator
from .topology import Node


class Packet(NamedTuple):
    time: float
    in_flight: int
    smps_in_flight: int
    lid: int
    p_key_index: int
    umad: int
    data: bytes

    @property
    def is_smp(self) -> bool:
        return self.data[1] & 0x7f == 1

    @property
    def attribute(self) -> int:
        return int.from_bytes(self.data[16:18], "big")


class Poller(Collector):
    """`manager` is the OpenSM beside it, which does not read counters."""

    def __init__(self, sim: Simulator, directory: Path, host: Optional[Node],
                 manager: Optional[OpenSM] = None, settings: str = "",
                 syslog: bool = True, wiretap: bool = True) -> None:
        super().__init__(sim, directory, host, settings, syslog)
        self.manager, self.wiretap = manager, wiretap
        self.kind_of_pass = signal.SIGUSR1
        self.output = self.log = directory / "poller.out"
        self.diags = directory / "ibdiag.conf"
        self.sysfs = directory / "sysfs"
        self.options: list = []

    def configure(self, settings: str) -> None:
        super().configure("[poller]\ninterval = 100\nqueries_per_second = off"
                          f"\nname_map = /dev/null\n{settings}")

    def rewrite(self, **rules: int) -> None:
        """Has tests/plugins/wiretap.c change replies, from the next pass."""
        (self.directory / "rules").write_text(
            " ".join(f"{word}={value}" for word, value in rules.items()))

    def environment(self) -> dict:
        env = self.sim.environment(self.host)
        tap = BUILD / "tests/.libs/libwiretap.so" if self.wiretap else ""
        if self.sysfs.exists():
            tap = f"{tap} {BUILD}/tests/.libs/libsysfs.so"
        return {**env, **SANITIZERS, "FAKE_SYSFS": str(self.sysfs),
                "WIRETAP": str(self.directory / "rules"),
                "LD_PRELOAD": f"{RUNTIME} {tap} {env['LD_PRELOAD']}",
                "WIRETAP_LOG": str(self.directory / "packets"),
                "IBWATCH_DIAGS_SETTINGS": str(self.diags)}

    def launch(self, *before: str) -> "Poller":
        env = self.environment()
        command = [*before, "env", f"LD_PRELOAD={env.pop('LD_PRELOAD')}",
                   BUILD / "ibwatch-poller", "--config", self.settings,
                   *self.options]
        if self.syslog:
            command = with_private_dev(self.directory / "dev", command)
        with self.output.open("w") as output:
            self.process = spawn(command, env=env, cwd=self.directory,
                                 stdout=output, stderr=subprocess.STDOUT)
        return self

    def run(self, *options: Any) -> subprocess.CompletedProcess:
        """For a poller that is to end by itself."""
        return subprocess.run(
            [BUILD / "ibwatch-poller", "--config", self.settings, *options],
            env=self.environment(), cwd=self.directory, text=True,
            capture_output=True, timeout=PATIENCE)

    def start(self, warm: bool = True) -> "Poller":
        self.client = self.launch().connect()
        if warm:
            wait_for(lambda: self.status()["sweeps"], "the first pass")
            self.client.catch_up()
            self.sweep()
        return self

    def stop(self, how: int = signal.SIGTERM) -> int:
        if self.client:
            self.client.close()
        process, self.process, self.client = self.process, None, None
        return stop(process, how)

    def start_sweep(self) -> None:
        self.process.send_signal(self.kind_of_pass)

    def rediscover(self) -> None:
        if self.manager:
            self.manager.rediscover()
        self.kind_of_pass = signal.SIGHUP
        self.sweep()
        self.kind_of_pass = signal.SIGUSR1

    @contextlib.contextmanager
    def looking_away(self) -> Iterator[None]:
        with self.manager.looking_away():
            yield

    def packets(self) -> list[Packet]:
        rows = (self.directory / "packets").read_text().split("\n")[:-1]
        return [Packet(int(time) / 1e9, *map(int, more), bytes.fromhex(data))
                for time, *more, data in map(str.split, rows)]

    def whole_pass(self) -> list[Packet]:
        """Makes a pass, waits for its routes too, and returns its packets."""
        def is_resting() -> bool:
            return self.status()["activity"] == "resting"
        wait_for(is_resting)
        (self.directory / "packets").write_text("")
        self.sweep()
        wait_for(is_resting)
        return self.packets()

    def own_log(self) -> list[str]:
        return [line.removeprefix("ibwatch: ") for line
                in self.output.read_text().splitlines()
                if line.startswith("ibwatch: ")]

    def live(self, *words: Any) -> subprocess.CompletedProcess:
        return self.ibwatch(*words, "--live", env=self.environment(),
                            cwd=self.directory)

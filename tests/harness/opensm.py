# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""One OpenSM with the plugin. Counters are read only when it is told to."""
import contextlib
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Iterator, Optional

from .client import Client
from .devlog import LogDaemon, with_private_dev
from .process import BUILD, PATIENCE, asleep, spawn, stop, wait_for
from .simulator import Simulator
from .topology import Node

OPTIONS = {
    "perfmgr": "TRUE",
    "perfmgr_log_errors": "FALSE",
    "event_plugin_name": "ibwatch",
    "perfmgr_sweep_time_s": 3600,
    "console": "local",
    "force_log_flush": "TRUE",
    "fsync_high_avail_files": "FALSE",
}
PROMPT = "OpenSM $ "
# A sanitizer's library, if the plugin was built with one.
RUNTIME = os.environ.get("IBWATCH_PRELOAD", "")
SANITIZERS = {
    # OpenSM's own leaks and races are not ours to report.
    "ASAN_OPTIONS": "detect_leaks=0 suppressions="
                    + str(Path(__file__).with_name("asan.supp")),
    # Its symbolizer deadlocks with the simulator's library; use addr2line.
    "TSAN_OPTIONS": "exitcode=0 symbolize=0 detect_deadlocks=0",
}


def query_limit(sim: Simulator) -> int:
    """A stock OpenSM can hang at its limit, so a small fabric's sweep, of two
    queries a port, fits below it. It is never as many as fill a socket, about
    160: then OpenSM and ibsim deadlock."""
    return 128 if sim.ports <= 64 else 8


class Collector:
    """What the plugin and the poller have in common."""
    output: Path

    def __init__(self, sim: Simulator, directory: Path, host: Optional[Node],
                 settings: str, syslog: bool) -> None:
        self.sim, self.directory, self.host = sim, directory, host
        self.socket = directory / "ibwatch.sock"
        self.settings = directory / "ibwatch.conf"
        self.client: Optional[Client] = None
        self.process: Optional[subprocess.Popen] = None
        (directory / "dev").mkdir(parents=True)
        self.syslog = LogDaemon(directory / "dev/log") if syslog else None
        self.configure(settings)

    def configure(self, settings: str) -> None:
        new = self.settings.with_suffix(".new")
        new.write_text(f"[socket]\npath = {self.socket}\n{settings}")
        new.replace(self.settings)

    def _try_connect(self) -> Optional[Client]:
        if self.process.poll():
            raise RuntimeError(self.output.read_text())
        try:
            return Client(self.socket)
        except (FileNotFoundError, ConnectionError):
            return None

    def connect(self) -> Client:
        return wait_for(self._try_connect, "the socket")

    def status(self) -> dict:
        return self.client.status()

    def sweep(self) -> dict:
        """Has the counters read, and returns the event that ends the sweep."""
        status = self.status()
        number = status["sweeps"] + status["sweeping"] + 1
        self.start_sweep()
        return self.client.wait(
            lambda e: e["type"] == "sweep" and e["number"] >= number)

    def messages(self) -> list[tuple[int, str]]:
        """What syslog has had from us since the last call."""
        wait_for(lambda: not self.client
                 or not self.status()["log_lines_waiting"], "the log")
        return self.syslog.take()

    def lines(self) -> list[str]:
        return [text for _, text in self.messages()]

    def events(self) -> list[dict]:
        """The new events but for sweeps, less the members that vary."""
        return [{key: value for key, value in event.items()
                 if key not in ("seq", "time", "interval")}
                for event in self.client.take() if event["type"] != "sweep"]

    def ibwatch(self, *words: object, **options: Any):
        return ibwatch("--socket", self.socket, *words, **options)

    def records(self, *words: object) -> list[dict]:
        return records(self.ibwatch("--json", *words))

    def races(self) -> list[str]:
        return []

    def close(self) -> None:
        try:
            if self.process and (status := self.stop()):
                raise RuntimeError(f"it ended with status {status}:\n"
                                   + self.output.read_text())
            if races := self.races():
                raise RuntimeError("".join(races))
        finally:
            if self.syslog:
                self.syslog.close()


class OpenSM(Collector):
    def __init__(self, sim: Simulator, directory: Path, host: Optional[Node],
                 settings: str = "", syslog: bool = True,
                 env: Optional[dict] = None, preload: str = "",
                 **options: Any) -> None:
        super().__init__(sim, directory, host, settings, syslog)
        self.log = directory / "opensm.log"
        self.output = directory / "opensm.out"
        self.env, self.preload = env or {}, preload
        self.private_dev = syslog
        options = {
            **OPTIONS, "log_file": self.log, "dump_files_dir": directory,
            "perfmgr_max_outstanding_queries": query_limit(sim),
            "node_name_map_name": "/dev/null",
            "event_plugin_options": f"--ibwatch-config={self.settings}",
            **options}
        (directory / "opensm.conf").write_text("".join(
            f"{key} {value}\n" for key, value in options.items()
            if value is not None))

    def launch(self, *arguments: str, before: tuple = ()) -> "OpenSM":
        env = self.sim.environment(self.host)
        preload = f"{RUNTIME} {self.preload} {env.pop('LD_PRELOAD')}"
        env.update(OSM_CACHE_DIR=str(self.directory),
                   OSM_TMP_DIR=str(self.directory),
                   LD_LIBRARY_PATH=f"{BUILD}/.libs:{BUILD}/tests/.libs")
        env.update(SANITIZERS, **self.env)
        env["TSAN_OPTIONS"] += f" log_path={self.directory}/races"
        command = [*before, "env", f"LD_PRELOAD={preload}",
                   os.environ.get("IBWATCH_OPENSM", "opensm"),
                   "-F", self.directory / "opensm.conf", *arguments]
        if self.private_dev:
            command = with_private_dev(self.directory / "dev", command)
        with self.output.open("w") as output:
            self.process = spawn(command, stdin=subprocess.PIPE, env=env,
                                 stdout=output, stderr=subprocess.STDOUT,
                                 cwd=self.directory)
        return self

    def start(self, warm: bool = True) -> "OpenSM":
        """Returns when the topology is known and, if warm, every baseline."""
        if not self.process:
            self.launch()
        self.client = self.connect()
        wait_for(lambda: self.status()["topology_age"] is not None,
                 "a topology", 5 * PATIENCE)
        if warm:
            self.warm_up()
        return self

    def start_beside(self, master: "OpenSM") -> "OpenSM":
        """Until it has found its own port, an OpenSM ignores the master's
        SMInfo query. ibsim times nothing out, so that sweep would not end."""
        with master.looking_away():
            self.start()
        master.rediscover()
        return self

    def warm_up(self) -> None:
        """The first pass asks what each port can do, and has no event."""
        def read_once() -> bool:
            status = self.status()
            if not (status["sweeps"] or status["sweeping"]):
                self.console("perfmgr sweep")
                time.sleep(0.03 + status["ports"] / 20000)
            return status["sweeps"] > 0 and not status["sweeping"]
        wait_for(read_once, "the first readings")
        self.sweep()
        if self.status()["ports_missing"]:
            self.sweep()

    def has_console(self) -> bool:
        return self.process.poll() is None and PROMPT in self.output.read_text(
            errors="replace")

    def rest(self) -> None:
        """Ends the counter sweeps. A stock OpenSM cannot exit during one, and
        the simulator's library crashes on a reply that comes as it exits."""
        self.console("perfmgr disable")
        wait_for(lambda: "Sleeping" in self.console("perfmgr"), "a pause")
        self.settle()

    def stop(self, how: int = signal.SIGTERM) -> int:
        if how == signal.SIGTERM and self.has_console():
            self.rest()
        if self.client:
            self.client.close()
        process, self.process, self.client = self.process, None, None
        status = stop(process, how)
        process.stdin.close()
        if status:
            attached = self.sim.command("Attached")
            for slot in re.findall(rf"Client (\d+): pid {process.pid} ",
                                   attached):
                self.sim.command(f"X {slot}")
        return status

    def races(self) -> list[str]:
        """ThreadSanitizer's reports that have the plugin in a stack."""
        return [report for file in self.directory.glob("races.*")
                for report in file.read_text().split("=" * 18)
                if re.search(r"lib(ibwatch|faulty)\.so", report)]

    def console(self, line: str) -> str:
        def prompts() -> list[str]:
            return self.output.read_text(errors="replace").split(PROMPT)
        before = len(wait_for(lambda: prompts()[1:], "the console"))
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        return wait_for(lambda: prompts()[before:-1], line)[0]

    def start_sweep(self) -> None:
        self.console("perfmgr sweep")

    def rediscover(self) -> None:
        """Returns when a master has looked at the fabric as it is now."""
        def is_new() -> bool:
            status = self.status()
            return status["uptime"] - status["topology_age"] > asked
        # The first may end a discovery that had already begun.
        for _ in range(2):
            asked = self.status()["uptime"] + 0.001
            time.sleep(0.003)
            self.console("resweep heavy")
            wait_for(is_new, "a new topology")
        # One that is still queued would see the next change half made.
        self.settle()

    def settle(self) -> None:
        wait_for(lambda: asleep(self.process, self.sim.process), "quiet")

    @contextlib.contextmanager
    def looking_away(self) -> Iterator[None]:
        """No discovery runs, so that several changes are seen as one."""
        self.console("sweep off")
        self.settle()
        yield
        self.console("sweep on")

    def own_log(self) -> list[str]:
        """All our lines in OpenSM's log."""
        text = self.log.read_text() if self.log.exists() else ""
        return re.findall(r"-> ibwatch: (.*)", text)


def ibwatch(*words: object, **options: Any) -> subprocess.CompletedProcess:
    return subprocess.run([str(w) for w in (BUILD / "ibwatch", *words)],
                          capture_output=True, text=True, timeout=PATIENCE,
                          **options)


def records(result: subprocess.CompletedProcess) -> list[dict]:
    return [json.loads(line) for line in result.stdout.splitlines()]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd on a port of loopback that it picks itself."""
import re
import signal
import subprocess
from pathlib import Path
from typing import Any, Optional

from .process import BUILD, spawn, stop, wait_for


class Daemon:
    def __init__(self, socket: Path, db: Optional[Path], *options: object,
                 before: tuple = ()) -> None:
        self.db = db
        self.output = socket.with_name("ibwatchd.out")
        self.command = [*before, BUILD / "ibwatchd", "--socket", socket,
                        *(["--db", db] if db else []), *options]
        self.address = "127.0.0.1:0"
        self.process: Optional[subprocess.Popen] = None

    def launch(self, **options: Any) -> None:
        with self.output.open("w") as output:
            self.process = spawn(self.command + ["--listen", self.address],
                                 stderr=output, **options)

    def start(self, **options: Any) -> "Daemon":
        self.launch(**options)
        self.address = self.wait_until_said(r"listening on http://(.*)/")[1]
        return self

    def wait_until_said(self, pattern: str) -> re.Match:
        def said() -> Optional[re.Match]:
            if self.process.poll() is not None:
                raise RuntimeError(self.output.read_text())
            return re.search(pattern, self.output.read_text())
        return wait_for(said, pattern)

    def stop(self, how: int = signal.SIGTERM) -> int:
        process, self.process = self.process, None
        return stop(process, how)

    def close(self) -> None:
        if self.process and self.stop():
            raise RuntimeError(self.output.read_text())

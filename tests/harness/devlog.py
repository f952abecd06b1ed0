# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A log daemon behind a /dev/log that only one OpenSM can see."""
import os
import re
import select
import socket
import threading
from pathlib import Path

# Runs a command with the directory $0 for its /dev.
PRIVATE_DEV = """
for name in null urandom; do
    touch "$0/$name" && mount --bind "/dev/$name" "$0/$name" || exit
done
mount --rbind "$0" /dev && exec "$@"
"""


def with_private_dev(directory: Path, command: list) -> list:
    return ["unshare", "-m" if os.geteuid() == 0 else "-Urm",
            "sh", "-c", PRIVATE_DEV, directory] + command


class LogDaemon:
    """Holding `stall` keeps it from reading."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.socket = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.socket.bind(str(path))
        self.socket.setblocking(False)
        self.messages: list[tuple[int, str]] = []
        self.stall = threading.Lock()
        self.running = True
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()

    def _run(self) -> None:
        while self.running:
            if select.select([self.socket], [], [], 0.05)[0]:
                self._drain()

    def _drain(self) -> None:
        with self.stall:
            while select.select([self.socket], [], [], 0)[0]:
                ours = re.fullmatch(r"<(\d+)>\w{3} [ \d]\d [\d:]{8} "
                                    r"ibwatch: (.*)",
                                    self.socket.recv(65536).decode(), re.S)
                if ours:
                    self.messages.append((int(ours[1]), ours[2]))

    def take(self) -> list[tuple[int, str]]:
        """The priority and text of each new line with the tag ibwatch."""
        self._drain()
        with self.stall:
            messages, self.messages = self.messages, []
        return messages

    def close(self) -> None:
        self.running = False
        self.thread.join()
        self.socket.close()
        self.path.unlink(missing_ok=True)

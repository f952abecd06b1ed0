# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A client of the plugin's socket."""
import json
import socket
from pathlib import Path
from typing import Any, Callable

from .process import PATIENCE


class Client:
    """Keeps the events that arrive, until take() hands them over."""

    def __init__(self, path: Path) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.connect(str(path))
        self.socket.settimeout(PATIENCE)
        self.lines = self.socket.makefile("rb")
        self.events: list[dict] = []
        self.requests = 0
        self.hello = self.read()

    def close(self) -> None:
        self.lines.close()
        self.socket.close()

    def read(self) -> dict:
        line = self.lines.readline()
        if not line:
            raise EOFError("the plugin closed the connection")
        return json.loads(line.decode())

    def reply(self) -> list[dict]:
        """The lines of the next reply, with its last."""
        lines: list[dict] = []
        while not lines or lines[-1]["type"] not in ("end", "error"):
            record = self.read()
            (lines if "id" in record else self.events).append(record)
        return lines

    def ask(self, op: str, **members: Any) -> list[dict]:
        self.requests += 1
        request = dict(members, id=self.requests, op=op)
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        *lines, last = self.reply()
        if last != {"type": "end", "id": self.requests}:
            raise RuntimeError(last)
        return lines

    def catch_up(self) -> None:
        """Adds the events from before it connected."""
        self.ask("subscribe", since=0)
        self.ask("status")
        by_seq = {event["seq"]: event for event in self.events}
        self.events = [by_seq[seq] for seq in sorted(by_seq)]

    def status(self) -> dict:
        return self.ask("status")[0]

    def wait(self, test: Callable[[dict], bool]) -> dict:
        """The first kept or coming event that passes the test."""
        for event in self.events:
            if test(event):
                return event
        while not test(event := self.read()):
            self.events.append(event)
        self.events.append(event)
        return event

    def take(self) -> list[dict]:
        self.ask("status")
        events, self.events = self.events, []
        return events

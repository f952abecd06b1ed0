# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A socket that tells a Story, for testing ibwatchd without OpenSM."""
import contextlib
import json
import socket
import subprocess
import threading
import time
from pathlib import Path
from typing import Optional

from .opensm import ibwatch, records
from .story import Story


def line(record: dict) -> bytes:
    return json.dumps(record).encode() + b"\n"


class StandIn:
    """What is written into the story shows at the next tell() or sweep()."""

    def __init__(self, story: Story, directory: Path) -> None:
        self.story, self.socket = story, directory / "ibwatch.sock"
        self.db = directory / "history.db"
        self.lock = threading.Lock()
        self.clients: dict[socket.socket, bool] = {}  # and whether it follows
        self.shown: dict[socket.socket, list] = {}  # as of its last status
        self.listener: Optional[socket.socket] = None
        self.ahead = 0.0  # its clock, in seconds
        self.events: list[dict] = []
        self.tables_sent = 0

    def start(self) -> "StandIn":
        self.events = []
        self.tell()
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(self.socket))
        self.listener.listen(64)
        threading.Thread(target=self._accept, args=[self.listener],
                         daemon=True).start()
        return self

    def stop(self) -> None:
        self.socket.unlink(missing_ok=True)
        with self.lock:
            for end in self.listener, *self.clients:
                with contextlib.suppress(OSError):
                    end.shutdown(socket.SHUT_RDWR)
            self.clients.clear()

    def restart(self) -> None:
        self.stop()
        self.tick()
        self.story.restart()
        self.start()

    def tick(self) -> None:
        time.sleep(0.002)  # times have a resolution of a millisecond
        self.story.now = round(time.time() + self.ahead, 3)

    def tell(self) -> None:
        unsent = {}
        with self.lock:
            self.nodes = list(self.story.node_records())
            self.status = self.story.status_record()
            new = b"".join(map(line, self.story.events[len(self.events):]))
            self.events = list(self.story.events)
            for client, follows in self.clients.items():
                unsent[client] = new if follows else b""
                with contextlib.suppress(OSError):
                    sent = client.send(unsent[client], socket.MSG_DONTWAIT)
                    unsent[client] = unsent[client][sent:]
        # A follower whose buffer is full may be waiting for a status.
        for client, rest in unsent.items():
            with contextlib.suppress(OSError):
                if rest:
                    client.sendall(rest)

    def sweep(self) -> None:
        self.tick()
        self.story.events.append({"type": "sweep", "time": self.story.now,
                                  "seq": len(self.story.events) + 1})
        self.tell()

    def read_clean(self, sweeps: int = 3) -> None:
        """Skips ahead by sweeps that find nothing, as proves a repair."""
        for _ in range(sweeps):
            self.ahead += self.story.status["sweep_time"]
            self.sweep()

    def watch(self, seconds: float) -> None:
        """Skips ahead by a time in which it has swept and found nothing."""
        self.tick()
        for later in range(60, int(seconds), 60):
            self.story.events.append({
                "type": "sweep", "time": self.story.now + later,
                "seq": len(self.story.events) + 1})
        self.ahead += seconds
        self.sweep()

    def _accept(self, listener: socket.socket) -> None:
        with listener, contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self._serve, daemon=True,
                                 args=[listener.accept()[0]]).start()

    def _serve(self, client: socket.socket) -> None:
        with client, contextlib.suppress(OSError):
            with self.lock:
                self.clients[client] = False
                client.sendall(line({**self.status, "type": "hello"}))
            for text in client.makefile("rb"):
                with self.lock:
                    reply = self._answer(client, json.loads(text))
                    client.sendall(b"".join(
                        map(line, [*reply, {"type": "end", "id": 1}])))
        with self.lock:
            self.clients.pop(client, None)
            self.shown.pop(client, None)

    def _answer(self, client: socket.socket, request: dict) -> list[dict]:
        if request["op"] == "status":
            self.shown[client] = self.nodes
            return [{**self.status, "time": time.time() + self.ahead}]
        if request["op"] == "nodes":
            self.tables_sent += 1
            return self.shown.get(client, self.nodes)
        if request["op"] == "routes":
            return list(self.story.tables.values())
        self.clients[client] = request.get("types") != []
        if request.get("run", self.status["run"]) != self.status["run"]:
            return [{"type": "gap", "time": self.story.now, "lost": None},
                    *self.events]
        return self.events[request.get("since", len(self.events)):]

    def ibwatch(self, *words: object) -> subprocess.CompletedProcess:
        return ibwatch("--socket", self.socket, *words, "--db", self.db)

    def records(self, *words: object) -> list[dict]:
        return records(self.ibwatch("--json", *words))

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

    def _show(self) -> dict[socket.socket, bytes]:
        """The caller holds the lock. Returns what could not be sent yet."""
        self.nodes = list(self.story.node_records())
        self.status = self.story.status_record()
        new = b"".join(map(line, self.story.events[len(self.events):]))
        self.events = list(self.story.events)
        unsent = {client: new for client, follows in self.clients.items()
                  if follows}
        for client in unsent:
            with contextlib.suppress(OSError):
                unsent[client] = new[client.send(new, socket.MSG_DONTWAIT):]
        return unsent

    @staticmethod
    def _send(unsent: dict[socket.socket, bytes]) -> None:
        """Without the lock, since a follower may wait for a status before it
        reads on."""
        for client, rest in unsent.items():
            with contextlib.suppress(OSError):
                client.sendall(rest)

    def tell(self) -> None:
        with self.lock:
            unsent = self._show()
        self._send(unsent)

    def sweep(self) -> None:
        """A status is later than `story.now` only if it shows this sweep."""
        with self.lock:
            self.tick()
            self.story.events.append({"type": "sweep", "time": self.story.now,
                                      "seq": len(self.story.events) + 1})
            time.sleep(0.002)
            unsent = self._show()
        self._send(unsent)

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

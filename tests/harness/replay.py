# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Answers a poller from a file of `ibwatch-poller --record`.

Replies are kept by the port that gave them, and not by the route to it or by
their order. So a recording still serves when the poller has come to ask in
another order, or by other routes.
"""
import socket
import threading
from pathlib import Path
from typing import Optional

from .poller import Poller

DIRECTED, NODE_INFO, SWITCH = 0x81, 0x11, 2
LOCAL_PORT = 64 + 36  # in a NodeInfo reply
End = tuple[bytes, int]  # a node's GUID and a port, which is 0 on a switch


def unpack(text: str) -> bytes:
    return bytes.fromhex(text).ljust(256, b"\0")


def attribute(mad: bytes) -> int:
    return int.from_bytes(mad[16:18], "big")


def end_of(node_info: bytes) -> End:
    is_switch = node_info[66] == SWITCH
    return node_info[76:84], 0 if is_switch else node_info[LOCAL_PORT]


def question(mad: bytes) -> tuple:
    """The same for an SMP by LID and for one by a directed route."""
    kind = mad[1] & 0x7f
    return kind, mad[16:24], mad[36:44] if kind == 0x0a else mad[65]


class Replay:
    """The fabric is as in the first pass, and `advance()` takes the next."""

    def __init__(self, file: Path, poller: Poller) -> None:
        header, *lines = file.read_text().splitlines()
        if header.split()[:2] != ["ibwatch-recording", "1"]:
            raise ValueError(f"{file} is no recording")
        self.passes: list[list[list[str]]] = []
        for words in map(str.split, lines):
            if words[0] == "pass" or not self.passes:
                self.passes.append([])
            if len(words) == 4:
                self.passes[-1].append(words)
        # The NodeInfo of the far end of each cable, and of our own port.
        self.cables: dict[Optional[End], Optional[bytes]] = {}
        self.lids: dict[int, End] = {}
        self.replies: dict[tuple, Optional[bytes]] = {}
        self.advance()
        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.listener.bind(str(poller.directory / "rules.replay"))
        self.listener.listen()
        threading.Thread(target=self.serve, daemon=True).start()

    def follow(self, hops: bytes) -> Optional[bytes]:
        """The NodeInfo at the end of a directed route."""
        info = self.cables.get(None)
        for hop in hops:
            info = info and self.cables.get((info[76:84], hop))
        return info

    def addressee(self, lid: int, query: bytes) -> Optional[End]:
        if query[1] != DIRECTED:
            return self.lids.get(lid)
        info = self.follow(query[129:129 + query[7]])
        return info and end_of(info)

    def take_cable(self, hops: bytes, far: Optional[bytes]) -> None:
        if not hops:
            self.cables[None] = far
        elif near := self.follow(hops[:-1]):
            self.cables[near[76:84], hops[-1]] = far
            if far:
                self.cables[far[76:84], far[LOCAL_PORT]] = (
                    near[:LOCAL_PORT] + hops[-1:] + near[LOCAL_PORT + 1:])

    def advance(self) -> None:
        for _, lid, *packets in self.passes.pop(0):
            query = unpack(packets[0])
            reply = None if packets[1] == "-" else unpack(packets[1])
            if attribute(query) == NODE_INFO and query[1] == DIRECTED:
                self.take_cable(query[129:129 + query[7]], reply)
                continue
            if attribute(query) == NODE_INFO and query[1] == 1 and reply:
                self.lids[int(lid)] = end_of(reply)
            if end := self.addressee(int(lid), query):
                self.replies[end, question(query)] = reply

    def answer(self, lid: int, query: bytes) -> bytes:
        if attribute(query) == NODE_INFO and query[1] == DIRECTED:
            reply = self.follow(query[129:129 + query[7]])
        else:
            reply = self.replies.get(
                (self.addressee(lid, query), question(query)))
        if not reply:
            return b"-"
        # The class and the transaction are this query's.
        return query[:3] + reply[3:8] + query[8:16] + reply[16:]

    def serve(self) -> None:
        """Each program under the wiretap connects, and only one asks."""
        while True:
            connection, _ = self.listener.accept()
            with connection:
                while message := connection.recv(512):
                    connection.send(self.answer(
                        int.from_bytes(message[:2], "big"), message[2:]))

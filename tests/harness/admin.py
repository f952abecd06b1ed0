# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Someone who looks after a story's fabric, with a daemon beside it."""
from typing import Any, Union

from .daemon import Daemon
from .process import wait_for
from .stand_in import StandIn
from .topology import Node, Port


class Admin:
    """Each action returns the findings once the daemon has judged it, and has
    stored that judgement for the command to read."""

    def __init__(self, collector: StandIn, daemon: Daemon) -> None:
        self.collector, self.daemon = collector, daemon
        self.story = collector.story

    def look(self) -> list[dict]:
        def judged() -> Any:
            report = self.daemon.report()
            return (report["until"] > self.story.now
                    and report["verdict"] != "UNKNOWN" and report)
        self.collector.sweep()
        findings = wait_for(judged)["findings"]
        if self.daemon.db:
            self.daemon.has_stored_judgement(after=self.story.now)
        return findings

    def restart(self) -> list[dict]:
        self.daemon.stop()
        self.daemon.start()
        self.look()
        return self.look()

    def wait(self, seconds: float) -> list[dict]:
        """A daemon that runs would not believe such a leap of the clock."""
        self.collector.watch(seconds)
        self.look()
        return self.restart()

    def errors(self, *ports: Port, count: int = 20000) -> list[dict]:
        self.collector.tick()
        for port in ports:
            self.story.errors(port, 0, interval=0.001,
                              SymbolErrorCounter=count)
        return self.look()

    def drop(self, port: Port) -> list[dict]:
        self.collector.read_clean(1)
        self.story.cycle(port, 0, 5)
        for end in port, port.peer:
            self.story.errors(end, 0, LinkDownedCounter=1)
        self.collector.read_clean()
        return self.look()

    def mark(self, kind: str, port: Port, *words: str) -> list[dict]:
        result = self.collector.ibwatch("mark", kind, port.node.name,
                                        *[port.num] * bool(port.num), *words)
        assert result.returncode == 0, result.stderr
        return self.restart()  # so that it has surely read the mark

    def prove(self) -> list[dict]:
        self.collector.read_clean(4)
        return self.look()

    def repair(self, port: Port, *words: str) -> list[dict]:
        self.drop(port)
        self.mark("repaired", port, *words)
        return self.prove()

    def move(self, old: Port, new: Port) -> None:
        self.unplug(old)
        self.plug_in_at(old, new)

    def plug_in_at(self, old: Port, new: Port) -> None:
        """For a cable that is out already."""
        far = old.peer
        self.collector.tick()
        self.story.remove(old)
        self.story.fabric.cable(new, far)
        self.story.tell("link", new, 0, event="up", **self.story.rate(new))

    def unplug(self, where: Union[Node, Port]) -> list[dict]:
        self.collector.tick()
        self.story.unlink(where, 0)
        return self.look()

    def plug_in(self, where: Union[Node, Port]) -> list[dict]:
        self.collector.tick()
        self.story.relink(where, 0)
        return self.look()

    def replace(self, node: Node) -> list[dict]:
        """A new device takes the name and the cables of one that is off."""
        node.guid += 0x7000
        return self.plug_in(node)

    def swap(self, port: Port, serial: str) -> list[dict]:
        self.collector.tick()
        self.story.plug(port, serial)
        return self.look()

    def record(self, *words: str) -> list[dict]:
        self.daemon.stop()
        found = self.collector.records("incidents", *words)
        self.daemon.start()
        return [one for one in found if one.get("cause") != "collector"]


def lives(found: list[dict]) -> list[tuple]:
    return [(one["state"], one["outcome"], one["part"]) for one in found]

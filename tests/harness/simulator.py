# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibsim, and the diagnostic tools on it."""
import os
import re
import signal
import subprocess
from pathlib import Path
from typing import Optional, Union

from .process import PATIENCE, simulator_library, spawn, stop
from .topology import Node, Port, Topology

LIBRARY = simulator_library()
COUNTER_QUERIES, NODE_INFO = 18, 17
EXTENDED = ("Data", "Pkts")


class Simulator:
    def __init__(self, directory: Path, fabric: Union[Topology, Path]) -> None:
        self.directory = directory
        self.name = f"ibwatch-{os.getpid()}-{directory.name}"
        if isinstance(fabric, Topology):
            (directory / "fabric.topo").write_text(str(fabric))
            fabric = directory / "fabric.topo"
        sizes = re.findall(r"^(Switch|Ca|Rt)\s+(\d+)", fabric.read_text(),
                           re.MULTILINE)
        switches = sum(kind == "Switch" for kind, _ in sizes)
        self.ports = sum(int(ports) + 1 for _, ports in sizes)
        self.process = spawn(
            ["ibsim", "-s", "-N", len(sizes) + 1, "-S", switches + 1,
             "-P", self.ports + 64, fabric],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=dict(os.environ, IBSIM_SOCKNAME=self.name))
        self._answer()

    def close(self) -> None:
        stop(self.process, signal.SIGKILL)

    def _answer(self) -> str:
        text = b""
        while not text.endswith(b"sim> "):
            more = os.read(self.process.stdout.fileno(), 65536)
            if not more:
                raise RuntimeError(f"ibsim has exited: {text!r}")
            text += more
        return text[:-len("sim> ")].decode(errors="replace")

    def command(self, line: str) -> str:
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        return self._answer()

    def environment(self, host: Optional[Node] = None) -> dict:
        env = dict(os.environ, IBSIM_SOCKNAME=self.name, LD_PRELOAD=LIBRARY)
        if host:
            env["SIM_HOST"] = host.id
        return env

    def run(self, *command: object, host: Optional[Node] = None) -> str:
        """Runs one of the diagnostic tools, by default on the first node."""
        return subprocess.run(
            [str(word) for word in command], env=self.environment(host),
            cwd=self.directory, capture_output=True, text=True,
            timeout=PATIENCE).stdout

    def set(self, port: Port, **counters: int) -> None:
        for name, value in counters.items():
            attribute = "PortCounters" + "Extended" * name.endswith(EXTENDED)
            self.set_field(port, f"{attribute}.{name}", value)

    def set_field(self, port: Port, name: str, value: int) -> None:
        answer = self.command(f"PerformanceSet {port.id} {name}={value}")
        if "has been set" not in answer:
            raise RuntimeError(f"ibsim: {answer}")

    def unlink(self, where: Union[Node, Port]) -> None:
        self.command(f"Unlink {self._address(where)}")

    def relink(self, where: Union[Node, Port]) -> None:
        self.command(f"ReLink {self._address(where)}")

    def link(self, a: Port, b: Port) -> None:
        self.command(f"Link {a.id} {b.id}")

    @staticmethod
    def _address(where: Union[Node, Port]) -> str:
        return where.id if isinstance(where, Port) else f'"{where.id}"'

    def drop(self, port: Port, attribute: Optional[int]) -> None:
        """Loses a port's queries for one attribute; None ends that."""
        self.command(f"Error {port.id} "
                     + (f"100 {attribute}" if attribute else "0"))

    def lid(self, port: Port) -> str:
        num = 0 if port.node.is_switch else port.num
        lines = self.run("ibnetdiscover", "-p")
        kind = "SW" if port.node.is_switch else "CA"
        guid = f"0x{port.node.guid + num:016x}"
        return re.search(rf"^{kind} +(\d+) +\d+ {guid}", lines, re.M)[1]

    def enable(self, port: Port, *setting: object) -> None:
        """Changes what a switch's port may train to, such as "width", 1."""
        self.run("ibportstate", self.lid(port), port.num, *setting)

    def rename(self, node: Node, name: bytes) -> None:
        """ibsim has no command for this, so its memory is edited."""
        old = node.name.encode().ljust(64, b"\0")
        pid = self.process.pid
        with open(f"/proc/{pid}/mem", "r+b", buffering=0) as memory:
            for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
                if line.split()[1] != "rw-p":
                    continue
                start, end = (int(x, 16) for x in line.split()[0].split("-"))
                memory.seek(start)
                for match in re.finditer(re.escape(old),
                                         memory.read(end - start)):
                    memory.seek(start + match.start())
                    memory.write(name.ljust(64, b"\0"))
        node.name = name.decode(errors="replace")

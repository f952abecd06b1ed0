# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""A scratch directory with a simulator and its subnet managers."""
import contextlib
import tempfile
from pathlib import Path
from typing import Any, Optional, Union

from .daemon import Daemon
from .opensm import Collector, OpenSM
from .poller import Poller
from .simulator import Simulator
from .topology import Node, Topology


class Lab(contextlib.ExitStack):
    """Leaving the `with` block stops and removes everything."""

    def __init__(self, fabric: Union[Topology, Path]) -> None:
        super().__init__()
        # Not under $TMPDIR: a socket's path has room for only 107 bytes.
        self.directory = Path(self.enter_context(
            tempfile.TemporaryDirectory(prefix="ibwatch-", dir="/tmp")))
        self.fabric = fabric
        self.sim = Simulator(self.directory, fabric)
        self.callback(self.sim.close)
        self.managers = 0

    def opensm(self, host: Optional[Node] = None, **options: Any) -> OpenSM:
        """An OpenSM that is yet to be started, by default on admin1."""
        self.managers += 1
        sm = OpenSM(self.sim, self.directory / f"sm{self.managers}",
                    host or getattr(self.fabric, "admin1", None), **options)
        self.callback(sm.close)
        return sm

    def poller(self, host: Optional[Node] = None,
               manager: Optional[OpenSM] = None, **options: Any) -> Poller:
        """A poller that is yet to be started, by default on admin1."""
        self.managers += 1
        poller = Poller(self.sim, self.directory / f"poller{self.managers}",
                        host or getattr(self.fabric, "admin1", None), manager,
                        **options)
        self.callback(poller.close)
        return poller

    def manager(self, host: Optional[Node] = None, **options: Any) -> OpenSM:
        """A running OpenSM that reads no counters."""
        return self.opensm(host, perfmgr="FALSE", syslog=False,
                           settings="[log]\nto = none", **options).start(False)

    def daemon(self, sm: Collector, *options: object,
               db: Optional[str] = "history.db", **more: Any) -> Daemon:
        """An ibwatchd that is yet to be started."""
        daemon = Daemon(sm.socket, db and self.directory / db, *options,
                        **more)
        self.callback(daemon.close)
        return daemon

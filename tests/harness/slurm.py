# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Debian's Slurm on loopback, with a slurmd for each of a few nodes."""
import contextlib
import getpass
import os
import shutil
import subprocess
from pathlib import Path

from .process import PATIENCE, spawn, stop, wait_for
from .web import free_address


def free_port() -> str:
    return free_address().split(":")[1]


class Slurm(contextlib.ExitStack):
    def __init__(self, home: Path, nodes: list[str], *settings: str) -> None:
        super().__init__()
        usr = Path(shutil.which("slurmd-wlm")).parents[1]
        user = getpass.getuser()
        for name in "slurmctld", "slurmd", "slurmstepd":  # they go by it
            (home / name).symlink_to(usr / f"sbin/{name}-wlm")
        [plugins] = usr.glob("lib/*/slurm-wlm")
        self.home = home
        self.variables = {"SLURM_CONF": str(home / "slurm.conf"),
                          "LD_LIBRARY_PATH": str(plugins),
                          "PATH": os.environ["PATH"]}
        (home / "state").mkdir()
        (home / "slurm.conf").write_text(f"""
            ClusterName=test
            SlurmctldHost={os.uname().nodename.split(".")[0]}(127.0.0.1)
            SlurmctldPort={free_port()}
            CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
            SlurmUser={user}
            SlurmdUser={user}
            AuthType=auth/none
            CredType=cred/none
            PluginDir={plugins}
            PlugStackConfig=/dev/null
            ProctrackType=proctrack/pgid
            TaskPlugin=task/none
            MailProg=/bin/true
            StateSaveLocation={home}/state
            SlurmdSpoolDir={home}/spool-%n
            SlurmctldPidFile={home}/slurmctld.pid
            SlurmdPidFile={home}/slurmd-%n.pid
            SlurmdParameters=config_overrides
            SchedulerParameters=batch_sched_delay=0,sched_interval=1
            """ + "\n".join(settings) + "".join(f"""
            NodeName={node} NodeHostname={node}.example NodeAddr=127.0.0.1 \
                Port={free_port()}""" for node in nodes) + """
            PartitionName=all Nodes=ALL Default=YES
            """)
        self.nodes, self.plugins = nodes, plugins
        self.log = self.enter_context((home / "slurm.log").open("w"))

    def launch(self, *command: object) -> None:
        self.callback(stop, spawn(command, env=self.variables, cwd=self.home,
                                  stderr=self.log, stdout=self.log))

    def add_accounting(self) -> None:
        """slurmdbd, on a MariaDB of its own."""
        data, port, user = self.home / "db", free_port(), getpass.getuser()
        data.mkdir()
        database = free_port()
        self.launch("mariadbd", "--no-defaults", f"--user={user}",
                    f"--datadir={data}", f"--socket={data}/socket",
                    "--bind-address=127.0.0.1", f"--port={database}",
                    "--skip-grant-tables", "--innodb-log-file-size=8M",
                    "--innodb-flush-log-at-trx-commit=0")
        wait_for((data / "socket").exists, "MariaDB")
        settings = self.home / "slurmdbd.conf"
        settings.write_text(f"""
            AuthType=auth/none
            DbdHost=localhost
            DbdAddr=127.0.0.1
            DbdPort={port}
            SlurmUser={user}
            PluginDir={self.plugins}
            PidFile={self.home}/slurmdbd.pid
            StorageType=accounting_storage/mysql
            StorageHost=127.0.0.1
            StoragePort={database}
            """)
        settings.chmod(0o600)
        with (self.home / "slurm.conf").open("a") as conf:
            conf.write(f"""
            AccountingStorageType=accounting_storage/slurmdbd
            AccountingStorageHost=127.0.0.1
            AccountingStoragePort={port}
            """)
        self.launch("slurmdbd", "-D")
        wait_for(lambda: "Cluster" in self.run("sacctmgr", "list", "cluster"),
                 "slurmdbd")

    def script(self, path: Path, program: Path, **variables: str) -> None:
        """Slurm gives a prolog or an epilog no environment of ours."""
        path.write_text("#!/bin/sh\n" + "".join(
            f"export {key}='{value}'\n" for key, value in
            {**self.variables, **variables}.items()) + f"exec {program}\n")
        path.chmod(0o755)

    def start(self) -> "Slurm":
        self.launch("./slurmctld", "-D")
        for node in self.nodes:
            self.launch("./slurmd", "-D", "-N", node, "-d",
                        self.home / "slurmstepd")
        wait_for(lambda: all(self.node(node) == "idle none"
                             for node in self.nodes), "Slurm's nodes")
        return self

    def run(self, *command: object, **variables: str) -> str:
        return subprocess.run(
            [str(word) for word in command], cwd=self.home, text=True,
            env={**self.variables, **variables}, stdout=subprocess.PIPE,
            timeout=PATIENCE).stdout.strip()

    def node(self, name: str) -> str:
        """Its state, and the reason for that."""
        return self.run("sinfo", "-h", "-N", "-n", name, "-o", "%T %E")

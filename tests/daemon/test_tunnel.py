# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The command of ibwatch-tunnel@.service, against an sshd on loopback."""
import os
import re
import shutil
import signal
import subprocess

import pytest

from harness.daemon import Daemon
from harness.findings import on
from harness.process import PATIENCE, SOURCE, spawn, stop, wait_for
from harness.web import free_address

UNIT = SOURCE / "conf/systemd/ibwatch-tunnel@.service.in"
# Started by root, sshd would need a user and a directory of its own.
AS_NOBODY = ["unshare", "--map-user=nobody", "--map-group=65534"]


class Tunnel:
    """From home/standby.sock to the socket `remote`."""

    def __init__(self, home, remote, cleanup):
        self.home, self.remote, self.cleanup = home, remote, cleanup
        self.socket = home / "standby.sock"
        port = free_address().split(":")[1]
        for key in "host_key", "key":
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "",
                            "-f", home / key], check=True)
        manual = (SOURCE / "doc/deployment.md").read_text()
        limits = re.search(r"^ *(restrict\S*) ssh-ed25519", manual, re.M)[1]
        (home / "authorized_keys").write_text(
            f"{limits} {(home / 'key.pub').read_text()}")
        (home / "known_hosts").write_text(
            f"standby {(home / 'host_key.pub').read_text()}")
        (home / "sshd_config").write_text(f"""
            ListenAddress 127.0.0.1:{port}
            HostKey {home}/host_key
            AuthorizedKeysFile {home}/authorized_keys
            AuthenticationMethods publickey
            StrictModes no
            PidFile none
            """)
        (home / "ssh_config").write_text(f"""
            HostName 127.0.0.1
            Port {port}
            User nobody
            HostKeyAlias standby
            UserKnownHostsFile {home}/known_hosts
            IdentityFile {home}/key
            IdentityAgent none
            """)

    def command(self):
        text = UNIT.read_text().replace("\\\n", "")
        line = re.search("^ExecStart=(.*)", text, re.M)[1]
        for name, value in {
                "$IBWATCH_TUNNEL_OPTIONS": f"-F {self.home}/ssh_config",
                "${IBWATCH_REMOTE_SOCKET}": self.remote, "%i": "standby",
                "/run/ibwatch-tunnel": self.home}.items():
            line = line.replace(name, str(value))
        return line.split()

    def open(self):
        """With -d, sshd serves one connection in its own process group."""
        log = self.home / "sshd.log"
        with log.open("w") as output:
            self.sshd = spawn([*AS_NOBODY, shutil.which("sshd"), "-d", "-f",
                               self.home / "sshd_config"], stderr=output)
        self.cleanup.callback(stop, self.sshd, signal.SIGKILL)
        wait_for(lambda: "Server listening" in log.read_text(), "sshd")
        self.ssh = spawn(self.command(), stdin=subprocess.DEVNULL)
        self.cleanup.callback(stop, self.ssh)

    def cut(self, how):
        """Returns when ssh has ended, which has systemd start it again."""
        os.killpg(self.sshd.pid, how)
        try:
            assert self.ssh.wait(PATIENCE) == 255
        finally:
            if how == signal.SIGSTOP:
                os.killpg(self.sshd.pid, signal.SIGKILL)


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_nothing_is_lost_while_the_tunnel_is_cut(collector, story, t, home,
                                                 cleanup, how):
    tunnel = Tunnel(home, collector.socket, cleanup)
    daemon = Daemon(tunnel.socket, collector.db)
    cleanup.callback(daemon.close)
    daemon.start()
    tunnel.open()
    daemon.finds({})
    assert tunnel.socket.stat().st_mode & 0o777 == 0o660

    tunnel.cut(how)
    wait_for(lambda: daemon.check("cn002").startswith("unknown: "))
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
    collector.sweep()
    tunnel.open()
    daemon.finds({on(t.cn002[1]): "critical physical"})
    daemon.has_stored(collector.status)


def test_the_collector_restarts_behind_the_tunnel(collector, home, cleanup):
    tunnel = Tunnel(home, collector.socket, cleanup)
    tunnel.open()
    daemon = Daemon(tunnel.socket, None)
    cleanup.callback(daemon.close)
    daemon.start().finds({})
    collector.stop()
    wait_for(lambda: daemon.check("cn002").startswith("unknown: "))
    collector.restart()
    daemon.finds({})

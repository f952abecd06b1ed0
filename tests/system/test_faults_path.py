# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Whatever is at the socket's path."""
import grp
import os
import signal
import stat

import pytest

from expect import SYMBOL, error_line, still_works
from harness.process import wait_for


def at(sm, path, more=""):
    sm.socket = path
    sm.configure(more)
    return sm


def test_directories_mode_and_group(lab):
    group = grp.getgrnam("daemon") if not os.geteuid() else None
    sm = at(lab.opensm(), lab.directory / "a/b/sock",
            "mode = 0640\n" + "group = daemon" * bool(group))
    sm.launch(before=("sh", "-c", 'umask 077 && exec "$@"', "sh")).start()
    assert stat.S_IMODE(sm.socket.stat().st_mode) == 0o640
    assert stat.S_IMODE(sm.socket.parent.stat().st_mode) == 0o755
    assert sm.socket.stat().st_gid == (group.gr_gid if group else os.getgid())
    assert sm.lines() == []


def test_never_wider_open_than_its_mode(lab):
    sm = at(lab.opensm(), lab.directory / "sock", "mode = 0600")
    sm.launch(before=("sh", "-c", 'umask 0 && exec "$@"', "sh"))
    modes = set()
    while not modes and sm.process.poll() is None:
        if os.path.exists(sm.socket):
            modes = {os.stat(sm.socket).st_mode & 0o777 for _ in range(1000)}
    assert modes == {0o600}
    sm.start()


def test_the_socket_of_a_killed_opensm_is_replaced(sm, t):
    run = sm.status()["run"]
    sm.stop(signal.SIGKILL)
    assert sm.socket.is_socket()
    assert sm.start().status()["run"] != run
    still_works(sm, t.leaf1[1])


def test_a_live_socket_is_left_alone(lab, sm, t):
    with sm.looking_away():
        second = at(lab.opensm(t.admin2), sm.socket).launch()
        [line] = wait_for(second.lines)
        assert "another process is listening there" in line and "%g" in line
        assert second.stop() == 0
    assert sm.connect().hello["run"] == sm.status()["run"]


def test_the_port_guid_in_the_path(lab, t):
    sm = at(lab.opensm(), lab.directory / "%g.sock")
    sm.socket = lab.directory / f"0x{t.admin1.guid + 1:016x}.sock"
    assert sm.start().status()["settings"]["socket"] == str(sm.socket)


@pytest.mark.parametrize("path, cause", [
    ("precious", "it exists and is not a socket"),
    ("x" * 120, "the path is too long; the limit is 107 bytes"),
    ("precious/sock", "Not a directory"),
    ("/proc/ibwatch/sock", "No such file or directory"),
], ids=["file", "long", "under a file", "unwritable"])
def test_without_a_socket_logging_goes_on(lab, sim, t, path, cause):
    (lab.directory / "precious").write_text("data")
    sm = at(lab.opensm(), lab.directory / path).launch()
    assert wait_for(sm.lines) == [
        f"no socket at {sm.socket}: {cause}; logging goes on"]
    port, totals = t.leaf1[1], iter(range(1, 40000))

    def logged():
        sim.set(port, SymbolErrorCounter=next(totals))
        sm.console("perfmgr sweep")
        return sm.lines()
    line = wait_for(logged)[0]
    assert line == error_line(port, port.peer, SYMBOL, line.split(" : ")[1])
    assert sm.stop() == 0
    assert (lab.directory / "precious").read_text() == "data"


@pytest.mark.parametrize("enforcing", [0, 1])
def test_selinux_is_named_as_the_cause(lab, sm, enforcing):
    (lab.directory / "closed").mkdir(0o500)
    poller = lab.poller()
    poller.settings.write_text(
        f"[log]\nto = stderr\n[socket]\npath = {lab.directory}/closed/s\n")
    poller.launch(
        "unshare", "-m" if os.geteuid() == 0 else "-Urm", "sh", "-c",
        "mount -t tmpfs fs /sys/fs && mkdir /sys/fs/selinux && "
        f"echo {enforcing} >/sys/fs/selinux/enforce && "
        'exec setpriv --bounding-set -dac_override "$@"', "sh")
    wait_for(lambda: "Permission denied" in poller.output.read_text())
    assert ("SELinux is enforcing" in poller.output.read_text()) == enforcing

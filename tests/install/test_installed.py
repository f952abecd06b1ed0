# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""OpenSM finds an installed plugin by the sample's lines alone."""
import os

import pytest

from conftest import JOBS, QUICKLY, run
from harness import topology
from harness.lab import Lab
from harness.process import SOURCE

# Runs a command as if the tree $0 were installed, with $1 for its /run.
AS_IF_INSTALLED = """
mount -t overlay overlay -o "lowerdir=$0/usr:/usr" /usr &&
ldconfig -X -i -C "$1/ld.so.cache" &&
mount --bind "$1/ld.so.cache" /etc/ld.so.cache &&
mount --bind "$1" /run && shift &&
exec env -u LD_LIBRARY_PATH -u IBWATCH_GROUPS "$@"
"""


def install(source, root):
    run("./configure", "--sysconfdir=/etc", *QUICKLY, cwd=source)
    run("make", JOBS, "install", f"DESTDIR={root}", cwd=source)
    return root


@pytest.fixture
def tarball_root(tarball, tmp_path):
    run("tar", "xf", tarball, cwd=tmp_path)
    return install(next(tmp_path.iterdir()), tmp_path / "root")


@pytest.fixture
def git_root(tmp_path):
    if not (SOURCE / ".git").exists():
        pytest.skip("this is not a git checkout")
    run("git", "clone", f"file://{SOURCE}", tmp_path / "clone")
    run("autoreconf", "-fi", cwd=tmp_path / "clone")
    return install(tmp_path / "clone", tmp_path / "root")


@pytest.mark.parametrize("origin", ["deb_root", "tarball_root", "git_root"])
def test_an_error_is_logged_and_shown(request, origin):
    lines = (SOURCE / "conf/opensm.conf").read_text().splitlines()
    options = dict(line.split() for line in lines if line[0] != "#")
    assert options["event_plugin_name"] == "ibwatch"
    root, t = request.getfixturevalue(origin), topology.small()
    with Lab(t) as lab:
        sm = lab.opensm(event_plugin_options=None, **options)
        sm.socket = lab.directory / "run/ibwatch/ibwatch.sock"
        (lab.directory / "run").mkdir()
        inside = ("sh", "-c", AS_IF_INSTALLED, root, lab.directory / "run")
        sm.launch(before=inside).start()
        lab.sim.set(t.leaf1[1], SymbolErrorCounter=17)
        sm.sweep()
        assert sm.lines() == [
            "perfmgr_log_errors: ERR 5431: SymbolErrorCounter : 17 : "
            f"node {t.leaf1[1]} connected to {t.cn001[1]}"]
        shown = run("unshare", "-m" if os.geteuid() == 0 else "-Urm", *inside,
                    "ibwatch", "port", "leaf1", "1", cwd="/")
        assert "SymbolErrorCounter 17" in shown and "BANDWIDTH" in shown

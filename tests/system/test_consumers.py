# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The examples of the manual."""
import os
import signal
import subprocess

import pytest

from harness.process import SOURCE, spawn


@pytest.mark.parametrize("name, line", [
    ("consumer.sh",
     'leaf1 port 1 to cn001 mlx5_0 port 1: {{"VL15Dropped":{n}}} []\n'),
    ("consumer.py", "{port} to {peer} {{'VL15Dropped': {n}}} []\n")])
def test_a_consumer_prints_old_and_new_errors(sm, sim, t, cleanup, name, line):
    sim.set(t.leaf1[1], VL15Dropped=17)
    sm.sweep()
    consumer = spawn([SOURCE / "doc" / name, sm.socket], text=True,
                     stdout=subprocess.PIPE)
    cleanup.callback(os.killpg, consumer.pid, signal.SIGKILL)
    ends = {"port": t.leaf1[1].json, "peer": t.cn001[1].json}
    assert consumer.stdout.readline() == line.format(n=17, **ends)
    sim.set(t.leaf1[1], VL15Dropped=20)
    sm.sweep()
    assert consumer.stdout.readline() == line.format(n=3, **ends)

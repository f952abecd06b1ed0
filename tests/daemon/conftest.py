# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from harness.admin import Admin
from harness.daemon import Daemon, query
from harness.process import wait_for
from harness.stand_in import StandIn
from harness.story import HOUR, Story

EDR_BYTES = 30 * 10**11 // 8  # in a sweep; a tick is 8 of them


@pytest.fixture
def home():
    """Short enough for a socket's path."""
    path = Path(tempfile.mkdtemp(prefix="ibwatch-", dir="/tmp"))
    yield path
    shutil.rmtree(path)


@pytest.fixture
def story(t, home):
    return Story(t, home, now=round(time.time(), 3))


@pytest.fixture
def collector(story, home, cleanup):
    stand_in = StandIn(story, home).start()
    cleanup.callback(stand_in.stop)
    return stand_in


@pytest.fixture
def new_daemon(collector, cleanup):
    def start(*options, db=collector.db, env=None, **more):
        collector.tell()
        daemon = Daemon(collector.socket, db, *options, **more)
        cleanup.callback(daemon.close)
        return daemon.start(env=env)
    return start


@pytest.fixture
def daemon(new_daemon):
    started = new_daemon()
    started.wait_until_said("recording to")
    return started


@pytest.fixture
def sweep(collector, daemon, story):
    def half_a_minute(loads={}, stalls={}):
        collector.ahead += 30
        collector.tick()
        story.status["sweeps"] += 1
        for port in {*story.members, *loads, *stalls}:
            delta = {"PortXmitBytes": int(loads.get(port, 0) * EDR_BYTES),
                     "PortXmitWait": int(stalls.get(port, 0) * EDR_BYTES / 8)}
            total = story.members.get(port, {}).get("total", {})
            story.set(port, delta=delta, total={
                key: total.get(key, 0) + delta[key] for key in delta})
        collector.sweep()
        wait_for(lambda: query(daemon.db, "SELECT 1 FROM steps WHERE"
                               " to_time >= ?", int(1000 * story.now)))
        return story.now
    return half_a_minute


@pytest.fixture
def admin(collector, daemon, story, t):
    for num in 1, 2, 3:
        story.plug(t.leaf1[num], f"S{num}", since=story.start)
    made = Admin(collector, daemon)
    made.wait(HOUR)
    return made

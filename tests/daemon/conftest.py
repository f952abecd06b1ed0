# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
import shutil
import tempfile
import time
from pathlib import Path

import pytest

from harness.daemon import Daemon
from harness.stand_in import StandIn
from harness.story import Story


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

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd --from: all routes for a file, which does not age."""
import json
import subprocess

import pytest

from harness.daemon import Daemon
from harness.findings import on
from harness.opensm import ibwatch
from harness.process import BUILD
from harness.story import DAY, Story
from harness.web import fetch, fetch_json


@pytest.fixture
def show(home, cleanup):
    def start(path):
        daemon = Daemon(home / "none", None)
        daemon.command = [BUILD / "ibwatchd", "--from", path]
        cleanup.callback(daemon.close)
        return daemon.start()
    return start


@pytest.mark.parametrize("age", [900 * DAY, -DAY])
def test_a_dump_is_judged_as_of_its_own_time(show, story, home, t, age):
    story = Story(t, home, now=story.now - age)
    story.errors(t.leaf1[2], 7200, SymbolErrorCounter=5000)
    story.route()
    job = story.ibwatch("job", "cn[001-004]", "--format", "report").stdout
    daemon = show(story.path)
    story.path.unlink()
    daemon.finds({on(t.cn002[1]): "critical physical"}, "CRITICAL")
    assert daemon.report(since="1h")["since"] == pytest.approx(
        story.now - 3600, abs=1)
    assert daemon.check("cn001") == "ok\n"
    assert fetch(daemon.address, "/drain").text.startswith("cn002 drain: ")
    assert fetch_json(daemon.address, "/job", node="cn[001-004]",
                      format="report") == json.loads(job)
    assert "\nibwatch_judging 1\n" in fetch(daemon.address, "/metrics").text
    assert fetch_json(daemon.address, "/fabric")
    assert "SymbolErrorCounter" in fetch(daemon.address, "/history",
                                         node="cn002", port=1).text


def test_a_capture_has_no_counters(show, story, home):
    capture = home / "fabric.topo"
    capture.write_text(story.ibwatch("topology").stdout)
    daemon = show(capture)
    assert daemon.report()["why"] == json.loads(ibwatch(
        "--from", capture, "diagnose", "--format", "report").stdout)["why"]
    assert daemon.check("cn001").startswith("unknown: the file has no error")


@pytest.mark.parametrize("more, message", [
    (["--db", "history.db"], "takes no"), (["--socket", "x"], "takes no"),
    (["--notify", "true"], "takes no"), ([], "cut")])
def test_refusals(story, home, more, message):
    story.dump().write_text(story.path.read_text()[:-40])
    result = subprocess.run(
        [BUILD / "ibwatchd", "--from", story.path, "--listen", "127.0.0.1:0",
         *more], cwd=home, capture_output=True, text=True, timeout=60)
    assert result.returncode == 3 and message in result.stderr

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from harness.process import SOURCE, spawn, wait_for
from harness.web import fetch

DEMO = [sys.executable, "-m", "harness.demo"]


def children_of(pid):
    return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()


@pytest.mark.parametrize("options", [[], ["--poller"]])
def test_each_line_stands_beside_its_record(options):
    out = subprocess.check_output(DEMO + options, cwd=SOURCE / "tests",
                                  text=True)
    lines = out.splitlines()
    for words, member in [("SymbolErrorCounter : 4200", '"errors"'),
                          ("LINK MOVED", '"moved"'), ("LINK DOWN", '"down"'),
                          ("LINK DEGRADED", '"degraded"')]:
        at = next(i for i, line in enumerate(lines) if words in line)
        assert lines[at + 1].startswith("socket:") and member in lines[at + 1]
    at_last = out.split("$ ibwatch diagnose\n")[1]
    assert re.findall(r"^(\w+ \w+): ", at_last, re.M) == [
        "warning link_down", "warning degraded", "info physical"]
    assert re.search(r"alert: .*\ndrain: critical physical.*Mark 1: repaired"
                     r".*\ndrain: .*\nok\n.*The page is at http://127", out,
                     re.S)
    assert re.search(
        r'\$ ibwatch scan .*\n.*\n\n\w+ physical: "leaf1" port 2 ', out)
    assert "12X" not in out


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_demo_leaves_no_process(number):
    demo = spawn(DEMO, cwd=SOURCE / "tests", stdout=subprocess.PIPE)
    assert any(b"ibwatch status" in line for line in demo.stdout)
    children = children_of(demo.pid)
    demo.send_signal(number)
    demo.wait(60)

    def is_running(pid):
        try:
            return ") Z" not in Path(f"/proc/{pid}/stat").read_text()
        except OSError:
            return False
    assert len(children) >= 2
    wait_for(lambda: not any(map(is_running, children)))


def test_the_shell_s_hints_work():
    demo = spawn(DEMO + ["--shell"], cwd=SOURCE / "tests", text=True,
                 stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    hint = next(line for line in demo.stdout if "PerformanceSet" in line)
    page = next(line for line in demo.stdout if "The page is at" in line)
    assert "Findings" in fetch(page.split("/")[2], "/").text
    out, _ = demo.communicate(
        hint + "until ibwatch errors | grep 5000; do sleep 0.1; done\n", 60)
    assert '"leaf1" port 2  "cn002 mlx5_0" port 1' in out
    assert demo.returncode == 0

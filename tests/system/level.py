# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""OpenSM's memory and descriptors."""
import contextlib
import os
import re
from pathlib import Path

from harness.process import wait_for

# A sanitizer holds on to freed memory on purpose.
SLACK = float("inf") if os.environ.get("IBWATCH_PRELOAD") else 3 << 20


def memory(sm):
    status = Path(f"/proc/{sm.process.pid}/status").read_text()
    return 1024 * int(re.search(r"RssAnon:\s+(\d+)", status)[1])


def descriptors(sm):
    found = []
    for path in Path(f"/proc/{sm.process.pid}/fdinfo").iterdir():
        with contextlib.suppress(FileNotFoundError):
            found.append(path.read_text())
    return found


@contextlib.contextmanager
def stays_level(sm, slack=SLACK):
    before = memory(sm), len(descriptors(sm))
    yield
    # One more is for /dev/log, which is opened by the first line.
    wait_for(lambda: len(descriptors(sm)) <= before[1] + 1, "descriptors")
    assert memory(sm) <= before[0] + max(slack, SLACK)

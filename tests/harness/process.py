# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Where the programs are, and children that never outlive us."""
import ctypes
import glob
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from typing import Any, Callable, TypeVar

T = TypeVar("T")

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("IBWATCH_BUILD", SOURCE / "build")).resolve()
PATIENCE = float(os.environ.get("IBWATCH_PATIENCE", 60))
PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)

os.environ["PATH"] += f":/usr/sbin:/sbin:{SOURCE}/build/unpacked/usr/sbin"
os.environ["PATH"] += f":{SOURCE}/build/unpacked/usr/bin"
os.environ["IBWATCH_GROUPS"] = str(SOURCE / "conf/groups")
for modules in SOURCE.glob("build/unpacked/usr/lib/*/rsyslog"):
    os.environ["RSYSLOG_MODDIR"] = f"{modules}/"


def simulator_library() -> str:
    """Without this library OpenSM would manage the machine's real fabric."""
    for pattern in ("/usr/lib*/umad2sim", "/usr/lib/*/umad2sim"):
        for path in glob.glob(pattern + "/libumad2sim.so"):
            # The loader merely warns of a library that it cannot preload.
            probe = subprocess.run(["cat", "/proc/self/maps"], text=True,
                                   env={"LD_PRELOAD": path},
                                   capture_output=True)
            if "libumad2sim" in probe.stdout:
                return path
    raise SystemExit("libumad2sim.so is missing, so OpenSM will not be "
                     "started: install the package libumad2sim0")


def wait_for(condition: Callable[[], T], what: str = "",
             patience: float = PATIENCE) -> T:
    """Returns the condition's first true value. The longer that takes, the
    less often it is asked for, which leaves the CPU to what is awaited."""
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        if waited > patience:
            raise TimeoutError(f"waited {patience} s for {what or condition}")
        time.sleep(min(0.005 + waited / 10, 0.1))
    return value


def asleep(*children: subprocess.Popen) -> bool:
    """Whether all their threads sleep, and none ran while we looked."""
    def look() -> list[list[str]]:
        return [re.findall(r"(?:State|switches):\s(\w+)", status.read_text())
                for child in children
                for status in Path(f"/proc/{child.pid}").glob("task/*/status")]
    first = look()
    return all(thread[0] == "S" for thread in first) and first == look()


def freeze(child: subprocess.Popen) -> None:
    """Returns when all its threads have stopped."""
    child.send_signal(signal.SIGSTOP)
    os.waitid(os.P_PID, child.pid, os.WSTOPPED)


def spawn(command: list, **options: Any) -> subprocess.Popen:
    """Starts a child that dies with us, and that Ctrl-C leaves to us."""
    return subprocess.Popen(
        [str(word) for word in command], start_new_session=True,
        preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
        **options)


def stop(child: subprocess.Popen, how: int = signal.SIGTERM) -> int:
    child.send_signal(how)
    try:
        return child.wait(PATIENCE)
    finally:
        child.kill()
        child.wait()

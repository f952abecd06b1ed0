# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What faults cost under ibwatch and under its peers; see doc/score.md."""
import subprocess

from harness.process import BUILD

FIRST_SEED = 1001  # those below are for tuning


def measure(seasons: int) -> None:
    subprocess.run([BUILD / "tests/weeks/score", str(seasons),
                    str(FIRST_SEED)], check=True)

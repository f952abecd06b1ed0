# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
import os
import subprocess

import pytest

from harness.process import BUILD

JOBS = f"-j{len(os.sched_getaffinity(0))}"
# The Debian packages are the one build here that is optimized.
QUICKLY = ["CFLAGS=-O0", "--disable-dependency-tracking"]


def run(*command, **options):
    """The output of a command that must succeed, outside our own make."""
    env = {key: value for key, value in os.environ.items()
           if not key.startswith(("MAKE", "MFLAGS"))}
    result = subprocess.run(command, text=True, stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT, env=env, **options)
    assert result.returncode == 0, result.stdout[-4000:]
    return result.stdout


@pytest.fixture(scope="session")
def tarball():
    run("make", "dist", cwd=BUILD)
    return max(BUILD.glob("ibwatch-*.tar.gz"), key=os.path.getmtime)


@pytest.fixture(scope="session")
def debs(tarball, tmp_path_factory):
    """The directory with the Debian packages."""
    place = tmp_path_factory.mktemp("debian")
    run("tar", "xf", tarball, cwd=place)
    run("dpkg-buildpackage", "--no-sign", cwd=next(place.iterdir()))
    return place


@pytest.fixture(scope="session")
def deb_root(debs, tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    for deb in debs.glob("ibwatch*_*.deb"):
        run("dpkg-deb", "-x", deb, root)
    return root

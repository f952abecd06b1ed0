# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""configure builds what it can, and says what the rest lacks."""
import re
import shutil
from pathlib import Path

import pytest

from conftest import JOBS, run

HEADERS = Path("/usr/include/infiniband")
PROGRAMS = {"libibwatch.so", "ibwatch-poller", "ibwatch", "ibwatchd"}


@pytest.fixture
def source(tarball, tmp_path):
    run("tar", "-xf", tarball, "-C", tmp_path, "--strip-components=1")
    return tmp_path


def configure(source, *options, status=0):
    """Returns its last words, on one line."""
    said = run("sh", "-c", f'./configure "$@"; [ $? = {status} ]', "sh",
               "CFLAGS=-O0", *options, cwd=source)
    return " ".join(re.split("\nTo be built: |configure: error: ", said)[1]
                    .split())


def without(source, *modules):
    """Options that hide these modules from pkg-config."""
    script = source / "pkg-config"
    script.write_text(f'#!/bin/sh\ncase "$*" in *{"*|*".join(modules)}*) '
                      'exit 1;; esac\nexec pkg-config "$@"\n')
    script.chmod(0o755)
    return [f"PKG_CONFIG={script}"]


def install(source):
    """The names of the installed files but for the manual and samples,
    and the headers that were read."""
    run("make", JOBS, "install", f"DESTDIR={source}/root", cwd=source)
    return ({file.name for file in source.glob("root/**/*")
             if file.is_file() and "doc" not in file.parts},
            run("grep", "-rh", r"\.h", *source.glob("**/.deps")))


def cut_down_opensm(source, header, name):
    """Debian's headers, less one name. Returns their directory."""
    for part in "opensm", "complib", "iba", "vendor":
        shutil.copytree(HEADERS / part, source / "other" / part)
    file = source / "other/opensm" / header
    file.write_text(re.sub(rf"\b{name}\b", f"not_{name}", file.read_text()))
    return source / "other"


def test_the_plugin_alone(source):
    said = configure(source, "ac_cv_lib_csv_csv_parse=no", *without(
        source, "smartcols", "ibmad", "sqlite", "microhttpd", "zlib", "cmock"))
    assert said.startswith("the plugin. Left out: ibwatch-poller, which needs "
                           "libibmad-dev (RHEL: rdma-core-devel). Left out: ")
    assert re.findall(r"(\S+-dev) ", said.split("ibwatchd")[1]) == [
        "libsqlite3-dev", "zlib1g-dev", "libcsv-dev", "libmicrohttpd-dev"]
    files, headers = install(source)
    assert files & PROGRAMS == {"libibwatch.so"}
    assert not [name for name in files if name.endswith((".service", ".8"))]
    assert not re.search(r"/(mad|sqlite3|microhttpd|zlib|csv)\.h", headers)
    assert "The tests need more packages, libsqlite3-dev" in run(
        "sh", "-c", "! make check", cwd=source)


@pytest.mark.parametrize("module, built", [
    ("microhttpd", "the plugin, ibwatch-poller, ibwatch."),
    ("ibmad", "the plugin, ibwatchd."),
    ("sqlite", "the plugin, ibwatch-poller.")])
def test_one_library_is_missing(source, module, built):
    said = configure(source, *without(source, module))
    assert said.startswith(built + " Left out") and f"lib{module}" in said


def test_nothing_can_be_built(source):
    assert "libjansson-dev" in configure(
        source, *without(source, "jansson"), status=1)
    assert "no program can be built" in configure(
        source, "--without-opensm", *without(source, "ibmad", "sqlite"),
        status=1)


def test_beside_another_plugin_interface(source):
    other = cut_down_opensm(source, "osm_event_plugin.h", "osm_event_plugin_t")
    said = configure(source, f"CPPFLAGS=-isystem {other}")
    assert said.startswith("ibwatch-poller, ibwatch, ibwatchd. Left out: the "
                           "plugin, which needs the plugin interface of")
    assert "ibwatch-poller works beside any subnet manager" in said
    files, headers = install(source)
    assert files & PROGRAMS == PROGRAMS - {"libibwatch.so"}
    assert "/opensm/" not in headers


@pytest.mark.parametrize("header, name, cause", [
    ("osm_subnet.h", "sm_state", "does not compile"),
    ("osm_config.h", "ENABLE_OSM_PERF_MGR", "performance manager")])
def test_a_plugin_that_was_asked_for(source, header, name, cause):
    said = configure(source, "--with-opensm="
                     f"{cut_down_opensm(source, header, name)}", status=1)
    assert cause in said and "ibwatch-poller works" in said
    assert "--without-opensm" in said

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The packages, and each file in them by the program that reads it."""
import re
import shutil

import pytest

from conftest import run
from harness.process import SOURCE


def opensm_version():
    return re.match(r"[\d.]+", run("dpkg-query", "-Wf", "${Version}",
                                   "libopensm-dev"))[0]


def rpmbuild(tarball, top, *options):
    run("rpmbuild", "-tb", "--nodeps", "--define", f"_topdir {top}", *options,
        "--define", "optflags -O0", "--dbpath", top / "db", tarball)


def test_lintian_has_nothing_to_say(debs):
    said = run("lintian", "--fail-on", "error,warning",
               *debs.glob("*.changes"))
    assert re.findall(r"^[EW]: .*", said, re.M) == []


def test_the_plugin_is_apart_and_tied_to_its_opensm(debs):
    [plugin], [tools] = (debs.glob(f"{name}_*.deb")
                         for name in ("ibwatch-plugin", "ibwatch"))
    version = opensm_version()
    breaks = run("dpkg-deb", "-f", plugin, "Breaks").strip().split(", ")
    assert sorted(breaks) == [f"opensm (<< {version})",
                              f"opensm (>> {version}.0)"]
    assert not re.search("sqlite|microhttpd|libibmad",
                         run("dpkg-deb", "-f", plugin, "Depends"))
    assert "libibwatch.so" not in run("dpkg-deb", "-c", tools)
    assert "opensm" not in run("dpkg-deb", "-f", tools, "Depends")


def test_the_packages_have_the_version_of_the_source(debs, deb_root):
    version = run(deb_root / "usr/bin/ibwatch", "--version").split()[-1]
    assert (debs / f"ibwatch_{version}.dsc").exists()
    assert set(run("rpmspec", "-q", "--qf", "%{VERSION} ",
                   SOURCE / "ibwatch.spec").split()) == {version}


def test_the_poller_needs_no_opensm_and_does_not_start(debs, tmp_path):
    [poller] = debs.glob("ibwatch-poller_*.deb")
    depends = run("dpkg-deb", "-f", poller, "Depends")
    assert "libibumad" in depends and not re.search("opensm|osm", depends)
    assert "rdma-core" in depends.strip().split(", ")  # it loads ib_umad
    assert "usr/sbin/ibwatch-poller" in run("dpkg-deb", "-c", poller)
    run("dpkg-deb", "-e", poller, tmp_path)
    script = (tmp_path / "postinst").read_text()
    assert "debian-installed" in script  # enabled only if it was before
    assert not re.search(r"deb-systemd-invoke (\S+ )?(re)?start", script)


def test_debs_without_the_plugin(tarball, tmp_path):
    run("tar", "xf", tarball, cwd=tmp_path)
    said = run("env", "DEB_BUILD_OPTIONS=nocheck noopt parallel=2",
               "dpkg-buildpackage", "-b", "--no-sign",
               "-Ppkg.ibwatch.noplugin", cwd=next(tmp_path.iterdir()))
    assert "Left out: the plugin" in said
    assert {deb.name.split("_")[0].removesuffix("-dbgsym") for deb
            in tmp_path.glob("*.deb")} == {"ibwatch", "ibwatch-poller"}


def test_rpms_without_the_plugin(tarball, tmp_path):
    assert "opensm" not in run("rpmspec", "-q", "--buildrequires", "--without",
                               "plugin", SOURCE / "ibwatch.spec")
    rpmbuild(tarball, tmp_path, "--without", "plugin")
    assert {rpm.name.rsplit("-", 2)[0] for rpm in tmp_path.glob("RPMS/*/*")
            } == {"ibwatch", "ibwatch-poller"}


def test_installing_leaves_opensm_alone(debs, deb_root, tmp_path):
    for deb in debs.glob("*.deb"):
        run("dpkg-deb", "-e", deb, tmp_path / deb.name)
    scripts = list(tmp_path.glob("*/p*"))
    assert scripts and not any("opensm" in s.read_text() for s in scripts)
    assert [f.name for f in (deb_root / "etc/opensm").iterdir()] == [
        "ibwatch.conf"]


def test_the_rpm_spec_builds(tarball, tmp_path):
    rpmbuild(tarball, tmp_path)
    [plugin] = tmp_path.glob("RPMS/*/ibwatch-plugin-[0-9]*.rpm")
    assert f"opensm = {opensm_version()}\n" in run(
        "rpm", "--dbpath", tmp_path / "db", "-qpR", plugin)
    [poller] = tmp_path.glob("RPMS/*/ibwatch-poller-[0-9]*.rpm")
    assert "rdma-core" in run(
        "rpm", "--dbpath", tmp_path / "db", "-qpR", poller).split()


def test_the_spec_requires_opensm_as_its_package_is_named(tmp_path):
    (tmp_path / "rpm").write_text("#!/bin/sh\necho 5.17.0.MLNX2023.d437\n")
    (tmp_path / "rpm").chmod(0o755)
    assert "opensm = 5.17.0.MLNX2023.d437\n" in run(
        "env", f"PATH={tmp_path}:/usr/bin:/bin", "rpmspec", "-q", "--requires",
        SOURCE / "ibwatch.spec")


def test_the_selinux_module_compiles(tmp_path):
    source, module = SOURCE / "conf/selinux", tmp_path / "ibwatch.mod"
    run("checkmodule", "-M", "-m", "-o", module, source / "ibwatch.te")
    run("semodule_package", "-o", tmp_path / "ibwatch.pp", "-m", module,
        "-f", source / "ibwatch.fc")
    assert b"ibwatch_var_run_t" in (tmp_path / "ibwatch.pp").read_bytes()


@pytest.mark.parametrize("name, exposure", [("ibwatchd", 20),
                                            ("ibwatch-poller", 25),
                                            ("ibwatch-tunnel@", 20)])
def test_the_unit_is_valid_and_hardened(deb_root, tmp_path, name, exposure):
    unit = tmp_path / f"{name}.service"
    text = (deb_root / "lib/systemd/system" / unit.name).read_text()
    unit.write_text(text.replace("=/usr/sbin", f"={deb_root}/usr/sbin"))
    assert unit.name not in run("systemd-analyze", "verify", "--man=no", unit)
    assert " OK " in run("systemd-analyze", "security", "--offline=true",
                         f"--threshold={exposure}", unit).splitlines()[-1]


def test_the_user_and_the_directory_are_made(deb_root, tmp_path):
    root = shutil.copytree(deb_root, tmp_path / "root", symlinks=True)
    for program in ["systemd-sysusers"], ["systemd-tmpfiles", "--create"]:
        run("fakeroot", *program, f"--root={root}")
    assert (root / "etc/passwd").read_text().startswith("ibwatch:")
    assert (root / "etc/group").read_text().startswith("ibwatch:")
    assert (root / "run/ibwatch").stat().st_mode & 0o777 == 0o755


def test_rsyslog_and_logrotate_agree_on_the_file(deb_root, tmp_path):
    rule = deb_root / "etc/rsyslog.d/30-ibwatch.conf"
    assert "error" not in run("rsyslogd", "-N1", "-f", rule)
    plan = run("logrotate", "--debug", "--state", tmp_path / "state",
               deb_root / "etc/logrotate.d/ibwatch")
    assert "error" not in plan
    assert re.search(r"pattern: (\S+)", plan)[1] in rule.read_text()

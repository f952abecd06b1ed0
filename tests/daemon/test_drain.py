# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""/drain and ibwatch_host_drain say of all hosts what /check says of each."""
import re
from urllib.parse import unquote

import pytest

from harness import topology
from harness.admin import Admin
from harness.daemon import Daemon, query
from harness.process import wait_for
from harness.story import HOUR
from harness.web import fetch


def listed(daemon):
    reply = fetch(daemon.address, "/drain")
    assert reply.status == 200
    return dict(line.split(" ", 1) for line in reply.text.splitlines(True))


def series(daemon):
    return re.findall(r'^ibwatch_host_drain\{host="(.*)"\} 1$',
                      fetch(daemon.address, "/metrics").text, re.M)


def hosts(t):
    return {node.name.split()[0] for node in t.nodes if not node.is_switch}


def words(daemon, t):
    """The first word for each host that is not ok, if /check agrees."""
    checks = {name: daemon.check(name) for name in hosts(t)}
    assert listed(daemon) == {name: line for name, line in checks.items()
                              if line != "ok\n"}
    return {name: line.split(":")[0] for name, line in listed(daemon).items()}


def test_a_sound_fabric_has_no_lines(daemon, t):
    assert words(daemon, t) == {} and series(daemon) == []


def test_each_host_has_one_line_with_its_worst(story, new_daemon, t):
    t.cn002.name = "cn001 mlx5_1"
    story.narrow(t.cn001[1], 60)
    story.errors(t.cn002[1], 30, SymbolErrorCounter=5000)
    story.errors(t.cn003[1].peer, 30, PortXmitDiscards=5000)
    story.set(t.cn004[1], missed=5)
    story.set(t.cn004[1].peer, missed=5)
    daemon = new_daemon()
    assert words(daemon, t) == {"cn001": "drain", "cn004": "unknown"}
    assert listed(daemon)["cn001"].startswith("drain: critical physical")
    assert series(daemon) == ["cn001"]


def test_without_a_collector_all_are_unknown(collector, daemon, t):
    collector.stop()
    wait_for(lambda: "no socket" in daemon.check("cn001"))
    assert list(words(daemon, t).values()) == ["unknown"] * len(hosts(t))
    assert series(daemon) == []


def test_knowing_no_host_is_not_an_empty_list(home, cleanup):
    daemon = Daemon(home / "none", None)
    cleanup.callback(daemon.close)
    reply = fetch(daemon.start().address, "/drain")
    assert reply.status == 503 and "no socket" in reply.text


def test_names_are_harmless_and_tell_hosts_apart(story, new_daemon, t):
    names = {t.cn001: '-$(id)"ü\\', t.cn002: "a.one.org", t.cn003: "a.two.org",
             t.cn004: "b.one.org", t.cn005: "ALL"}
    for host, name in names.items():
        host.name = name + " mlx5_0"
        story.errors(host[1], 30, SymbolErrorCounter=5000)
    daemon = new_daemon()
    assert list(listed(daemon)) == series(daemon) == [
        "%2D%24%28id%29%22%C3%BC%5C", "%41LL", "a.one.org", "a.two.org", "b"]
    for name, line in listed(daemon).items():
        assert daemon.check(unquote(name)) == line


def test_a_header_names_the_marks_behind_an_answer(collector, daemon, story,
                                                   t):
    def marks(path, **arguments):
        return fetch(daemon.address, path, **arguments).headers[
            "Ibwatch-Marks"]
    for host, hours in (t.cn001, 2), (t.cn002, 1), (t.cn003, 0):
        story.errors(host[1], hours * HOUR, SymbolErrorCounter=5000)
    collector.sweep()
    wait_for(lambda: len(listed(daemon)) == 3)
    assert marks("/drain") is None
    collector.ibwatch("mark", "repaired", "cn001", 1)
    collector.ibwatch("mark", "known", "cn002", 1)
    collector.read_clean()
    wait_for(lambda: list(listed(daemon)) == ["cn002", "cn003"])
    wait_for(lambda: marks("/drain") == "1, 2")
    assert [marks("/check", node=f"cn00{n}") for n in (1, 2, 3)] == [
        "1", "2", None]


def test_check_answers_for_all_spellings_of_a_host(story, new_daemon, t):
    t.cn002.name, t.cn003.name = "CN001 mlx5_1", "cn001.example.org mlx5_2"
    story.errors(t.cn003[1], 30, SymbolErrorCounter=5000)
    daemon = new_daemon()
    assert list(listed(daemon)) == series(daemon) == ["cn001"]
    for name in "cn001", "CN001", "cn001.example.org", "cn001 mlx5_0":
        assert daemon.check(name) == listed(daemon)["cn001"]


def test_a_cable_that_is_only_planned(new_daemon, home, t):
    plan = home / "plan.csv"
    plan.write_text("StartDevice,StartPort,EndDevice,EndPort\n"
                    "leaf1,5,cn001,cn001 mlx5_1\nleaf1,6,cn009,cn009 mlx5_0\n")
    daemon = new_daemon("--plan", plan)
    assert [(f["cause"], f["drain"]) for f in daemon.report()["findings"]
            ] == [("link_down", False)] * 2
    assert daemon.check("cn001") == "ok\n"
    assert daemon.check("cn009").startswith("unknown")


class TestDrainLimit:
    @pytest.fixture
    def t(self):
        return topology.fat_tree(6, 2, 10)

    def spoil(self, story, numbers, ago=0):
        """At unrelated times, or the leaves would be blamed."""
        for n in numbers:
            story.errors(getattr(story.fabric, f"cn{n:03}")[1],
                         ago + (60 - n) * HOUR / 3, SymbolErrorCounter=5000)

    def test_those_drained_first_stay_so(self, collector, new_daemon, story,
                                         t):
        first = [f"cn{n:03}" for n in range(45, 60)]
        self.spoil(story, range(45, 60))
        daemon = new_daemon()
        wait_for(lambda: query(daemon.db, "SELECT 1 FROM incidents"))
        assert series(daemon) == first
        assert all(f["port"] for f in daemon.report()["findings"])
        self.spoil(story, range(1, 31), HOUR)
        collector.sweep()
        daemon.wait_until_said("opened .* critical configuration")
        for _ in "before a restart", "and after it":
            assert series(daemon) == first
            assert words(daemon, t) == {
                **{f"cn{n:03}": "unknown" for n in range(1, 31)},
                **dict.fromkeys(first, "drain")}
            for findings in (daemon.report()["findings"],
                             collector.records("diagnose")):
                assert [f["hosts"][0] for f in findings if f["drain"]] == first
                assert (findings[0]["port"], len(findings[0]["hosts"])) == (
                    None, 30)
            daemon.stop()
            daemon.start()
        for form in "text", "csv":
            assert "drain_limit allows 15" in collector.ibwatch(
                "diagnose", "--format", form).stdout
        assert collector.ibwatch("job", "cn001").returncode == 2

    @pytest.mark.parametrize("hosts, percent, drained", [
        (3, 0, 3), (0, 10, 6), (0, 100, 20), (0, 0, 0)])
    def test_the_setting(self, new_daemon, story, hosts, percent, drained):
        story.status["settings"] = {
            "drain_limit": {"hosts": hosts, "percent": percent}}
        self.spoil(story, range(1, 21))
        assert len(series(new_daemon())) == drained

    def test_hosts_that_are_off_do_not_count(self, new_daemon, story, t):
        for n in range(1, 25):
            story.unlink(getattr(t, f"cn{n:03}"))
        self.spoil(story, [50])
        assert len(series(new_daemon())) == 25

    def test_a_reboot_frees_no_place(self, collector, daemon, story, t):
        admin = Admin(collector, daemon)
        hosts = [getattr(t, f"cn{n:03}") for n in range(1, 18)]
        for host in hosts:
            story.narrow(host[1], 0)
        admin.look()
        first = series(daemon)
        assert len(first) == 15
        for change in admin.unplug, admin.plug_in:
            for host in hosts[0], hosts[1], hosts[-1]:
                change(host)
                assert series(daemon) == first

    def test_an_incident_that_drained_nobody_keeps_no_place(
            self, collector, daemon, story, t):
        admin = Admin(collector, daemon)
        hosts = [getattr(t, f"cn{n:03}") for n in range(1, 60, 3)]
        for host in hosts:
            story.phy(host[1], temperature=85, temperature_limits=[0, 80])
        admin.look()
        for host in hosts:
            admin.unplug(host)
        admin.errors(t.cn002[1])
        assert "cn002" in series(daemon)

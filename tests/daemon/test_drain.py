# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""/drain and ibwatch_host_drain say of all hosts what /check says of each."""
import re
from urllib.parse import unquote

from harness.daemon import Daemon
from harness.process import wait_for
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
             t.cn004: "b.one.org"}
    for host, name in names.items():
        host.name = name + " mlx5_0"
        story.errors(host[1], 30, SymbolErrorCounter=5000)
    daemon = new_daemon()
    assert list(listed(daemon)) == series(daemon) == [
        "%2D%24%28id%29%22%C3%BC%5C", "a.one.org", "a.two.org", "b"]
    for name, line in listed(daemon).items():
        assert daemon.check(unquote(name)) == line


def test_a_header_names_the_marks_behind_an_answer(collector, daemon, story,
                                                   t):
    def marks(path, **arguments):
        return fetch(daemon.address, path, **arguments).headers[
            "Ibwatch-Marks"]
    for host in t.cn001, t.cn002, t.cn003:
        story.errors(host[1], 0, SymbolErrorCounter=5000)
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

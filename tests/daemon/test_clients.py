# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""HTTP clients that are wrong, slow, idle or many."""
import concurrent.futures
import gzip
import http.client
import os
import re
import resource
import socket
from pathlib import Path

import pytest

from harness import topology
from harness.findings import on
from harness.process import wait_for
from harness.story import DAY, HOUR
from harness.web import fetch, fetch_json


def connect(daemon):
    host, port = daemon.address.split(":")
    return socket.create_connection((host, int(port)))


@pytest.mark.parametrize("path, arguments", [
    ("/diagnose", {"nodes": "cn001"}), ("/diagnose", {"Node": "cn001"}),
    ("/diagnose", {"until": "soon"}), ("/diagnose", {"node": "cn[9-1]"}),
    ("/diagnose", {"since": "1h", "until": "2h"}), ("/check", {}),
    ("/check", {"node": "cn001", "since": "1h"}), ("/fabric", {"node": "x"}),
    ("/metrics", {"grup": "LINK"}), ("/metrics", {"since": "soon"}),
    ("/history", {"node": "cn001", "port": 2**32 + 1}),
    ("/history", {"node": "cn001", "port": "1x"})])
def test_wrong_arguments_are_refused(daemon, path, arguments):
    assert fetch(daemon.address, path, **arguments).status == 400


def test_check_has_only_harmless_characters(collector, daemon, story, t):
    t.leaf1.name = "x'; `id` $(id) \"ü\" <a> | &"
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
    story.errors(t.leaf1[3], 0, PortXmitDiscards=5000)
    collector.sweep()
    daemon.finds({on(t.cn002[1]): "critical physical",
                  on(t.cn003[1]): "warning congestion"})
    for node, word in [("cn002", "drain"), ("$(id)'", "unknown"),
                       ("", "unknown")]:
        assert re.fullmatch(word + r": [A-Za-z0-9 .,:/_=+-]+\n",
                            daemon.check(node))
    assert daemon.check("cn003") == daemon.check("CN001.example.org") == "ok\n"


def test_a_long_host_list(daemon):
    def job(n):
        return fetch(daemon.address, "/job", format="text",
                     node=",".join(["cn001.some-cluster.example.org"] * n))
    assert job(5000).text.startswith("OK")
    assert job(9000).status == 414 and "as ranges" in job(9000).text


def test_a_link_event_is_judged_at_once(collector, daemon, story, t):
    story.narrow(t.cn001[1], 0)
    collector.tell()
    daemon.finds({on(t.cn001[1]): "warning degraded"})


def test_other_windows(collector, new_daemon, story, t):
    story.errors(t.leaf1[1], 3 * 86400, SymbolErrorCounter=5000)
    daemon = new_daemon()
    daemon.finds({})
    assert daemon.report(since="7d")["verdict"] == "CRITICAL"
    assert daemon.report(since="7d", until="4d")["verdict"] == "OK"


def test_summer_time_is_that_of_the_time_shown(new_daemon):
    daemon = new_daemon(env=dict(os.environ, TZ="CET-1CEST,M3.5.0,M10.5.0/3"))
    zone = fetch_json(daemon.address, "/fabric")["zone"]
    assert {tuple(row[1:]) for row in zone} == {(3600, "CET"), (7200, "CEST")}
    assert all(start % DAY == HOUR for start, *_ in zone[:-1])


def test_idle_connections_make_way(daemon, cleanup):
    resource.setrlimit(resource.RLIMIT_NOFILE,
                       [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    idle = [cleanup.enter_context(connect(daemon)) for _ in range(2500)]
    assert daemon.check("cn001") == "ok\n"
    assert idle[0].recv(1) == b""


def test_a_flood_of_jobs_leaves_room_for_check(collector, daemon, cleanup):
    def ask():
        client = cleanup.enter_context(connect(daemon))
        client.sendall(b"GET /job?node=cn001&since=7d HTTP/1.0\r\n\r\n")
        return client
    resource.setrlimit(resource.RLIMIT_NOFILE,
                       [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
    # A job of an earlier day waits for the collector, and others for that.
    with collector.lock:
        jobs = [ask() for _ in range(2500)]
        assert jobs[-1].recv(12) == b"HTTP/1.1 503"
        assert fetch(daemon.address, "/check", node="cn001").status == 200
    assert b"Ibwatch-Status" in jobs[500].makefile("rb").read()


def test_no_work_is_done_for_clients_that_have_left(collector, daemon):
    before = collector.tables_sent
    with collector.lock:
        for _ in range(40):
            with connect(daemon) as client:
                client.sendall(b"GET /diagnose?since=7d HTTP/1.0\r\n\r\n")
                assert fetch(daemon.address, "/").status == 200
    wait_for(lambda: daemon.report(since="7d")["verdict"] == "OK")
    assert collector.tables_sent - before < 10


class TestLargeReplies:
    @pytest.fixture
    def t(self):
        return topology.fat_tree(60, 20, 20)

    def test_gzip(self, daemon):
        def get(encoding):
            link = http.client.HTTPConnection(daemon.address)
            link.request("GET", "/metrics",
                         headers={"Accept-Encoding": encoding})
            with link.getresponse() as response:
                return response.headers["Content-Encoding"], response.read()

        def steady(text):
            return re.sub(rb"\nibwatch_judgement.*", b"", text)
        (plain_kind, plain), (kind, packed) = get("gzip;q=0"), get("br, gzip")
        assert (plain_kind, kind) == (None, "gzip")
        assert steady(gzip.decompress(packed)) == steady(plain)
        assert len(packed) * 10 < len(plain) and b"\nibwatch_up 1\n" in plain

    @pytest.mark.skipif(bool(os.environ.get("IBWATCH_PRELOAD")),
                        reason="a sanitizer keeps what has been freed")
    def test_stalled_readers_hold_no_copy(self, daemon, cleanup):
        def memory():
            status = Path(f"/proc/{daemon.process.pid}/status").read_text()
            return 1024 * int(re.search(r"RssAnon:\s+(\d+)", status)[1])
        size = len(fetch(daemon.address, "/metrics").text)
        before = memory()
        for _ in range(25):
            reader = cleanup.enter_context(connect(daemon))
            reader.sendall(b"GET /metrics HTTP/1.0\r\n\r\n")
            assert reader.recv(12) == b"HTTP/1.1 200"
        assert memory() - before < 5 * size
        with concurrent.futures.ThreadPoolExecutor(50) as pool:
            assert set(pool.map(daemon.check, ["cn007"] * 200)) == {"ok\n"}

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The daemon judges anew after each sweep, and readers never wait for it."""
import concurrent.futures
import re
import select
import threading

from harness.findings import on
from harness.process import PATIENCE, wait_for
from harness.web import fetch


def bytes_sent(daemon, port):
    [count] = re.findall(
        f'infiniband_hca_port_transmit_data_bytes_total{{guid="'
        f'{port.json["guid"]}".* (\\d+)',
        fetch(daemon.address, "/metrics").text)
    return int(count)


def test_the_traffic_is_current(daemon, sweep, story, t):
    for _ in range(2):
        sweep({t.cn001[1]: 0.5})
        assert bytes_sent(daemon, t.cn001[1]) == story.members[t.cn001[1]][
            "total"]["PortXmitBytes"]


def test_a_stall_is_found(daemon, sweep, t):
    sweep(stalls={t.leaf2[1]: 0.3})
    [finding] = daemon.finds({on(t.leaf2[1]): "info congestion"})["findings"]
    assert "about 30.0%" in finding["summary"]


def test_a_mark_changes_the_fabric(collector, daemon, sweep, story, t):
    story.unlink(t.core1[3], 0)
    sweep()
    sweep()
    daemon.finds({on(t.core1[3]): "warning link_down"})
    collector.ibwatch("mark", "retired", "core1", 3).check_returncode()
    daemon.finds({})


def test_a_change_without_an_event_is_seen(daemon, sweep, story, t):
    sweep()
    for end in t.cn001[1], t.leaf1[1]:
        story.set(end, missed=5)
    for _ in range(2):
        sweep()
    assert daemon.check("cn001").startswith("unknown: 1 cable is")


def test_readers_get_whole_answers_meanwhile(daemon, sweep, t):
    def read():
        counts = [0]
        while not done.is_set():
            assert daemon.check("cn001") == "ok\n"
            counts.append(bytes_sent(daemon, t.cn001[1]))
            done.wait(0.01)
        return counts
    done = threading.Event()
    sweep({t.cn001[1]: 0.5})
    with concurrent.futures.ThreadPoolExecutor() as pool:
        reader = pool.submit(read)
        try:
            for _ in range(20):
                sweep({t.cn001[1]: 0.5})
        finally:
            done.set()
    assert reader.result() == sorted(reader.result())
    assert len(set(reader.result())) > 2


def test_routes_that_hang_hold_up_no_reader(collector, daemon, story,
                                            monkeypatch):
    def answer(client, request):
        if request["op"] == "routes":
            asked.append(client)
            if len(asked) == 1:
                return [{"type": "error", "message": "not now"}]
            answered.wait(PATIENCE)
        return real(client, request)
    real, asked, answered = collector._answer, [], threading.Event()
    monkeypatch.setattr(collector, "_answer", answer)
    story.status.update(routes=1, routings=7)
    collector.sweep()
    try:
        wait_for(lambda: len(asked) > 1, "the second request")
        daemon.check("cn001")
        # The daemon has not yet given up and closed that connection.
        assert select.select([asked[1]], [], [], 0)[0] == []
    finally:
        answered.set()


def test_damaged_counters_give_no_verdict(collector, new_daemon, monkeypatch):
    def answer(client, request):
        if request["op"] == "nodes":
            return [{"type": "nonsense"}]
        return real(client, request)

    def is_in_doubt():
        collector.sweep()
        return daemon.check("cn001").startswith("unknown: ")
    real, daemon = collector._answer, new_daemon(db=None)
    assert daemon.check("cn001") == "ok\n"
    monkeypatch.setattr(collector, "_answer", answer)
    wait_for(is_in_doubt)


def test_an_error_during_the_look_lies_in_the_judged_time(
        collector, new_daemon, story, t, monkeypatch):
    def answer(client, request):
        if request["op"] == "nodes" and not collector.events:
            collector.ahead += 5
            collector.tick()
            story.errors(t.leaf1[2], 0, SymbolErrorCounter=20000)
            collector.events = list(story.events)
        return real(client, request)
    real = collector._answer
    monkeypatch.setattr(collector, "_answer", answer)
    [finding] = new_daemon(db=None).report()["findings"]
    assert finding["opened"] == finding["time"] == story.now

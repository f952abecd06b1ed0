# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Load, stalls and routes in the history."""
import concurrent.futures
import json
import random

import pytest

from harness.daemon import query, small_disk
from harness.findings import by_place, diagnose, on
from harness.process import wait_for
from harness.story import DAY
from harness.web import fetch_json


def test_steps_have_the_mean_and_the_peak(collector, daemon, sweep, t):
    start = sweep()
    for i in range(24):
        end = sweep({t.cn001[1]: 0.9 if i == 3 else 0.4 * (i < 9)})
    assert query(daemon.db, "SELECT count(*) FROM steps") == [(3,)]
    [first, *_] = collector.records("top", "-g", "BANDWIDTH",
                                    f"--until=@{start + 60}")
    assert first["port"] == t.cn001[1].json
    assert first["history"] == {**first["history"], "peak_load": 90,
                                "load": pytest.approx(37, abs=0.5)}
    assert any(value == pytest.approx(37, abs=0.5)
               for value in first["metrics"].values())
    assert {r["history"]["load"] for r in collector.records(
        "top", f"--since=@{end - 60}")} == {0}
    result = collector.ibwatch("top", "--until=3d")
    assert result.returncode == 3 and "no traffic" in result.stderr


def test_congestion_is_traced_at_its_time(collector, daemon, sweep, t):
    start = sweep(stalls={t.core1[5]: 0.2, t.leaf2[1]: 0.3})
    for _ in range(20):
        between = sweep()
    sweep(stalls={t.leaf1[11]: 0.2})
    sweep()
    both = {on(t.leaf2[1]): "info congestion",
            on(t.leaf1[11]): "info congestion"}
    findings = daemon.finds(both)["findings"]
    assert [f["affected"] for f in findings] == [[t.core1[5].json], []]
    assert "about 30.0% of its worst sweep" in findings[0]["summary"]
    assert diagnose(collector) == both
    assert list(diagnose(collector, f"--until=@{start + 1}")) == [
        on(t.leaf2[1])]
    assert list(diagnose(collector, f"--since=@{between - 60}")) == [
        on(t.leaf1[11])]
    daemon.stop()
    daemon.start().finds(both)
    collector.ahead += DAY
    sweep()
    daemon.stop()
    daemon.start().finds({})


def test_a_small_stall_counts_if_its_counter_was_full(daemon, sweep, story, t):
    story.set(t.leaf2[1], at_least=["PortXmitWait"])
    sweep(stalls={t.leaf2[1]: 0.005, t.leaf1[11]: 0.009, t.leaf1[1]: 0.01})
    story.set(t.leaf2[1], at_least=[])
    sweep()
    findings = daemon.finds({on(t.leaf1[1]): "info congestion",
                             on(t.leaf2[1]): "info congestion"})["findings"]
    assert "at least 0.5% of its worst sweep" in findings[1]["summary"]


def test_a_job_has_the_routes_of_its_time(collector, daemon, sweep, story, t):
    def job(since, until):
        report = fetch_json(daemon.address, "/job", node="cn00[1,4]",
                            since=f"@{since}", until=f"@{until}",
                            format="report")
        assert report == json.loads(collector.ibwatch(
            "job", "cn00[1,4]", f"--since=@{since}", f"--until=@{until}",
            "--format=report").stdout)
        return report

    def fail_both():
        for num in 11, 12:
            story.errors(t.leaf1[num], 0, SymbolErrorCounter=5000)
        return sweep({t.leaf1[11]: 0.5, t.cn002[1]: 0.9})
    story.route(ago=0)
    times = [sweep()]
    for exits in [t.leaf1[12], t.core1[4]], [], []:
        times.append(fail_both())
        sweep()
        story.route(*exits, ago=0)
        times.append(sweep())
    first, second = job(*times[0:2]), job(*times[2:4])
    assert list(by_place(first["findings"])) == [on(t.leaf1[11])]
    assert list(by_place(second["findings"])) == [on(t.leaf1[12])]
    assert first["reroutes"] == second["reroutes"] == []
    assert [b["port"] for b in first["busiest"]] == [t.leaf1[11].json]
    assert [note[:9] for note in first["caveats"]] == ["a look of"]
    whole = job(times[0], times[5])
    assert [f["where"] for f in whole["findings"]] == ["path", "path"]
    assert len(whole["reroutes"]) == 2


def test_old_traffic_and_routes_are_pruned(collector, new_daemon, story, t):
    daemon = new_daemon("--keep-traffic", "1s")

    def count(table):
        return query(daemon.db, f"SELECT count(*) FROM {table}")[0][0]
    wait_for(lambda: count("samples"))
    for exits in [], [t.leaf1[12]]:
        story.route(*exits, ago=0)
        changed = round(1000 * story.now)
        collector.sweep()
        wait_for(lambda: query(daemon.db, "SELECT max(time) FROM routes")
                 == [(changed,)])
    # Each judgement stores the latest step again, so the sweeps must end.
    wait_for(lambda: collector.sweep() or query(
        daemon.db, "SELECT 1 FROM extent WHERE min(steady_time, end_time) > ?",
        changed + 2000))
    wait_for(lambda: (count("routes"), count("samples")) == (4, 0))


def test_tables_that_did_not_come_are_asked_for_again(
        collector, new_daemon, story, t):
    answer, failures = collector._answer, [OSError]

    def fail_once(client, request):
        if request["op"] == "routes" and failures:
            raise failures.pop()
        return answer(client, request)
    collector._answer = fail_once
    story.route()
    story.errors(t.leaf1[11], SymbolErrorCounter=5000)
    daemon = new_daemon()
    wait_for(lambda: not failures)
    wait_for(lambda: collector.sweep() or any(
        f.get("pairs") for f in daemon.report()["findings"]))


@pytest.mark.parametrize("seed", range(2))
def test_jobs_that_end_together(collector, daemon, sweep, story, t, seed,
                                monkeypatch):
    """They share the daemon's work, and each gets what it would alone."""
    def ask(job):
        return fetch_json(daemon.address, "/job", format="report", **job)

    def alone(node, **window):
        return json.loads(collector.ibwatch(
            "job", node, "--format=report",
            *(f"--{key}={when}" for key, when in window.items())).stdout)

    def count_looks(client, request):
        looks.extend([request] * (request["op"] == "nodes"))
        return answer(client, request)
    rng, answer, looks = random.Random(seed), collector._answer, []
    ports = [t.leaf1[1], t.leaf1[11], t.leaf1[12], t.leaf2[2], t.core1[5]]
    story.route(ago=0)
    times = [sweep()]
    for _ in range(24):
        port = rng.choice(ports)
        rng.choice([
            lambda: story.errors(port, 0, SymbolErrorCounter=3000),
            lambda: story.cycle(port, 0, 1),
            lambda: story.route(port, port.peer, ago=0),
            lambda: None])()
        collector.ahead += seed * 400  # so that each sweep is a step
        times.append(sweep({port: rng.random()},
                           {port: rng.choice([0, 0, 0, rng.random()])}))
    monkeypatch.setattr(collector, "_answer", count_looks)
    for end in {}, {"until": f"@{times[-3] + 5}"}:
        jobs = [{"node": ",".join(rng.sample(
            [f"cn00{n + 1}" for n in range(6)], rng.randint(1, 3))),
            "since": f"@{rng.choice(times[:-3]) + rng.randint(-9, 4)}", **end}
            for _ in range(30 if end else 400)]
        looks.clear()
        with concurrent.futures.ThreadPoolExecutor(300) as pool:
            reports = list(pool.map(ask, jobs))
        assert all(reports) and (end or len(looks) < 20)
        assert len({str(r["findings"]) for r in reports}) > 5
        for job, report in zip(jobs[-30:], reports[-30:]):
            of_the_moment = {"until": 0, "caveats": []}
            assert report | of_the_moment == alone(**job) | of_the_moment


def test_routes_that_found_no_room_are_unknown(collector, new_daemon, home,
                                               story, t):
    def reroute(*exits):
        collector.tick()
        story.route(*exits, ago=0)
        collector.sweep()
        wait_for(lambda: daemon.report()["until"] > story.now)
        return story.now

    def hit(**window):
        return list(by_place(fetch_json(
            daemon.address, "/job", node="cn00[1,4]", format="report",
            **window)["findings"]))

    def lacks_room():
        return "routes are not recorded" in str(daemon.report()["caveats"])
    story.route()
    collector.db.touch()
    daemon, inside = small_disk(new_daemon, home, collector.db, 80 << 20)
    daemon.wait_until_said("recording to")
    inside.with_name("filler").write_bytes(bytes(32 << 20))
    wait_for(lambda: collector.sweep() or lacks_room())
    began = reroute(t.leaf1[12], t.core1[4])
    story.errors(t.leaf1[12], 0, interval=0.001, SymbolErrorCounter=5000)
    collector.sweep()
    window = {"since": f"@{began}", "until": f"@{story.now}"}
    reroute()
    assert hit(**window) == [on(t.leaf1[12])]
    inside.with_name("filler").unlink()
    wait_for(lambda: collector.sweep() or not lacks_room())
    assert hit(**window) == [on(t.leaf1[12])]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatchd's routes, and the snippets that use them."""
import concurrent.futures
import json
import os
import subprocess

import pytest

from harness.findings import on
from harness.process import SOURCE, wait_for
from harness.web import fetch


@pytest.fixture
def address(lab, sm, t):
    """Of an ibwatchd that knows of a bad cable at cn002, and a slow cn003."""
    daemon = lab.daemon(sm).start()
    sm.sim.set(t.leaf1[2], SymbolErrorCounter=5000)
    sm.sim.set(t.leaf1[3], PortXmitDiscards=5000)
    sm.sweep()
    daemon.finds({on(t.cn002[1]): "critical physical",
                  on(t.cn003[1]): "warning congestion"})
    return daemon.address


def test_diagnose_is_the_command_s(sm, address):
    for nodes, status in ([], "2"), (["cn001"], "0"), (["cn00[1,3]"], "1"):
        answer = fetch(address, "/diagnose", node=nodes)
        assert (answer.status, answer.headers["Ibwatch-Status"]) == (
            200, status)
        assert answer.text == sm.ibwatch("--json", "diagnose", *nodes).stdout


def test_refusals(sm, address):
    for code, path, query in [
            (404, "/diagnose", {"node": "cn999"}),
            (404, "/diagnose", {"node": ""}),
            (404, "/diagnose", {"node": b"\xff"}),
            (400, "/diagnose", {"since": "soon"}),
            (400, "/diagnose", {"node": ["cn001"] * 257}),
            (400, "/metrics", {"group": SOURCE / "conf/groups/LINK.txt"}),
            (404, "/history", {"node": "cn001", "port": 9}),
            (404, "/../page.c", {})]:
        assert fetch(address, path, **query).status == code, query
    assert fetch(address, "/diagnose", b"x").status == 405
    sm.stop()
    wait_for(lambda: "no socket" in fetch(address, "/diagnose").text)
    answer = fetch(address, "/diagnose", node="cn001")
    assert (answer.status, answer.headers["Ibwatch-Status"]) == (503, "3")
    assert "no socket" in json.loads(answer.text)["message"]
    metrics = fetch(address, "/metrics").text
    assert "\nibwatch_up 0\n" in metrics and "diagnosis_status 3" in metrics


def test_metrics_have_the_findings(address, t):
    text = fetch(address, "/metrics", group="ERRORS").text
    subprocess.run(["promtool", "check", "metrics"], input=text.encode(),
                   check=True)
    assert ('ibwatch_finding{cause="physical",severity="critical",'
            f'guid="{t.leaf1[2].json["guid"]}",port="2",node="leaf1",'
            f'peer_guid="{t.cn002[1].json["guid"]}",peer_port="1",'
            'peer="cn002 mlx5_0"} 1') in text.splitlines()
    assert 'ibwatch_findings{severity="warning"} 1' in text


def test_a_large_job_s_prologs_all_get_answers(sm, address):
    with concurrent.futures.ThreadPoolExecutor(100) as pool:
        assert set(pool.map(
            lambda _: fetch(address, "/diagnose", node="cn002")
            .headers["Ibwatch-Status"], range(500))) == {"2"}
    assert sm.status()["dropped"]["clients"] == 0


@pytest.mark.parametrize("node, drained, nagios", [
    ("cn001", 0, 0), ("cn002", 1, 2), ("cn003", 0, 1), ("cn999", 0, 3)])
def test_the_snippets(address, tmp_path, node, drained, nagios):
    def status(*command):
        return subprocess.run(command, cwd=SOURCE / "conf", env=dict(
            PATH=f"{tmp_path}:{os.environ['PATH']}", IBWATCH_URL=url,
            SLURMD_NODENAME=node)).returncode

    for harmless in "logger", "sinfo", "scontrol":
        (tmp_path / harmless).symlink_to("/bin/true")
    url = f"http://{address}"
    assert status("slurm/ibwatch-prolog") == drained
    assert status("bash", "-c", '. nhc/ibwatch.nhc; die() { echo "$2"; }; '
                  f"HOSTNAME={node}.example check_ibwatch {url}") == drained
    assert status("nagios/check_ibwatch", url, node) == nagios


@pytest.mark.parametrize("name", [
    "x'; touch ran; '", "x $(touch ran) `touch ran`", 'x"; touch ran; "'])
def test_a_name_stays_text_in_a_die_that_evals(lab, sim, t, tmp_path, name):
    sim.rename(t.leaf1, name.encode())
    sm = lab.opensm().start()
    daemon = lab.daemon(sm).start()
    sim.set(t.leaf1[2], SymbolErrorCounter=5000)
    sm.sweep()
    daemon.finds({on(t.cn002[1]): "critical physical"})
    result = subprocess.run(
        ["bash", "-c", """. "$0"; die() { eval "echo '$2' $2"; }
         HOSTNAME=cn002 check_ibwatch "$1" """,
         SOURCE / "conf/nhc/ibwatch.nhc", f"http://{daemon.address}"],
        cwd=tmp_path, capture_output=True, text=True)
    assert list(tmp_path.iterdir()) == []
    assert result.returncode == 1 and "critical physical: x" in result.stdout

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatch metrics, into a real Prometheus and a real InfluxDB."""
import json
import re
import subprocess
import sys

import pytest

from harness.opensm import ibwatch
from harness.process import SOURCE, spawn, stop, wait_for
from harness.web import fetch, fetch_json, free_address

NASTY = 'a"b,c=d\\e \\, f'
RULES = SOURCE / "conf/prometheus"


def series(sm, *options):
    result = sm.ibwatch("metrics", "--format", "prometheus", *options)
    assert result.returncode == 0
    return dict(line.rsplit(" ", 1) for line in result.stdout.splitlines()
                if not line.startswith("#"))


def labels(port):
    return (f'guid="{port.json["guid"]}",port="{port.num}",'
            f'{"switch" if port.node.is_switch else "hca"}="{port.node.name}"')


def test_totals_never_fall_and_series_never_vanish(sm, sim, t):
    port, host = t.leaf1[1], t.cn001[1]
    name = f"infiniband_switch_port_symbol_error_total{{{labels(port)}}}"
    before = series(sm)
    assert before[name] == "0"
    assert before["infiniband_hca_port_rate_bytes_per_second"
                  f"{{{labels(host)}}}"] == "12500000000"
    assert before["infiniband_hca_rate_bytes_per_second"
                  f'{{guid="{t.cn001.guid + 1:#018x}"}}'] == "12500000000"
    assert (f'infiniband_switch_uplink_info{{{labels(port)},uplink="cn001 '
            f'mlx5_0",uplink_guid="{host.json["guid"]}",uplink_type="CA",'
            f'uplink_port="1",uplink_lid="{sim.lid(host)}"}}') in before
    for amount in 50000, 3:
        sim.set(port, SymbolErrorCounter=amount)
        sm.sweep()
    sim.unlink(host)
    sm.rediscover()
    after = series(sm)
    assert after[name] == "50003" and set(after) == set(before)
    assert after[f"infiniband_switch_port_state{{{labels(port)}}}"] == "0"
    assert after[f"infiniband_hca_port_state{{{labels(host)}}}"] == "0"
    assert [key for key in series(sm, "--counters=errors", "--sparse",
                                  "--ports=switches", "leaf1")
            if re.match("infiniband.*(symbol.*total|data|hca)", key)] == [name]


@pytest.mark.parametrize("form, line", [
    ("prometheus", r"^ibwatch_up 0$"),
    ("influx",
     r"^ibwatch_up,hostname=\S+,type=node,type-id=0 value=0 \d{19}$")])
def test_no_socket_is_a_metric(tmp_path, form, line):
    result = ibwatch("--socket", "/nonexistent", "metrics", "--format", form,
                     "--output", tmp_path / "out")
    assert (result.returncode, result.stdout) == (0, "")
    [file] = tmp_path.iterdir()
    assert re.search(line, file.read_text(), re.M)
    assert file.stat().st_mode & 0o044


def test_stale_data_is_a_metric_and_gives_no_rates(sm):
    assert series(sm)["ibwatch_stale"] == "0"
    sm.console("perfmgr disable")
    stale = series(sm, "-g", "BANDWIDTH")
    assert stale["ibwatch_stale"] == "1" and "group" not in "".join(stale)


def test_the_alert_rules():
    subprocess.run(["promtool", "test", "rules", "ibwatch.test.yml"],
                   cwd=RULES, check=True)


def test_prometheus(lab, sim, t, cleanup):
    sim.rename(t.leaf1, NASTY.encode())
    sm = lab.opensm(settings="[expect]\ncn005 = 4xHDR").start()
    sim.unlink(t.core1[6])
    sm.rediscover()
    site, address, www = free_address(), free_address(), lab.directory / "www"
    www.mkdir()

    def publish():
        sm.ibwatch("metrics", "-g", "ERRORS,OVERVIEW", "-o", www / "m.txt")
    publish()
    subprocess.run(["promtool", "check", "metrics"], check=True,
                   input=(www / "m.txt").read_bytes())
    (lab.directory / "prometheus.yml").write_text(json.dumps({
        "global": {"scrape_interval": "200ms", "evaluation_interval": "200ms"},
        "rule_files": [str(RULES / "ibwatch.rules.yml")],
        "scrape_configs": [{"job_name": "ib", "metrics_path": "/m.txt",
                            "static_configs": [{"targets": [site]}]}]}))
    for command in ([sys.executable, "-m", "http.server", "-b", "127.0.0.1",
                     "-d", www, site.split(":")[1]],
                    ["prometheus", "--config.file=prometheus.yml",
                     "--storage.tsdb.path=tsdb",
                     f"--web.listen-address={address}"]):
        cleanup.callback(stop, spawn(command, cwd=lab.directory,
                                     stderr=subprocess.DEVNULL))

    def query(text):
        answer = fetch_json(address, "/api/v1/query", query=text)
        return answer and answer["data"]["result"]
    wait_for(lambda: query("ibwatch_up == 1"), "a scrape", 60)
    assert not query('ALERTS{alertstate="firing"}')
    for port in t.leaf1[1], t.cn004[1]:
        sim.set(port, SymbolErrorCounter=5000, LinkDownedCounter=1,
                PortXmitWait=1000)
    sm.sweep()
    publish()
    [alert] = wait_for(lambda: query(
        'ALERTS{alertname="InfinibandSwitchSymbolErrors",'
        'alertstate="firing"}'))
    assert (alert["metric"]["switch"], alert["metric"]["port"]) == (NASTY, "1")
    dashboard = json.loads((SOURCE / "conf/grafana/ibwatch.json").read_text())
    for panel in dashboard["panels"]:
        for target in panel["targets"]:
            found = query(target["expr"].replace("$__rate_interval", "5m")
                          .replace("$cluster", ".*"))
            # tests/rules/test_signal.py has those that need registers.
            assert found or "ibwatch_port_" in target["expr"]


def test_influxdb(lab, sim, t, cleanup):
    sim.rename(t.cn002, NASTY.encode())
    sim.rename(t.cn003, b"end\\")
    sm = lab.opensm().start()
    for num in 1, 2, 3:
        sim.set(t.leaf1[num], SymbolErrorCounter=10 * num)
    sim.set(t.cn001[1], PortXmitData=10**9)
    sm.sweep()
    address, home = free_address(), lab.directory
    (home / "influx.conf").write_text(
        f'reporting-enabled = false\nbind-address = "{free_address()}"\n'
        f'[meta]\ndir = "{home}/meta"\n[http]\nbind-address = "{address}"\n'
        f'[data]\ndir = "{home}/data"\nwal-dir = "{home}/wal"\n')
    cleanup.callback(stop, spawn(["influxd", "-config", home / "influx.conf"],
                                 stderr=subprocess.DEVNULL,
                                 stdout=subprocess.DEVNULL))
    wait_for(lambda: fetch(address, "/query", b"", q="CREATE DATABASE ib"))
    snippet = json.loads(
        (SOURCE / "conf/clustercockpit/collectors.json").read_text())
    for words in (snippet["customcmd"]["commands"][0].split()[1:],
                  ["metrics", "--format=influx", "-g", "ERRORS"]):
        lines = sm.ibwatch(*words).stdout
        assert fetch(address, "/write", lines.encode(), db="ib").status == 204

    def rows(query):
        [result] = fetch_json(address, "/query", db="ib", q=query)["results"]
        return {tuple(row[1:]) for row in result["series"][0]["values"]}
    assert rows('SELECT hostname, "name", value FROM ib_switch_symbol_error '
                "WHERE value > 0") == {
        ("cn001", "cn001 mlx5_0", 10), (NASTY.split()[0], NASTY, 20),
        ("end\\ ", "end\\ ", 30)}
    [(sent,)] = rows("SELECT value FROM ib_xmit WHERE hostname = 'cn001'")
    assert sent == pytest.approx(4e9, rel=1e-4)
    assert rows("SELECT max(value) FROM ib_xmit_bw") > set()

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Two clusters' daemons, through Prometheus and Alertmanager to a webhook."""
import json
import shutil
import time
from pathlib import Path

from harness import topology
from harness.daemon import Daemon
from harness.process import SOURCE, spawn, stop, wait_for
from harness.stand_in import StandIn
from harness.story import Story
from harness.web import Server, fetch_json, free_address

SAMPLES = SOURCE / "conf/prometheus"


def start_cluster(directory, bad_host, cleanup):
    """All clusters have the same names."""
    directory.mkdir()
    t = topology.small()
    t.host("gpu01 mlx5_0", t.leaf2[4])
    story = Story(t, directory, now=round(time.time(), 3))
    story.errors(getattr(t, bad_host)[1].peer, 1, SymbolErrorCounter=5000)
    collector = StandIn(story, directory).start()
    cleanup.callback(collector.stop)
    daemon = Daemon(collector.socket, collector.db)
    cleanup.callback(daemon.close)
    return collector, daemon.start()


def alertmanager_command():
    """It is only unpacked, but wants its templates in /usr/share."""
    program = Path(shutil.which("prometheus-alertmanager"))
    return ["unshare", "-Urm", "sh", "-c",
            'mount --bind "$0" /usr/share && exec "$@"',
            program.parents[1] / "share", program]


def adapt(name, home, replacements):
    text = (SAMPLES / name).read_text()
    for old, new in replacements.items():
        assert old in text
        text = text.replace(old, new)
    (home / name).write_text(text)


def test_an_alert_reaches_those_who_look_after_its_host(home, cleanup):
    told = set()

    def receive(path, body):
        for alert in json.loads(body)["alerts"]:
            labels = alert["labels"]
            told.add((path, alert["status"], labels["cluster"],
                      labels.get("host") or labels["node"]))
        return 200, ""
    webhook = cleanup.enter_context(Server(receive))
    collector, north = start_cluster(home / "north", "cn002", cleanup)
    _, south = start_cluster(home / "south", "gpu01", cleanup)
    prometheus, alertmanager = free_address(), free_address()
    shutil.copy(SAMPLES / "ibwatch.rules.yml", home)
    adapt("prometheus.yml", home, {
        "ibwatch.north.example:19315": north.address,
        "ibwatch.south.example:19315": south.address,
        "localhost:9093": alertmanager, "30s": "500ms",
        "rule_files:": "global: {evaluation_interval: 500ms}\nrule_files:"})
    adapt("alertmanager.yml", home, {
        "alerts.example": webhook.address,
        "  group_by": "  group_wait: 0s\n  group_interval: 1s\n  group_by"})
    for command in (
            [*alertmanager_command(), "--config.file=alertmanager.yml",
             "--storage.path=alerts", "--cluster.listen-address=",
             f"--web.listen-address={alertmanager}"],
            ["prometheus", "--config.file=prometheus.yml",
             "--storage.tsdb.path=tsdb", "--rules.alert.resend-delay=1s",
             f"--web.listen-address={prometheus}"]):
        cleanup.callback(stop, spawn([*command, "--log.level=warn"], cwd=home))

    def firing():
        return {alert for alert in told.copy() if alert[1] == "firing"}
    wait_for(lambda: len(firing()) >= 4, "the alerts")
    assert firing() == {("/other-hosts", "firing", "north", "cn002"),
                        ("/gpu-hosts", "firing", "south", "gpu01"),
                        ("/fabric", "firing", "north", "leaf1"),
                        ("/fabric", "firing", "south", "leaf2")}
    collector.ibwatch("mark", "repaired", "cn002")
    collector.read_clean(4)
    wait_for(lambda: ("/other-hosts", "resolved", "north", "cn002") in told)

    dashboard = json.loads((SOURCE / "conf/grafana/ibwatch.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"]
               for target in panel["targets"]]
    assert all('{cluster=~"$cluster"}' in query for query in queries)
    for chosen, clusters in ("south", 1), (".*", 2):
        wait_for(lambda: clusters == len(fetch_json(
            prometheus, "/api/v1/query",
            query=queries[0].replace("$cluster", chosen))["data"]["result"]))

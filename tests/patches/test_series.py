# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Each fault of OpenSM, before and after the series.

patches/try builds both. The plugin is loaded only to tell when a sweep ends.
"""
import re
import signal
import subprocess

import pytest

from harness import topology
from harness.lab import Lab
from harness.process import BUILD, wait_for
from harness.simulator import COUNTER_QUERIES


class Trial:
    def __init__(self, lab, after):
        self.lab, self.after = lab, after
        self.t, self.sim = lab.fabric, lab.sim

    def start(self, **options):
        self.sm = self.lab.opensm(perfmgr_log_errors="TRUE",
                                  perfmgr_xmit_wait_log="TRUE",
                                  **options).start()
        return self.t

    def show(self, text):
        print(f"\n{'after: ' if self.after else 'before:'}", text)

    def log(self, pattern):
        found = re.findall(pattern, self.sm.log.read_text())
        self.show(found[0] if found else "(no line)")
        return found

    def tail(self, port, counter="SymbolErrorCounter", amount=7):
        """Raises a counter, and returns what follows the port in its line."""
        self.sm.rediscover()
        self.sm.sweep()
        self.sim.set(port, **{counter: amount})
        self.sm.sweep()
        self.sm.sweep()
        lines = self.log(rf"perfmgr_log_errors: ERR \w+: \w+ : {amount} : "
                         f"node {re.escape(str(port))}\\b.*")
        return lines[0].split(str(port))[1] if lines else None

    def to(self, peer):
        """The peer as this OpenSM writes it."""
        guid = peer.node.guid
        swapped = int.from_bytes(guid.to_bytes(8, "little"), "big")
        return f" connected to {peer}".replace(
            hex(guid), hex(guid if self.after else swapped))


@pytest.fixture(params=["before", "after"])
def trial(request, monkeypatch):
    monkeypatch.setenv("IBWATCH_OPENSM",
                       str(BUILD / "opensm" / request.param / "sbin/opensm"))
    t = topology.small()
    t.host("twin", t.leaf1[4], ports=2)
    print(f"\n{request.node.originalname[5:].replace('_', ' ')}", end="")
    with Lab(t) as lab:
        yield Trial(lab, request.param == "after")


def test_the_guid_of_the_peer(trial):
    t = trial.start()
    guid = "0x2c90300b00040" if trial.after else "0x4000b00003c90200"
    assert trial.tail(t.leaf1[1]) == (
        f' connected to "cn001 mlx5_0" (NodeGUID: {guid}) : port 1')


def test_the_peer_after_a_timeout(trial):
    t = trial.start()
    trial.sim.drop(t.cn001[1], COUNTER_QUERIES)
    trial.sm.sweep()
    trial.sim.drop(t.cn001[1], None)
    assert trial.tail(t.cn001[1]) == trial.to(t.leaf1[1]) * trial.after


def test_the_peer_of_a_link_that_goes_down_under_a_query(trial):
    t = trial.start(sweep_on_trap="FALSE", sweep_interval=0)
    # The queries for a leaf's ports come by one of its two uplinks.
    for uplink in 3, 4:
        trial.sim.unlink(t.core1[uplink])
        trial.sm.sweep()
    trial.sim.relink(t.core1[4])
    assert trial.tail(t.leaf1[11]) == trial.to(t.core1[3]) * trial.after


def test_the_peer_of_a_link_that_is_down(trial):
    t = trial.start()
    trial.sim.unlink(t.cn001)
    assert trial.tail(t.leaf1[1]) == trial.to(t.cn001[1])


def test_the_peer_of_xmit_wait(trial):
    t = trial.start()
    assert (trial.tail(t.leaf1[1], "PortXmitWait", 100000)
            == trial.to(t.cn001[1]) * trial.after)


def test_the_peer_after_recabling(trial):
    t = trial.start()
    trial.sim.unlink(t.core1[4])
    trial.sim.link(t.core1[4], t.leaf2[10])
    assert trial.tail(t.core1[4]) == trial.to(
        t.leaf2[10] if trial.after else t.leaf1[12])


def test_the_peer_of_a_port_that_is_cabled_later(trial):
    t = trial.start()
    trial.sim.link(t.core1[7], t.leaf2[10])
    assert trial.tail(t.core1[7]) == trial.to(t.leaf2[10]) * trial.after


def test_a_second_port_of_a_host(trial):
    t = trial.start()
    trial.sim.link(t.leaf1[5], t.twin[2])
    assert trial.tail(t.twin[2]) == (
        trial.to(t.leaf1[5]) if trial.after else None)


def test_sigterm_during_a_sweep(trial):
    with Lab(topology.fat_tree(40, 8, 24)) as lab:
        sm = lab.opensm().start()
        sm.console("perfmgr sweep")
        wait_for(lambda: sm.status()["sweeping"])
        sm.process.terminate()
        try:
            outcome = f"status {sm.process.wait(10)}"
        except subprocess.TimeoutExpired:
            outcome = "hangs"
        trial.show(outcome)
        sm.stop(signal.SIGKILL)
        assert (outcome, sm.socket.exists()) == (
            ("status 0", False) if trial.after else ("hangs", True))


def test_the_fields_of_data_events(trial):
    t = trial.start(event_plugin_name="ibwatch casts",
                    perfmgr_query_cpi="FALSE")
    # The error event just before leaves these on the stack.
    trial.sim.set(t.leaf1[1], PortRcvErrors=1, PortRcvRemotePhysicalErrors=2,
                  PortRcvSwitchRelayErrors=3, PortXmitDiscards=4,
                  PortXmitConstraintErrors=5, PortRcvConstraintErrors=6)
    trial.sm.sweep()
    assert bool(trial.log("casts: .*")) != trial.after

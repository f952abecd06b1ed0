# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""One incident's life, on what OpenSM and the poller really report. Its rules
have their cases in tests/daemon/test_memory.py."""
import pytest

from harness.process import wait_for

# This allows 3,600 errors an hour at EDR, so a proof takes a second.
SETTINGS = "[diagnose]\nbit_error_rate = 1e-11"


@pytest.mark.both_hosts
def test_from_the_first_errors_to_another_port(lab, sim, t, start_collector):
    def sweep_until(state):
        def found():
            sm.sweep()
            return [f for f in daemon.report(node="cn002")["findings"]
                    if f["state"] == state]
        [finding] = wait_for(found, state)
        return finding

    def repair(*words):
        for change in sim.unlink, sim.relink:
            change(t.leaf1[2])
            sm.rediscover()
        sm.sweep()
        sm.ibwatch("mark", "repaired", "cn002", "--db", daemon.db,
                   *words).check_returncode()
        assert not sweep_until("probation")["drain"]

    def fail(symbol_errors):
        sim.set(t.cn002[1], SymbolErrorCounter=symbol_errors)
        finding = sweep_until("open")
        assert finding["drain"]
        return finding["id"], finding["next"]["did"]
    sm = start_collector(lab, settings=SETTINGS)
    daemon = lab.daemon(sm).start()
    first, advice = fail(5000)
    assert advice == "reseated"
    repair()
    assert fail(10000) == (first, "cable")
    repair("--did", "cable")
    assert fail(15000) == (first, "port")

    sim.unlink(t.cn002)
    sim.link(t.cn002[1], t.leaf1[5])
    sm.rediscover()
    finding = sweep_until("probation")
    assert (finding["id"], finding["drain"]) == (first, True)
    assert [(step["did"], bool(step["failed"]))
            for step in finding["steps"]] == [
        ("reseated", True), ("cable", True), ("port", False)]

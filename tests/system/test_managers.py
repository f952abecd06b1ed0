# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""What the plugin's status says of the subnet managers."""
import signal

from harness.process import freeze, wait_for


def port_guid(host):
    return f"0x{host.guid + 1:016x}"


def states(sm):
    managers = sm.status().get("managers")
    return managers and {m["name"].split()[0]: m["state"] for m in managers}


def sees(sm, **expected):
    wait_for(lambda: states(sm) == expected, f"the managers {expected}")
    return sm.status()


def test_a_standby_comes_is_lost_and_returns(lab, t):
    sm = lab.opensm(sm_priority=7).start()
    status = sees(sm, admin1="master")
    [own] = status["managers"]
    assert 0 <= status["time"] - own.pop("since") <= status["uptime"] + 1
    assert own == {"guid": port_guid(t.admin1), "num": 1, "state": "master",
                   "node": f"0x{t.admin1.guid:016x}", "name": t.admin1.name,
                   "priority": 7}

    standby = lab.opensm(t.admin2, sm_priority=3).start_beside(sm)
    for manager in sm, standby:
        status = sees(manager, admin1="master", admin2="standby")
        assert [m["priority"] for m in status["managers"]] == [7, 3]
        assert "takeover" not in status and status["duplicates"] == []
    assert "heavy_sweeps" not in standby.status()

    standby.stop()
    before = sm.status()["heavy_sweeps"]
    sm.rediscover()
    assert sees(sm, admin1="master", admin2="lost")["heavy_sweeps"] > before
    lab.opensm(t.admin2).start_beside(sm)
    sees(sm, admin1="master", admin2="standby")


def test_both_managers_tell_of_a_handover(lab, t):
    old, new = (
        lab.opensm(host, sm_priority=priority, sminfo_polling_timeout=3600000)
        for host, priority in ((t.admin1, 15), (t.admin2, 10)))
    new.start_beside(old.start())
    for manager in old, new:
        sees(manager, admin1="master", admin2="standby")
    old.console("priority 1")
    old.console("resweep heavy")
    for manager in old, new:
        takeover = sees(manager, admin1="standby", admin2="master")["takeover"]
        assert (takeover["from"], takeover["to"]) == (
            port_guid(t.admin1), port_guid(t.admin2))


def test_a_standby_tells_of_a_frozen_master(lab, sm, t):
    standby = lab.opensm(t.admin2, sminfo_polling_timeout=200,
                         polling_retry_number=10000).start_beside(sm)
    sees(standby, admin1="master", admin2="standby")
    freeze(sm.process)
    try:
        sees(standby, admin1="silent", admin2="standby")
    finally:
        sm.process.send_signal(signal.SIGCONT)
    sees(standby, admin1="master", admin2="standby")


def test_a_standby_tells_that_the_master_has_gone(sm, standby):
    sees(standby, admin1="master", admin2="standby")
    sm.stop()
    standby.sweep()
    sees(standby, admin1="lost", admin2="standby")


def test_a_manager_that_is_cut_off_claims_nothing(sm, standby, sim, t):
    sees(sm, admin1="master", admin2="standby")
    sim.unlink(t.admin1[1])
    sm.console("resweep heavy")
    wait_for(lambda: "managers" not in sm.status(), "no list")


def test_a_duplicate_guid_is_named_by_both_its_cables(sm, sim, t):
    def set_guid(guid):
        sim.command(f'Guid "{t.cn004.id}" {guid:#x}')
        sim.command(f"Guid {t.cn004[1].id} {guid + 1:#x}")

    set_guid(t.cn001.guid)
    sm.console("resweep heavy")
    try:
        found = wait_for(lambda: sm.status()["duplicates"], "a duplicate")
    finally:
        set_guid(t.cn004.guid)
    assert found == [
        {"kind": "guid", "value": f"0x{t.cn001.guid:016x}", "port": port.json}
        for port in (t.leaf1[1], t.leaf2[1])]
    assert "Found duplicated node GUID" in sm.log.read_text()
    wait_for(lambda: not sm.status()["duplicates"], "its end")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Routes and impact on the real OpenSM, against ibdmchk and ibportstate."""
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import topology
from harness.findings import diagnose, on
from harness.process import wait_for

DUMP_ROUTES = "0x43"  # OpenSM's log flags


@pytest.fixture
def t():
    return topology.fat_tree(3, 2, 2)


def ring(size: int) -> topology.Topology:
    t = topology.Topology()
    switches = [t.switch(f"switch{i}", 4) for i in range(size)]
    for i, switch in enumerate(switches):
        t.host(f"cn{i} mlx5_0" if i else "admin1 mlx5_0", switch[3])
        t.cable(switch[1], switches[(i + 1) % size][2])
    return t


def ibdmchk_finds_loop(directory: Path) -> bool:
    """Debian's build crashes as it exits, so only its output counts."""
    program = Path(shutil.which("ibdmchk"))
    libraries = [str(path.parent) for path in
                 program.parents[1].glob("lib/*/libibdmcom.so.1")]
    text = subprocess.run(
        [program, "-s", "opensm-subnet.lst", "-f", "opensm.fdbs",
         "-m", "opensm.mcfdbs"], cwd=directory, capture_output=True, text=True,
        env=dict(os.environ, LD_LIBRARY_PATH=":".join(libraries))).stdout
    [verdict] = re.findall("no credit loops found|credit loops in routing",
                           text)
    return not verdict.startswith("no")


@pytest.mark.parametrize("fabric, engine, has_loop", [
    (ring(5), "minhop", True), (ring(5), "nue", False),
    (ring(3), "minhop", False), (topology.fat_tree(4, 2, 2), "ftree", False)])
def test_credit_loops_are_those_of_ibdmchk(new_lab, fabric, engine, has_loop):
    sm = new_lab(fabric).opensm(routing_engine=engine,
                                log_flags=DUMP_ROUTES).start()
    assert ibdmchk_finds_loop(sm.directory) == has_loop
    assert [(f["severity"], f["cause"], "one virtual lane" in f["summary"])
            for f in sm.records("diagnose")] == [
                ("info", "routing", True)] * has_loop


def test_a_real_loop_drains_its_destination(lab, sim, t):
    tables = lab.directory / "tables"
    sm = lab.opensm(routing_engine="file,minhop", lfts_file=tables,
                    log_flags=DUMP_ROUTES).start()
    daemon = lab.daemon(sm).start()
    sound = (sm.directory / "opensm-lfts.dump").read_text()
    lid = f"0x{int(sim.lid(t.cn004[1])):04x}"
    # Both spines send its packets to leaf1, which sends them up again.
    tables.write_text(re.sub(rf"(\('spine\d'\):.*?\n{lid}) \d+", r"\1 001",
                             sound, flags=re.S))
    sm.rediscover()
    assert "loop" in sm.ibwatch("path", "cn001", "cn004").stderr
    wait_for(lambda: sm.sweep() and "routing" in daemon.check("cn004"),
             "the loop to outlast a reroute")
    assert diagnose(sm) == {on(t.cn004[0]): "critical routing"}
    assert daemon.check("cn001") == daemon.check("cn005") == "ok\n"
    tables.write_text(sound)
    sm.rediscover()
    wait_for(lambda: sm.sweep() and daemon.check("cn004") == "ok\n")


@pytest.mark.parametrize("leaf", ["leaf1", "leaf3"])
def test_the_second_command_works_after_the_first(sm, sim, t, leaf):
    trunk = getattr(t, leaf)[3]
    near = trunk if leaf == "leaf1" else trunk.peer
    [answer] = sm.records("impact", leaf, trunk.num)
    disable, enable = (command.split() for command in answer["commands"])

    def state():
        text = sim.run("ibportstate", sim.lid(near), near.num, host=t.admin1)
        return re.search(r"PhysLinkState:\.+(\w+)", text)[1]
    sim.run(*disable, host=t.admin1)
    assert state() == "Disabled"
    # The simulator leaves a disabled port's link up. Nothing reroutes either.
    with sm.looking_away():
        sim.unlink(trunk)
        after = sim.run(*enable, host=t.admin1).split("After PortInfo set")[1]
        assert re.search(r"PhysLinkState:\.+Polling", after)

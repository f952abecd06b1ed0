# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Which of the host's ports the poller takes, and with which P_Key. The real
libibumad reads a fake sysfs."""
import shutil

import pytest

from harness.process import wait_for
from harness.sysfs import Sysfs


@pytest.fixture
def poller(lab, t):
    return lab.poller(t.admin2, lab.manager())


@pytest.fixture
def host(poller):
    return Sysfs(poller.sysfs)


def umads(packets):
    """Those that SMPs left by, and those that all else did."""
    return tuple({p.umad for p in packets if p.is_smp == smp}
                 for smp in (True, False))


def test_a_cabled_physical_port_comes_first(poller, host):
    host.port("mlx5_0", "active", link_layer="Ethernet")
    host.port("mlx5_1", "down")
    for number in range(10, 50):
        host.port(f"mlx5_{number}", "active", virtual=True)
    best = host.port("mlx5_7", "init")
    assert umads(poller.start().packets()) == ({best}, {best})
    assert poller.status()["local_port"] == "mlx5_7 port 1"


def test_it_chooses_again_while_it_is_blind(poller, host):
    first = host.port("mlx5_0", "down")
    host.port("mlx5_1", "down")
    poller.rewrite(dead=first)
    poller.start(warm=False)
    wait_for(lambda: poller.status()["trouble"])
    host.port("mlx5_1", "init")
    assert poller.sweep()["ports"] == 44
    assert poller.status()["local_port"] == "mlx5_1 port 1"


def test_it_moves_only_within_the_fabric_that_it_has_seen(poller, host):
    first, other = host.port("mlx5_0", "active"), host.port("mlx5_1", "active")
    poller.start().rewrite(dead=first, foreign=other)
    poller.start_sweep()
    wait_for(lambda: poller.status()["trouble"])
    wait_for(lambda: poller.status()["activity"] == "resting")
    assert poller.status()["local_port"] == "mlx5_0 port 1"
    host.port("mlx5_2", "active")
    assert poller.sweep()["ports"] == 44
    assert poller.status()["local_port"] == "mlx5_2 port 1"


@pytest.mark.parametrize("settings, plane", [
    ("", 2), ("ca = mlx5_0\nport = 1", 2), ("ca = smi0\nport = 3", 3)])
def test_the_planes_of_an_xdr_adapter(poller, host, settings, plane):
    general = host.port("mlx5_0", "active", guid=99, takes_smps=False)
    planes = {num: host.port("smi0", "active" if num > 1 else "down", num, 99)
              for num in range(1, 5)}
    poller.configure(settings)
    poller.start()
    assert poller.live("port", "cn001", 1).returncode == 0
    assert umads(poller.whole_pass()) == ({planes[plane]}, {general})


def test_the_socket_s_path_can_have_the_port_s_guid(poller, host):
    host.port("mlx5_0", "active", guid=0x77)
    poller.configure(f"[socket]\npath = {poller.directory}/%g")
    poller.socket = poller.directory / "0x0002c90300cc0077"
    assert poller.start().status()["sm_guid"] == poller.socket.name


def test_a_missing_module_is_named(poller, host):
    host.port("mlx5_0", "active")
    shutil.rmtree(poller.sysfs / "infiniband_mad")
    result = poller.run()
    assert result.returncode == 3 and "modprobe ib_umad" in result.stderr


def test_the_full_member_s_key_is_used_wherever_it_is(poller, host):
    tables = [(0x8001, 0x7fff, 0xffff), (0x8001, 0xffff, 0)]
    host.port("mlx5_0", "active", p_keys=tables[0])
    poller.start()
    for p_keys in tables:
        host.port("mlx5_0", "active", p_keys=p_keys)
        assert {p.p_key_index for p in poller.whole_pass()
                if not p.is_smp} == {p_keys.index(0xffff)}
    assert not poller.status()["limited_member"]


def test_a_limited_member_asks_only_full_ones(lab, sim, t):
    partitions = lab.directory / "partitions.conf"
    partitions.write_text(
        "Default=0x7fff : ALL=limited, ALL_SWITCHES=full, SELF=full;\n")
    manager = lab.manager(partition_config_file=partitions)
    poller = lab.poller(t.admin2, manager).start()
    assert {p.lid for p in poller.packets() if not p.is_smp} == {
        int(sim.lid(node[1]))
        for node in (t.core1, t.leaf1, t.leaf2, t.admin1)}
    status = poller.status()
    assert status["limited_member"] and status["ports_barred"] == 7
    result = poller.ibwatch("status")
    assert result.returncode == 3 and "limited member" in result.stdout

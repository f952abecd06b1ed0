# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Hosts and switches that are unlike their peers, and routes that fail."""
import pytest

from harness import topology
from harness.findings import diagnose, on
from harness.railed import railed, take_away
from harness.story import HOUR, MINUTE, Story

FACTORY = "MT4129 ConnectX7   Mellanox Technologies"


@pytest.fixture
def t():
    return railed()


@pytest.fixture
def story(t, tmp_path):
    return Story(t, tmp_path)


def test_a_sound_cluster_has_no_findings(story):
    assert diagnose(story) == {}


def test_a_missing_rail_drains_its_host(story, t):
    take_away(story, t.leaf2b[3])
    assert diagnose(story) == {on(t.leaf2a[3].peer.node[0]): "warning shape"}
    [finding] = story.records("diagnose", "gpu07")
    assert finding["drain"] and finding["hosts"] == ["gpu07"]
    assert finding["drain_first"] == []
    assert finding["summary"] == (
        '"gpu07" has 1 rail, where 15 of the 16 hosts named like it have 2; '
        '"mlx5_1" is missing, and would be on "leaf2b" port 3.')
    assert 'warning shape: host "gpu07"\n' in story.ibwatch("diagnose").stdout
    assert diagnose(story, "gpu06") == {}


def test_a_new_host_has_time_to_bring_its_rails_up(story, t):
    take_away(story, t.leaf2b[3])
    story.tell("link", t.leaf2a[3], 30, event="up", **story.rate(t.leaf2a[3]))
    [finding] = story.records("diagnose")
    assert (finding["severity"], finding["drain"]) == ("info", True)
    story.now += 2 * MINUTE
    assert diagnose(story) == {on(t.leaf2a[3].peer.node[0]): "warning shape"}


def test_a_rail_that_is_down_is_not_also_missing(story, t):
    story.unlink(t.leaf2b[3])
    assert diagnose(story) == {on(t.leaf2b[3]): "warning link_down"}


def test_a_rack_that_lacks_a_leaf_is_one_entry(tmp_path):
    t = railed(racks=5)
    story = Story(t, tmp_path)
    take_away(story, *story.ports(t.leaf2b))
    [finding] = story.records("diagnose")
    assert finding["hosts"] == ["gpu05", "gpu06", "gpu07", "gpu08"]
    assert "lack a leaf" in finding["summary"]
    assert [f["drain"] for f in story.records("diagnose", "gpu08")] == [True]


def test_a_factory_named_adapter_counts_for_its_host(story, t):
    t.leaf2b[3].peer.node.name = FACTORY
    assert diagnose(story) == {}
    story.errors(t.leaf2b[3], SymbolErrorCounter=5000)
    [finding] = story.records("diagnose", "gpu07")
    assert (finding["cause"], finding["drain"]) == ("physical", True)
    assert finding["hosts"] == finding["drain_first"] == ["gpu07"]
    assert diagnose(story, "gpu06") == {}


def test_hosts_with_a_default_name_are_no_peers(story, t):
    for node in t.nodes:
        if node.name.startswith(("gpu01", "gpu02")):
            node.name = "ubuntu " + node.name.split()[1]
    take_away(story, t.leaf1b[1])
    assert diagnose(story) == {}


def test_oddities_are_info_and_say_what_the_peers_have(story, t):
    a, b = t.leaf1a[2].peer, t.leaf1b[2].peer
    t.cable(t.leaf1a[2], b)
    t.cable(t.leaf1b[2], a)
    take_away(story, t.leaf3a[10], t.leaf3a[11], t.leaf3a[12])
    t.cable(t.leaf4b[9], t.leaf4b[9].peer, "4xFDR")
    findings = story.records("diagnose")
    assert {(f["severity"], f["cause"], f["drain"]) for f in findings} == {
        ("info", "shape", False)}
    assert {f["summary"] for f in findings} == {
        'By their names, '
        'the rails of "gpu02" are crossed: "mlx5_0" is on "leaf1b", where 3 '
        'of its peers have "mlx5_1"; "mlx5_1" is on "leaf1a", where 3 of its '
        'peers have "mlx5_0".',
        '"leaf3a" has 1 of 4 uplinks, the number that 7 of its 7 peers have, '
        'and has no uplink to "spine2", "spine3" or "spine4", which at least '
        'four in five of its peers reach.',
        "The link runs at 4X FDR, where 28 of the 29 like it run at 4X EDR."}


def test_advice_that_rests_on_names_says_to_check_them(story, t):
    a, b = t.leaf1a[2].peer.node, t.leaf1b[2].peer.node
    a.name, b.name = b.name, a.name
    take_away(story, t.leaf2b[3])
    missing, crossed = story.records("diagnose")
    assert "Check first that no adapter of this host has" in missing["action"]
    assert "Check the names first" in crossed["action"]


def three_tiers(leaves, hosts, spines=4, cores=4):
    """A group for each number of leaves. Every spine is on every core."""
    t = topology.Topology()
    tops = [t.switch(f"core{i + 1}", 40) for i in range(cores)]
    for group, n in enumerate(leaves, 1):
        middle = [t.switch(f"spine{group}{i + 1}", 40) for i in range(spines)]
        for spine in middle:
            join(t, spine, *tops)
        for i in range(n):
            add_leaf(t, f"leaf{group}{i + 1}", middle, "cn", hosts)
    t.admin1 = t.leaf11[spines + 1].peer.node
    return t


def free_port(node):
    return node[min(set(range(1, 41)) - set(node.cables))]


def join(t, node, *others):
    for other in others:
        t.cable(free_port(node), free_port(other), "4xHDR")


def add_leaf(t, name, spines, family, hosts, rate="4xHDR"):
    leaf = t.switch(name, 40)
    join(t, leaf, *spines)
    for _ in range(hosts):
        t.host(f"{family}{len(t.nodes)} mlx5_0", free_port(leaf), rate)
    return leaf


def uncable(*ports):
    for port in ports:
        del port.peer.node.cables[port.peer.num], port.node.cables[port.num]


def shortfalls(t, tmp_path):
    return [f["summary"].split(",")[0]
            for f in Story(t, tmp_path).records("diagnose")]


@pytest.mark.parametrize("hosts, with_servers", [(2, 2), (8, 2), (8, 4)])
def test_servers_make_no_leaf_of_a_spine(tmp_path, hosts, with_servers):
    t = three_tiers([4, 4], hosts)
    for i in range(with_servers):
        for name in "ufm", "login", "boot":
            spine = getattr(t, f"spine1{i + 1}")
            t.host(f"{name}{i} mlx5_0", free_port(spine), "4xHDR")
    assert shortfalls(t, tmp_path) == []
    uncable(t.leaf11[1])
    assert shortfalls(t, tmp_path) == ['"leaf11" has 3 of 4 uplinks']


@pytest.mark.parametrize("left", [0, 1, 3])
def test_spines_are_compared_with_each_other(tmp_path, left):
    t = three_tiers([4, 4], 2)
    uncable(*(t.spine11[num] for num in range(left + 1, 5)))
    assert shortfalls(t, tmp_path) == [f'"spine11" has {left} of 4 uplinks']


def test_a_smaller_group_needs_fewer_core_links(tmp_path):
    t = three_tiers([4, 4, 4, 2], 2, spines=2)
    uncable(t.spine41[3], t.spine41[4], t.spine42[3], t.spine42[4])
    assert shortfalls(t, tmp_path) == []


@pytest.mark.parametrize("servers", [0, 2])
def test_a_branch_for_services_may_use_some_of_the_cores(tmp_path, servers):
    t = three_tiers([4, 4], 2, cores=6)
    spine = t.switch("side", 40)
    join(t, spine, *[t.core1, t.core2, t.core3, t.core4] * 2)
    add_leaf(t, "services", [spine] * 4, "login", servers)
    assert shortfalls(t, tmp_path) == []


@pytest.mark.parametrize("hosts, rate, is_short", [
    (4, "4xEDR", False), (5, "4xEDR", True), (2, "4xHDR", True)])
def test_slower_hosts_need_fewer_uplinks(tmp_path, hosts, rate, is_short):
    t = three_tiers([6], 4, cores=0)
    for name in "store1", "store2", "store3", "store4":
        add_leaf(t, name, [t.spine11, t.spine12], "oss", hosts, rate)
    assert ('"store1" has 2 of 4 uplinks' in shortfalls(t, tmp_path)
            ) == is_short


def test_a_rule_says_that_a_link_is_meant_to_be_slow(story, t):
    t.cable(t.leaf1a[2], t.leaf1a[2].peer, "4xFDR")
    assert diagnose(story) == {on(t.leaf1a[2]): "info shape"}
    story.status["settings"] = {"expect": [{"glob": "gpu02", "rate": "FDR"}]}
    assert diagnose(story) == {}


def test_odd_firmware_is_one_entry(story, t):
    odd = [t.leaf1a[1].peer.node, t.leaf1b[1].peer.node]
    for node in t.nodes:
        if not node.is_switch:
            story.report(node, firmware="16.27.1" if node in odd
                         else "16.35.2", psid="MT_0000000010")
    [finding] = story.records("diagnose")
    assert finding["summary"] == ("2 adapters have firmware 16.27.1, where "
                                  "31 of the 33 of that model have 16.35.2.")
    assert finding["severity"] == "info"


class TestRoutes:
    @pytest.fixture
    def t(self):
        return topology.small()

    @staticmethod
    def send(story, host, by, ago=HOUR):
        """One switch sends a host's packets out of this port."""
        table = story.tables[by.node]
        ports = bytearray.fromhex(table["ports"])
        ports[story.lid(host)] = by.num
        table.update(ports=ports.hex(), since=story.now - ago)

    @pytest.mark.parametrize("num, words", [
        (3, "a loop"), (255, "has no route"), (9, "port 9 is down"),
        (2, 'leads to "admin2 mlx5_0" instead')])
    def test_only_the_destination_is_drained(self, story, t, num, words):
        story.route()
        self.send(story, t.cn005, t.core1[num])
        assert diagnose(story) == {on(t.cn005[0]): "critical routing"}
        [finding] = story.records("diagnose", "cn005")
        assert finding["drain"] and words in finding["summary"]
        assert diagnose(story, "cn00[1-4],admin1") == {}

    def test_a_fault_must_outlast_a_reroute(self, story, t):
        story.route()
        self.send(story, t.cn005, t.core1[3], ago=2)
        assert diagnose(story) == {}
        assert "a reroute may yet mend" in story.ibwatch("diagnose").stdout

    @pytest.mark.parametrize("ago, lost", [(MINUTE, []), (HOUR, [
        "cn004", "cn005", "cn006"])])
    def test_routes_over_a_dead_link(self, story, t, ago, lost):
        story.route(t.leaf2[12])
        story.unlink(t.core1[5], ago)
        assert [host for f in story.records("diagnose")
                if f["cause"] == "routing" for host in f["hosts"]] == lost
        assert (on(t.cn004[0]) in diagnose(story)) == bool(lost)

    @pytest.mark.parametrize("status", [
        {"routes_stale": True, "routes_age": 1}, {"routes_age": 80}])
    def test_the_poller_must_have_read_it_again(self, story, t, status):
        story.route()
        self.send(story, t.cn005, t.core1[3], ago=MINUTE)
        story.status.update(collector="poller", routes_age=1)
        assert list(diagnose(story).values()) == ["critical routing"]
        story.status.update(status)
        assert diagnose(story) == {}

    def test_adaptive_tables_prove_nothing(self, story, t):
        story.route(adaptive=True)
        self.send(story, t.cn005, t.core1[3])
        assert diagnose(story) == {}

    def test_an_empty_table_drains_the_hosts_of_its_switch(self, story, t):
        story.route()
        for host in (t.admin1, t.admin2, t.cn004, t.cn005, t.cn006):
            self.send(story, host, t.leaf1[255])
        [finding] = story.records("diagnose")
        assert finding["hosts"] == ["cn001", "cn002", "cn003"]

    def test_lopsided_uplinks_are_one_entry(self, tmp_path):
        story = Story(topology.fat_tree(4, 4, 4), tmp_path)
        story.route()
        [finding] = story.records("diagnose")
        assert (finding["severity"], finding["summary"]) == ("info", (
            'The uplinks of "leaf1" are lopsided: port 5 carries 100% of the '
            "host pairs that leave by them, where its share is 25%; so are "
            "those of 3 more switches."))


def test_a_bad_cable_drains_no_host_that_shares_its_firmware(story, t):
    adapters = [node for node in t.nodes if node.name.startswith("gpu")]
    for node in adapters:
        story.report(node, psid="MT_1", firmware="28.40.1000")
    for node in adapters[0], adapters[-1]:
        story.report(node, firmware="28.39.1000")
    story.errors(adapters[0][1].peer, SymbolErrorCounter=9000)
    [finding] = story.records("diagnose")
    assert finding["also"] and finding["hosts"] == ["gpu01"]
    assert diagnose(story, "gpu16") == {}

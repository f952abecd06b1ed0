# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatch topology --format slurm. tests/daemon has it in the real Slurm."""
import random
import re

import pytest

from harness import topology


def tree(story, *nodes):
    """What each of Slurm's switches has below it."""
    result = story.ibwatch("topology", "--format", "slurm", *nodes)
    assert result.returncode == 0, result.stderr
    return re.findall(r"^SwitchName=\S+ \w+=(\S+)$", result.stdout, re.M)


def test_hosts_are_under_their_leaves(story):
    assert story.ibwatch("topology", "--format", "slurm", "cn*").stdout == """\
# topology.conf for topology/tree, made by ibwatch
# leaf "leaf1"
SwitchName=level0-1 Nodes=cn[001-003]
# leaf "leaf2"
SwitchName=level0-2 Nodes=cn[004-006]
SwitchName=level1-1 Switches=level0-[1-2]
"""
    assert tree(story) == ["admin[1-2]", "cn[001-003]", "cn[004-006]",
                           "level0-[1-3]"]


def test_a_host_that_is_off_stays(story, t):
    before = tree(story)
    story.unlink(t.cn002)
    story.unlink(t.leaf2)
    assert tree(story) == before


def test_names_that_slurm_could_misread_are_left_out(story, t):
    for num, name in enumerate(["cn007.example.org mlx5_0", "a,b", "x[1-9]",
                                "MT4123 ConnectX6 Mellanox Technologies"]):
        t.host(name, t.leaf2[4 + num])
    assert tree(story)[2] == "cn[004-007]"
    assert "no host: 3" in story.ibwatch("topology", "--format=slurm").stderr


@pytest.mark.parametrize("name", ["ALL", "all", "-x", "$(id)"])
def test_a_name_that_means_something_else_is_left_out(story, t, name):
    t.host(f"{name} mlx5_0", t.leaf2[4])
    assert tree(story)[2] == "cn[004-006]"


def expand(hosts):
    for stem, ranges in re.findall(r"([^,\[]+)(?:\[(.*?)\])?", hosts):
        for first, last in re.findall(r"(\d+)-?(\d*)", ranges):
            yield from (f"{stem}{number:0{len(first)}}" for number
                        in range(int(first), int(last or first) + 1))
        if not ranges:
            yield stem


@pytest.mark.parametrize("seed", range(5))
def test_a_host_list_stands_for_exactly_its_hosts(story, t, seed):
    dice, leaf = random.Random(seed), t.switch("leaf3", 250)
    t.cable(leaf[250], t.core1[12])
    names = {dice.choice(["n", "n0", "r1n", "r2n", "n9999999999"])
             + f"{dice.randrange(15):0{dice.randrange(1, 4)}}"
             + dice.choice(["", "", "", "b"]) for _ in range(240)}
    for num, name in enumerate(sorted(names)):
        t.host(name, leaf[num + 1])
    assert sorted(expand(tree(story)[3])) == sorted(names)


class TestRails:
    @pytest.fixture
    def t(self):
        """Two pods of two units. A unit is four hosts with four rails, each
        rail on a leaf of its own. The core joins the pods' spines."""
        t = topology.Topology()
        core = t.switch("core", 8)
        for pod in range(2):
            for rail in range(4):
                t.cable(core[4 * pod + rail + 1],
                        t.switch(f"spine{pod}{rail}", 3)[3])
        for unit in range(4):
            for rail in range(4):
                leaf = t.switch(f"leaf{unit}{rail}", 8)
                t.cable(leaf[8],
                        getattr(t, f"spine{unit // 2}{rail}")[unit % 2 + 1])
                for i in range(4):
                    t.host(f"gpu{4 * unit + i + 1:02} mlx5_{rail}",
                           leaf[i + 1])
        t.host("admin1 mlx5_0", t.leaf00[7])
        return t

    UNITS = ["admin1,gpu[01-04]", "gpu[05-08]", "gpu[09-12]", "gpu[13-16]"]
    ABOVE = ["level0-[1-2]", "level0-[3-4]", "level1-[1-2]"]

    def test_hosts_that_share_leaves_are_together(self, story):
        assert tree(story) == self.UNITS + self.ABOVE

    def test_a_missing_or_misplaced_rail_changes_nothing(self, story, t):
        story.remove(t.leaf10[1])
        moved = t.leaf20[1].peer
        story.remove(moved)
        t.cable(moved, t.leaf00[6])
        assert tree(story) == self.UNITS + self.ABOVE

    def test_a_host_in_two_pods_does_not_merge_them(self, story, t):
        t.host("storage mlx5_0", t.leaf13[6])
        t.host("storage mlx5_1", t.leaf33[6])
        assert tree(story) == [self.UNITS[0], "gpu[05-08],storage",
                               *self.UNITS[2:], *self.ABOVE]


def test_other_formats_take_no_nodes(story):
    result = story.ibwatch("topology", "cn001")
    assert result.returncode == 3 and "only with --format" in result.stderr

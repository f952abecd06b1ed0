# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The manual pages and the completion for bash keep up with the programs."""
import re
import subprocess

import pytest

from harness.opensm import ibwatch
from harness.process import BUILD, SOURCE

COMMANDS = re.findall(r"^  ([a-z]+) +[A-Z]", ibwatch("--help").stdout, re.M)


def options_in(help_text):
    return re.findall(r"^ .{5}(--\S+)", help_text, re.M)


def read_page(name):
    return (SOURCE / "doc" / name).read_text().replace("\\-", "-")


def complete(*words):
    script = ('. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); '
              '_ibwatch; echo "${COMPREPLY[@]}"')
    return subprocess.check_output(
        ["bash", "-c", script, SOURCE / "conf/bash-completion/ibwatch",
         BUILD / "ibwatch", *words], text=True).split()


def test_every_command_and_option_is_described_and_completed():
    common, commands = read_page("ibwatch.1").split("\n.SH COMMANDS", 1)
    sections = dict(re.findall(r"^\.SS ([a-z]+)(.*?)(?=^\.S[SH])", commands,
                               re.M | re.S))
    assert sorted(sections) == sorted(COMMANDS)
    assert complete("") == COMMANDS
    for command in COMMANDS:
        options = options_in(ibwatch(command, "--help").stdout)
        assert complete(command, "--") == options
        for option in options:
            assert option in common + sections[command], (command, option)


def test_every_option_of_the_daemon_is_described():
    options = options_in(subprocess.check_output(
        [BUILD / "ibwatchd", "--help"], text=True))
    section = re.search(r"^\.SH OPTIONS(.*?)^\.SH", read_page("ibwatchd.8"),
                        re.M | re.S)[1]
    assert options and [o for o in options if o not in section] == []


def test_the_columns_of_the_work_list_are_described(story):
    header = story.ibwatch("diagnose", "--format", "csv").stdout.split()[0]
    listed = re.search(r"\.SS The work list.*?The columns are (.*?)\.\n",
                       read_page("ibwatch.1"), re.S)[1]
    assert header.split(",") == re.split(
        r",\s| and ", re.sub(r" \(.*\)", "", listed, flags=re.S))


@pytest.mark.parametrize("typed, expected", [
    ("incidents --by", "part switch cause"),
    ("accept --format", "text json csv"),
    ("topology --format", "ibnetdiscover dot csv slurm"),
    ("metrics --ports", "all hosts switches"),
    ("scan --for", ""),
    ("--json mark", "repaired known maintenance retired"),
])
def test_values_are_completed(typed, expected):
    assert complete(*typed.split(), "") == expected.split()


def test_names_are_completed_as_they_are_typed(story, t):
    t.leaf1.name = "MF0;leaf1:MQM8700/U1"
    t.cn001.name = "le$(echo)af3 mlx5_0"
    assert complete("--from", story.dump(), "impact", "le") == [
        "leaf1", "leaf2"]

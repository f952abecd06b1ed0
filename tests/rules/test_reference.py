# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The manual and the completion for bash keep up with the programs."""
import re
import subprocess

import pytest

from harness.opensm import ibwatch
from harness.process import BUILD, SOURCE
from harness.story import HOUR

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
    assert list(sections) == COMMANDS
    assert complete("") == COMMANDS
    for command in COMMANDS:
        options = options_in(ibwatch(command, "--help").stdout)
        assert complete(command, "--") == options
        for option in options:
            assert option in common + sections[command], (command, option)


def test_the_commands_are_grouped_by_the_same_questions():
    asked = re.findall(r"^(\w.*\?)\n  [a-z]", ibwatch("--help").stdout, re.M)
    assert len(asked) > 1
    assert [question.upper() for question in asked] == re.findall(
        r"^\.SH COMMANDS: (.*)", read_page("ibwatch.1"), re.M)


def test_every_option_of_the_daemon_is_described():
    options = options_in(subprocess.check_output(
        [BUILD / "ibwatchd", "--help"], text=True))
    section = re.search(r"^\.SH OPTIONS(.*?)^\.SH", read_page("ibwatchd.8"),
                        re.M | re.S)[1]
    assert options and [o for o in options if o not in section] == []


@pytest.mark.parametrize("heading, command", [
    ("The work list", "diagnose"), ("accept", "accept --since 1h")])
def test_the_columns_are_described(story, heading, command):
    header = story.ibwatch(*command.split(), "--format", "csv").stdout
    listed = re.search(rf"^\.SS {heading}.*?^CSV: (.*?)\.$",
                       read_page("ibwatch.1"), re.M | re.S)[1]
    assert header.split()[0].split(",") == re.split(", | and ", listed)


def test_the_members_of_a_finding_are_described(story, t):
    story.route()
    story.plug(t.leaf1[11], "S1", since=story.start)
    story.errors(t.leaf1[11], HOUR, SymbolErrorCounter=5000)
    [finding] = [f for f in story.records("diagnose") if f["next"]]
    section = re.search(r"^\.SH FINDINGS(.*?)^\.SS", read_page("ibwatch.1"),
                        re.M | re.S)[1]
    tags = " ".join(re.findall(r"^\.TP\n(.*)", section, re.M)).split()
    assert set(finding) - set(tags) == {"type"}


def anchors_in(path):
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", path.read_text(), re.M)]


def test_every_link_leads_somewhere():
    links = [(page, *link)
             for page in [*SOURCE.glob("*.md"), *SOURCE.glob("doc/*.md")]
             for link in re.findall(r"\]\(([^):#]*)#?([^):]*)\)",
                                    page.read_text())]
    links += [(page, name, "") for page in SOURCE.glob("doc/*.[1-8]")
              for name in re.findall(r"\w+\.md", page.read_text())]
    broken = []
    for page, name, anchor in links:
        target = page.parent / name if name else page
        if not target.exists() or anchor and anchor not in anchors_in(target):
            broken.append(f"{page.name}: {name}#{anchor}")
    assert links and broken == []


@pytest.mark.parametrize("typed, expected", [
    ("incidents --by", "part switch host cause"),
    ("mark repaired leaf1 7 --did",
     "reseated cleaned cable module port adapter switch"),
    ("accept --format", "text json csv"),
    ("topology --format", "ibnetdiscover dot csv slurm"),
    ("metrics --ports", "all hosts switches"),
    ("scan --for", ""),
    ("--json mark", "repaired dismissed known maintenance retired"),
])
def test_values_are_completed(typed, expected):
    assert complete(*typed.split(), "") == expected.split()


def test_names_are_completed_as_they_are_typed(story, t):
    t.leaf1.name = "MF0;leaf1:MQM8700/U1"
    t.cn001.name = "le$(echo)af3 mlx5_0"
    assert complete("--from", story.dump(), "impact", "le") == [
        "leaf1", "leaf2"]

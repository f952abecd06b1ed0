# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""ibwatch diff: the formats as people save them, and what it makes of them."""
import csv
import io
import textwrap

import pytest

from harness import topology
from harness.opensm import ibwatch, records
from harness.story import Story

HEADER = "StartDevice,StartPort,EndDevice,EndPort\n"


@pytest.fixture
def diff(story, tmp_path):
    def run(*texts, story=story):
        paths = [tmp_path / f"plan{i}" for i in range(len(texts))]
        for path, text in zip(paths, texts):
            path.write_bytes(text if isinstance(text, bytes)
                             else str(text).encode())
        result = story.ibwatch("diff", *paths)
        result.stderr = result.stderr.replace(f"{tmp_path}/", "")
        return result
    return run


def lines(result):
    assert (result.returncode, result.stderr) == (int(bool(result.stdout)), "")
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def port_list(t):
    def end(port):
        guid = port.node.guid + (0 if port.node.is_switch else port.num)
        return (f"{'SW' if port.node.is_switch else 'CA'} {7:5} {port.num:2} "
                f"{guid:#018x}")
    return "".join(
        f"{end(port)} 4x {node.cables[port.num][1][2:]} - {end(port.peer)} "
        f"( '{node.name}' - '{port.peer.node.name}' )\n"
        if port.num in node.cables else
        f"{end(port)} 4x SDR{' ' * 37}'{node.name}'\n"
        for node in t.nodes
        for port in (node[n + 1] for n in range(node.ports)))


WRONG = ['moved "cn002 mlx5_0" port 1 goes to "leaf1" port 2, '
         'planned "leaf1" port 5']


@pytest.mark.parametrize("text", [
    "StartDevice;StartPort;EndDevice;EndPort\nLEAF1;Port 5;cn002;1\n",
    "\ufeff#Fields:StartDevice,StartPort,EndDevice,EndPort\r\n"
    '"leaf1","5","cn002","cn002 mlx5_0"\r\n',
    "Hall 2, row B\n\n\t\t\nRack\t\tend device\tEnd Port\t#StartDevice\t"
    "StartPort\n\t\t\t\t\t\nB1\t\t CN002.example.org \tmlx5_0/1\tleaf1\tP5",
    "sep=|\nStartDevice|StartPort|EndDevice|EndPort|Note\n"
    'Rack 7||||\nleaf1|9|||spare\n# leaf1|1|x|1\nleaf1|5|cn002|1|"two\n'
    'lines, 19"" rack"\ncn002|1|leaf1|5|from the other end\n',
    HEADER + "leaf1,1,cn001,1\n\nEndDevice,EndPort,StartDevice,StartPort\n"
    "cn002,1,0x0002c90300a00004,5\n",
    b"StartDevice,StartPort,EndDevice,EndPort,L\xe4nge\rleaf1,5,cn002,1,2 m\r",
])
def test_a_spreadsheet_says_nothing_of_the_rest(diff, text):
    assert lines(diff(text)) == WRONG


@pytest.mark.parametrize("row, cause", [
    ("leaf1,5,cn002,", "EndPort is empty"),
    ("leaf1;5;cn002;1", "this row has another separator than the header"),
    ('leaf1,5,"cn002,1\nleaf1,6,cn003,1', "a quote is not closed"),
    ('leaf1,5,cn002,1,"a\nleaf1,6,cn003,1,b"', "a quote is not closed"),
    ("leaf1,0,cn002,1", "ports are numbered from 1 to 255"),
    ("leaf1,13,cn002,1", '"leaf1" has no port 13'),
    ("leaf1,1/2/1,cn002,1", '"leaf1" has no port "1/2/1"'),
    ("leaf1,17-Jan,cn002,1", '"leaf1" has no port "17-Jan"'),
    ("leaf1,1,cn002,1", '"leaf1" port 1 goes to "cn002 mlx5_0" port 1, but '
     'plan0:2 has it go to "cn001 mlx5_0" port 1'),
    ("leaf2,1,cn004,1", '"cn004" is ambiguous: it may be "cn004 mlx5_0" or '
     '"cn004 mlx5_1"; give the whole name or the GUID'),
])
def test_a_row_that_cannot_be_read_is_named(diff, t, row, cause):
    t.host("cn004 mlx5_1", t.leaf2[4])
    result = diff(f"{HEADER}leaf1,1,cn001,1\n{row}\n")
    assert (result.returncode, result.stdout, result.stderr) == (
        3, "", f"ibwatch: plan0:3: {cause}\n")


def test_a_header_that_lacks_a_column(diff):
    assert "plan0:2: the header needs StartDevice, StartPort" in diff(
        "Plan\nStartDevice,Port,EndDevice,Port\nleaf1,1,cn001,1\n").stderr


def test_labels_of_cages_and_of_a_directors_blades(diff, t):
    ndr = t.switch("MF0;ndr1:MQM9700/U1", 65, device=0xd2f2)
    chips = [t.switch(f"MF0;big:MCS8500/L06/U{n}", 40) for n in (1, 2)]
    t.cable(ndr[1], t.core1[9])
    t.cable(ndr[33], chips[1][20])
    t.cable(ndr[34], chips[0][20])
    assert not lines(diff(HEADER + "NDR1,1/17/1,big,Blade 06_Port 2/20\n"
                          "big,Blade 06_Port 1/20,ndr1,Port 1/17/2\n"))
    assert len(lines(diff(HEADER + "ndr1,1/17/2,big,Blade 06_Port 2/20"))) == 1


@pytest.mark.parametrize("ports, device, label, num", [
    (129, 0xd2f2, "1/1/1/2", 2), (129, 0xd2f2, "1/3/2/1", 11),
    (129, 0xd2f2, "1/3/2", 11), (81, 0xd2f0, "1/2", 2),
    (81, 0xd2f0, "7/1", 13), (81, 0xd2f0, "IB1/7/2", 14),
    (41, 0xd2f0, "1/7", 7), (145, 0xd2f4, "sw3p2", 6)])
def test_labels_of_split_ports(diff, t, ports, device, label, num):
    switch = t.switch("sw", ports, device=device)
    t.cable(switch[num], t.core1[9])
    assert not lines(diff(f"{HEADER}sw,{label},core1,9"))
    assert 'has no port "1/1/1/3"' in diff(
        f"{HEADER}sw,1/1/1/3,core1,9").stderr


def test_a_list_of_ports_speaks_for_its_free_ports(diff, t):
    text = "DR path slid 0; dlid 0; 0,1 -> new Switch\n" + port_list(t)
    wrapped = "".join(line[at:at + 80] + "\n" for line in text.splitlines()
                      for at in range(0, len(line), 80))
    one_line = next(line for line in text.splitlines() if "( 'cn002" in line)
    assert not lines(diff(text)) and not lines(diff(wrapped))
    t.host("cn007 mlx5_0", t.leaf2[4])
    assert lines(diff(text)) == lines(diff(wrapped)) == [
        'extra "leaf2" port 4 to "cn007 mlx5_0" port 1']
    assert not lines(diff(one_line))
    assert "is 4X EDR, planned 4X HDR" in diff(
        one_line.replace("EDR", "HDR")).stdout
    assert "plan0:1: expected a port" in diff(one_line[:60]).stderr


def cut_at(width):
    return lambda text: "".join(
        line[at:at + width] + "\n" for line in text.expandtabs().split("\n")
        for at in range(0, len(line) or 1, width))


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\t", ""),
    lambda text: text.replace("4x", "4x "),
    lambda text: text.replace("4xHDR", "HDR"),
    lambda text: text.replace("4xHDR", '4xHDR, the "new" one; was 4xEDR'),
    lambda text: "\n".join(textwrap.fill(row, 55) for row in text.split("\n")),
    *map(cut_at, range(40, 58)),
])
def test_no_rate_is_dropped(diff, change):
    planned = topology.small()
    planned.cable(planned.leaf2[3], planned.cn006[1], "4xHDR")
    assert lines(diff(change(str(planned)))) == [
        'slower "leaf2" port 3 to "cn006 mlx5_0" port 1 is 4X EDR, '
        "planned 4X HDR"]


def test_a_rate_that_is_wrong_or_absent_is_named(diff, t):
    result = diff(str(t).replace("4xHDR", "4xHRD"))
    assert result.returncode == 3
    assert "plan0:9: the rate is not one such as 4xEDR" in result.stderr
    assert "plan0:9: this cable has no rate" in diff(
        str(t).replace("4xHDR", "")).stderr


def test_plans_add_up(diff):
    assert len(lines(diff(HEADER + "leaf1,5,cn002,1",
                          HEADER + "leaf2,6,cn009,1"))) == 2
    assert "plan1:2: " in diff(HEADER + "leaf1,5,cn002,1",
                               HEADER + "leaf1,6,cn002,1").stderr


def test_crossed_cables_are_one_line_with_the_move(diff, t):
    planned = str(t)
    t.cable(t.leaf1[1], t.cn002[1])
    t.cable(t.leaf1[2], t.cn001[1])
    assert lines(diff(planned)) == [
        'moved the cables of "leaf1" port 1 and "leaf1" port 2 are crossed: '
        'they go to "cn002 mlx5_0" port 1 and "cn001 mlx5_0" port 1. '
        'Swap the plugs in "leaf1" port 1 and "leaf1" port 2.']


def test_a_swapped_switch_is_one_line_and_a_slip_another(diff, t):
    inner = t.host("Mellanox Technologies Aggregation Node", t.leaf2[10])
    planned, old = str(t), t.leaf2.guid
    t.leaf2.guid, inner.guid = 0xbeef, 0xbef0
    swapped = (f'replaced switch "leaf2" (0x{0xbeef:016x}) is in the place of '
               f'"leaf2" ({old:#018x}), with ')
    assert lines(diff(planned)) == [swapped + "5 of its cables"]
    del t.leaf2.cables[3]
    t.cable(t.leaf2[4], t.cn006[1])
    assert lines(diff(planned)) == [
        swapped + "4 of its cables",
        'moved "cn006 mlx5_0" port 1 goes to "leaf2" port 4, planned "leaf2" '
        "port 3"]


def test_a_node_without_a_name_may_be_the_planned_one(diff, story, t):
    planned = story.ibwatch("topology", "--format", "csv").stdout
    t.cn001.name = "MT4123 ConnectX6 Mellanox Technologies"
    t.cn002.name = "cn099 mlx5_0"
    t.leaf2.name = "Quantum Mellanox Technologies"
    assert [line.split()[0] for line in lines(diff(planned))] == [
        "unnamed", "unnamed", "renamed"]


def test_a_renamed_host_is_one_line(diff, story, t):
    rails = [t.cn001, t.host("cn001 mlx5_1", t.leaf2[4]),
             t.host("cn001 mlx5_2", t.leaf2[5])]
    planned = story.ibwatch("topology", "--format", "csv").stdout
    for rail in rails:
        rail.name = rail.name.replace("cn001", "gpu7")
    renamed = ('renamed host "gpu7" is in the place of "cn001", with its %s '
               'from "leaf1" port 1')
    assert lines(diff(planned)) == [renamed % "3 cables, such as the one"]
    t.cable(t.leaf2[4], rails[2][1])
    t.cable(t.leaf2[5], rails[1][1])
    assert [line.split()[0] for line in lines(diff(planned))] == [
        "renamed", "moved", "moved"]
    assert lines(diff(planned))[0] == renamed % "cable"


@pytest.mark.parametrize("blank, encoding", [
    ("\xa0", "utf-8"), ("\u202f", "utf-8"), ("\u200b ", "utf-8"),
    ("\xa0", "cp1252")])
def test_blanks_of_other_kinds(diff, blank, encoding):
    assert not lines(diff(f"{HEADER}leaf1{blank},Port{blank}1,cn001{blank}"
                          "mlx5_0,1".encode(encoding)))


def test_topology_writes_a_plan_of_any_names(diff, story, t):
    names = ["=cmd|'/c calc'!A1", 'a,"b";c', "twin", "TWIN ", "#1", "cn001"]
    for num, name in enumerate(names, 4):
        t.host(name, t.leaf1[num])
    text = story.ibwatch("topology", "--format", "csv").stdout
    rows = list(csv.reader(io.StringIO(text)))
    assert len(rows) == 19 and "=" not in text
    assert ["leaf1", "5", names[1], "1", "4X EDR"] in rows
    assert not lines(diff(text))
    story.narrow(t.leaf1[4])
    assert [line.split()[0] for line in lines(diff(text))] == ["slower"]


@pytest.mark.parametrize("first", range(3))
@pytest.mark.parametrize("second", range(3))
def test_two_files_of_any_formats(t, tmp_path, first, second):
    def write(name, form):
        sheet = Story(t, tmp_path).ibwatch("topology", "--format", "csv")
        texts = str(t), port_list(t), sheet.stdout
        (tmp_path / name).write_text(texts[form])
        return tmp_path / name

    def compare():
        return [(d["kind"], d["port"]["name"], d["planned_peer"]["num"])
                for d in records(ibwatch(
                    "--socket", tmp_path / "none", "--json", "diff", plan,
                    "--against", write("built", second)))]
    if first != 2:
        t.host("Mellanox Technologies Aggregation Node", t.leaf2[10])
    plan = write("plan", first)
    assert not compare()
    del t.leaf1.cables[3]
    t.cable(t.leaf1[4], t.cn003[1])
    del t.leaf2.cables[1]
    t.nodes.remove(t.cn004)
    assert compare() == [("moved", "cn003 mlx5_0", 3), ("missing", "leaf2", 1)]

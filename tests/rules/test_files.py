# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""--from and diff on the files of ibdiagnet and ibnetdiscover."""
import shutil

import pytest

from harness import topology
from harness.findings import by_place, on
from harness.ibdiagnet import DATE, TIME, Run
from harness.opensm import ibwatch, records


@pytest.fixture
def run(t, tmp_path):
    t.leaf1.name = "MF0;leaf1:MQM9700/U1"
    t.cable(t.leaf1[1], t.cn001[1], "4xNDR")
    return Run(t, tmp_path)


class Told:
    """The records that a file is turned into."""

    def __init__(self, path):
        result = ibwatch("--from", path, "dump")
        assert result.returncode == 0, result.stderr
        self.records = records(result)
        self.status = self.records[1]

    def of(self, kind):
        return [r for r in self.records if r["type"] == kind]

    def node(self, node):
        return next(r for r in self.of("node")
                    if r["guid"] == node[0].json["guid"])

    def port(self, port):
        return next(p for p in self.node(port.node)["ports"]
                    if p["num"] == port.num)


def links(path):
    return {(r["port"]["name"], r["port"]["num"]): r
            for r in records(ibwatch("--from", path, "--json", "links"))}


def refusal(path):
    result = ibwatch("--from", path, "links")
    assert (result.returncode, result.stdout) == (3, "")
    return result.stderr


def test_a_run_tells_its_time_devices_and_managers(run, t):
    told = Told(run.write().parent)
    assert {key: told.status[key] for key in (
        "collector", "source", "time", "sweeps", "nodes", "remarks")} == {
        "collector": "file", "source": "ibdiagnet", "time": TIME, "sweeps": 2,
        "nodes": 11, "remarks": []}
    assert [(m["name"], m["state"], m["priority"])
            for m in told.status["managers"]] == [
        ("admin1 mlx5_0", "master", 12)]
    assert [told.node(t.cn001)[key] for key in ("firmware", "psid", "booted")
            ] == ["28.40.1000", "MT_0000000001", TIME - 86400]


@pytest.mark.parametrize("rate", [
    "4xQDR", "4xFDR10", "1xFDR", "2xHDR", "4xNDR", "1xXDR"])
def test_links_have_their_rate_and_lid(t, tmp_path, rate):
    t.cable(t.leaf1[2], t.cn002[1], rate)
    found = links(Run(t, tmp_path).write())
    link = found["leaf1", 2]
    assert f"{link['width'].lower()}{link['speed']}" == rate
    assert (link["peer"], link["lid"]) == (t.cn002[1].json, 4)
    assert found["leaf1", 4]["state"] == "down"


def test_a_link_that_trained_badly(run, t):
    for end in t.leaf1[2], t.cn002[1]:
        run.set("PORTS", end, LinkWidthActv=1, LinkWidthEn=3, LinkWidthSup=3)
    assert {key: (link["reason"], link["could_be"]) for key, link in links(
        run.write()).items() if link["reason"]} == dict.fromkeys(
        [(t.leaf1.name, 2), (t.cn002.name, 1)], ("training", "4X"))


@pytest.mark.parametrize("narrow, wide, count, full", [
    (44, 0, 44, False), (65535, 0, 65535, True), (65535, 70000, 70000, False),
    (0, "0x10", 16, False), (7, -1, 7, False), ("N/A", 9, 9, False),
    (7, "0xfffffffffffffffe", 7, False)])
def test_a_wide_counter_counts_if_it_keeps_up(
        run, t, narrow, wide, count, full):
    run.set("PM_INFO", t.cn001[1], SymbolErrorCounter=narrow,
            SymbolErrorCounterExt=wide)
    port = Told(run.write()).port(t.cn001[1])
    assert port["baseline"] == port["raw"] == {"SymbolErrorCounter": count}
    assert ("full" in port) == full


@pytest.mark.parametrize("count", [2**64 - 40, 2**62])
def test_an_absurd_count_is_no_amount(run, t, count):
    run.set("PM_INFO", t.cn001[1], PortRcvErrors=65535, PortRcvErrorsExt=count)
    told = Told(run.write())
    assert "baseline" not in told.port(t.cn001[1])
    assert told.port(t.cn001[1])["implausible"] == ["PortRcvErrors"]
    assert [f"absurd PortRcvErrors of {count}" in remark
            for remark in told.status["remarks"]] == [True]


def test_what_rose_during_the_run_is_an_event(run, t):
    run.set("RUN_INFO", 0, Args='"--pm_pause_time 60 --skip a,b"')
    run.set("PM_DELTA", t.cn001[1], SymbolErrorCounter=5000, PortXmitData=0,
            PortXmitDataExtended=10)
    told = Told(run.write())
    assert [(e["port"], e["peer"], e["interval"], e["delta"])
            for e in told.of("errors")] == [
        (t.cn001[1].json, t.leaf1[1].json, 60, {"SymbolErrorCounter": 5000})]
    assert told.port(t.cn001[1])["delta"]["PortXmitBytes"] == 40
    assert by_place(records(ibwatch(
        "--from", run.path, "--json", "diagnose"))) == {
        on(t.cn001[1]): "critical physical"}


def test_what_a_run_lacks_is_unknown(run, t):
    del run.sections["PM_DELTA"], run.sections["PM_INFO"][t.cn001[1]]
    told = Told(run.write())
    assert (told.status["sweeps"], told.status["ports_never_read"]) == (1, 1)
    assert "interval" not in told.port(t.cn002[1])
    for name in "PM_INFO", "NODES_INFO", "SM_INFO":
        run.sections[name] = {}
    told = Told(run.write())
    assert told.status["sweeps"] == 0 and "managers" not in told.status
    assert not {"read", "booted"} & {*told.node(t.cn002),
                                     *told.port(t.cn002[1])}
    assert ibwatch("--from", run.path, "diagnose").returncode == 3


def test_error_rates_come_from_the_same_run_only(run, t):
    rates = {t.leaf1[1]: "4e-09 : 5e-11 : 1.5e-254"}
    run.write()
    told = Told(run.write_rates(rates))
    phy = told.port(t.leaf1[1])["phy"]
    assert [phy[key] for key in ("effective_ber", "effective_limit",
                                 "symbol_ber")] == [5e-11, 1e-14, 0]
    assert "phy" not in told.port(t.cn001[1])
    assert [e["port"] for e in told.of("phy")] == [t.leaf1[1].json]
    run.set("PORTS", t.leaf1[1], FECActv=13)
    assert Told(run.write()).of("phy")[0]["effective_limit"] == 1e-11
    run.write_rates(rates, "2026-02-01 14:00:00 UTC +0000")
    told = Told(run.path)
    assert not told.of("phy")
    assert "not of the same run" in told.status["remarks"][0]
    path = run.write_rates(rates)
    path.write_text("".join(path.read_text().splitlines(True)[:-2]))
    assert "no row for 2 of" in Told(run.path).status["remarks"][0]
    path.write_text(path.read_text()[:-30])
    assert "cut short" in refusal(run.path)


@pytest.mark.parametrize("rate, fec, chip, name, effective, symbol", [
    ("4xNDR", 14, 4, "RS-272+PLR", 1e-11, 1e-14),
    ("4xNDR", 4, 4, "RS-544", 1e-14, 1e-14),
    ("4xNDR", 4, 5, "RS-544", 1e-14, 1e-14),
    ("4xNDR", 3, 4, "RS-271", 1e-11, 1e-14),
    ("4xHDR", 14, 4, "RS-271+PLR", 1e-13, 1e-14),
    ("4xHDR", 4, 4, "RS-544", 1e-13, 1e-13)])
def test_limits_follow_speed_and_fec(t, tmp_path, rate, fec, chip, name,
                                     effective, symbol):
    t.cable(t.leaf1[1], t.cn001[1], rate)
    run = Run(t, tmp_path)
    run.set("PORTS", t.leaf1[1], FECActv=fec)
    run.set("NODES_INFO", t.leaf1, HWInfo_technology=chip)
    run.write()
    phy = Told(run.write_rates({t.leaf1[1]: "0 : 0 : 0"})).port(
        t.leaf1[1])["phy"]
    assert [phy[key] for key in ("fec", "effective_limit", "symbol_limit")
            ] == [name, effective, symbol]


@pytest.mark.parametrize("change", [
    lambda text: "\ufeff$ cat file\n" + text.replace("\n", " \r\n\r\n") + "$",
    lambda text: text.replace(",", ";").replace("\n", ";;\n"),
    lambda text: text.replace(",", " , "),
    lambda text: text.replace("NodeGUID", "node guid")])
def test_a_run_as_people_save_it(run, change):
    clean = Told(run.write()).records
    run.path.write_text(change(str(run)))
    assert Told(run.path).records == clean


@pytest.mark.parametrize("name", [
    'a,"b', 'x",1,2', 'ends"', " END_NODES ", "\x1b[2J", ""])
def test_any_name_stays_a_name(t, tmp_path, name):
    t.cn001.name = name
    assert Told(Run(t, tmp_path).write()).node(t.cn001)["name"] == (
        name.replace("\x1b", " "))


def test_a_run_cut_short_anywhere_is_refused(run):
    text = str(run)
    for length in range(20, len(text) - 2, len(text) // 23):
        run.path.write_text(text[:length])
        assert "is cut short" in refusal(run.path)
    run.path.write_text(text[text.index("END_NODES"):])
    assert "is a part cut off?" in refusal(run.path)
    run.path.write_text(text + text)
    assert "a second run" in refusal(run.path)


@pytest.mark.parametrize("section, cells, cause", [
    ("PM_INFO", {"PortRcvErrors": "1.2E+07"}, "is not a whole number"),
    ("PM_INFO", {"PortRcvErrors": "1,2"}, "this row has 20 values"),
    ("PORTS", {"NodeGuid": "0x1"}, "is not in the section NODES"),
    ("PORTS", {"PortNum": 2}, "has no port 2"),
    ("LINKS", {"PortNum2": 2}, "has another cable on line")])
def test_a_row_that_cannot_be_read_is_named(run, t, section, cells, cause):
    run.set(section, t.cn001[1], **cells)
    message = refusal(run.write())
    assert cause in message and message.startswith(f"ibwatch: {run.path}:")


def test_an_older_version_has_another_stamp_and_fewer_columns(run, t):
    del run.sections["RUN_INFO"]
    stamp = "# Timestamp: 2021-09-16 20:04:46 KST +0900"
    run.path.write_text(f"{stamp}\n{run}")
    path = run.write_rates({t.leaf1[1]: "1e-8 : 7e-8"}, kinds="Raw Effective")
    path.write_text(path.read_text().replace(
        f"# Running timestamp : {DATE}", stamp))
    told = Told(run.path)
    assert (told.status["time"], told.status["remarks"]) == (1631790286, [])
    assert "symbol_ber" not in told.port(t.leaf1[1])["phy"]
    assert by_place(records(ibwatch("--from", path, "--json", "diagnose"))
                    ) == {on(t.leaf1[1]): "critical physical"}


def test_rates_are_found_by_their_headings(run, t):
    run.write()
    path = run.write_rates({t.leaf1[1]: "1e-15 : 2e-9 : 3e-12"},
                           kinds="Symbol Raw Effective")
    phy = Told(path).port(t.leaf1[1])["phy"]
    assert [phy[f"{kind}_ber"] for kind in ("raw", "effective", "symbol")
            ] == [2e-9, 3e-12, 1e-15]
    run.write_rates({}, kinds="Raw Other")
    assert "the header needs" in refusal(path)


@pytest.mark.parametrize("damage", [
    "a,b\n1,2\nEND_ODD\n", "START_ODD\na,b\n", "START_O?D\na\nEND_ODD\n",
    "START_OD\na\nEND_ODD\n"])
def test_damage_refuses_only_in_a_section_that_is_read(run, damage):
    clean = Told(run.write()).records
    run.path.write_text(str(run).replace("START_PORT", damage + "START_PORT"))
    assert Told(run.path).records == clean
    run.path.write_text(str(run).replace("START_PM_INFO", "START_PM_I"))
    assert "END_PM_INFO has no START" in refusal(run.path)
    run.path.write_text(str(run).replace("END_PM_INFO", ""))
    assert "PM_INFO has no end" in refusal(run.path)


@pytest.mark.parametrize("header", [
    "", "NodeGuid1,PortNum1,NodeGuid2,PortNum2"])
def test_a_run_without_cables_is_refused(run, header):
    run.sections["LINKS"] = {}
    run.path.write_text(str(run).replace("END_LINKS", header + "\nEND_LINKS"))
    assert "lists no cable" in refusal(run.path)


def test_errors_are_dated_by_the_run(run, t):
    run.set("PM_DELTA", t.cn001[1], SymbolErrorCounter=5)
    [row] = records(ibwatch("--from", run.write(), "--json", "errors"))
    assert row["last_error"] == TIME


@pytest.mark.parametrize("kind", ["gztar", "bztar", "xztar", "tar", "zip"])
def test_an_archive_is_to_be_unpacked(run, kind):
    archive = shutil.make_archive(run.directory / "run", kind, run.directory,
                                  run.write().name)
    assert "unpack it" in refusal(archive)
    assert "unpack it" in ibwatch("--from", run.path, "diff", archive).stderr


@pytest.mark.parametrize("ending", ["\n", "\r"])
def test_lines_have_a_limit(run, ending):
    run.path.write_text(str(run) + ending * 20_000_000)
    assert "limit of 20000000 lines" in refusal(run.path)


def found(path):
    return records(ibwatch("--from", path, "--json", "diagnose"))


def test_the_baseline_is_what_was_there_before_the_rise(run, t):
    run.set("RUN_INFO", 0, Args='"--pm_pause_time 60"')
    run.set("PM_INFO", t.cn001[1], SymbolErrorCounter=60001)
    run.set("PM_DELTA", t.cn001[1], SymbolErrorCounter=1)
    assert [(e["time"], e["counters"]) for e in Told(run.write()).of(
        "baseline")] == [(TIME - 60, {"SymbolErrorCounter": 60000})]
    assert "60000" in ibwatch("--from", run.path, "diagnose").stdout


@pytest.mark.parametrize("words, clears", [
    ("-pc", True), ("-r --pc -v", True), ("-o /x/my-pc", False),
    ("--pcie", False)])
def test_a_run_that_cleared_says_so(run, t, words, clears):
    run.set("RUN_INFO", 0, Args=f'"--pm_pause_time 600 {words}"')
    for section in "PM_INFO", "PM_DELTA":
        run.set(section, t.cn001[1], SymbolErrorCounter=100)
    told = Told(run.write())
    assert told.status["remarks"] == clears * [
        "this run cleared the counters, so it shows only the 10 min after "
        "that"]
    assert ("booted" in told.node(t.cn001)) != clears
    assert [e["interval"] for e in told.of("errors")] == [600]
    assert not told.of("baseline")


@pytest.mark.parametrize("section, event, verdict", [
    ("WARNINGS_SYMBOL_BER_CHECK", "BER_THRESHOLD_ERROR", "warning physical"),
    ("ERRORS_EFFECTIVE_BER_CHECK", "BER_THRESHOLD_ERROR", "warning physical"),
    ("WARNINGS_RAW_BER_CHECK", "BER_THRESHOLD_WARNING", "info physical"),
    ("WARNINGS_SYMBOL_BER_CHECK", "BER_NO_THRESHOLD", None),
    ("ERRORS_CABLES", "NUMBER_THRESHOLD", None)])
def test_ibdiagnets_own_verdicts_are_judged_or_listed(
        run, t, section, event, verdict):
    for _ in range(2):
        run.flag(section, t.cn001[1], event, 'so, "it" says\x1b')
    findings = found(run.write())
    assert by_place(findings) == ({on(t.cn001[1]): verdict} if verdict else {})
    assert all('"so, "it" says "' in f["summary"] and not f["also"]
               for f in findings)
    assert Told(run.path).status["remarks"] == [
        f'ibdiagnet itself lists 2 under {section}, such as "cn001 mlx5_0": '
        'so, "it" says '][:not verdict]


@pytest.mark.parametrize("old, new, remark", [
    ("START_WARNINGS_X", "STA", "has no start"),
    ("EventName", "Other", "lacks the column EventName"),
    ("PORT,0x", "PORT,zz", "not a whole number")])
def test_a_damaged_check_is_remarked_on(run, t, old, new, remark):
    run.flag("WARNINGS_X", t.cn001[1], "Y", "z")
    run.path.write_text(str(run).replace(old, new))
    assert remark in Told(run.path).status["remarks"][-1]


@pytest.mark.parametrize("fec, held, rose, drops, verdict, words", [
    (14, 12655, 12655, 0, "warning", "counted 12655 uncorrectable FEC blocks "
     "in 5 min, where its limit allows 14400 in an hour"),
    (14, 150000, 150000, 0, "critical", "counted 150000"),
    (14, 1100, 1100, 0, None, ""), (14, 12655, 12655, 1, None, ""),
    (4, 2, 2, 0, None, ""), (4, 15, 15, 0, "warning", "counted 15"),
    (4, 300, 0, 0, None, ""), (4, 400, 0, 0, "warning", "held 400"),
    (4, -1, "N/A", 0, None, "")])
def test_uncorrectable_blocks_are_held_to_the_effective_limit(
        run, t, fec, held, rose, drops, verdict, words):
    column = "PortFECUncorrectableBlockCounter"
    run.add_column(column)
    run.set("RUN_INFO", 0, Args='"--pm_pause_time 300"')
    run.set("PORTS", t.leaf1[1], FECActv=fec)
    for section, blocks in ("PM_INFO", held), ("PM_DELTA", rose):
        run.set(section, t.leaf1[1], LinkDownedCounter=drops,
                **{column: blocks})
    assert [(f["severity"], f["port"], words in f["summary"])
            for f in found(run.write()) if f["cause"] == "physical"] == [
        (verdict, t.leaf1[1].json, True)][:bool(verdict)]


@pytest.mark.parametrize("cells, words", [
    ({"LID": 4}, "The LID 4 is used twice"),
    ({"LID": 0}, "Active with the LID 0,"),
    ({"LID": 0xc000}, "Active with the LID 49152,")])
def test_a_wrong_lid_is_the_managers_fault(run, t, cells, words):
    assert found(run.write()) == []
    run.set("PORTS", t.cn001[1], **cells)
    [finding] = found(run.write())
    assert (finding["severity"], finding["cause"]) == ("warning", "manager")
    assert words in finding["summary"]


def test_a_port_owns_all_lids_of_its_lmc(run, t):
    for row in run.sections["PORTS"].values():
        row["LMC"] = 0
    run.set("PORTS", t.cn001[1], LID=100, LMC=2)
    for lid, twice in (103, [103]), (104, []):
        run.set("PORTS", t.cn002[1], LID=lid)
        assert [d["value"] for d in Told(run.write()).status["duplicates"]
                ] == twice


def test_a_directory_needs_one_run(run):
    assert "has no .db_csv" in refusal(run.directory)
    (run.directory / "old.db_csv").write_text(run.write().read_text())
    assert "several runs" in refusal(run.directory)


def test_a_capture_of_ibnetdiscover(run, t, tmp_path):
    capture = tmp_path / "capture"
    text = ibwatch("--from", run.write(), "topology").stdout
    capture.write_text("$ ibnetdiscover\n" + text)
    told = Told(capture)
    assert [told.status[key] for key in ("source", "sweeps", "time")] == [
        "ibnetdiscover", 0, TIME]
    assert ibwatch("--from", capture, "topology").stdout == text
    assert links(capture) == links(run.path)
    assert ibwatch("--from", capture, "diagnose").returncode == 3
    capture.write_text(text[:len(text) // 2])
    assert "cut short" in refusal(capture)


def test_runs_and_dumps_are_plans(story, t, tmp_path):
    def kinds(*words):
        return [d["kind"] for d in records(ibwatch("--json", *words))]
    before = Run(topology.small(), tmp_path).write()
    dump = story.dump(tmp_path / "before.dump")
    del t.leaf1.cables[3]
    t.cable(t.leaf1[4], t.cn003[1])
    t.cn001.name = "other mlx5_0"
    (tmp_path / "after").mkdir()
    after = Run(t, tmp_path / "after").write().parent
    for plan in before, tmp_path, dump:
        assert kinds("diff", plan, "--against", after) == ["moved"]
        assert kinds("--from", after, "diff", plan) == ["moved"]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The page, in Chromium, on stories."""
import csv
import math
import os
import re
import shlex
import signal
import time
from itertools import combinations

import pytest
from selenium.webdriver import ActionChains, Keys

from harness.daemon import Daemon
from harness.opensm import ibwatch
from harness.process import BUILD, wait_for
from harness.railed import railed, take_away
from harness.story import DAY, HOUR
from harness.web import OPENER, fetch_json


def at(port, query=""):
    return f"#{port.json['guid']}/{port.num}{query}"


def quarter_to(end):
    """A window that stands still, however long the test takes."""
    return f"?from=@{end - 900:.3f}&until=@{end:.3f}"


def is_in_view(page, selector):
    return page.each(selector, "(box => box.top >= 0 && box.bottom <= "
                     "innerHeight + 1)(e.getBoundingClientRect())") == [True]


def reads(page, title, *values):
    """Waits for this row below the plots."""
    wait_for(lambda: [title, *values] in page.each(
        "#reading tr", "[...e.cells].map(cell => cell.textContent)"), title)


def run_command(page, selector):
    [command] = page.texts(selector)
    assert not ibwatch(*shlex.split(command)[1:]).returncode


def read_clean_until_closed(collector, daemon):
    wait_for(lambda: collector.read_clean(10) or [
        one for one in fetch_json(daemon.address, "/incidents")["incidents"]
        if one["closed"]])


def add_hosts(t, count):
    """Puts them on a new leaf, and returns that."""
    leaf = t.switch("leaf3", count + 1)
    t.cable(t.core1[7], leaf[count + 1])
    for num in range(1, count + 1):
        t.host(f"gpu{num:02} mlx5_0", leaf[num])
    return leaf


def test_a_pulled_cable_is_down_when_its_finding_says_so(
        page, daemon, collector, story, t):
    page.open(daemon, at(t.core1[3])).shows("#summary", "No errors and no")
    page.shows("#state", "up, 4X HDR")
    story.unlink(t.core1[3], 0)
    collector.tell()
    page.shows("#findings", "link_down")
    assert page.texts("#state b") == ["down"]
    page.shows("#summary", "1 outage")


@pytest.mark.parametrize("blow, why", [
    (lambda c, t: c.story.unlink(t.leaf2, 1), "the cable was out of sight"),
    (lambda c, t: c.stop(), "ibwatch.sock"),
    (lambda c, t: c.story.status.update(perfmgr=False), "manager is off"),
    (lambda c, t: c.story.set(t.cn004[1], read=0), "mlx5_0 port 1 was not"),
    (lambda c, t: c.restart(), "nothing was recorded"),
], ids=["dead switch", "no OpenSM", "no counters", "unread", "gap"])
def test_what_is_unknown_is_not_called_clean(page, daemon, collector, t,
                                             blow, why):
    collector.sweep()
    page.open(daemon, at(t.leaf2[1])).shows("#summary", "No errors and no")
    blow(collector, t)
    collector.sweep()
    page.shows("#summary .unknown", why)
    assert "No errors" not in page.texts("#summary")[0]


@pytest.mark.parametrize("has_db", [True, False])
def test_a_time_out_of_sight_stays_unknown(page, new_daemon, collector, story,
                                           t, has_db):
    daemon = new_daemon(db=collector.db if has_db else None)
    daemon.finds({})
    collector.tick()
    story.unlink(t.leaf2, 0)
    collector.sweep()
    # Link events give the finding, but only a snapshot shows what is hidden.
    wait_for(lambda: "out of sight" in str(fetch_json(
        daemon.address, "/history", node=t.leaf2.name, port=1)))
    collector.ahead += 50
    collector.tick()
    story.relink(t.leaf2, 0)
    collector.sweep()
    page.open(daemon, at(t.leaf2[1], quarter_to(story.now)))
    page.shows("#state", "up")
    page.shows("#summary .unknown", "the cable was out of sight")
    page.find("#strips").send_keys(Keys.END, Keys.LEFT, Keys.LEFT)
    reads(page, "Errors", "unknown", "unknown")


def test_outages_are_merged_and_explained(page, new_daemon, story, t):
    story.cycle(t.leaf1[1], HOUR, lasting=200)
    story.errors(t.leaf1[1], HOUR - 10, interval=300, LinkDownedCounter=1)
    story.errors(t.leaf1[1], 600, LinkDownedCounter=3)
    story.errors(t.cn001[1], 600, LinkDownedCounter=3)
    page.open(new_daemon(), at(t.leaf1[1])).shows("#summary", "4 outages")
    assert page.texts("#summary p") == ["4 outages"]
    assert page.texts("#past td:last-child") == [
        "Link dropped 3 times since the reading before", "Link up",
        'Link down: "cn001 mlx5_0" rebooted']


def test_an_error_rate_counts_as_errors(page, new_daemon, story, t):
    story.status["settings"] = {"phy": {"read": "on"}}
    story.status["collector"] = "poller"
    story.tell("phy", t.cn001[1], 1, interval=300, effective_ber=2e-9,
               effective_limit=1e-13)
    page.open(new_daemon(), at(t.leaf1[1])).shows("#cable", "critical")
    page.shows("#summary", "after FEC: up to 2.0e-9 at cn001 mlx5_0 port 1")
    page.find("#strips").send_keys(Keys.END)
    assert "Errors" not in page.texts("#strips h4")
    reads(page, "Errors a bit after FEC", "unknown", "2e-9")
    page.shows("#past", "waiting for their turn")


def test_a_frozen_daemon_is_noticed(page, daemon, cleanup):
    page.open(daemon).shows("#verdict", "OK")
    cleanup.callback(daemon.process.send_signal, signal.SIGCONT)
    daemon.process.send_signal(signal.SIGSTOP)
    page.shows("#stale", "nothing for 3 s")
    assert page.driver.title == "UNKNOWN - ibwatch"
    daemon.process.send_signal(signal.SIGCONT)
    page.shows("#verdict", "OK")


def test_a_frozen_collector_leaves_no_view_ok(page, daemon, collector, t):
    page.open(daemon, f"#{t.cn001[1].json['guid']}").shows("#node", "OK")
    page.shows("#summary", "No errors and no")
    with collector.lock:
        page.shows("#node .verdict", "UNKNOWN: ")
        page.shows("#summary .unknown", "is OpenSM stopped")


def test_a_gap_is_drawn_as_one(page, daemon, collector, story, t):
    collector.sweep()
    daemon.has_stored(story.status_record())
    collector.ahead += 3 * HOUR
    collector.restart()
    collector.sweep()
    page.open(daemon, at(t.leaf2[1])).shows("#summary", "nothing was recorded")
    wait_for(lambda: len(page.texts("#summary .unknown")) == 1)
    [gap] = fetch_json(daemon.address, "/history", node="leaf2",
                       port=1)["unknown"]
    assert gap["to"] - gap["from"] == pytest.approx(3 * HOUR, abs=60)
    ActionChains(page.driver).click(page.find(".strip")).perform()
    reads(page, "Errors", "0", "0")
    page.press(Keys.END, *[Keys.LEFT] * 5)
    reads(page, "Errors", "unknown", "unknown")
    story.errors(t.leaf2[1], 0, PortRcvErrors=1)
    collector.sweep()
    reads(page, "PortRcvErrors", "unknown", "unknown")


def test_all_times_are_the_daemons_and_say_so(page, new_daemon, collector,
                                              story, t):
    story.unlink(t.core1[3], HOUR)
    daemon = new_daemon(env=dict(os.environ, TZ="NPT-5:45"))
    then = time.strftime("%F %T", time.gmtime(story.now + 4.75 * HOUR))
    page.open(daemon, at(t.core1[3])).shows("#findings", f"since {then}")
    page.shows("#past", f"{then} NPT")
    page.shows("#zone", "NPT (UTC+05:45)")
    assert re.search(r"open for 6\d min", page.texts("#findings")[0])
    assert any(re.fullmatch(r"\d\d:\d\d", label)
               for label in page.texts(".dygraph-axis-label-x"))


def test_a_host_opens_on_its_bad_rail(page, new_daemon, story, t):
    rail = t.host("cn002 mlx5_1", t.leaf2[5], ports=2)
    t.cable(t.leaf2[6], rail[2])
    story.errors(t.leaf2[6], SymbolErrorCounter=5000)
    page.open(new_daemon()).search("cn002")
    page.shows("#state", "cn002 mlx5_1 port 2 to leaf2 port 6")
    page.shows("#node .verdict", "CRITICAL")
    assert page.texts("#node td:first-child") == [
        "mlx5_0 port 1", "mlx5_1 port 1", "mlx5_1 port 2"]
    page.find("#state a:nth-of-type(2)").click()
    page.shows("#title", "leaf2")
    assert len(page.texts("#node td:first-child")) == 12


def test_a_rail_is_found_by_its_name_or_guid(page, new_daemon, collector,
                                             story, t):
    rail = t.host("cn002 mlx5_1", t.leaf2[5], ports=2)
    t.cable(t.leaf2[6], rail[2])
    story.errors(t.leaf1[2], SymbolErrorCounter=5000)
    story.report(rail, firmware="20.39.1002", booted=story.now - 5.5 * HOUR)
    daemon = new_daemon()
    page.open(daemon).search("cn002 mlx5_1")
    page.shows("#state", "cn002 mlx5_1 port 1")
    page.shows("#node > p", "firmware 20.39.1002")
    page.shows("#node > p", "5 h ago")
    page.shows("#node", f"port 2 is {rail.guid + 2:#018x}")
    story.unlink(rail, 0)
    collector.sweep()
    page.shows("#state", "down")
    daemon.has_stored(collector.status)
    daemon.stop()
    collector.restart()
    page.open(daemon.start()).search(f"{rail.guid + 2:#x}")
    page.shows("#state", "cn002 mlx5_1 port 2")


def test_a_search_is_one_step_back_and_enter_opens_it(page, daemon, t):
    page.open(daemon, at(t.core1[3])).shows("#title", "Cable at core1")
    page.search("cn00")
    wait_for(lambda: len(page.texts("#matches a")) == 6)
    assert not page.texts("#title")
    page.press("4")
    page.shows("#title", "cn004")
    page.driver.back()
    page.shows("#title", "Cable at core1")
    page.driver.forward()
    page.shows("#title", "cn004")
    page.find("#close").click()
    wait_for(lambda: not page.texts("#title"))
    page.find("#search").send_keys(Keys.ENTER)
    wait_for(lambda: page.focus == "cn004 mlx5_0")


def test_a_long_list_and_the_way_back_to_it(page, new_daemon, story, t):
    leaf = add_hosts(t, 12)
    # Links that begin to fail together would be one finding.
    for i, port in enumerate([*story.ports(leaf)[1:], t.core1[3]]):
        story.errors(port, (14 - i) * HOUR, SymbolErrorCounter=5000)
    page.resize(1400, 500)
    page.open(new_daemon()).shows("#verdict", "14 critical")
    hidden = len(page.texts("#findings .more li"))
    assert page.texts("#findings .more > summary") == [f"{hidden} more"]
    assert page.each("#findings ol", "e.scrollHeight - e.clientHeight")[0] == 0
    page.find("#findings .more > summary").click()
    link = f"#findings a[href='{at(t.core1[3])}']"
    page.find(link).click()
    wait_for(lambda: is_in_view(page, "#marked .chosen"))
    page.press(Keys.ESCAPE)
    link = f"#findings a[href='{at(leaf[5])}']"
    for width in 1400, 360:
        page.resize(width, 500)
        page.find(link).click()
        wait_for(lambda: is_in_view(page, "#title"))
        page.press(Keys.ESCAPE)
        wait_for(lambda: not page.texts("#title") and is_in_view(page, link))


def test_nodes_with_a_factory_name_are_told_apart(page, new_daemon, story, t):
    for i in range(60):
        t.cable(t.switch("Quantum Mellanox Technologies", 2)[1],
                t.nodes[-2][2] if i else t.leaf1[4])
    t.cn004.name = t.cn005.name = "MT4123 ConnectX6 Mellanox Technologies"
    story.errors(t.leaf2[1], SymbolErrorCounter=5000)
    page.open(new_daemon(), f"#{t.cn005[1].json['guid']}")
    page.shows("#title", f"Technologies …{t.cn005.guid & 0xffffff:x}")
    assert len({*page.texts(".switch")}) == 63
    page.find("#node a[href*=job]").click()
    page.shows("#findings .verdict", "OK")


def test_the_hosts_behind_a_dead_switch_are_links(page, new_daemon, story, t):
    story.unlink(t.leaf2)
    page.open(new_daemon()).find("#findings summary").click()
    page.find(f"#findings details a[href*='{t.cn005.guid:x}']").click()
    page.shows("#title", "cn005")


def test_the_work_list_without_a_collector(page, daemon, collector, story, t,
                                           tmp_path):
    story.errors(t.core1[3], 0, SymbolErrorCounter=5000)
    collector.sweep()
    page.open(daemon).shows(".safe", "safe to pull")
    collector.stop()
    page.shows("#findings", "last known")
    assert not page.texts(".safe")
    page.driver.execute_cdp_cmd("Browser.setDownloadBehavior", {
        "behavior": "allow", "downloadPath": str(tmp_path)})
    page.find("[download]").click()
    saved = tmp_path / "last-known-work-list.csv"
    wait_for(lambda: saved.exists() and "physical" in saved.read_text())


def test_search_and_an_address_to_pass_on(page, new_daemon, story, t):
    story.errors(t.leaf1[3], SymbolErrorCounter=5000)
    daemon = new_daemon()
    page.open(daemon)
    for words, found in [
            ("leaf*", ["leaf1 ✖ physical", "leaf2 5 of 5 links up"]),
            (f"{t.cn004.guid + 1:#x}", ["cn004 mlx5_0 1 of 1 link up"]),
            ("cn[002-003,009]", ["cn003 mlx5_0 ✖ physical",
                                 "cn002 mlx5_0 1 of 1 link up"])]:
        page.search(words)
        wait_for(lambda: page.texts("#matches a") == found, words)
    page.shows("#matches", 'no node matches "cn009"')
    page.find("#since option[value='7d']").click()
    page.find(f"#matches a[href*='{t.cn003.guid:x}'][href*='7d']").click()
    page.open(daemon, page.address).shows("#title", "cn003")
    assert page.each("#since, #search", "e.value") == ["7d", "cn[002-003,009]"]
    wait_for(lambda: page.texts("#matches a") == found)


def test_the_picture(page, new_daemon, story, t):
    t.leaf1.name = "MF0;A09-P1-IBLEAF-01-01:MQM9701/U1"
    story.unlink(t.core1[3])
    story.errors(t.core1[4], SymbolErrorCounter=5000)
    page.open(new_daemon(), at(t.core1[4]))
    page.shows(".switch", "A09-P1-IBLEAF-01-01")
    assert page.texts("#marked .chosen title") == [
        "core1 port 4 to A09-P1-IBLEAF-01-01 port 12"]
    page.resize(360, 740)
    wait_for(lambda: page.each("html", "e.scrollWidth <= innerWidth")[0])
    assert all(page.each(".switch", "e.scrollWidth <= e.clientWidth + 1 && "
                         "parseInt(getComputedStyle(e).fontSize) >= 11"))


def test_bad_trunks_stay_apart_on_a_phone(page, new_daemon, story, t):
    t.switch("core2", 2)
    t.cable(t.core2[1], t.leaf1[10])
    t.cable(t.core2[2], t.leaf2[10])
    for port in t.core2[1], t.core1[3], t.core1[4], t.core1[5]:
        story.errors(port, SymbolErrorCounter=5000)
    page.resize(360, 740)
    page.open(new_daemon()).shows("#verdict", "4 critical")
    signs = page.each(".bad.critical text", "[e.getBBox().x, e.getBBox().y]")
    assert len(signs) == 4
    assert all(math.dist(*pair) > 15 for pair in combinations(signs, 2))


def test_a_refresh_keeps_the_focus_and_open_lists(page, daemon, collector,
                                                  story, t):
    story.unlink(t.core1[3], 0)
    collector.tell()
    page.open(daemon).shows("#findings", "link_down")
    page.find("#findings summary").click()
    page.press(Keys.TAB)
    story.errors(t.leaf2[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    page.shows("#findings", "physical")
    assert page.each("#findings details", "e.open") == [False, True]
    page.press(Keys.ENTER)
    assert page.focus == "Copied"
    page.find("#search").send_keys(Keys.CONTROL, "v")
    command = shlex.split(page.each("#search", "e.value")[0])
    assert not ibwatch(*command[1:], "-m", "reseated").returncode
    page.shows("#findings .tried", "(reseated)")


def test_the_keyboard_alone(page, daemon):
    page.open(daemon).shows(".switch", "core1")
    page.find("#colour").send_keys(Keys.TAB)
    page.press(Keys.DOWN, Keys.RIGHT, Keys.RIGHT, Keys.ENTER)
    wait_for(lambda: page.focus == "leaf2")
    page.press(Keys.ESCAPE)
    wait_for(lambda: not page.texts("#title"))
    assert page.focus.startswith("leaf2")


def test_a_cable_s_strips_module_and_past(page, daemon, collector, sweep,
                                          story, t):
    for i in range(3):
        story.plug(t.leaf1[1], "OLD1", temperature=61, bits=1e14,
                   raw_errors=1e6, effective_errors=2e5)
        sweep()
    for i in range(12):
        story.plug(t.leaf1[1], "NEW2", temperature=40 + i, bits=1e14,
                   raw_errors=1e6, effective_errors=3)
        sweep({t.leaf1[1]: 0.8}, {t.leaf1[1]: 0.01})
    page.open(daemon, at(t.leaf1[1], quarter_to(story.now) + "&colour=load"))
    page.shows("#past", "NEW2")
    page.shows("#summary", "includes the time before the repair")
    assert page.each("#strips h4", "e.firstChild.data") == [
        "Load sent", "Stalled, in the worst sweep", "Raw errors a bit",
        "Errors a bit after FEC", "Temperature"]
    page.find("#strips").send_keys(Keys.END, *[Keys.LEFT] * 20)
    reads(page, "Errors a bit after FEC", "3e-14", "3e-14")
    assert "61 °C" not in page.texts("#reading")[0]
    wait_for(lambda: page.press(Keys.LEFT) or page.texts("#reading")[0].count(
        "2e-9") == 2)
    reads(page, "Errors a bit after FEC", "2e-9", "2e-9")
    reads(page, "Temperature", "61 °C", "61 °C")
    assert "serial OLD1" in page.texts("#past")[0]
    assert page.texts(".switch.load4 small") == ["busiest link 80%"]


def test_another_time_hides_no_open_finding(page, new_daemon, story, t):
    story.errors(t.leaf2[1], HOUR, SymbolErrorCounter=5000)
    daemon = new_daemon()
    for query, listed in [("job=cn001,cn002&from=5h&until=4h", "OK: no find"),
                          ("since=15m", "physical")]:
        page.open(daemon, at(t.leaf2[1], f"?q=cn004&{query}"))
        page.shows("#findings", listed)
        assert page.driver.title == "CRITICAL - ibwatch"
        page.shows("#cable", "critical physical")
        page.shows("#matches", "✖ physical")


def test_a_job(page, new_daemon, story, t):
    story.route()
    story.errors(t.core1[3], SymbolErrorCounter=5000)
    story.errors(t.core1[4], SymbolErrorCounter=5000)
    daemon = new_daemon()
    page.open(daemon).find("#tabs a:nth-child(2)").click()
    page.shows("#findings", "Give the job's hosts")
    page.find("#hosts").send_keys("cn001,")
    page.find(".switch").click()
    page.shows("#title", "core1")
    page.find("#hosts").send_keys("cn004", Keys.ENTER)
    page.shows("#findings", "100% of the job's routes cross it")
    assert page.texts("#findings li > a") == ["core1 port 3 to leaf1 port 11"]
    assert len(page.texts("#cables .route")) == 2
    [link] = page.each("[download]", "e.href")
    rows = OPENER.open(link).read().decode().splitlines()
    assert len(rows) == 2 and rows[1].startswith("critical,physical")


def test_an_incident_from_the_advice_to_its_end(page, daemon, collector,
                                                sweep, story, t):
    def sweep_until(state, words):
        wait_for(lambda: sweep() and state in [
            finding["state"] for finding in daemon.report()["findings"]])
        page.shows(".stage", words)

    def fail():
        sweep()
        story.errors(t.core1[3], 0, SymbolErrorCounter=5000)
        sweep_until("open", "open for")
    story.plug(t.core1[3], "OLD1", since=story.start)
    page.open(daemon, "#/?list=incidents")
    fail()
    assert page.texts("#findings li > a") == ["core1 port 3 to leaf1 port 11"]
    page.shows(".part", "cable · MCP1650-H002E26 2 m OLD1")
    page.shows(".next", "Reseat the cable at both ends")
    page.shows(".pull", "safe to pull")
    story.cycle(t.core1[3], 0, lasting=0.001)
    sweep()
    run_command(page, ".then code")
    page.shows(".stage", "being proven")
    page.shows(".next", "The proof has at least")
    assert not page.texts(".then")
    sweep_until("probation", "on probation")
    page.shows(".next", "min to go")
    fail()
    page.shows(".tried", "; the fault was back at")
    page.shows(".next", "Replace the cable")
    page.shows(".then", "--did cable")
    run_command(page, ".then code")
    sweep_until("probation", "on probation")
    read_clean_until_closed(collector, daemon)
    page.shows(".stage", "closed as repaired after")
    assert [text.split(" at ")[0] for text in page.texts(".tried p")] == [
        "Reseated", "New cable"]
    assert not page.texts(".next, .then, #findings details")


def test_the_work_list_on_paper(page, new_daemon, story, t):
    leaf = add_hosts(t, 12)
    for i, port in enumerate([*story.ports(leaf)[1:], t.core1[3]]):
        story.errors(port, (14 - i) * HOUR, SymbolErrorCounter=5000)
    story.cycle(t.cn005)
    page.open(new_daemon(), at(t.core1[3])).shows("#verdict", "1 info")
    [link] = page.each("[download]", "e.href")
    work = list(csv.DictReader(OPENER.open(link).read().decode().splitlines()))
    page.resize(720)
    assert page.print().startswith(b"%PDF")
    assert all(page.each("#sheet td", "e.scrollWidth <= e.clientWidth + 1"))
    [paper] = page.each("body", "e.innerText")
    assert "Work list: 14 items" in paper and "Drain first: gpu12" in paper
    assert not re.search("Fabric|Window|Copy|reboot", paper)
    assert re.findall(r"mark repaired (\w+) (\d+) --did", paper) == [
        (row["guid"], row["port"]) for row in work if row["guid"]]


def test_a_past_job_is_shown_as_it_was(page, daemon, collector, sweep, story,
                                       t):
    story.route()
    start = sweep()
    sweep()
    story.errors(t.core1[3], 0, SymbolErrorCounter=5000)
    end = sweep()
    collector.ibwatch("mark", "repaired", "core1", 3)
    read_clean_until_closed(collector, daemon)
    story.errors(t.core1[6], 0, SymbolErrorCounter=5000)
    sweep()
    page.open(daemon, f"#/?job=cn001,cn004&from=@{start:.0f}&until=@{end:.0f}")
    page.shows("#findings .stage", "closed as repaired after")
    assert page.texts("#marked .bad title") == [
        "core1 port 3 to leaf1 port 11"]
    assert not page.texts(".safe, .then")
    page.find("#tabs a").click()
    wait_for(lambda: page.texts("#marked .bad title") == [
        "core1 port 6 to leaf2 port 12"])


def test_a_past_job_has_the_advice_of_today(page, daemon, collector, sweep,
                                            story, t):
    story.route()
    start = sweep()
    sweep()
    story.errors(t.core1[3], 0, SymbolErrorCounter=5000)
    end = sweep() + 1
    sweep()
    collector.ibwatch("mark", "repaired", "core1", 3)
    wait_for(lambda: sweep() and daemon.report()["verdict"] == "OK")
    page.open(daemon, f"#/?job=cn001,cn004&from=@{start:.0f}&until=@{end:.0f}")
    page.shows("#findings .verdict", "CRITICAL")
    page.shows("#findings .next", "The probation has")
    assert not page.texts(".pull")
    [link] = page.each("[download]", "e.href")
    assert "it has been repaired since" in OPENER.open(link).read().decode()


def test_a_job_with_only_an_end_has_the_day_before_it(page, new_daemon, story,
                                                      t):
    story.errors(t.leaf1[1], 2.5 * DAY, SymbolErrorCounter=5000)
    page.open(new_daemon(), "#/?job=cn001,cn004&until=2d")
    page.shows("#findings", "5000 symbol errors")


def test_a_proxy_s_error_leaves_no_cable_up(page, new_daemon, story, t):
    story.errors(t.leaf1[1], SymbolErrorCounter=5000)
    page.open(new_daemon(), at(t.leaf1[1])).shows("#state", "up, 4X EDR")
    page.driver.execute_script(
        "window.fetch = async () => new Response('Bad', { status: 502 })")
    page.shows("#state b", "unknown")
    page.shows("#findings", "5000 symbol errors")


def test_a_job_may_end_now(page, daemon):
    page.open(daemon, "#/?job=cn001,cn004").find("#until").send_keys(
        "now", Keys.ENTER)
    wait_for(lambda: "until=now" in page.address)
    page.shows("#findings .verdict", "OK: no findings")


@pytest.mark.parametrize("is_frozen", [False, True])
def test_without_the_collector_no_cable_is_up(page, daemon, collector, t,
                                              cleanup, is_frozen):
    collector.sweep()
    page.open(daemon, at(t.leaf1[1])).shows("#state", "up, 4X EDR")
    if is_frozen:
        cleanup.enter_context(collector.lock)
    else:
        collector.stop()
    page.shows("#state b", "unknown")
    page.shows("#summary .unknown", "Unknown from")
    # The first answer may be to a question from before the silence.
    for _ in range(2):
        [span] = page.texts("#summary .unknown")
        wait_for(lambda: page.texts("#summary .unknown") != [span])


def test_one_unknown_time_is_listed_once(page, daemon, collector, story, t):
    collector.sweep()
    story.unlink(t.leaf2, 0)
    collector.sweep()
    page.open(daemon, at(t.leaf2[1])).shows("#summary", "out of sight")
    story.status.update(perfmgr=False)
    collector.sweep()
    page.shows("#summary", "manager is off")
    assert len(page.texts("#summary .unknown")) == 1


def test_what_is_known_is_not_counted_as_critical(page, daemon, collector,
                                                  story, t):
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5000)
    collector.sweep()
    page.open(daemon, f"#{t.cn001[1].json['guid']}")
    page.shows("#verdict", "CRITICAL: 1 critical Evidence from")
    collector.ibwatch("mark", "known", "cn001")
    page.shows("#verdict", "OK: 1 known Evidence from")
    page.shows("#node .mark", "Marked known")
    page.shows("#node .verdict", "CRITICAL: 1 critical")


class TestRails:
    @pytest.fixture
    def t(self):
        return railed()

    def test_a_missing_one_marks_no_cable(self, page, new_daemon, story, t):
        take_away(story, t.leaf2b[3])
        page.open(new_daemon()).shows("#findings", "has 1 rail")
        assert page.texts("#findings li > a") == ["host gpu07"]
        assert page.texts("#picture .warning") == ["▲ gpu07"]
        page.find("#picture .warning").click()
        page.shows("#node", "has 1 rail")
        assert page.texts("#node td:last-child") == [""]
        run_command(page, "#node details p:last-child code")
        page.shows("#verdict", "OK")

    def test_those_that_fail_together_are_all_marked(self, page, new_daemon,
                                                     story, t):
        for port in t.leaf2a[3], t.leaf2b[3]:
            story.errors(port, SymbolErrorCounter=5000)
        page.open(new_daemon()).find("#picture .host").click()
        page.shows("#title", "gpu07")
        assert page.texts("#node td:last-child") == ["✖ physical"] * 2
        page.shows("#findings .part", "host")
        run_command(page, "#findings details p:first-of-type code")
        page.shows("#findings .stage", "being proven")

    def test_one_is_no_line_to_the_next_row(self, page, new_daemon, t):
        page.resize(360)
        page.open(new_daemon(), at(t.leaf1a[2])).shows("#title", "Cable at")
        assert page.texts("#marked path") == []
        assert page.texts(".switch.chosen") == [
            "leaf1a4 adapters↳ gpu02 mlx5_0"]


def test_a_fresh_fault_can_be_read(page, new_daemon, story, t):
    story.start = story.now - 600
    story.errors(t.leaf1[1], 1, SymbolErrorCounter=1249)
    story.errors(t.cn001[1], 1, SymbolErrorCounter=77)
    daemon = new_daemon()
    page.open(daemon, at(t.leaf1[1])).shows(".dygraph-axis-label-y", "1249")
    page.find("#strips").send_keys(Keys.END)
    assert page.texts("#reading th")[1:] == ["leaf1 port 1",
                                             "cn001 mlx5_0 port 1"]
    plot = fetch_json(daemon.address, "/history", node="leaf1", port=1)
    assert 1 < (plot["to"] - plot["from"]) / (plot["to"] - story.start) < 1.25
    page.shows("#summary .unknown", "the history starts later")


def test_a_restart_of_the_daemon_loses_no_reading(daemon, collector, sweep,
                                                  story, t):
    for degrees in 40, 50, 70:
        story.plug(t.leaf1[1], "S1", temperature=degrees)
        sweep({t.leaf1[1]: degrees / 100})
    daemon.stop()
    story.plug(t.leaf1[1], "S1", temperature=30)
    collector.tell()
    plot = fetch_json(daemon.start().address, "/history", node="leaf1", port=1)
    for key, most in ("temperature", 70), ("peak_load", 70):
        assert max(own.get(key, 0) for own, _ in plot["samples"]) == most


def test_back_returns_to_a_host_that_opened_by_itself(page, daemon):
    page.open(daemon).search("cn004")
    page.shows("#title", "cn004")
    page.press(Keys.BACKSPACE, "5")
    page.shows("#title", "cn005")
    page.driver.back()
    page.shows("#title", "cn004")


def test_a_name_is_found_as_we_print_it(page, new_daemon, t):
    t.leaf2.name = "MF0;rack2:MQM8700/U1"
    t.cn004.name = t.cn005.name = factory = "MT4123 ConnectX6 Mellanox"
    page.open(new_daemon())
    for printed, title in [
            ('"cn001 mlx5_0"', "cn001 mlx5_0"),
            ('"rack2" port 3', "Cable at rack2 port 3"),
            ("core1 port 3 to leaf1 port 11", "Cable at core1 port 3"),
            ("host cn002", "cn002 mlx5_0"),
            (f'"{factory}" ({t.cn004.guid:#018x}) port 1',
             f"Cable at {factory} …{t.cn004.guid & 0xffffff:06x} port 1"),
            2 * [f"{factory} …{t.cn005.guid & 0xffffff:06x}"]]:
        page.search(printed)
        wait_for(lambda: page.texts("#title") == [title], printed)


def test_an_address_of_nothing_says_so(page, daemon, t):
    page.open(daemon, "#0x00000000deadbeef/3")
    page.shows("#missing", "No node has the GUID 0x00000000deadbeef")
    page.open(daemon, at(t.leaf1[7])).shows("#missing", "No cable is known")
    page.open(daemon, f"#{t.cn001.guid + 1:#018X}").shows("#title", "cn001")


def test_a_host_s_cable_is_not_just_safe_to_pull(page, new_daemon, story, t):
    story.errors(t.leaf1[1], SymbolErrorCounter=5000)
    page.open(new_daemon()).shows("#findings", "its host loses a rail")
    assert "safe to pull" not in page.texts("#findings")[0]


def test_an_incident_without_a_port(page, daemon, collector):
    collector.stop()
    wait_for(lambda: "collector" in str(
        fetch_json(daemon.address, "/incidents")["incidents"]))
    collector.start()
    page.open(daemon, "#/?list=incidents").shows("#findings li", "collector")
    assert page.texts("#findings li > a") == []
    page.shows("#verdict", "OK")


def test_a_drawing_error_is_the_page_s_and_ends_nothing(
        page, daemon, collector, story, t):
    page.open(daemon).shows("#verdict", "OK")
    page.driver.execute_script(
        "document.getElementById('tabs').id = 'mislaid'")
    story.unlink(t.core1[3], 0)
    collector.tell()
    page.shows("#fault", "could not draw the list")
    page.shows("#verdict", "WARNING")
    assert page.texts("#stale") == []
    page.driver.execute_script(
        "document.getElementById('mislaid').id = 'tabs'")
    page.shows("#findings", "link_down")
    assert page.texts("#fault") == []
    assert "TypeError" in str(page.driver.get_log("browser"))


def test_a_switch_s_repair_is_none_of_its_cables(daemon, collector, sweep):
    def repairs():
        sweep()
        return fetch_json(daemon.address, "/history", node="leaf1",
                          port=1)["repairs"]
    for place in ["leaf1"], ["leaf1", 1]:
        assert not collector.ibwatch("mark", "repaired", *place).returncode
    assert len(wait_for(repairs)) == 1


def test_a_finding_says_where_its_cable_is(page, new_daemon, story, home, t):
    plan = home / "plan.csv"
    plan.write_text(
        "StartDevice,StartPort,EndDevice,EndPort,StartLocation,EndLocation\n"
        "leaf1,1,cn001,1,Rack 4 U40,Rack 4 U12\n")
    story.errors(t.leaf1[1], SymbolErrorCounter=5000)
    page.open(new_daemon("--plan", plan)).shows(
        "#findings",
        "leaf1 port 1: Rack 4 U40 · cn001 mlx5_0 port 1: Rack 4 U12")


def test_a_file_is_not_passed_off_as_live(page, story, home, cleanup, t):
    story.now -= 640 * DAY
    story.start -= 640 * DAY
    story.narrow(t.core1[5], 0)
    story.unlink(t.core1[3], HOUR)
    daemon = Daemon(home / "unused", None)
    daemon.command = [BUILD / "ibwatchd", "--from", story.dump()]
    cleanup.callback(daemon.close)
    page.open(daemon.start(), at(t.core1[3])).shows("#summary", "1 outage")
    page.shows("#file", f"not live. It shows {story.path}")
    page.shows("#file", "640 d ago")
    page.shows("#state", "down, when the file was made")
    assert page.texts("#findings .stage") == ["", ""]


def test_a_finding_of_the_whole_fabric(page, new_daemon, story, t):
    story.status["settings"] = {"drain_limit": {"hosts": 1, "percent": 0}}
    for host in t.cn001, t.cn002:
        story.errors(host[1], SymbolErrorCounter=5000)
    page.open(new_daemon()).shows("#findings", "drain_limit allows 1")

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The page, in Chromium, on stories."""
import os
import re
import time

import pytest
from selenium.webdriver import Keys

from harness.process import wait_for
from harness.story import HOUR
from harness.web import OPENER, fetch_json


def at(port, query=""):
    return f"#{port.json['guid']}/{port.num}{query}"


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
    (lambda c, t: c.story.unlink(t.leaf2, 1), "the cable is out of sight"),
    (lambda c, t: c.stop(), "ibwatch.sock"),
    (lambda c, t: c.story.status.update(perfmgr=False), "manager is off"),
    (lambda c, t: c.story.set(t.cn004[1], read=0), "is not being read"),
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


def test_a_gap_is_drawn_as_one(page, daemon, collector, story, t):
    collector.sweep()
    collector.ahead += 3 * HOUR
    collector.restart()
    collector.sweep()
    page.open(daemon, at(t.leaf2[1])).shows("#summary", "nothing was recorded")
    wait_for(lambda: len(page.texts("#summary .unknown")) == 1)
    [gap] = fetch_json(daemon.address, "/history", node="leaf2",
                       port=1)["unknown"]
    assert gap["to"] - gap["from"] == pytest.approx(3 * HOUR, abs=60)
    strip = page.find(".strip")
    move = page.driver.execute_script
    for share, words in (0.5, "0 and 0"), (0.94, "unknown and unknown"):
        move("const box = arguments[0].getBoundingClientRect();"
             "arguments[0].querySelectorAll('canvas')[1].dispatchEvent("
             "new MouseEvent('mousemove', {clientX: box.x + box.width * "
             "arguments[1], clientY: box.y + 9}))", strip, share)
        page.shows("#strips h4", words)


def test_all_times_are_the_daemons_and_say_so(page, new_daemon, collector,
                                              story, t):
    story.unlink(t.core1[3], HOUR)
    daemon = new_daemon(env=dict(os.environ, TZ="NPT-5:45"))
    then = time.strftime("%F %T", time.gmtime(story.now + 4.75 * HOUR))
    page.open(daemon, at(t.core1[3])).shows("#findings", f"since {then}")
    page.shows("#past", f"{then} NPT")
    page.shows("#zone", "NPT (UTC+05:45)")
    page.shows("#findings", "open for 60 min")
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
    assert len({*page.each(".bad text", "Math.round(e.getBBox().x / 10) + ' '"
                           " + Math.round(e.getBBox().y / 10)")}) == 2
    assert page.texts("#marked .chosen title") == [
        "core1 port 4 to A09-P1-IBLEAF-01-01 port 12"]
    page.resize(360, 740)
    wait_for(lambda: page.each("html", "e.scrollWidth <= innerWidth")[0])
    assert all(page.each(".switch", "e.scrollWidth <= e.clientWidth + 1 && "
                         "parseInt(getComputedStyle(e).fontSize) >= 11"))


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
    command = page.each("#search", "e.value")[0].split()
    assert not collector.ibwatch(*command[1:], "-m", "reseated").returncode
    page.shows("#findings .mark", "Marked repaired by")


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
    story.plug(t.leaf1[1], "OLD1")
    sweep()
    for i in range(12):
        story.plug(t.leaf1[1], "NEW2", temperature=50 + i, bits=1e14,
                   raw_errors=1e6, effective_errors=3)
        sweep({t.leaf1[1]: 0.8}, {t.leaf1[1]: 0.01})
    page.open(daemon, at(t.leaf1[1], "?since=15m&colour=load"))
    page.shows("#past", "NEW2")
    assert page.texts("#strips h4") == [
        "Errors", "Load sent", "Stalled, in the worst sweep",
        "Raw errors a bit", "Errors a bit after FEC", "Temperature"]
    assert "serial OLD1" in page.texts("#past")[0]
    assert page.texts(".switch.load4 small") == ["busiest link 80%"]


def test_a_job(page, new_daemon, story, t):
    story.route()
    story.errors(t.core1[3], SymbolErrorCounter=5000)
    story.errors(t.core1[4], SymbolErrorCounter=5000)
    daemon = new_daemon()
    page.open(daemon).find("#tabs a:nth-child(2)").click()
    page.shows("#findings", "Give the job's hosts")
    page.find("#hosts").send_keys("cn001,cn004", Keys.ENTER)
    page.shows("#findings", "100% of the job's routes cross it")
    assert page.texts("#findings li > a") == ["core1 port 3 to leaf1 port 11"]
    assert len(page.texts("#cables .route")) == 2
    [link] = page.each("[download]", "e.href")
    rows = OPENER.open(link).read().decode().splitlines()
    assert len(rows) == 2 and rows[1].startswith("critical,physical")

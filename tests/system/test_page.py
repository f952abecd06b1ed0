# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The page, in Chromium."""
import pytest
from selenium.webdriver.common.by import By

from harness import topology
from harness.browser import chromium
from harness.process import wait_for

HOSTILE = "<img src=x onerror=alert(1)></svg><script>alert(2)</script>"


@pytest.fixture(scope="module")
def browser():
    with chromium() as driver:
        yield driver


def texts(browser, selector):
    return browser.execute_script(
        "return [...document.querySelectorAll(arguments[0])]"
        ".filter(e => !e.closest('[hidden]')).map(e => e.textContent)",
        selector)


def shows(browser, selector, words):
    wait_for(lambda: any(words in text for text in texts(browser, selector)),
             f"{words} in {selector}")


def test_findings_search_plot_and_staleness(lab, sim, t, browser):
    sim.rename(t.leaf1, HOSTILE.encode())
    sm = lab.opensm().start()
    daemon = lab.daemon(sm).start()
    home = f"http://{daemon.address}/"
    browser.get(home)
    shows(browser, "#verdict", "OK: no findings")
    assert len(texts(browser, ".switch")) == 3

    sim.set(t.leaf1[2], SymbolErrorCounter=4200)
    sm.sweep()
    sim.unlink(t.core1[6])
    sm.rediscover()
    shows(browser, "#verdict", "CRITICAL: 1 critical, 1 warning")
    assert texts(browser, "#findings b") == ["✖ critical physical",
                                             "▲ warning link_down"]
    assert texts(browser, "#findings button")[0] == (
        f"{HOSTILE} port 2 to cn002 mlx5_0 port 1")
    assert texts(browser, ".bad text") == ["▲"]
    shows(browser, ".switch.critical text", "✖ <img src=x")

    for words, title in ("CN002", "cn002"), (f"{t.leaf1.guid:#x}", HOSTILE):
        box = browser.find_element(By.ID, "search")
        box.clear()
        box.send_keys(words)
        shows(browser, "#title", title)
    browser.find_element(By.CSS_SELECTOR, "#findings button").click()
    shows(browser, "#plot text", "SymbolErrorCounter: 4200")
    assert len(texts(browser, "#plot .bar")) == 1
    assert not texts(browser, "body img, body script")
    assert browser.get_log("browser") == []
    assert all(name.startswith(home) for name in browser.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"))

    assert not texts(browser, "#stale")
    sm.console("perfmgr disable")
    shows(browser, "#stale", "the performance manager is off")
    daemon.stop()
    shows(browser, "#stale", "ibwatchd does not answer")
    assert len(texts(browser, "#findings li")) == 2


def test_hosts_fold_into_their_switch(new_lab, browser):
    lab = new_lab(topology.fat_tree(50, 10, 8))
    daemon = lab.daemon(lab.opensm().start(), db=None).start()
    browser.get(f"http://{daemon.address}/")
    shows(browser, "#census", "60 switches, 400 adapters, 900 cables")
    shows(browser, "#picture text", "Tier 2")
    assert texts(browser, ".switch text") == [""] * 10 + ["8"] * 50

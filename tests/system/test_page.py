# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The page, in Chromium, on OpenSM."""
from harness import topology

HOSTILE = "<img src=x onerror=alert(1)></svg><script>alert(2)</script>"


def test_findings_search_plot_and_staleness(lab, sim, t, page):
    sim.rename(t.leaf1, HOSTILE.encode())
    sm = lab.opensm().start()
    daemon = lab.daemon(sm).start()
    page.open(daemon).shows("#verdict", "OK: no findings")
    assert len(page.texts(".switch")) == 3

    sim.set(t.leaf1[2], SymbolErrorCounter=4200)
    sm.sweep()
    sim.unlink(t.core1[6])
    sm.rediscover()
    page.shows("#verdict", "CRITICAL: 1 critical, 1 warning")
    assert page.texts("#findings li > b") == ["✖ critical physical",
                                              "▲ warning link_down"]
    assert page.texts("#findings a")[0] == (
        f"{HOSTILE} port 2 to cn002 mlx5_0 port 1")
    assert page.texts(".bad text") == ["▲"]
    page.shows(".switch.critical", "✖ <img src=x")

    for words, title in ("CN002", "cn002"), (f"{t.leaf1.guid:#x}", HOSTILE):
        page.search(words)
        page.shows("#title", title)
    page.find("#findings a").click()
    page.shows("#summary", "SymbolErrorCounter: at least 4200")
    page.shows("#strips h4", "SymbolErrorCounter")
    assert not page.texts("body img, body script")
    assert all(name.startswith(f"http://{daemon.address}/")
               for name in page.driver.execute_script(
        "return performance.getEntriesByType('resource').map(e => e.name)"))

    assert not page.texts("#stale")
    sm.console("perfmgr disable")
    page.shows("#stale", "the performance manager is off")
    daemon.stop()
    page.shows("#stale", "ibwatchd does not answer")
    assert len(page.texts("#findings li")) == 2
    page.shows("#state", "unknown")


def test_a_large_fabric_has_a_name_for_each_switch(new_lab, page):
    lab = new_lab(topology.fat_tree(52, 10, 8))
    sm = lab.opensm().start()
    for leaf in lab.fabric.leaf40, lab.fabric.leaf50:
        lab.sim.set(leaf[9], SymbolErrorCounter=4200)
    sm.sweep()
    page.resize(360, 2000)
    page.open(lab.daemon(sm, db=None).start()).shows("#verdict", "2 critical")
    assert all(page.each(".switch", """(box => [0.2, 0.5, 0.8].every(share =>
        document.elementFromPoint(box.x + share * box.width, box.y + 9) === e
        ))(e.getBoundingClientRect())"""))
    page.shows("#census", "62 switches, 416 adapters, 936 cables")
    assert page.texts(".family > small") == ["spine", "leaf"]
    assert [text.lstrip("✖") for text in page.texts(".switch")] == [
        str(n) for n in (*range(1, 11), *range(1, 53))]

# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""Group files and their formulas, top and port."""
import math
import os
import random
import re
import shutil
import statistics
import subprocess
from pathlib import Path

import pytest

from expect import SYMBOL, port_record
from harness.opensm import RUNTIME, SANITIZERS, ibwatch, records
from harness.process import BUILD, SOURCE, wait_for

LIKWID = Path(shutil.which("likwid-perfctr")).parents[1].joinpath(
    "share/likwid/perfgroups")


def values(group, **inputs):
    result = ibwatch("--json", "group", group,
                     *(f"--set={k}={v!r}" for k, v in inputs.items()))
    assert result.returncode == 0, result.stderr
    return {r["name"]: r["value"] for r in records(result)}


def test_likwid_s_files_load_unless_a_formula_is_broken():
    files = sorted(LIKWID.glob("*/*.txt"))
    results = [ibwatch("group", file) for file in files]
    refusals = [r.stderr for r in results if r.returncode]
    assert len(files) > 700 and len(refusals) <= 8, refusals
    for message in refusals:
        path, line = re.match(r"ibwatch: (.*):(\d+):\d+: ", message).groups()
        above = Path(path).read_text().splitlines()[:int(line)]
        assert "METRICS" in above and "LONG" not in above


def test_two_of_them_against_arithmetic():
    upi = values(LIKWID / "skylakeX/UPI.txt", time=2, inverseClock=5e-10,
                 FIXC0=1000, FIXC1=3000, FIXC2=1500, SBOX0C0=9e6, SBOX1C0=18e6,
                 SBOX2C0=0, SBOX0C1=90e6, SBOX1C1=0, SBOX2C1=45e6)
    assert list(upi.values()) == pytest.approx(
        [2, 1.5e-6, 4000, 3, 480, 0.96, 96, 0.192, 576, 1.152], rel=1e-14)
    view = values(LIKWID / "westmere/VIEW.txt", time=4, FIXC0=0, FIXC1=8,
                  PMC0=2e6, PMC1=4e6, PMC2=8e6, PMC3=12e6, UPMC0=1e6,
                  UPMC1=3e6, UPMC2=5e5, UPMC4=25e4)
    assert list(view.values()) == pytest.approx(
        [4, None, None, None, 2, 3, 0.5, 1, 2, 3, 64, 0.256, 8, 4, 12],
        rel=1e-14)


OPERATORS = {"+": (1, lambda a, b: a + b), "-": (1, lambda a, b: a - b),
             "*": (2, lambda a, b: a * b), "/": (2, lambda a, b: a / b),
             "%": (2, math.fmod), "^": (4, math.pow)}
UNARY = {"abs": abs, "floor": math.floor, "ceil": math.ceil, "log": math.log,
         "sqrt": math.sqrt, "exp": math.exp, "sin": math.sin,
         "atan": math.atan}
VARIADIC = {"min": min, "max": max, "sum": sum,
            "avg": lambda x: sum(x) / len(x), "median": statistics.median_low,
            "var": lambda x: sum((v - sum(x) / len(x)) * (v - sum(x) / len(x))
                                 for v in x) / len(x)}
LEAVES = {"A": 3.25, "B": -7.0, "ZERO": 0.0, "UNSET": None, "64": 64.0,
          ".5": 0.5, "1.E-06": 1e-6, "2": 2.0}


def apply(function, *arguments):
    try:
        result = float(function(*arguments))
        return result if math.isfinite(result) else None
    except (ArithmeticError, ValueError, TypeError):
        return None


def formula(rng, depth):
    """A random tree's text, with no needless parentheses, value and rank."""
    def operand(least_rank):
        text, value, rank = formula(rng, depth - 1)
        return (text if rank >= least_rank else f"({text})"), value

    kind = rng.choice("ooooufn") if depth and rng.random() < 0.9 else "leaf"
    if kind == "o":
        sign, (rank, function) = rng.choice(list(OPERATORS.items()))
        (a, x), (b, y) = (operand(5), operand(3)) if sign == "^" else (
            operand(rank), operand(rank + 1))
        return a + sign + b, apply(function, x, y), rank
    if kind == "n":
        text, value = operand(3)
        return "-" + text, apply(lambda v: -v, value), 3
    if kind == "u":
        name, (text, value) = rng.choice(list(UNARY)), operand(0)
        return f"{name}({text})", apply(UNARY[name], value), 5
    if kind == "f":
        name = rng.choice(list(VARIADIC))
        texts, xs = zip(*(operand(0) for _ in range(rng.randint(1, 4))))
        value = None if None in xs else apply(VARIADIC[name], xs)
        return f"{name}({','.join(texts)})", value, 5
    return *rng.choice(list(LEAVES.items())), 5


def test_random_formulas_against_python(tmp_path):
    rng = random.Random(int(os.environ.get("SEED", 1)))
    for _ in range(8):
        cases = [formula(rng, rng.randint(1, 4)) for _ in range(500)]
        (tmp_path / "g").write_text(
            "EVENTSET\nA a\nB b\nZERO z\nUNSET u\nMETRICS\n" + "".join(
                f"m{i} {text}\n" for i, (text, *_) in enumerate(cases)))
        got = values(tmp_path / "g", A=3.25, B=-7, ZERO=0).values()
        for (text, value, _), ours in zip(cases, got, strict=True):
            assert ours == pytest.approx(value, rel=1e-12), text


@pytest.mark.parametrize("line, message", [
    ("Sum [B] 2*TXX", '4:11: unknown name "TXX"; the nearest is "TX"'),
    ("a sqr(TX)", '4:3: unknown function "sqr"; the nearest is "sqrt"'),
    ("a (TX+1", '4:8: expected ")"'),
    ("Total TX + TX", "4:12: the formula is the line's last word, so it may "
     "have no blanks"),
    ("TX", "4:1: expected a name, then a formula"),
    ("a " + "(" * 99 + "1", "4:67: nested more than 64 deep")])
def test_a_mistake_has_its_place(tmp_path, line, message):
    (tmp_path / "g").write_text(f"EVENTSET\nTX e\nMETRICS\n{line}\n")
    result = ibwatch("group", "./g", cwd=tmp_path)
    assert (result.returncode, result.stderr) == (
        3, f"ibwatch: ./g:{message}\n")


def test_a_site_adds_and_overrides(tmp_path):
    (tmp_path / "errors.txt").write_bytes(
        b"\xef\xbb\xbf short Ours\r\neventset\r\n\r\n  A  portrcverrors \r\n"
        b"metrics\r\nLong wait [s]\t2*a\r\n")
    (tmp_path / "SITE.txt").write_text("EVENTSET\nA PortRcvErors\n")
    env = dict(os.environ,
               IBWATCH_GROUPS=f"{tmp_path}:{SOURCE}/conf/groups")
    listed = records(ibwatch("--json", "group", env=env))
    assert [g["name"] for g in listed] == [
        "BANDWIDTH", "CONGESTION", "errors", "LINK", "MULTICAST", "OVERVIEW",
        "PACKETS", "SIGNAL", "SITE"]
    [metric] = records(ibwatch("--json", "group", "ERRORS", "--set", "A=4",
                               env=env))
    assert (metric["name"], metric["value"]) == ("Long wait [s]", 8)
    assert ibwatch("top", "-g", "site", env=env).stderr.endswith(
        'SITE.txt:2:3: "PortRcvErors" is not a port counter; the nearest is '
        '"PortRcvErrors"\n')


@pytest.fixture
def busy(sm, sim, t):
    sim.set(t.cn002[1], PortXmitData=5 * 10**8, PortXmitPkts=10**6)
    sim.set(t.leaf2[1], PortXmitData=10**8, SymbolErrorCounter=65535)
    sm.sweep()
    return sm


def test_top_in_a_pipe(busy, t):
    ranks = busy.records("top", "-g", "bandwidth")
    assert len(ranks) == 12
    assert [(r["port"], r["peer"]) for r in ranks[:2]] == [
        (t.cn002[1].json, t.leaf1[2].json), (t.leaf2[1].json, t.cn004[1].json)]
    lines = busy.ibwatch("top", "-m", "errors", "-n", 1).stdout.splitlines()
    assert lines[1].split("  ") == [
        "65535+", '"leaf2" port 1', '"cn004 mlx5_0" port 1', "4X EDR"]


def test_top_on_a_terminal(busy, sim, t, lab, cleanup):
    def tmux(*words):
        return subprocess.check_output(
            ["tmux", "-S", lab.directory / "tmux", "-f/dev/null", *words],
            text=True)

    def shows(*words):
        def rows():
            screen = tmux("capture-pane", "-p").splitlines()
            return screen[23] and all(
                word in screen[0] + screen[4] for word in words) and screen
        return wait_for(rows, str(words))
    tmux("new", "-d", "-x80", "-y24",
         f"{BUILD}/ibwatch --socket {busy.socket} top; echo status $?; cat")
    cleanup.callback(tmux, "kill-server")
    assert "q quit" in shows("OVERVIEW by Sent", "cn002 mlx5_0:1")[23]
    tmux("send-keys", "ss")
    shows("by Errors", "leaf2:1", "65535+")
    sim.set(t.cn006[1], PortRcvErrors=4321)
    busy.sweep()
    shows("cn006", "4321")
    tmux("send-keys", "gr/ADMIN2", "Enter")
    wait_for(lambda: shows("PACKETS", "lowest first", "admin2")[5] == "")
    tmux("send-keys", "q")
    wait_for(lambda: "status 0" in tmux("capture-pane", "-p"))


def analysis(end):
    return {m["name"]: m["value"] for m in end["analysis"]}


def test_port(busy, t):
    host, switch = busy.records("port", "cn002", 1)
    assert (host["port"], switch["port"]) == (t.cn002[1].json, t.leaf1[2].json)
    assert host["raw"]["PortXmitBytes"] >= 2 * 10**9
    sent = 16 / host["interval"]
    assert analysis(host)["Sent [Gbit/s]"] == pytest.approx(sent, rel=1e-3)
    assert analysis(host)["Send load [%]"] == pytest.approx(sent, rel=1e-3)
    assert analysis(host)["Sent size [B]"] == pytest.approx(2000, rel=1e-3)
    assert analysis(host)["Of the best [%]"] == pytest.approx(100 / 6)
    text = busy.ibwatch("port", "leaf2", 1).stdout
    assert re.search(r"SymbolErrorCounter +65535 \| Cable errors .*\+\n", text)
    assert max(map(len, text.splitlines())) <= 80
    [empty] = busy.records("port", "leaf2", 9)
    assert set(analysis(empty).values()) == {None}
    assert "matches 6 nodes" in busy.ibwatch("port", "cn*", 1).stderr


def test_port_live_reads_now_and_clears_nothing(sm, sim, t):
    port = t.leaf1[2]
    sim.set(port, SymbolErrorCounter=60000)
    sim.set_field(port, "PortXmitDiscardDetails.PortInactiveDiscards", 5)
    env = dict(sim.environment(), **SANITIZERS)
    env["LD_PRELOAD"] = f"{RUNTIME} {env['LD_PRELOAD']}"
    near, far = records(sm.ibwatch("--json", "port", "leaf1", 2, "--live",
                                   env=env, cwd=sim.directory))
    assert near["raw"][SYMBOL] == 60000 and far["live"]
    assert near["details"]["PortInactiveDiscards"] == 5
    assert analysis(near)["Estimated BER"] == 0
    assert analysis(far)["Sent size [B]"] > 0
    sm.sweep()
    assert port_record(sm, port)["total"][SYMBOL] == 60000

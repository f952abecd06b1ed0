# SPDX-License-Identifier: GPL-2.0-only OR Linux-OpenIB
"""The schema, its migration, and what clocks, disks and people do to it."""
import contextlib
import json
import os
import shutil
import signal
import sqlite3
import subprocess
from pathlib import Path

import pytest

from harness.daemon import from_sql, query, small_disk, stalled
from harness.findings import diagnose, on
from harness.opensm import ibwatch, records
from harness.process import BUILD, wait_for
from harness.story import DAY, HOUR
from harness.web import fetch

NO_SOCKET = "--socket", "/nonexistent"


def events(db):
    rows = query(db, "SELECT time, type, record FROM events")
    return sorted(((*row[:2], json.loads(row[2])) for row in rows),
                  key=lambda row: (row[0], row[2].get("seq", 0)))


def schema_1(path, story, t, count, days=1.0):
    """The stored file, and noise up to the present."""
    from_sql(path, 1)
    for n in range(count, 0, -1):
        story.errors(t.leaf1[n % 3 + 1], n * days * DAY / (count + 1),
                     VL15Dropped=n % 7 + 1)
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.executemany("INSERT INTO events VALUES (?, ?, ?)", [
            (round(e["time"] * 1000), e["type"],
             json.dumps({**e, "run": story.status["run"]}))
            for e in story.events])
        db.execute("UPDATE extent SET begin_time = 1, end_time = ?",
                   [round(story.now * 1000)])
    story.restart()
    return path


def is_converted(db, but=0):
    return query(db, "PRAGMA user_version") == [(4,)] and query(
        db, "SELECT count(*) FROM records WHERE type = 'errors'") == [(but,)]


def test_the_events_view_gives_the_records(collector, daemon, story, t):
    t.cn001.name = 'a "b" \\ ü\'; DROP TABLE errors'
    story.errors(t.cn001[1], 9, ["saturated", "cleared"], 0.047,
                 SymbolErrorCounter=65535, VL15Dropped=1)
    story.events[-1]["at_least"] = ["SymbolErrorCounter"]
    story.events[-1]["flags"].sort(reverse=True)
    story.errors(t.leaf1[2], 8, PortRcvErrors=2**40)
    story.events[-1]["peer"] = None
    story.cycle(t.leaf1[3], 1, 1)
    told = [{**e, "run": story.status["run"]} for e in story.events]
    collector.sweep()
    daemon.has_stored(story.status_record())
    assert [record for _, _, record in events(daemon.db)] == told
    assert collector.records("events") == told
    assert collector.records("events", "cn003") == told[2:]
    assert collector.records("events", "--until", f"@{told[1]['time'] + 1}"
                             ) == told[:2]
    assert query(daemon.db, "SELECT name, num, PortRcvErrors FROM errors JOIN "
                 "ends ON id = ends WHERE PortRcvErrors") == [
                     ("leaf1", 2, 2**40)]


@pytest.mark.parametrize("version", [1, 2, 3, 4])
def test_stored_files_open_whole(collector, new_daemon, version):
    before = events(from_sql(collector.db, version))
    [row] = records(ibwatch(*NO_SOCKET, "--json", "errors", "leaf1",
                            "--db", collector.db))
    assert row["total"] == {"PortRcvErrors": 4200}
    collector.stop()
    new_daemon("--keep", "9999d")
    wait_for(lambda: is_converted(collector.db))
    assert events(collector.db) == before
    assert [(one["cause"], one["cable"]["serial"])
            for one in collector.records("incidents")
            ] == [("physical", "MT2119VS01234")] * (version > 1)
    for table, since in [("marks", 2), ("spans", 2), ("totals", 3),
                         ("repeats", 4)]:
        assert bool(query(collector.db, f"SELECT 1 FROM {table}")) == (
            version >= since)


@pytest.fixture
def stored_guids(t):
    """Gives nodes the GUIDs that they have in the stored files."""
    for node in t.nodes:
        node.guid += 0x10000 * (node is not t.admin1)
    t.leaf1.guid = 0x0002c90300a00001
    t.cn002.guid, t.cn003.guid = 0x0002c90300b00020, 0x0002c90300b00030


def add_old_events(db, version, story):
    """Moves the story's events into a stored file of an earlier schema."""
    table = "events" if version == 1 else "records"
    for event in story.events:
        query(db, f"INSERT INTO {table} (time, type, record) VALUES (?, ?, ?)",
              round(event["time"] * 1000), event["type"],
              json.dumps({**event, "run": story.status["run"]}))
    query(db, "UPDATE extent SET begin_time = 1, end_time = ?",
          round(story.now * 1000))


def add_gap(story, ago):
    story.events.append({"type": "gap", "time": story.now - ago, "lost": None,
                         "from": story.now - ago - HOUR})


@pytest.mark.parametrize("version, has_gap", [(1, True), (2, True),
                                              (2, False)])
@pytest.mark.usefixtures("stored_guids")
def test_an_untold_return_hides_no_errors(collector, story, t, version,
                                          has_gap):
    db = from_sql(collector.db, version)
    if version == 2:
        query(db, "DELETE FROM marks")
        query(db, "DELETE FROM errors")
        query(db, "UPDATE extent SET inventory_time = ?",
              round(story.now * 1000))
    story.tell("link", t.leaf1[2], 20 * DAY, event="down")
    if has_gap:
        add_gap(story, 19 * DAY)
    for hours in 3, 2, 1:
        story.errors(t.leaf1[2], hours * HOUR, SymbolErrorCounter=9000)
    add_old_events(db, version, story)
    collector.restart()
    assert diagnose(collector)[on(t.cn002[1])] == "critical physical"


@pytest.mark.usefixtures("stored_guids")
def test_a_gap_ends_only_the_outages_whose_end_it_took(collector, new_daemon,
                                                       story, t):
    db = from_sql(collector.db, 2)
    query(db, "DELETE FROM records")
    query(db, "UPDATE cables SET last_seen = ? WHERE num = 3",
          round((story.now - 9 * HOUR) * 1000))
    for num in 1, 2, 3:
        story.tell("link", t.leaf1[num], 9 * HOUR, event="down")
    story.narrow(t.leaf2[1], 9 * HOUR)
    add_gap(story, 7 * HOUR)
    story.tell("link", t.leaf1[1], 5 * HOUR, event="up", width="4X",
               speed="EDR")
    story.tell("link", t.leaf1[2], 3 * HOUR, event="down")
    story.tell("link", t.leaf1[2], 2 * HOUR, event="up", width="4X",
               speed="EDR")
    add_old_events(db, 2, story)
    collector.stop()
    new_daemon()
    wait_for(lambda: is_converted(db))
    spans = query(db, "SELECT num, from_time, to_time FROM spans ORDER BY id")
    hours_ago = [(num, *(max(0, round((story.now - ms / 1000) / HOUR))
                         for ms in times)) for num, *times in spans]
    assert hours_ago == [(1, 9, 5), (2, 9, 7), (3, 9, 0), (1, 9, 7), (2, 3, 2)]


@pytest.mark.usefixtures("stored_guids")
def test_the_upgrade_keeps_what_was_known(collector, new_daemon, home, story,
                                          t):
    def known():
        return [query(db, f"SELECT {columns}") for columns in (
            "id, kind, time, who, message, guid, num, ended FROM marks",
            "guid, name, kind, first_seen, last_seen FROM nodes",
            "guid, num, peer_guid, best, first_seen, last_seen FROM cables",
            "* FROM modules")]
    db = from_sql(collector.db, 2)
    before = known()
    collector.stop()
    daemon = new_daemon("--keep", "9999d")
    wait_for(lambda: is_converted(db))
    daemon.stop()
    assert known() == before and all(before)
    [incident] = collector.records("incidents")
    assert (incident["cause"], incident["closed"]) == ("physical", None)

    # Its mark is gone and its fault goes on, but it has been told already.
    query(db, "DELETE FROM marks")
    (home / "marks-of-history.db").unlink(missing_ok=True)
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
    story.errors(t.leaf2[1], 0, SymbolErrorCounter=5000)
    story.status["run"] = "00000002"
    collector.start()
    daemon = new_daemon("--keep", "9999d")
    daemon.wait_until_said("opened .*cn004")
    daemon.stop()
    assert "cn002" not in daemon.output.read_text()
    assert query(db, "SELECT opened, closed FROM incidents WHERE finding = ?",
                 incident["id"]) == [(round(incident["opened"] * 1000), None)]


def test_migration_survives_kills(collector, new_daemon, story, t):
    story.errors(t.leaf1[1], 5, SymbolErrorCounter=1)
    story.events[-1]["unheard_of"] = True
    db = schema_1(collector.db, story, t, 20000)
    before, size = events(db), db.stat().st_size
    collector.stop()
    daemon = new_daemon("--keep", "9999d")
    for left in 19990, 15000, 5000:
        wait_for(lambda: query(db, "PRAGMA user_version") == [(4,)] and query(
            db, "SELECT count(*) FROM records")[0][0] < left)
        daemon.stop(signal.SIGKILL)
        assert events(db) == before
        daemon.start()
    wait_for(lambda: is_converted(db, but=1) and db.stat().st_size < size / 4)
    assert events(db) == before


def test_migration_with_little_room(collector, new_daemon, home, story, t):
    db = schema_1(collector.db, story, t, 5000)
    before = events(db)
    # The new tables leave 96 KiB: too little for a step that has grown, so it
    # must shrink again, and well over the 64 KiB that one row can take.
    daemon, inside = small_disk(new_daemon, home, db, 240 << 10,
                                "--keep=9999d")

    def copy_is_converted():
        with contextlib.suppress(sqlite3.DatabaseError):
            for stale in home.glob("copy.db*"):
                stale.unlink()
            copy = shutil.copy(inside, home / "copy.db")
            return is_converted(copy) and events(copy) == before
    daemon.wait_until_said("recording to")
    assert wait_for(copy_is_converted)


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_lower_keep_frees_a_nearly_full_disk(collector, new_daemon, home,
                                               story, t, upgraded):
    db = schema_1(collector.db, story, t, 30000, days=100)
    if upgraded:
        first = new_daemon()
        wait_for(lambda: query(db, "PRAGMA auto_vacuum") == [(2,)])
        first.stop()
    # If a reader puts the shrinking off, it comes a quarter of --keep later.
    daemon, inside = small_disk(new_daemon, home, db, 500 << 10, "--keep=1m")
    wait_for(lambda: inside.stat().st_size < db.stat().st_size / 4)
    daemon.wait_until_said("recording to")


@pytest.mark.skipif(bool(os.environ.get("IBWATCH_PRELOAD")),
                    reason="a sanitizer must be the first library")
def test_nfs_is_refused(collector, daemon):
    on_nfs = dict(os.environ, LD_PRELOAD=BUILD / "tests/.libs/libnfs.so")

    def diagnose_on_nfs():
        return ibwatch("--socket", collector.socket, "diagnose",
                       "--db", daemon.db, env=on_nfs)
    assert "history.db is on NFS" in diagnose_on_nfs().stdout
    daemon.stop()
    assert diagnose_on_nfs().returncode == 0  # a file at rest has no log
    daemon.db.unlink()
    daemon.launch(env=on_nfs)
    assert daemon.process.wait() == 3 and not daemon.db.exists()
    assert "history.db is on NFS" in daemon.output.read_text()
    daemon.process = None


def with_clock(home):
    """An environment whose clock is as far ahead as the file `ahead` says."""
    [library] = Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1")
    return dict(os.environ, LD_PRELOAD=str(library), FAKETIME_NO_CACHE="1",
                FAKETIME_TIMESTAMP_FILE=str(home / "ahead"),
                FAKETIME_DONT_FAKE_MONOTONIC="1")


@pytest.mark.skipif(bool(os.environ.get("IBWATCH_PRELOAD")),
                    reason="a sanitizer must be the first to wrap the clock")
@pytest.mark.parametrize("collector_too", [False, True])
@pytest.mark.parametrize("at_start, jump", [(0, 500 * DAY), (8 * HOUR, 0)])
def test_no_clock_costs_data_or_sight(collector, new_daemon, home, story, t,
                                      collector_too, at_start, jump):
    def set_clock(ahead):
        (home / "new").write_text(f"+{ahead}")
        (home / "new").replace(home / "ahead")
        collector.ahead = ahead * collector_too
        for _ in range(3):
            collector.sweep()
    story.errors(t.leaf1[1], 1, SymbolErrorCounter=5000)
    expected = {on(t.cn001[1]): "critical physical"}
    set_clock(at_start)
    daemon = new_daemon("--keep", "4h", env=with_clock(home))
    for ahead in at_start, jump, 0:
        set_clock(ahead)
        daemon.has_stored(story.status_record())
        daemon.finds(expected)
        daemon.stop()  # a start prunes at once
        daemon.start(env=with_clock(home)).wait_until_said("recording to")
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=5000)
    collector.sweep()
    daemon.has_stored(story.status_record())
    collector.restart()
    expected[on(t.cn002[1])] = "critical physical"
    daemon.finds(expected)
    assert diagnose(collector) == expected


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_file_that_is_cut_short(collector, new_daemon, story, t, upgraded):
    story.errors(t.leaf2[1], HOUR, SymbolErrorCounter=5000)
    db = schema_1(collector.db, story, t, 3000)
    query(db, "DELETE FROM events WHERE rowid = 1")
    if upgraded:
        first = new_daemon()
        wait_for(lambda: query(db, "PRAGMA auto_vacuum") == [(2,)])
        first.stop()
        pages = query(db, "SELECT max(pageno) FROM dbstat WHERE name = "
                      "'errors' AND pagetype = 'leaf' AND pageno < (SELECT "
                      "max(pageno) FROM dbstat WHERE name = 'errors')")
        with db.open("r+b") as file:
            file.seek(4096 * (pages[0][0] - 1))
            file.write(b"\x55" * 4096)
    os.truncate(db, db.stat().st_size - 100)
    expected = {on(t.cn004[1]): "critical physical"}
    assert diagnose(collector, status=3) == expected
    daemon = new_daemon()
    assert "damaged" in daemon.finds(expected, "UNKNOWN")["why"]
    daemon.wait_until_said("cannot be read")


def test_an_upgrade_on_a_full_disk_forgets_nothing(collector, new_daemon, home,
                                                   story, t):
    story.errors(t.leaf2[1], HOUR, SymbolErrorCounter=5000)
    db = schema_1(collector.db, story, t, 20000)
    disk, size = home / "disk", db.stat().st_size
    disk.mkdir()
    collector.restart()
    daemon = new_daemon(db=disk / db.name, before=(
        "unshare", "-m" if os.geteuid() == 0 else "-Urm", "sh", "-c",
        f'mount -t tmpfs -o size={3 * size} disk "$0" && cp "$1" "$0" && '
        '! cat /dev/zero >"$0/filler" && shift && '
        'SQLITE_TMPDIR="$0" exec "$@"', disk, db))
    assert daemon.check("cn004").startswith("unknown: the history cannot be")
    Path(f"/proc/{daemon.process.pid}/root{disk}/filler").unlink()
    wait_for(lambda: daemon.check("cn004").startswith("drain: critical"))
    daemon.wait_until_said("recording to")


def test_a_damaged_inventory_is_not_ok(collector, daemon, story, t):
    daemon.stop()
    [[page]] = query(daemon.db, "SELECT rootpage FROM sqlite_master WHERE "
                     "name = 'cables'")
    with daemon.db.open("r+b") as file:
        file.seek(4096 * (page - 1))
        file.write(b"\x55" * 4096)
    assert daemon.start().check("cn001").startswith("unknown: the history")
    daemon.db.unlink()
    daemon.wait_until_said("recording to")
    collector.sweep()
    assert daemon.finds({})["caveats"] == []


def test_a_file_moved_under_a_reader(collector, daemon, story, t, home):
    with contextlib.closing(sqlite3.connect(daemon.db)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM events").fetchall()
        story.errors(t.leaf1[1], 0, SymbolErrorCounter=5)
        collector.sweep()
        daemon.has_stored(story.status_record())
        daemon.db.rename(home / "old.db")
        daemon.wait_until_said("(?s)opened anew.*recording to")
    assert len(events(home / "old.db")) == 1


def test_a_reader_does_not_stall_recording(collector, daemon, story, t):
    with contextlib.closing(sqlite3.connect(daemon.db)) as reader:
        reader.execute("BEGIN")
        assert reader.execute("SELECT * FROM events").fetchall() == []
        story.errors(t.leaf1[1], 0, SymbolErrorCounter=5)
        collector.sweep()
        daemon.has_stored(story.status_record())
    assert "not recording" not in daemon.output.read_text()


def test_what_has_waited_is_stored_in_few_commits(collector, daemon, story, t):
    """With a commit for each sweep, a slow disk would never catch up."""
    query(daemon.db, "CREATE TABLE commits (seq)")
    query(daemon.db, "CREATE TRIGGER note_commit AFTER UPDATE ON extent"
          " BEGIN INSERT INTO commits VALUES (new.seq); END")
    with stalled(daemon.db):
        for _ in range(12):
            story.errors(t.leaf1[1], 0, SymbolErrorCounter=1)
            collector.sweep()
            wait_for(lambda: daemon.report()["until"] > story.now)
    daemon.has_stored(story.status_record())
    assert len(events(daemon.db)) == 12
    assert len(query(daemon.db, "SELECT DISTINCT seq FROM commits")) < 6


def test_a_moved_file_is_opened_anew(collector, daemon, story, t, home):
    story.errors(t.leaf1[1], 0, SymbolErrorCounter=5)
    collector.sweep()
    daemon.has_stored(story.status_record())
    daemon.db.rename(home / "old.db")
    daemon.wait_until_said("(?s)opened anew.*recording to")
    story.errors(t.leaf1[2], 0, SymbolErrorCounter=5)
    collector.sweep()
    daemon.has_stored(story.status_record())
    assert len(events(home / "old.db")) == 1 and len(events(daemon.db)) == 2
    wait_for(lambda: query(daemon.db, "SELECT count(*) FROM nodes") == [(11,)])
    wait_for(lambda: "history_recording 1"
             in fetch(daemon.address, "/metrics").text)


def test_a_dump_and_a_history_count_nothing_twice(collector, daemon, story, t):
    story.errors(t.leaf1[1], 9, SymbolErrorCounter=200)
    collector.sweep()
    dump = story.dump()
    for _ in "in the dump's run", "and in a later one":
        collector.tick()
        story.errors(t.leaf1[1], 0, SymbolErrorCounter=7)
        collector.sweep()
        daemon.has_stored(story.status_record())
        [row] = records(ibwatch("--from", dump, "--json", "errors",
                                "--db", daemon.db))
        assert row["total"] == {"SymbolErrorCounter": 200}
        collector.restart()


def test_the_environment_names_the_database(collector, daemon, story, t):
    story.unlink(t.core1[3], 0)
    daemon.stop()
    collector.restart()
    for db, status in ("", 0), (daemon.db, 1), ("/nonexistent", 3):
        assert ibwatch("--socket", collector.socket, "diagnose", env=dict(
            os.environ, IBWATCH_DB=db)).returncode == status


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs a second user")
def test_who_may_read_may_not_mark(collector, daemon, story, t, home):
    def as_nobody(*words):
        return subprocess.run(
            [program, "--socket", collector.socket, *words, "--db", daemon.db],
            user=65534, capture_output=True, text=True)
    program = shutil.copy(daemon.command[0].with_name("ibwatch"), home)
    home.chmod(0o755)
    collector.socket.chmod(0o666)
    for running in True, False:
        assert as_nobody("diagnose").returncode == 0
        assert "readonly" in as_nobody("mark", "repaired", "cn001").stderr
        if running:
            daemon.stop()

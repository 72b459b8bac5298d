import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.history.made_up import KNOWN, MACHINE_ERROR, REGRESSED, latest, record, result, statuses
from tfmatrix.errors import Fatal
from tfmatrix.history import History, database, prune, recording, runs
from tfmatrix.history.merge import merge
from tfmatrix.history.unchanged import unchanged_cells
from tfmatrix.model.results import CommandLog, Diagnostic

WRITER = """
import os, pathlib, sys
from tests.history.made_up import result
from tfmatrix.history import History
root, name, signal = sys.argv[1:]
cells = [f"{name}/main/terraform-1.{minor}.0" for minor in range(20)]
print(flush=True), sys.stdin.read()
with History(pathlib.Path(root)) as history:
    run = history.start_run("run", [*cells, f"{name}/main/terraform-2.0.0"])
    for cell in cells:
        run.add(result(cell))
    os.kill(os.getpid(), int(signal))
    run.finish(0)
"""


def run_writers(root, names, ending=0):
    writers = [
        subprocess.Popen(
            [sys.executable, "-c", WRITER, str(root), name, str(int(ending))],
            cwd=Path(__file__).parents[2],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        for name in names
    ]
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:  # all at once, so that they race to create the file
        writer.stdin.close()
    return [writer.wait() for writer in writers]


def test_a_result_comes_back_whole_except_what_stays_in_the_process(tmp_path):
    stored = result(**KNOWN, seconds=0.25, outputs={"x": [1, "é"]}, commands=(CommandLog("plan", 1, "no"),))
    with History(tmp_path) as history:
        record(history, replace(stored, values={"a.b": {"key": "state"}}, kept="/somewhere"))
    with History(tmp_path) as history:
        found = history.latest(stored.id)
        assert (found, found.values, found.kept) == (stored, None, None)
        assert history.latest("no/such/cell") is None
        assert history.cell_ids() == [stored.id]


def test_only_a_latest_expected_result_with_the_same_fingerprint_is_unchanged(tmp_path, monkeypatch):
    ids = {name: f"{name}/main/terraform-1.5.7" for name in ("same", "edited", "bad", "lost", "probe", "new")}
    with History(tmp_path) as history:
        record(history, *(result(cell) for name, cell in ids.items() if name != "new"))
        record(history, result(ids["bad"], **REGRESSED), result(ids["lost"], **MACHINE_ERROR))
        record(history, result(ids["probe"], verdict=None), command="bisect")
        wanted = dict.fromkeys(ids.values(), "inputs") | {ids["edited"]: "other"}
        monkeypatch.setattr("tfmatrix.history.unchanged.fingerprints", lambda cell: [wanted[cell.id]])
        cells = [SimpleNamespace(id=cell, targets=()) for cell in wanted]
        assert unchanged_cells(history, cells, {"pass"}) == {ids["same"]}


def test_a_recurring_result_is_stored_once(tmp_path):
    with History(tmp_path) as history:
        for night in range(5):
            record(history, result(**KNOWN, seconds=night))
        assert history.database.value("SELECT count(*) FROM blobs") == 3  # the plan, the result, its log


def test_a_recurring_panic_is_stored_once_though_its_addresses_move(tmp_path):
    with History(tmp_path) as history:
        for night in range(3):
            trace = (
                f"bad 0xdeadbeef00\n\ngoroutine {night} [running]:\nf(0xc00015{night}a10)\n\tf.go:24 +0x9d"
            )
            panic = Diagnostic("error", "panic", trace)
            record(history, result(diagnostics=(panic,), commands=(CommandLog("plan", 11, trace),)))
        assert history.database.value("SELECT count(*) FROM blobs") == 3
        kept = history.latest(result().id).errors[0].detail
        assert kept == "bad 0xdeadbeef00\n\ngoroutine _ [running]:\nf(0x_)\n\tf.go:24 +0x9d"


def test_threads_share_a_run(tmp_path):
    results = [result(f"a/main/terraform-1.{minor}.0") for minor in range(100)]
    with History(tmp_path) as history, ThreadPoolExecutor(8) as pool:
        list(pool.map(history.start_run("run", []).add, results))
        assert len(history.cell_ids()) == 100


def test_processes_that_start_together_lose_nothing(tmp_path):
    assert run_writers(tmp_path, "abcdef") == [0] * 6
    with History(tmp_path) as history:
        assert len(history.cell_ids()) == 120
        assert [run.exit_status for run in runs.all_runs(history.database)] == [0] * 6


def test_a_killed_run_keeps_its_finished_cells_and_shows_the_rest_as_not_run(tmp_path):
    assert run_writers(tmp_path, "a", signal.SIGKILL) == [-signal.SIGKILL]
    upload = shutil.copytree(tmp_path / ".tfmatrix", tmp_path / "upload")
    with History(tmp_path) as own, History(tmp_path / "elsewhere") as merged:
        merge(merged.database, upload / "history.db")
        for history in (own, merged):
            assert latest(history).run.gaps == ["interrupted"]
            assert latest(history).counts == {"pass": 20, "not-run": 1}


def test_a_full_disk_is_machine_trouble_and_keeps_earlier_results(tmp_path):
    with History(tmp_path) as history:
        run = history.start_run("run", [])
        run.add(result())
        history.database.rows("PRAGMA max_page_count = 1")
        with pytest.raises(Fatal, match="disk is full") as refusal:
            run.add(result("b/main/terraform-1.5.7", note=os.urandom(50_000).hex()))
        assert refusal.value.status == 3
        assert statuses(history) == {result().id: "pass"}


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 99", "has format 99"), ("PRAGMA application_id = 7", "another program's")],
)
def test_a_newer_or_foreign_database_is_refused_untouched(tmp_path, statement, message):
    with History(tmp_path) as history:
        path = history.path
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(statement)
    before = path.read_bytes()
    with pytest.raises(Fatal, match=message):
        History(tmp_path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 20, lambda data: data[:5000]])
def test_a_damaged_database_is_refused_with_a_next_step(tmp_path, damage):
    with History(tmp_path) as history:
        record(history, result())
    history.path.write_bytes(damage(history.path.read_bytes()))
    with pytest.raises(Fatal, match=r"is damaged.*\n.*move it away"), History(tmp_path) as history:
        latest(history)


def test_migrations_run_in_order_and_all_or_nothing(tmp_path, monkeypatch):
    with History(tmp_path) as history:
        record(history, result())
    steps = [*database.MIGRATIONS, "CREATE TABLE later (x)", "INSERT INTO later VALUES (1)"]
    monkeypatch.setattr(database, "MIGRATIONS", [*steps, "INSERT INTO nowhere VALUES (1)"])
    with pytest.raises(Fatal):
        History(tmp_path)
    monkeypatch.setattr(database, "MIGRATIONS", steps)
    for _ in range(2):
        with History(tmp_path) as history:
            assert history.database.rows("SELECT x FROM later") == [(1,)]
            assert history.latest(result().id) == result()


def test_pruning_forgets_old_runs_and_what_only_they_used(tmp_path, monkeypatch):
    with History(tmp_path) as history:
        with monkeypatch.context() as patch:
            patch.setattr(recording, "now", lambda: 10**15)
            record(history, result(), result("gone/main/terraform-1.0.0", **KNOWN))
        record(history, result())
        record(history, result())
        known = runs.all_runs(history.database)
        limits = [(1, None), (None, 30), (1, 30), (5, 30)]
        assert [len(prune.expired(known, *limit)) for limit in limits] == [2, 1, 1, 0]
        prune.forget(history.database, known[:2])
        assert (history.cell_ids(), history.latest(result().id)) == ([result().id], result())
        assert history.database.value("SELECT count(*) FROM blobs") == 3
        assert record(history, result()) == 4

import json
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.history.made_up import KNOWN, latest, record, result
from tests.report.samples import check
from tfmatrix.api.harness import Harness
from tfmatrix.api.runs import reproductions
from tfmatrix.history import History, blobs, prune, runs
from tfmatrix.history.database import APPLICATION_ID, MIGRATIONS, Database
from tfmatrix.history.merge import merge


def first_format(root):
    """A history as 0.1.0 wrote it: a run with a pass and a known failure, a check, and a bisect."""
    path = root / ".tfmatrix/history.db"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as old:
        old.executescript(
            f"{MIGRATIONS[0]}; PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = 1"
        )
    stored = [
        (1, "run", result("a/main/terraform-1.5.7"), "pass"),
        (1, "run", result("a/main/terraform-1.9.8", **KNOWN), "known"),
        (2, "check", result("vpc/check/terraform-1.5.7", verdict=None), "works"),
        (3, "bisect", result("a/main/terraform-1.6.0", verdict=None), "works"),
    ]
    with closing(Database(path, migrate=False)) as old:
        empty = blobs.put(old, [])
        for cell, (run, command, made, status) in enumerate(stored):
            newer = ("bug", "unsupported", "alternative", "steps", "prior", "cloud", "mismatch_kinds")
            body = blobs.put(old, {key: value for key, value in made.to_json().items() if key not in newer})
            old.rows("INSERT OR IGNORE INTO runs VALUES (?1, NULL, ?2, 1, ?1)", [run, command])
            old.rows("INSERT OR IGNORE INTO parts VALUES (?1, ?1, ?1, 1, 1, ?2, ?1, ?1, 0)", [run, empty])
            old.rows("INSERT INTO cells VALUES (?, ?)", [cell, made.id])
            old.rows(
                "INSERT INTO details VALUES (?, ?, '', 'sandbox', ?, ?)", [body, cell, status, made.outcome]
            )
            old.rows("INSERT INTO results VALUES (?1, ?2, ?1, ?3, ?4, 1)", [run, cell, body, empty])
    path.chmod(0o644)
    path.parent.chmod(0o755)
    return path


@pytest.mark.parametrize("merged", [False, True])
def test_the_first_format_opens_whole_and_its_passes_clear_no_release(tmp_path, merged):
    path = first_format(tmp_path / "old")
    before = path.read_bytes()
    with History(tmp_path / ("new" if merged else "old")) as history:
        if merged:
            assert merge(history.database, path) == 4
            assert path.read_bytes() == before
        assert [run.kind for run in runs.all_runs(history.database)] == ["matrix", "modules", "probe"]
        snapshot = latest(history)
        assert [cell.status for cell in snapshot.cells] == ["neutral", "known"]
        assert [(module.folder, len(module.cells)) for module in snapshot.modules] == [("vpc", 1)]
        record(history, result("a/main/terraform-1.5.7"))
        assert latest(history).changes == []


@pytest.mark.parametrize("old", [False, True])
def test_only_its_owner_can_read_history(tmp_path, old):
    if old:
        first_format(tmp_path)
    with History(tmp_path, create=not old) as history:
        record(history, result())
        paths = [history.path.parent, *history.path.parent.iterdir()]
        assert [stat.S_IMODE(path.stat().st_mode) for path in paths] == [0o700, 0o600, 0o600, 0o600]


def test_a_pruned_run_is_gone_from_the_disk_while_the_file_is_open_elsewhere(history):
    record(history, result("private-name/main/terraform-1.5.7", note="private"))
    [(packed,)] = history.database.rows("SELECT data FROM blobs JOIN details USING (id)")
    history.database.rows("PRAGMA wal_checkpoint")
    record(history, result())
    with History(history.root):
        prune.forget(history.database, runs.all_runs(history.database)[:1])
        left = b"".join(path.read_bytes() for path in history.path.parent.iterdir())
    assert (b"private-name" in left, packed in left) == (False, False)


def modules(history):
    return {m.folder: (m.declarations[0].verdict, len(m.cells)) for m in latest(history).modules}


def test_a_module_stays_until_it_is_checked_again_and_a_narrowed_check_does_not_shrink_it(history):
    check(history, "a/vpc", "false", ["1.0.0", "1.5.7"])
    check(history, "b/vpc", "holding", ["1.5.7"])
    record(history, result(), whole=True)
    check(history, "a/vpc", "holding", ["1.5.7", "1.9.8"], narrowed=True)
    assert modules(history) == {"a/vpc": ("false", 3), "b/vpc": ("holding", 1)}
    check(history, "a/vpc", "untested", ["1.9.8"], narrowed=True, constraint=">= 1.5")
    assert modules(history)["a/vpc"] == ("untested", 3)
    check(history, "a/vpc", "holding", ["1.9.8"])
    assert modules(history)["a/vpc"] == ("holding", 1)


def test_a_narrowed_check_that_runs_the_failures_again_clears_a_declaration(history):
    check(history, "vpc", "false", ["1.0.0", "1.5.7"])
    check(history, "vpc", "holding", ["1.0.0"], narrowed=True)
    assert modules(history) == {"vpc": ("holding", 2)}


def test_modules_travel_with_a_merge_and_survive_a_prune_of_other_runs(history, tmp_path):
    record(history, result())
    check(history, "vpc", "false", ["1.0.0"])
    with History(tmp_path / "other") as other:
        merge(other.database, history.path)
        prune.forget(other.database, runs.all_runs(other.database)[:1])
        assert modules(other) == {"vpc": ("false", 1)}


def reproduction(folder):
    with Harness(folder.root) as harness:
        return reproductions(harness.project, harness.cells())["a"]


def test_a_reproduction_is_kept_once_and_has_no_variable_file(project):
    files = {
        "cases/a/case.yaml": "var_files: [in/odd.tf]",
        "cases/a/main.tf": 'variable "a" {}',
        "cases/a/in/odd.tf": 'a = "hunter2"',
        "cases/a/terraform.tfvars": 'a = "hunter3"',
    }
    folder = project(files, "engines: {terraform: [1.5.7, 1.15.5]}")
    folder.run()
    folder.run()
    with History(folder.root) as history:
        shown = latest(history).reproductions["a"]
        assert history.database.rows("SELECT count(*), count(DISTINCT body) FROM documents") == [(2, 1)]
    assert shown.files == {"case.yaml": "var_files: [in/odd.tf]", "main.tf": 'variable "a" {}'}
    assert shown.left_out == ["terraform.tfvars", "in/odd.tf"]


def test_a_case_that_may_hold_secrets_shows_its_shape_and_no_value(project):
    main = """
        # was hunter1
        locals {
          first = "${upper("hunter2")}hunter3"
          map   = { version = "hunter4", pin = 987654 }
          text  = <<-EOT
            hunter5
          EOT
        }
        module "child" {
          source = "../../child"
          given  = { version = "hunter6", rest = local.first }
        }
    """
    files = {
        "cases/a/case.yaml": "env: {A: hunter7}",
        "cases/a/main.tf": main,
        "cases/a/more.tf.json": '{"locals": {"b": "hunter8"}}',
        "child/main.tf": 'variable "given" {\n sensitive = true\n}',
    }
    shown = reproduction(project(files))
    assert not any(secret in json.dumps(vars(shown)) for secret in ("hunter", "987654"))
    assert all(kept in shown.files["main.tf"] for kept in ('module "child"', "../../child", "local.first"))

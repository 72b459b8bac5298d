"""A bad night: each fault gives the right outcome and status, and costs no other cell its result."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.conftest import real_program
from tests.samples import PASSES, WITH_EXTERNAL, case, own_engine, processes_with, shell_case, wait_until
from tfmatrix import limits
from tfmatrix.execution.runner import CellRunner
from tfmatrix.matrix.project import Project
from tfmatrix.model.versions import Version
from tfmatrix.store.installer import quietly

NULL = 'resource "null_resource" "a" {}\n'


@pytest.fixture
def own_store(monkeypatch, tmp_path):
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    return tmp_path / "store"


@pytest.mark.parametrize(
    ("module", "ending", "status"),
    [
        ("tfmatrix", signal.SIGINT, 130),
        ("tfmatrix", signal.SIGTERM, 130),
        ("tfmatrix", signal.SIGKILL, -9),
        ("pytest", signal.SIGINT, 2),
        ("pytest", signal.SIGTERM, -15),
    ],
)
def test_an_interrupted_run_keeps_finished_cells_and_leaves_nothing(
    project, tmp_path, monkeypatch, module, ending, status
):
    marker = f"5{os.getpid()}"
    matrix = own_engine(real_program("terraform", "1.15.5"))
    matrix += (
        f"providers: {{external: {{version: 2.3.5, path: '{real_program('hashicorp/external', '2.3.5')}'}}}}"
    )
    folder = project(
        case("a", PASSES) | shell_case("b", f"sleep {marker}") | {"cases/b/case.yaml": ""}, matrix
    )
    monkeypatch.setenv("TFMATRIX_CACHE", str(tmp_path / "store"))
    arguments = ["run", "-j", "1"] if module == "tfmatrix" else ["--tfmatrix-jobs", "1"]
    run = folder.start(module, *arguments)
    wait_until(lambda: processes_with(marker))
    run.send_signal(ending)
    _, err = run.communicate(timeout=30)
    assert (run.returncode, "Traceback" in err) == (status, False)
    wait_until(lambda: not processes_with(marker))
    [recorded] = folder.cli("history", "--json").json["runs"]
    assert recorded["counts"] == {"pass": 1, "not-run": 1}
    assert folder.run("cases/a").status == 0
    assert list((tmp_path / "store/tmp").iterdir()) == []


def test_a_hang_is_run_again_alone_before_it_counts(project, monkeypatch):
    attempts, running = [], set()
    observe = CellRunner.attempt

    def watched(self, cell, *arguments, alone, **options):
        running.add(cell.id)
        seen = observe(self, cell, *arguments, alone=alone, **options)
        attempts.append((cell.case.name, alone, len(running)))
        running.remove(cell.id)
        return seen

    monkeypatch.setattr(CellRunner, "attempt", watched)
    files = shell_case("hangs", "sleep 600", "timeout: 3") | case("quick", PASSES)
    files |= shell_case("known", "sleep 600", "timeout: 3\nexpect: {outcome: timeout, step: plan}")
    cells = project(files).run("-j", "3").cells
    assert [cell["verdict"] for cell in cells] == ["regressed", "expected", "expected"]
    assert (len(attempts), attempts[-1]) == (4, ("hangs", True, 1))


@pytest.mark.parametrize(
    ("script", "limit", "value"),
    [
        ("head -c 1500000000 /dev/zero | tail; exit 1", "CELL_MEMORY_BYTES", 400 * limits.MIB),
        ("for n in $(seq 300); do sleep 30 & done; wait", "CELL_TASKS", 150),
        ("kill -9 $PPID; sleep 1", "CELL_TASKS", limits.CELL_TASKS),
    ],
    ids=["memory", "forks", "provider-killed"],
)
def test_a_greedy_cell_is_an_error_and_spares_the_others(
    project, isolating_runtime, monkeypatch, script, limit, value
):
    monkeypatch.setattr(limits, limit, value)
    main = f'data "external" "a" {{\n program = ["/bin/sh", "-c", {json.dumps(script)}]\n}}'
    ran = project(case("greedy", main, WITH_EXTERNAL + "timeout: 20") | case("modest", PASSES)).run()
    assert ([cell["outcome"] for cell in ran.cells], ran.status) == (["error", "pass"], 3), ran.cells[0]


@pytest.mark.parametrize("program", [b"#!/bin/sh\nexec yes", b"\x7fELF damaged", b"#!/bin/sh\nkill -9 $$"])
def test_an_engine_that_floods_cannot_start_or_is_killed(project, program):
    ran = project(case("a", PASSES) | {"engine": program}, own_engine("engine")).run()
    assert (ran.cell["outcome"], ran.status) == ("error", 3)


@pytest.mark.parametrize("room", ["while installing", "while planning"])
def test_a_full_disk(project, on_private_disk, room):
    program = real_program("terraform", "1.15.5")
    large = '[for n in range(1000) : [for m in range(30) : sha512("${n} ${m}")]]'
    main = f'resource "terraform_data" "a" {{\n input = {large}\n}}'
    folder = project(case("a", main, "expect: {outputs: {}}"), own_engine(program))
    size = 1 << 20 if room == "while installing" else program.stat().st_size + 400_000
    ran = on_private_disk(folder, size, "run", "--json")
    assert (ran.status, ran.cell["outcome"]) == (3, "error")
    assert "no space left" in ran.cell["reason"].lower()


def test_damaged_store_entries_are_made_again(project, own_store):
    folder = project(case("a", NULL, "providers: {'null': 3.2.4}"))
    assert folder.run().status == 0
    [engine], [provider], schemas = (
        own_store.glob(p) for p in ("builds/*/terraform", "builds/*/*-null", "schemas/*")
    )
    with engine.open("r+b") as file:
        file.write(b"damaged")
    provider.with_name("build.json").write_text("{")
    for schema in schemas:
        schema.write_bytes(schema.read_bytes()[:-9])
    assert folder.run().status == 0


def test_eight_runs_share_one_empty_store(project, own_store):
    folder = project(case("a", NULL, "providers: {'null': 3.2.4}"))
    runs = [folder.start("tfmatrix", "run") for _ in range(8)]
    errors = "".join(run.communicate()[1] for run in runs)
    assert [run.returncode for run in runs] == [0] * 8, errors
    assert errors.count("Downloading terraform") == 1
    assert len(folder.cli("history", "--json").json["runs"]) == 8
    assert list((own_store / "tmp").iterdir()) == []


def test_installs_that_start_together_download_once(project, own_store):
    root, together, downloads = project().root, threading.Barrier(4), []

    def install():
        with Project(root) as opened:
            build = opened.resolver.build("hashicorp/null", Version.parse("3.2.4"))
            opened.installer.show_download = lambda title: downloads.append(title) or quietly(title)
            together.wait()
            return opened.installer.install(build)

    with ThreadPoolExecutor(4) as pool:
        programs = {future.result() for future in [pool.submit(install) for _ in range(4)]}
    assert (len(programs), downloads) == (1, ["null-3.2.4"])


def test_a_damaged_history_is_told_and_left_as_it_is(project):
    folder = project(case("a", PASSES) | {".tfmatrix/history.db": b"not a database" * 100})
    ran = folder.cli("run")
    assert (ran.status in (2, 3), "history.db" in ran.err, "Traceback" in ran.err) == (True, True, False)
    assert (folder.root / ".tfmatrix/history.db").read_bytes() == b"not a database" * 100


def test_a_fault_of_tfmatrix_itself_never_exits_like_a_regression(project, monkeypatch):
    monkeypatch.setattr(CellRunner, "attempt", lambda *_, **__: 1 / 0)
    assert project(case("a", PASSES)).cli("run").status == 3

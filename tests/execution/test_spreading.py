"""A run that is spread over worker processes gives what one process gives."""

import os

import psutil
import pytest

from tests.samples import FAILS, PASSES, case, essence, processes_with, shell_case, wait_until
from tfmatrix import Harness
from tfmatrix.execution import spreading
from tfmatrix.execution.runner import CellRunner
from tfmatrix.model.marks import real

SECRET = (
    'variable "token" {\n sensitive = true\n}\noutput "n" {\n value = tonumber(nonsensitive(var.token))\n}'
)
READS = 'output "n" {\n value = file(join("/", ["..", "..", "shared.txt"]))\n}'


def test_workers_give_the_same_results(project, isolating_runtime, monkeypatch):
    files = case("a", PASSES) | case("b", FAILS) | case("null", 'resource "null_resource" "a" {}')
    files |= case("secret", SECRET, "vars: {token: hunter2-hunter2}") | {"shared.txt": "shared"}
    shown = "vars: {token: hunter2-hunter2}\nexpect: {outputs: {}}"
    files |= case("hidden", SECRET.replace("tonumber", "upper"), shown)
    files |= case("reads", READS, "expect: {outputs: {n: shared}}")
    folder = project(files)
    alone = folder.run("-j", "2")
    monkeypatch.setattr(spreading, "_LEAST_JOBS", 2)
    monkeypatch.setattr(spreading, "_LEAST_CELLS_PER_JOB", 1)
    monkeypatch.setattr(CellRunner, "attempt", lambda *_, **__: pytest.fail("it ran in this process"))
    spread = folder.run("-j", "2")
    assert list(map(essence, spread.cells)) == list(map(essence, alone.cells))
    assert [cell["fingerprint"] for cell in spread.cells] == [cell["fingerprint"] for cell in alone.cells]
    assert "hunter2" not in spread.text
    with Harness(jobs=2) as harness:
        hiding, _ = (run.result() for run in harness.session.start(harness.cells("cases/hidden") * 2))
    assert (real(hiding.seen.outputs), hiding.result.outputs) == (
        {"n": "HUNTER2-HUNTER2"},
        {"n": "(sensitive)"},
    )
    assert not [
        child for child in psutil.Process().children() if "tfmatrix.execution.worker" in child.cmdline()
    ]


@pytest.mark.parametrize("ending", ["terminate", "kill"])
def test_workers_and_their_cells_end_with_the_run(project, ending):
    marker = f"8{os.getpid()}"
    files = shell_case("a", f"sleep {marker}")
    for number in range(23):
        files |= case(f"b{number}", PASSES)
    run = project(files).start("tfmatrix", "run", "-j", "6")
    wait_until(lambda: processes_with(marker))
    workers = [p for p in psutil.Process(run.pid).children() if "tfmatrix.execution.worker" in p.cmdline()]
    getattr(run, ending)()
    run.communicate(timeout=60)
    assert workers
    wait_until(lambda: not processes_with(marker) and not any(map(is_alive, workers)))


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

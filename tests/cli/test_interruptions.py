"""A reader who leaves, and a user who interrupts."""

import json
import os
import signal

import pytest

from tests.samples import FAILS, PASSES, case, processes_with, shell_case, wait_until


def into_closed_pipe(folder, *arguments):
    started = folder.start("tfmatrix", *arguments)
    started.stdout.close()
    with started.stderr:
        assert "Traceback" not in started.stderr.read()
    return started.wait()


@pytest.mark.parametrize(("main", "status"), [(PASSES, 0), (FAILS, 1)])
@pytest.mark.parametrize("form", [[], ["--json"]])
def test_a_closed_pipe_changes_no_status_and_loses_no_report(project, main, status, form):
    folder = project(case("a", main))
    assert into_closed_pipe(folder, "run", "--report", "out", *form) == status
    assert (folder.root / "out/index.html").exists()


def test_a_closed_pipe_does_not_leave_init_half_done(project):
    folder = project(matrix=None)
    assert into_closed_pipe(folder, "init") == 0
    assert (folder.root / "matrix.yaml").exists()
    assert (folder.root / ".gitignore").exists()


def test_an_interrupted_run_prints_what_finished(project):
    marker = f"7{os.getpid()}"
    folder = project(case("a", PASSES) | shell_case("b", f"sleep {marker}"))
    run = folder.start("tfmatrix", "run", "--json", "-j", "1")
    wait_until(lambda: processes_with(marker))
    run.send_signal(signal.SIGTERM)
    printed = json.loads(run.communicate(timeout=60)[0])
    assert (run.returncode, printed["interrupted"], [cell["case"] for cell in printed["cells"]]) == (
        130,
        True,
        ["a"],
    )

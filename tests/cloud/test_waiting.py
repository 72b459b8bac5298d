"""A cell that only waits lets another run."""

import threading
import time

from tests.samples import PASSES, case, wait_until
from tfmatrix.arguments import Settings
from tfmatrix.execution import runner
from tfmatrix.execution.concurrency import Cores, RunLock
from tfmatrix.execution.session import Session
from tfmatrix.matrix.project import Project


def test_one_job_runs_the_next_cell_while_an_apply_sleeps(project, isolating_runtime, monkeypatch, tmp_path):
    # Another test's cell that must run alone would wait for the sleeper, and hold up the next cell.
    monkeypatch.setattr(runner, "RunLock", lambda _shared, cancelled: RunLock(tmp_path / "turns", cancelled))
    sleeps = 'resource "time_sleep" "a" {\n create_duration = "10m"\n}'
    files = case("a", sleeps, "providers: {time: 0.13.1}\nsteps: apply") | case("b", PASSES)
    with Project(project(files).root) as opened, Session(opened, Settings(jobs=1)) as session:
        sleeping, quick = opened.cells()
        [asleep] = session.start([sleeping])
        wait_until(session.runtime.boxes_that_may_wait)
        [beside] = session.start([quick])
        assert (beside.result(timeout=120).result.outcome, asleep.done()) == ("pass", False)


class Busy:
    """A box whose processes use a whole core."""

    processor_seconds = staticmethod(time.monotonic)


def test_a_cell_that_works_keeps_its_core():
    boxes, entered = [Busy()], threading.Event()
    cores = Cores(1, lambda: boxes, threading.Event())

    def second():
        with cores.turn():
            entered.set()

    with cores.turn():
        threading.Thread(target=second, daemon=True).start()
        assert not entered.wait(1.6)
        boxes[0].processor_seconds = lambda: 0.0
        wait_until(entered.is_set)

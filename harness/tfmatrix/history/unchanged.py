"""What history knows of cells whose files, inputs and builds are as they were."""

import json
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from tfmatrix.execution.supply import with_needed
from tfmatrix.history import History, blobs, entries
from tfmatrix.log import log
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.configuration import NOT_YET_GIVEN
from tfmatrix.model.marks import Mark, as_shown, holds_hidden
from tfmatrix.model.results import CellRun, Observation, Result
from tfmatrix.model.status import Status
from tfmatrix.model.steps import hashed
from tfmatrix.model.values import mapped
from tfmatrix.secrets.hashes import fingerprints

OnDone = Callable[[Cell, CellRun], None]
_Run = Callable[[Sequence[Cell], OnDone], list[CellRun]]

_SETTLED = ("pass", "fail", "crash", "skipped", "blocked")
_MARK_KEY = "\0"  # no attribute has this name


def unchanged_cells(history: History, cells: Sequence[Cell], statuses: Container[Status]) -> set[str]:
    """The cells whose latest result is of the very same inputs, and has one of these statuses."""
    found = set()
    for cell in cells:
        entry = entries.newest(history.database, cell.id)
        if entry and entry.status in statuses and entry.fingerprint in _fingerprints(history, cell):
            found.add(cell.id)
    return found


class CachingRunner:
    """Runs only the cells that neither this command nor an earlier one has run."""

    def __init__(self, history: History, run: _Run, setting: str, *, fresh: bool) -> None:
        """`setting` is all else that a result depends on. With `fresh`, nothing is taken from history."""
        self.ran = 0
        self.to_keep: dict[str, Any] = {}  # for `Recording.add_plans`
        self._history = history
        self._run = run
        self._setting = setting
        self._known: dict[str, CellRun] = {}
        rows = [] if fresh else history.database.rows("SELECT name, body FROM documents WHERE topic = 'cell'")
        self._stored: dict[str, int] = dict(rows)

    def runs(self, cells: Sequence[Cell], label: str = "") -> list[CellRun]:
        """Each cell's run. No cell runs twice under one label."""
        keys = [self._key(cell, cell.fingerprint, label) for cell in cells]
        new = {}
        for key, cell in zip(keys, cells, strict=True):
            if key not in self._known and (earlier := self._earlier(cell, label)):
                self._known[key] = earlier
            elif key not in self._known:
                new[key] = cell
        self.ran += len(new)
        self._known.update(zip(new, self._run(list(new.values()), partial(self._keep, label)), strict=True))
        return [self._known[key] for key in keys]

    def _keep(self, label: str, cell: Cell, done: CellRun) -> None:
        if _may_be_kept(cell, done):
            self.to_keep[self._key(cell, done.result.fingerprint, label)] = _stored(done)

    def _earlier(self, cell: Cell, label: str) -> CellRun | None:
        for fingerprint in _fingerprints(self._history, cell) if self._stored else ():
            if blob := self._stored.get(self._key(cell, fingerprint, label)):
                log.info("%s does not run: an earlier check has its result", cell.id)
                return _restored(blobs.get(self._history.database, blob), cell)
        return None

    def _key(self, cell: Cell, fingerprint: str, label: str) -> str:
        return hashed(cell.id, fingerprint, self._setting, label)


def _fingerprints(history: History, cell: Cell) -> Iterator[str]:
    """The fingerprints that a result of this cell may have: as it is, or with what it needed last time."""
    yield from fingerprints(cell)
    may_widen = any(NOT_YET_GIVEN in target.config.withheld.values() for target in cell.targets)
    if may_widen and (latest := history.latest(cell.id)) and latest.needed:
        yield from fingerprints(with_needed(cell, latest.needed))


def _may_be_kept(cell: Cell, done: CellRun) -> bool:
    """Whether history may keep its plan: it holds nothing private, and rests on neither machine nor clock."""
    is_open = (
        cell.hides == "private"
        and not (done.hides or done.hidden_variables)
        and not holds_hidden([done.seen.outputs, done.seen.values])
    )
    reads_clock = any("plantimestamp" in target.config.words for target in cell.targets)
    return is_open and not reads_clock and done.result.outcome in _SETTLED


def _stored(done: CellRun) -> dict[str, Any]:
    plan = mapped(
        [done.seen.outputs, done.seen.values],
        lambda leaf: {_MARK_KEY: leaf.name} if isinstance(leaf, Mark) else leaf,
    )
    return {"result": done.result.to_json(), "plan": json.dumps(plan)}


def _restored(stored: dict[str, Any], cell: Cell) -> CellRun:
    outputs, values = json.loads(
        stored["plan"], object_hook=lambda o: Mark[o[_MARK_KEY]] if _MARK_KEY in o else o
    )
    result = replace(Result.from_json(stored["result"]), values=as_shown(values), repeat=cell.repeat)
    steps = list(result.steps)
    if steps:
        steps[-1] = replace(
            steps[-1], diagnostics=result.diagnostics, outputs=outputs, values=values, failed_in=result.step
        )
    seen = Observation(
        tuple(steps), result.not_run, result.stubs, made_up=result.made_up, engine=result.engine
    )
    return CellRun(seen, result)

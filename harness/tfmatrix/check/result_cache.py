"""Keeps each cell's result, so that a second check of an unchanged module runs nothing."""

import json
import os
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from tfmatrix.compare.behaviour import Run
from tfmatrix.matrix.cells import Cell
from tfmatrix.model.results import Result
from tfmatrix.model.steps import hashed
from tfmatrix.secrets.hashes import fingerprint

_KEPT_SECONDS = 30 * 86_400
_SETTLED = ("pass", "fail", "crash", "skipped", "blocked")


class ResultCache:
    """A result is found by its cell's files, inputs and builds, and by tfmatrix's version."""

    def __init__(self, folder: Path, run: Run, setting: str, *, fresh: bool, keep: bool) -> None:
        """`setting` is all else that a result depends on. With `fresh`, nothing is read."""
        self.ran = 0
        self._folder = folder
        self._run = run
        self._setting = setting
        self._fresh = fresh
        self._keep = keep
        self._seen: dict[str, Result] = {}

    def results(self, cells: Sequence[Cell], label: str = "") -> list[Result]:
        """No cell runs twice under one label."""
        keys = [hashed(c.id, fingerprint(c), str(c.inputs.private), self._setting, label) for c in cells]
        wanted = {key: cell for key, cell in zip(keys, cells, strict=True) if key not in self._seen}
        self._seen |= {key: found for key, cell in wanted.items() if (found := self._read(key, cell))}
        new = {key: cell for key, cell in wanted.items() if key not in self._seen}
        self.ran += len(new)
        for (key, cell), result in zip(new.items(), self._run(list(new.values())), strict=True):
            self._seen[key] = result
            if self._keep and _may_be_kept(cell, result):
                self._write(key, result)
        return [self._seen[key] for key in keys]

    def prune(self) -> None:
        for path in self._folder.glob("*.json"):
            with suppress(OSError):
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()

    def _read(self, key: str, cell: Cell) -> Result | None:
        path = self._folder / f"{key}.json"
        with suppress(OSError, ValueError, KeyError, TypeError):  # the cell then runs
            if not self._fresh:
                data = json.loads(path.read_bytes())
                path.touch()
                return replace(Result.from_json(data["result"]), values=data["values"], repeat=cell.repeat)
        return None

    def _write(self, key: str, result: Result) -> None:
        with suppress(OSError):  # it only saves time
            self._folder.mkdir(parents=True, exist_ok=True)
            with tempfile.NamedTemporaryFile("w", dir=self._folder, suffix=".json", delete=False) as file:
                json.dump({"result": result.to_json(), "values": result.values}, file)
            os.replace(file.name, self._folder / f"{key}.json")


def _may_be_kept(cell: Cell, result: Result) -> bool:
    """Never machine trouble, and never a plan that was made from someone's real inputs."""
    return result.outcome in _SETTLED and not (cell.inputs.private or result.unhidden)

"""Writing a run as it happens."""

import os
import re
import time
import uuid
from collections.abc import Iterable, Mapping
from pathlib import Path

from tfmatrix.history import blobs, documents
from tfmatrix.history.database import Database
from tfmatrix.history.modules import CheckedModule
from tfmatrix.history.runs import RunKind
from tfmatrix.model.results import Reproduction, Result
from tfmatrix.model.status import behaviour_of, status_of

RUN_ID_VARIABLE = "TFMATRIX_RUN_ID"
SHARD_WINDOW = 6 * 3600 * 10**6
_TRACE_NOISE = re.compile(r"(?<=[( {]0x)[0-9a-f]+|(?<=0x)[0-9a-f]{9,}|(?<=goroutine )[0-9]+")


def _steadied(text: str) -> str:
    """A Go stack trace without the raw arguments and goroutine numbers that make it new every night."""
    start = text.find("goroutine ")
    return text if start < 0 else text[:start] + _TRACE_NOISE.sub("_", text[start:])


def now() -> int:
    return time.time_ns() // 1000


def run_for(
    database: Database, label: str | None, command: str, kind: RunKind, shard: tuple[int, int], started: int
) -> int:
    """The run that a part belongs to, made if need be.

    Shards with one label are one run. Without a label, a shard joins the nearest run that still lacks it.
    """
    index, shards = shard
    facts = {"label": label, "command": command, "kind": kind, "shards": shards, "started": started}
    run = database.value(
        """SELECT id FROM runs WHERE label IS :label AND command = :command AND shards = :shards
           AND (label IS NOT NULL OR abs(started - :started) < :window)
           AND (label IS NOT NULL AND shards > 1
                OR NOT EXISTS (SELECT 1 FROM parts WHERE run = runs.id AND shard = :index))
           ORDER BY abs(started - :started) LIMIT 1""",
        {**facts, "index": index, "window": SHARD_WINDOW},
    )
    if run:
        database.rows("UPDATE runs SET started = min(started, ?) WHERE id = ?", [started, run])
    else:
        run = database.value(
            "INSERT INTO runs VALUES (NULL, :label, :command, :shards, :started, :kind) RETURNING id", facts
        )
    return int(run)


class Recording:
    """This process's share of a run. Each result is committed as it is added."""

    def __init__(
        self,
        database: Database,
        root: Path,
        command: str,
        kind: RunKind,
        planned: Iterable[str],
        shard: tuple[int, int],
        whole: bool,
    ) -> None:
        self._database = database
        self._root = root
        self._started = now()
        label = os.environ.get(RUN_ID_VARIABLE) or None
        with database.transaction():
            self.number = run_for(database, label, command, kind, shard, self._started)
            plan = blobs.put(database, list(planned))
            self._part = database.value(
                "INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, ?, NULL, NULL) RETURNING id",
                [uuid.uuid4().hex, self.number, shard[0], whole, plan, self._started],
            )

    def add(self, result: Result) -> None:
        database = self._database
        body = result.to_json()
        millis = round(body.pop("seconds") * 1000)
        commands = [{**command, "output": _steadied(command["output"])} for command in body.pop("commands")]
        for step in body["steps"]:  # with its times, no result would ever recur
            step["seconds"] = None
        for diagnostic in body["diagnostics"]:
            diagnostic["detail"] = _steadied(diagnostic["detail"])
        with database.transaction():
            database.rows("INSERT OR IGNORE INTO cells (name) VALUES (?)", [result.id])
            cell = database.value("SELECT id FROM cells WHERE name = ?", [result.id])
            detail = blobs.put(database, body)
            database.rows(
                "INSERT OR IGNORE INTO details VALUES (?, ?, ?, ?, ?, ?)",
                [detail, cell, result.fingerprint, result.runtime, status_of(result), behaviour_of(result)],
            )
            database.rows(
                "INSERT OR REPLACE INTO results VALUES (?, ?, ?, ?, ?, ?)",
                [self._part, cell, self._started, detail, blobs.put(database, commands), millis],
            )

    def add_cases(self, reproductions: Mapping[str, Reproduction]) -> None:
        documents.put(
            self._database, self._part, "case", {name: vars(own) for name, own in reproductions.items()}
        )

    def add_plans(self, plans: Mapping[str, object]) -> None:
        """Keep what a later command needs to use these cells again without running them."""
        documents.put(self._database, self._part, "cell", plans)

    def add_module(self, module: CheckedModule) -> None:
        name = os.path.relpath(module.folder, self._root)
        documents.put(self._database, self._part, "module", {name: module.to_json()})

    def finish(self, exit_status: int) -> None:
        self._database.rows(
            "UPDATE parts SET finished = ?, exit_status = ? WHERE id = ?", [now(), exit_status, self._part]
        )

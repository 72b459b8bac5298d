"""Runs as users see them: the parts that shards recorded, joined."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple

from tfmatrix.errors import Fatal
from tfmatrix.history import blobs, entries
from tfmatrix.history.database import Database
from tfmatrix.history.entries import Entry
from tfmatrix.model.status import Status
from tfmatrix.text import listed

# A run judges the project's matrix, checks modules, or probes versions that need not be in the matrix.
RunKind = Literal["matrix", "modules", "probe"]
INTERRUPTED = 130


class Part(NamedTuple):
    id: int
    shard: int
    whole: bool
    planned: int
    started: int
    finished: int | None
    exit_status: int | None


def moment(microseconds: int) -> datetime:
    return datetime.fromtimestamp(microseconds // 10**6, UTC)


@dataclass(frozen=True)
class Run:
    number: int
    label: str | None
    command: str
    kind: RunKind
    shards: int
    started: int
    parts: tuple[Part, ...]  # the last attempt at each shard

    @property
    def when(self) -> str:
        return f"{moment(self.started):%Y-%m-%d %H:%M} UTC"

    @property
    def of_matrix(self) -> bool:
        return self.kind == "matrix"

    @property
    def missing_shards(self) -> list[int]:
        return sorted(set(range(1, self.shards + 1)) - {part.shard for part in self.parts})

    @property
    def whole(self) -> bool:
        """Its plan lists every cell that the project had."""
        return not self.missing_shards and all(part.whole for part in self.parts)

    @property
    def interrupted(self) -> bool:
        return any(part.exit_status in (None, INTERRUPTED) for part in self.parts)

    @property
    def exit_status(self) -> int:
        """As one process would have ended."""
        if self.interrupted:
            return INTERRUPTED
        statuses = [part.exit_status for part in self.parts] + [3 for _ in self.missing_shards]
        return min((status for status in statuses if status), default=0)

    @property
    def seconds(self) -> float | None:
        ends = [part.finished for part in self.parts if part.finished]
        return round((max(ends) - self.started) / 10**6, 1) if ends else None

    @property
    def gaps(self) -> list[str]:
        """Why the run is not all there."""
        gaps = ["interrupted"] if self.interrupted else []
        if missing := self.missing_shards:
            noun = "shard" if len(missing) == 1 else "shards"
            gaps.append(f"{noun} {listed(map(str, missing))} of {self.shards} missing")
        return gaps

    @property
    def warning(self) -> str:
        return f"Run {self.number} is incomplete: {'; '.join(self.gaps)}."

    @property
    def part_ids(self) -> str:
        """For `IN (SELECT value FROM json_each(?))`."""
        return json.dumps([part.id for part in self.parts])

    def to_json(self) -> dict[str, Any]:
        return {
            "number": self.number,
            "label": self.label,
            "command": self.command,
            "started": moment(self.started).isoformat(),
            "seconds": self.seconds,
            "exit_status": self.exit_status,
            "interrupted": self.interrupted,
            "shards": self.shards,
            "missing_shards": self.missing_shards,
        }


def all_runs(database: Database) -> list[Run]:
    """Oldest first."""
    parts: dict[int, dict[int, Part]] = defaultdict(dict)
    with database.transaction("DEFERRED"):
        for run, *fields in database.rows(
            f"SELECT run, {', '.join(Part._fields)} FROM parts ORDER BY started"
        ):
            part = Part(*fields)
            parts[run][part.shard] = part
        rows = database.rows(
            "SELECT id, label, command, kind, shards, started FROM runs ORDER BY started, id"
        )
    return [
        Run(number, label, command, kind, shards, started, tuple(parts[number].values()))
        for number, label, command, kind, shards, started in rows
    ]


def find_run(runs: list[Run], number: int | None) -> Run:
    """By default the newest run of the matrix, or else the newest run of any kind."""
    if not runs:
        raise Fatal("This project has no history yet.", "Run `tfmatrix run` first.")
    if number is None:
        return next((run for run in reversed(runs) if run.of_matrix), runs[-1])
    for run in runs:
        if run.number == number:
            return run
    raise Fatal(f"There is no run {number}.", "`tfmatrix history` lists the runs.")


def planned_cells(database: Database, run: Run) -> list[str]:
    return [cell for part in run.parts for cell in blobs.get(database, part.planned)]


def entries_of(database: Database, run: Run) -> dict[str, Entry]:
    found = entries.select(database, "WHERE part IN (SELECT value FROM json_each(?))", [run.part_ids])
    return {entry.cell: entry for entry in found}


def statuses_of(database: Database, run: Run) -> dict[str, Status]:
    """Every cell that the run planned or ran."""
    statuses: dict[str, Status] = dict.fromkeys(planned_cells(database, run), "not-run")
    statuses.update(
        database.rows(
            """SELECT name, status FROM results JOIN details ON details.id = detail
               JOIN cells ON cells.id = results.cell WHERE part IN (SELECT value FROM json_each(?))""",
            [run.part_ids],
        )
    )
    return statuses


def tally(database: Database, run: Run) -> Counter[Status]:
    return Counter(statuses_of(database, run).values())

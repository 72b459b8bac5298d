"""Reading stored results. An `Entry` is cheap; its `Result` is unpacked only when asked for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from tfmatrix.history import blobs
from tfmatrix.history.database import Database
from tfmatrix.model.results import Result
from tfmatrix.model.status import Status


class Entry(NamedTuple):
    cell: str
    run: int
    at: int
    status: Status
    behaviour: str | None
    fingerprint: str
    runtime: str
    detail: int
    log: int
    millis: int


def select(
    database: Database, clauses: str, parameters: Sequence[object] | Mapping[str, object]
) -> list[Entry]:
    rows = database.rows(
        f"""SELECT name, run, at, status, behaviour, fingerprint, runtime, detail, log, millis FROM results
            JOIN cells ON cells.id = results.cell
            JOIN parts ON parts.id = part
            JOIN details ON details.id = detail {clauses}""",
        parameters,
    )
    return [Entry(*row) for row in rows]


def newest(database: Database, cell: str) -> Entry | None:
    return next(iter(select(database, "WHERE name = ? ORDER BY at DESC LIMIT 1", [cell])), None)


def timeline(database: Database, cell: str) -> list[Entry]:
    return select(database, "WHERE name = ? ORDER BY at", [cell])


def result_of(database: Database, entry: Entry) -> Result:
    body = blobs.get(database, entry.detail)
    return Result.from_json(
        body | {"seconds": entry.millis / 1000, "commands": blobs.get(database, entry.log)}
    )

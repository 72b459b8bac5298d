"""What a run says of a whole case or module. Each text is stored once, however many runs repeat it."""

from collections.abc import Container, Mapping
from typing import Any, Literal

from tfmatrix.history import blobs
from tfmatrix.history.database import Database
from tfmatrix.history.runs import Run

Topic = Literal["case", "module", "cell"]


def put(database: Database, part: int, topic: Topic, bodies: Mapping[str, object]) -> None:
    with database.transaction():
        for name, body in bodies.items():
            row = [part, topic, name, blobs.put(database, body)]
            database.rows("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?)", row)


def of_run(database: Database, run: Run, topic: Topic, only: Container[str] | None = None) -> dict[str, Any]:
    rows = database.rows(
        "SELECT name, body FROM documents WHERE topic = ? AND part IN (SELECT value FROM json_each(?))",
        [topic, run.part_ids],
    )
    return {name: blobs.get(database, body) for name, body in rows if only is None or name in only}

"""Forgetting old runs. Nothing else ever deletes from history."""

import json

from tfmatrix.history.database import Database
from tfmatrix.history.recording import now
from tfmatrix.history.runs import Run

_ORPHANS = """
    DELETE FROM results WHERE part IN (SELECT id FROM parts WHERE run NOT IN (SELECT id FROM runs));
    DELETE FROM parts WHERE run NOT IN (SELECT id FROM runs);
    DELETE FROM details WHERE id NOT IN (SELECT detail FROM results);
    DELETE FROM cells WHERE id NOT IN (SELECT cell FROM details);
    DELETE FROM blobs WHERE id NOT IN
        (SELECT id FROM details UNION SELECT log FROM results UNION SELECT planned FROM parts)
"""


def expired(runs: list[Run], keep: int | None, days: int | None) -> list[Run]:
    """The runs that are neither among the newest `keep` nor younger than `days`."""
    beyond = runs[:-keep] if keep else runs
    return [run for run in beyond if days is None or run.started < now() - days * 86400 * 10**6]


def forget(database: Database, runs: list[Run]) -> None:
    if not runs:
        return
    with database.transaction():
        numbers = json.dumps([run.number for run in runs])
        database.rows("DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))", [numbers])
        for statement in _ORPHANS.split(";"):
            database.rows(statement)
    database.rows("VACUUM")

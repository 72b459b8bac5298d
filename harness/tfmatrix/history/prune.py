"""Forgetting old runs. Nothing else ever deletes from history."""

import json

from tfmatrix.errors import Fatal
from tfmatrix.history.database import Database
from tfmatrix.history.recording import now
from tfmatrix.history.runs import Run

_ORPHANS = """
    DELETE FROM results WHERE part IN (SELECT id FROM parts WHERE run NOT IN (SELECT id FROM runs));
    DELETE FROM parts WHERE run NOT IN (SELECT id FROM runs);
    DELETE FROM documents WHERE part NOT IN (SELECT id FROM parts);
    DELETE FROM details WHERE id NOT IN (SELECT detail FROM results);
    DELETE FROM cells WHERE id NOT IN (SELECT cell FROM details);
    DELETE FROM blobs WHERE id NOT IN (
        SELECT id FROM details UNION SELECT log FROM results
        UNION SELECT planned FROM parts UNION SELECT body FROM documents)
"""


def expired(runs: list[Run], keep: int | None, days: int | None) -> list[Run]:
    """The runs that are neither among the newest `keep` nor younger than `days`."""
    beyond = runs[:-keep] if keep else runs
    return [run for run in beyond if days is None or run.started < now() - days * 86400 * 10**6]


def forget(database: Database, runs: list[Run]) -> None:
    """Delete these runs, and leave nothing of them in the file or its log."""
    with database.transaction():
        numbers = json.dumps([run.number for run in runs])
        database.rows("DELETE FROM runs WHERE id IN (SELECT value FROM json_each(?))", [numbers])
        for statement in _ORPHANS.split(";"):
            database.rows(statement)
    database.rows("VACUUM")
    # Until the log is written back, the file itself still has its old pages.
    if database.value("PRAGMA wal_checkpoint(TRUNCATE)"):
        raise Fatal(
            f"The runs are deleted, but their bytes stay in {database.path} while another program reads it.",
            "Run this command again once that program has ended.",
            status=3,
        )

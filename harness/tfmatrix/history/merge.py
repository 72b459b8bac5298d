"""Joining the histories of shards or machines. Merging a file twice changes nothing."""

from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tfmatrix.errors import Fatal
from tfmatrix.history.database import Database
from tfmatrix.history.recording import now, run_for

# Ids are local to a file, so rows are matched by digest and by name.
_SHARED_ROWS = """
    INSERT INTO blobs (digest, data)
        SELECT digest, data FROM other.blobs WHERE digest NOT IN (SELECT digest FROM main.blobs);
    INSERT OR IGNORE INTO cells (name) SELECT name FROM other.cells;
    CREATE TEMP TABLE blob_ids (theirs INTEGER PRIMARY KEY, ours INTEGER);
    INSERT INTO blob_ids SELECT o.id, m.id FROM other.blobs o JOIN main.blobs m USING (digest);
    CREATE TEMP TABLE cell_ids (theirs INTEGER PRIMARY KEY, ours INTEGER);
    INSERT INTO cell_ids SELECT o.id, m.id FROM other.cells o JOIN main.cells m USING (name);
    INSERT OR IGNORE INTO details
        SELECT b.ours, c.ours, fingerprint, runtime, status, behaviour FROM other.details
        JOIN blob_ids b ON b.theirs = id JOIN cell_ids c ON c.theirs = cell
"""


def merge(database: Database, source: Path) -> int:
    """Returns how many results were new."""
    if not source.is_file() or not source.stat().st_size:
        raise Fatal(f"{source} is missing or empty.", "Name a history.db file, or a folder that holds some.")
    if database.path and source.samefile(database.path):
        return 0
    with closing(Database(source, migrate=False)) as other, TemporaryDirectory() as folder:
        if (verdict := other.value("PRAGMA quick_check(1)")) != "ok":
            raise other.damaged(" ".join(verdict.split()))
        if other.is_old():  # a copy is migrated, so that the tfmatrix that wrote the file can still read it
            source = Path(folder, "history.db")
            other.rows("VACUUM INTO ?", [str(source)])
            Database(source).close()
        return _merge(database, source)


def _merge(database: Database, source: Path) -> int:
    database.rows("ATTACH ? AS other", [str(source.resolve())])
    try:
        with database.transaction():
            for statement in _SHARED_ROWS.split(";"):
                database.rows(statement)
            added = _copy_runs(database)
            database.rows("DROP TABLE blob_ids")
            database.rows("DROP TABLE cell_ids")
            return added
    finally:
        database.rows("DETACH other")


def expect_shards(
    database: Database, label: str, command: str, shards: int, started: int | None = None
) -> None:
    """Records a run even if no shard of it arrives, so that the run before cannot pass for it."""
    database.rows(
        """INSERT INTO runs SELECT NULL, :label, :command, :shards, :started, 'matrix'
           WHERE NOT EXISTS (SELECT 1 FROM main.runs WHERE label = :label AND shards = :shards)""",
        {"label": label, "command": command, "shards": shards, "started": started or now()},
    )


def _copy_runs(database: Database) -> int:
    added = 0
    for label, command, kind, shards, run_started, theirs, uid, shard, started in database.rows(
        """SELECT label, command, kind, shards, r.started, p.id, uid, shard, p.started
           FROM other.runs r LEFT JOIN other.parts p ON run = r.id ORDER BY r.started, p.started"""
    ):
        if theirs is None:
            expect_shards(database, label, command, shards, run_started)
            continue
        ours = database.value("SELECT id FROM main.parts WHERE uid = ?", [uid]) or database.value(
            """INSERT INTO parts SELECT NULL, uid, ?, shard, whole, ours, started, NULL, NULL
               FROM other.parts JOIN blob_ids ON theirs = planned WHERE id = ? RETURNING id""",
            [run_for(database, label, command, kind, (shard, shards), started), theirs],
        )
        # An earlier merge may have caught this part while it was still running.
        database.rows(
            """UPDATE parts SET (finished, exit_status) =
               (SELECT finished, exit_status FROM other.parts WHERE id = ?)
               WHERE id = ? AND finished IS NULL""",
            [theirs, ours],
        )
        database.rows(
            """INSERT OR IGNORE INTO results SELECT ?, c.ours, at, d.ours, l.ours, millis FROM other.results
               JOIN cell_ids c ON c.theirs = cell JOIN blob_ids d ON d.theirs = detail
               JOIN blob_ids l ON l.theirs = log WHERE part = ?""",
            [ours, theirs],
        )
        added += database.value("SELECT changes()")
        database.rows(
            """INSERT OR IGNORE INTO documents SELECT ?, topic, name, ours FROM other.documents
               JOIN blob_ids ON theirs = body WHERE part = ?""",
            [ours, theirs],
        )
    return added

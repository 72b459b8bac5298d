"""The SQLite file: its schema, its migrations, and what its errors mean to a user."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tfmatrix.errors import Fatal

APPLICATION_ID = int.from_bytes(b"tfmx")
BUSY_SECONDS = 120

# Step N takes a database from version N to N + 1. Never edit a released step: append one.
MIGRATIONS = [
    """
    CREATE TABLE runs (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        label TEXT,  -- TFMATRIX_RUN_ID, which the shards of one run share
        command TEXT NOT NULL,
        shards INTEGER NOT NULL,
        started INTEGER NOT NULL  -- microseconds since 1970, as all times here
    );
    CREATE TABLE parts (  -- one process's share of a run
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        uid TEXT NOT NULL UNIQUE,
        run INTEGER NOT NULL,
        shard INTEGER NOT NULL,
        whole INTEGER NOT NULL,
        planned INTEGER NOT NULL,  -- a blob: the cells' names
        started INTEGER NOT NULL,
        finished INTEGER,
        exit_status INTEGER
    );
    CREATE INDEX parts_by_run ON parts (run);
    CREATE TABLE cells (id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE);
    CREATE TABLE blobs (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL);
    CREATE TABLE details (  -- a result without its time and log, stored once however often it recurs
        id INTEGER PRIMARY KEY,  -- its blob
        cell INTEGER NOT NULL,
        fingerprint TEXT NOT NULL,
        runtime TEXT NOT NULL,
        status TEXT NOT NULL,
        behaviour TEXT  -- null unless the cell ran
    );
    CREATE TABLE results (
        part INTEGER NOT NULL,
        cell INTEGER NOT NULL,
        at INTEGER NOT NULL,  -- the part's start, repeated here so that an index orders a cell's results
        detail INTEGER NOT NULL,
        log INTEGER NOT NULL,  -- a blob
        millis INTEGER NOT NULL,
        PRIMARY KEY (part, cell)
    ) WITHOUT ROWID;
    CREATE INDEX results_by_cell ON results (cell, at, detail)
    """,
    """
    ALTER TABLE runs ADD COLUMN kind TEXT NOT NULL DEFAULT 'probe';
    UPDATE runs SET kind = 'matrix' WHERE command IN ('run', 'pytest');
    UPDATE runs SET kind = 'modules' WHERE command = 'check';
    -- Format 1 did not know whether a pass was the bug.
    UPDATE details SET status = 'neutral' WHERE status = 'pass';
    CREATE TABLE documents (  -- what a run says of a whole case or module
        part INTEGER NOT NULL,
        topic TEXT NOT NULL,
        name TEXT NOT NULL,
        body INTEGER NOT NULL,  -- a blob
        PRIMARY KEY (topic, part, name)
    ) WITHOUT ROWID
    """,
]


class Database:
    """One connection that threads may share. With no path, it is empty and lives in memory."""

    def __init__(self, path: Path | None, *, migrate: bool = True) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self.guarded():
            self._connection = sqlite3.connect(
                path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
            )
        try:
            if self.is_old() and migrate:
                self._migrate()
            # With a write-ahead log, a commit then survives a kill without waiting for the disk.
            self.rows("PRAGMA synchronous = NORMAL")
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> list[Any]:
        with self.guarded():
            return self._connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[object] | Mapping[str, object] = ()) -> Any:
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self, kind: str = "IMMEDIATE") -> Iterator[None]:
        with self.guarded(), self._connection:
            self._connection.execute(f"BEGIN {kind}")
            yield

    @contextmanager
    def guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF
                if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                    raise self.damaged(error) from error
                if isinstance(error, sqlite3.OperationalError):
                    raise unusable(self.path, error) from error
                raise

    def is_old(self) -> bool:
        return self._version() < len(MIGRATIONS)

    def damaged(self, cause: object) -> Fatal:
        return Fatal(
            f"The history in {self.path} is damaged: {cause}.",
            "Restore it from a copy, or move it away to start a new history.",
        )

    def _version(self) -> int:
        [(version, application, tables)] = self.rows(
            "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
            " FROM pragma_user_version, pragma_application_id"
        )
        if tables and application != APPLICATION_ID:
            raise self.damaged("it is another program's database")
        if version > len(MIGRATIONS):
            raise Fatal(
                f"The history in {self.path} has format {version}; this tfmatrix reads up to"
                f" {len(MIGRATIONS)}.",
                "Upgrade tfmatrix, or move the file away to start a new history.",
            )
        return int(version)

    def _migrate(self) -> None:
        from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_random

        # SQLite does not wait for its turn to change the journal, so runs that start together must retry.
        patiently = Retrying(
            retry=retry_if_exception_type(sqlite3.OperationalError),
            wait=wait_random(0, 0.1),
            stop=stop_after_attempt(40),
            reraise=True,
        )
        with self.guarded():
            patiently(self._connection.executescript, "PRAGMA journal_mode = WAL")
        with self.transaction():
            for step in MIGRATIONS[self._version() :]:
                for statement in step.split(";"):
                    self.rows(statement)
            self.rows(f"PRAGMA application_id = {APPLICATION_ID}")
            self.rows(f"PRAGMA user_version = {len(MIGRATIONS)}")


def unusable(path: Path | None, cause: object) -> Fatal:
    return Fatal(
        f"The history in {path} cannot be used: {cause}.",
        "Check that the disk has room and that you may write to the folder.",
        status=3,
    )

"""A round's SQLite file: its versioned schema, and a connection for each thread."""

import contextlib
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.snapshots import StoreError

# Step n takes a file from version n - 1 to n. A released step never changes: add another.
SCHEMA_STEPS = [
    [
        """CREATE TABLE round (
            settings TEXT NOT NULL,
            closed_at TEXT,
            snapshot TEXT,
            signature TEXT)""",
        """CREATE TABLE parties (
            id INTEGER PRIMARY KEY,
            name TEXT NOT NULL UNIQUE,
            token_hash TEXT UNIQUE,  -- null once it is revoked
            last_turn INTEGER NOT NULL DEFAULT 0)""",
        """CREATE TABLE uploads (
            id TEXT NOT NULL PRIMARY KEY,
            party INTEGER NOT NULL REFERENCES parties,
            number INTEGER NOT NULL,  -- counts the party's own uploads, from 1
            task TEXT NOT NULL,
            instance INTEGER NOT NULL,
            file TEXT NOT NULL,
            size INTEGER NOT NULL,
            file_name TEXT,
            idempotency_key TEXT,
            received_at TEXT NOT NULL,
            receipt TEXT NOT NULL,
            state TEXT NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'done')),
            faults INTEGER NOT NULL DEFAULT 0,  -- how often we failed to grade it
            retry_at REAL NOT NULL DEFAULT 0,
            delay TEXT,  -- why it is waiting for a retry
            final_status TEXT,  -- in the sealed snapshot
            UNIQUE (party, number),
            UNIQUE (party, idempotency_key))""",
        "CREATE INDEX uploads_by_state ON uploads (state, party, number)",
        "CREATE INDEX uploads_by_task ON uploads (party, task, instance, number)",
        "CREATE INDEX uploads_for_quota ON uploads (party, delay, size)",
        """CREATE TABLE results (
            upload TEXT NOT NULL PRIMARY KEY REFERENCES uploads,
            status TEXT NOT NULL,
            trial_file TEXT,  -- a zip of the trial's files, where parties may see them
            result TEXT NOT NULL)""",
    ],
]
_BUSY_S = 30
# Each thread has a page cache of its own, so it is kept to 128 kB. The kernel caches the file.
_SETTINGS = ("journal_mode = WAL", "synchronous = FULL", "foreign_keys = ON", "cache_size = -128")


class Database:
    """Any number of threads and processes may share the file. Raises StoreError.

    Opening it brings an older schema up to date, and refuses a newer one.
    """

    def __init__(self, file: Path) -> None:
        self._file = file
        self._local = threading.local()
        self._write_lock = threading.Lock()  # SQLite's own waiting is by sleeping and polling
        if self._version() < len(SCHEMA_STEPS):
            with self.transaction() as connection:
                for version in range(self._version(), len(SCHEMA_STEPS)):
                    for statement in SCHEMA_STEPS[version]:
                        connection.execute(statement)
                    connection.execute(f"PRAGMA user_version = {version + 1}")
        if (version := self._version()) > len(SCHEMA_STEPS):
            raise UsageError(
                f"{file} has schema {version}, and this release reads up to "
                f"{len(SCHEMA_STEPS)}; install a later Worldseal"
            )

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        """The answer to a query. A reader never waits for a writer."""
        with self._connection() as connection:
            return connection.execute(query, values).fetchall()

    def row(self, query: str, *values: object) -> sqlite3.Row | None:
        """The first row of the answer, if there is one."""
        return next(iter(self.rows(query, *values)), None)

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All of the block's changes are on disk when it ends, or none."""
        with self._write_lock, self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def _version(self) -> int:
        return int(self.rows("PRAGMA user_version")[0][0])

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if not hasattr(self._local, "connection"):
                connection = sqlite3.connect(self._file, timeout=_BUSY_S, isolation_level=None)
                connection.row_factory = sqlite3.Row
                for setting in _SETTINGS:
                    connection.execute(f"PRAGMA {setting}")
                self._local.connection = connection
            yield self._local.connection
        except sqlite3.Error as error:
            raise StoreError(f"cannot use {self._file}: {error}") from error

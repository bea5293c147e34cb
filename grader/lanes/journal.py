"""What a job has paid for or worked out so far, kept so that the same command can go on."""

import fcntl
import os
import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from worldseal.grader.errors import UsageError
from worldseal.grader.lanes.messages import Reply, TransportFault
from worldseal.snapshots import StoreError, digest

_BUSY_TIMEOUT_S = 30
_TABLES = """
CREATE TABLE IF NOT EXISTS replies (key TEXT PRIMARY KEY, lane TEXT, reply TEXT);
CREATE TABLE IF NOT EXISTS faults (key TEXT, fault TEXT);
CREATE INDEX IF NOT EXISTS faults_by_key ON faults (key);
CREATE TABLE IF NOT EXISTS failed_requests (lane TEXT, cost_usd REAL, tokens INTEGER);
CREATE TABLE IF NOT EXISTS files (key TEXT, name TEXT, data BLOB, PRIMARY KEY (key, name));
"""


def journal_path(store: Path, kind: str, job: str) -> Path:
    """Where the journal of the job with this name lies: in the store, out of sight."""
    return store / ".journals" / f"{kind}-{digest(os.fsencode(job))[:16]}.sqlite"


class Journal:
    """An SQLite file that one process writes, from any thread. Every write is synced.

    With `fresh`, an earlier journal is set aside, never deleted: it holds what was paid for.
    """

    def __init__(self, path: Path, *, fresh: bool = False) -> None:
        self.path = path
        self._lock = threading.Lock()
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            self._claim = path.with_suffix(".lock").open("w")
        except OSError as error:
            raise StoreError(f"cannot write the journal {path}: {error.strerror}") from error
        try:
            fcntl.flock(self._claim, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            self._claim.close()
            raise UsageError(f"another process is at this job already: it holds {path}") from error
        if fresh:
            aside = f"{path.stem}-until-{time.time_ns()}.sqlite"
            for suffix in ("", "-wal", "-shm"):
                if (old := path.with_name(path.name + suffix)).exists():
                    old.rename(path.with_name(aside + suffix))
        path.touch(0o600)
        self._db = sqlite3.connect(path, timeout=_BUSY_TIMEOUT_S, check_same_thread=False)
        with self._transaction() as db:
            db.executescript(f"PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; {_TABLES}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()
        self._claim.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._db:
                yield self._db
        except sqlite3.Error as error:
            raise StoreError(f"cannot use the journal {self.path}: {error}") from error

    def reply(self, key: str) -> Reply | None:
        """The reply to a request, if it ever came."""
        with self._transaction() as db:
            row = db.execute("SELECT reply FROM replies WHERE key = ?", (key,)).fetchone()
        return Reply.model_validate_json(row[0]) if row else None

    def add_reply(self, key: str, lane: str, reply: Reply) -> None:
        """Keep a reply."""
        with self._transaction() as db:
            db.execute("INSERT INTO replies VALUES (?, ?, ?)", (key, lane, reply.model_dump_json()))

    def spending(self, lane: str) -> list[tuple[float | None, int | None]]:
        """The cost and the tokens of each reply on this lane, but for refusals."""
        query = """
            SELECT json_extract(reply, '$.cost_usd'),
                   json_extract(reply, '$.input_tokens') + json_extract(reply, '$.output_tokens')
            FROM replies WHERE lane = ? AND json_extract(reply, '$.refusal') IS NULL"""
        with self._transaction() as db:
            return db.execute(query, (lane,)).fetchall()

    def failed_spending(self, lane: str) -> list[tuple[float | None, int]]:
        """The cost and the tokens of each request on this lane that brought no reply."""
        query = "SELECT cost_usd, tokens FROM failed_requests WHERE lane = ?"
        with self._transaction() as db:
            return db.execute(query, (lane,)).fetchall()

    def add_failed_spending(self, lane: str, cost_usd: float | None, tokens: int) -> None:
        """Keep what a request that failed or was refused cost."""
        with self._transaction() as db:
            db.execute("INSERT INTO failed_requests VALUES (?, ?, ?)", (lane, cost_usd, tokens))

    def faults(self, key: str) -> list[TransportFault]:
        """The faults that a request has met, in this process or before."""
        with self._transaction() as db:
            query = "SELECT fault FROM faults WHERE key = ? ORDER BY rowid"
            rows = db.execute(query, (key,)).fetchall()
        return [TransportFault.model_validate_json(fault) for (fault,) in rows]

    def add_fault(self, key: str, fault: TransportFault) -> None:
        """Keep a fault."""
        with self._transaction() as db:
            db.execute("INSERT INTO faults VALUES (?, ?)", (key, fault.model_dump_json()))

    def files(self, key: str) -> dict[str, bytes]:
        """What `add_files` kept under this key."""
        with self._transaction() as db:
            return dict(db.execute("SELECT name, data FROM files WHERE key = ?", (key,)))

    def add_files(self, key: str, files: Mapping[str, bytes]) -> None:
        """Keep all of these under the key, or none, in place of what it had."""
        with self._transaction() as db:
            db.execute("DELETE FROM files WHERE key = ?", (key,))
            rows = ((key, name, data) for name, data in files.items())
            db.executemany("INSERT INTO files VALUES (?, ?, ?)", rows)

"""Grades a round's uploads for feedback, taking the parties in turn.

The queue is the table `uploads`. A result and the state `done` are written in one transaction, so
whenever the process dies, an upload either has its one result or is graded after the next start.
"""

import json
import sqlite3
import threading
import time
from collections.abc import Callable
from typing import Self, TypeVar

from worldseal.grader.engine.grader import Grader
from worldseal.grader.engine.trial import OUR_FAULT, TrialRequest, TrialResult
from worldseal.grader.service import results
from worldseal.grader.service.rounds import PUBLIC_PAGE_SEED, Round
from worldseal.snapshots import StoreError

_T = TypeVar("_T")

LONGEST_RETRY_S = 120
_POLL_S = 1.0
# The oldest upload that is due, of the party whose last turn is longest ago.
_NEXT = """SELECT u.id, u.party, p.name, u.number, u.task, u.instance, u.file, u.faults
    FROM parties p CROSS JOIN uploads u ON u.rowid = (
        SELECT rowid FROM uploads WHERE state = 'queued' AND party = p.id AND retry_at <= ?
        ORDER BY number LIMIT 1)
    ORDER BY p.last_turn, u.rowid LIMIT 1"""


class GradingQueue:
    """Runs a thread for each of the grader's jobs, within its `with` block.

    `on_graded` gets each status and the seconds taken; a fault of ours has the status `fault`.
    """

    def __init__(
        self,
        round_: Round,
        grader: Grader,
        say: Callable[[str], None],
        on_graded: Callable[[str, float], None] = lambda status, seconds: None,
    ) -> None:
        self._round, self._grader, self._say, self._on_graded = round_, grader, say, on_graded
        self._stopping, self._arrived = threading.Event(), threading.Event()
        self._turn_lock = threading.Lock()
        self._recovered = False
        self._threads = [threading.Thread(target=self._work) for _ in range(grader.jobs)]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._arrived.set()
        self._grader.stop()
        for thread in self._threads:
            thread.join()

    def notify(self) -> None:
        """Say that an upload has arrived."""
        self._arrived.set()

    def _work(self) -> None:
        while not self._stopping.is_set():
            if upload := self._until_written(self._take_next):
                self._grade(upload)
            else:
                self._arrived.wait(_POLL_S)

    def _take_next(self) -> sqlite3.Row | None:
        database = self._round.database
        with self._turn_lock:
            if not self._recovered:
                with database.transaction() as connection:
                    connection.execute(
                        "UPDATE uploads SET state = 'queued', retry_at = 0 WHERE state != 'done'"
                    )
                self._recovered = True
            self._arrived.clear()
            if self._stopping.is_set() or not (upload := database.row(_NEXT, time.time())):
                return None
            with database.transaction() as connection:
                connection.execute(
                    "UPDATE uploads SET state = 'running' WHERE id = ?", (upload["id"],)
                )
                connection.execute(
                    "UPDATE parties SET last_turn = (SELECT max(last_turn) + 1 FROM parties) "
                    "WHERE id = ?",
                    (upload["party"],),
                )
            self._arrived.set()  # there may be more, for a thread that is idle
            return upload

    def _grade(self, upload: sqlite3.Row) -> None:
        label = f"upload {upload['number']} of {upload['name']} on {upload['task']}"
        started = time.monotonic()
        try:
            instance = self._round.instance(upload["task"], upload["instance"])
            data = self._round.files.read(upload["file"])
            request = TrialRequest(self._round.pack, instance, data, PUBLIC_PAGE_SEED)
            result = self._grader.submit_request(request).result()
            if result.status == "cancelled":
                self._until_written(lambda: self._put_back(upload, None))
                return
            if not result.verdict.is_lost:
                self._until_written(lambda: self._finish(upload, result))
                self._on_graded(result.status, time.monotonic() - started)
                self._say(f"{label}: {result.status}")
                return
            cause = result.attempts[-1].error
        except Exception as error:  # a bug or a damaged file must not end this thread
            cause = repr(error)
        self._until_written(lambda: self._put_back(upload, OUR_FAULT))
        self._on_graded("fault", time.monotonic() - started)
        self._say(f"{label}: our fault, so it will be tried again: {cause}")

    def _finish(self, upload: sqlite3.Row, result: TrialResult) -> None:
        trial_file = None
        if self._round.settings.feedback == "full":
            trial_file = self._round.files.add(results.zipped(result.files))
        with self._round.database.transaction() as connection:
            connection.execute(
                "INSERT OR IGNORE INTO results (upload, status, trial_file, result) "
                "VALUES (?, ?, ?, ?)",
                (upload["id"], result.status, trial_file, json.dumps(results.as_json(result))),
            )
            connection.execute(
                "UPDATE uploads SET state = 'done', delay = NULL WHERE id = ?", (upload["id"],)
            )

    def _put_back(self, upload: sqlite3.Row, fault: str | None) -> None:
        """After a fault, it waits twice as long each time."""
        wait_s = min(2 ** min(upload["faults"], 10), LONGEST_RETRY_S) if fault else 0
        with self._round.database.transaction() as connection:
            connection.execute(
                "UPDATE uploads SET state = 'queued', faults = faults + ?, retry_at = ?, "
                "delay = coalesce(?, delay) WHERE id = ?",
                (bool(fault), time.time() + wait_s, fault, upload["id"]),
            )

    def _until_written(self, write: Callable[[], _T]) -> _T | None:
        """Repeat a write until the disk has room for it, or the queue stops."""
        reported = False
        while True:
            try:
                return write()
            except StoreError as error:
                if not reported:
                    self._say(f"grading waits until the round can be written: {error}")
                reported = True
            if self._stopping.wait(_POLL_S):
                return None

"""What a run says as it goes: counts and faults, and nothing of who is ahead."""

import time
from collections.abc import Callable

from worldseal.grader.engine.events import TrialFinished
from worldseal.grader.engine.progress import BatchProgress
from worldseal.grader.engine.trial import TrialResult

_EVERY_S = 5


class Progress(BatchProgress):
    """Counts trials, from any thread."""

    def __init__(self, total: int, say: Callable[[str], None]) -> None:
        super().__init__(say, total)
        self._retries = self._lost = 0
        self._counts_said_at = 0.0
        self._causes: set[tuple[str, str | None]] = set()

    def _on_finished(self, event: TrialFinished) -> None:
        """A trial with repair is graded several times, so it is counted by `add`."""

    def add(self, lane: str, task: str, done: TrialResult, retries: int) -> None:
        """Count a trial. Each cause of a fault is named once for a lane."""
        if done.verdict.status == "cancelled":
            return
        with self._lock:
            self._count(reused=any(attempt.reused for attempt in done.attempts))
            self._show()
            self._retries += retries
            if done.verdict.is_lost:
                self._lost += 1
                if (cause := (lane, done.verdict.reason)) not in self._causes:
                    self._causes.add(cause)
                    self._say(f"{lane} on {task}: not scored: {done.attempts[-1].error}")
            if self._done == self._total or time.monotonic() - self._counts_said_at >= _EVERY_S:
                self._counts_said_at = time.monotonic()
                self._say(
                    f"[{self._done}/{self._total}] trials done; requests retried: {self._retries}; "
                    f"trials lost to faults: {self._lost}"
                )

"""How far a batch of trials has come: lines of text, and a status for a live display."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol, runtime_checkable

from worldseal.grader.engine.events import Event, Notice, TrialFinished, TrialPhase, TrialStarted

_LINE_EVERY_S = 30


@dataclass(frozen=True)
class RunningTrial:
    """`started` is on the monotonic clock."""

    label: str
    phase: str
    started: float


@dataclass(frozen=True)
class BatchStatus:
    """`expected_end` is on the monotonic clock, and None until a trial has been run."""

    done: int
    total: int
    running: tuple[RunningTrial, ...]
    expected_end: float | None


@runtime_checkable
class LiveDisplay(Protocol):
    """What a `progress` function also is if it can keep a status on screen."""

    def show(self, status: BatchStatus) -> None:
        """Replace the status."""


class BatchProgress:
    """An `on_event` that says each notice, and follows `total` trials.

    If `say` is no LiveDisplay, a long trial gets a line with its phase every half minute.
    """

    def __init__(self, say: Callable[[str], None], total: int) -> None:
        self._say, self._total = say, total
        self._display = say if isinstance(say, LiveDisplay) else None
        self._lock = threading.Lock()
        self._running: dict[int, RunningTrial] = {}  # by the id of its request
        self._said_at: dict[int, float] = {}
        self._began, self._done, self._reused = time.monotonic(), 0, 0
        self._expected_end: float | None = None

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._say(event.text)
            return
        key, now = id(event.request), time.monotonic()
        with self._lock:
            if isinstance(event, TrialStarted):
                self._running[key] = RunningTrial(event.request.label, "starting", now)
                self._said_at[key] = now
            elif isinstance(event, TrialPhase):
                trial = self._running[key] = replace(self._running[key], phase=event.phase)
                if not self._display and now - self._said_at[key] >= _LINE_EVERY_S:
                    self._said_at[key] = now
                    self._say(f"{trial.label}: {trial.phase}, after {now - trial.started:.0f} s")
            else:
                del self._running[key], self._said_at[key]
                if event.result.status != "cancelled":
                    self._on_finished(event)
            self._show()

    def _on_finished(self, event: TrialFinished) -> None:
        """Count the trial, and say how it ended."""
        verdict, last = event.result.verdict, event.result.attempts[-1]
        self._count(reused=bool(last.reused))
        failed = [check.id for check in verdict.checks if check.required and check.passed is False]
        why = last.error or verdict.reason or ", ".join(failed)
        self._say(
            f"[{self._done}/{self._total}] {event.request.label}: {verdict.status}"
            + f" ({why})" * bool(why)
            + f" in {last.wall_s:.1f} s"
            + ", from earlier evidence (--fresh runs it again)" * bool(last.reused)
        )

    def _count(self, *, reused: bool) -> None:
        now = time.monotonic()
        self._done += 1
        self._reused += reused  # these took no time
        if were_run := self._done - self._reused:
            self._expected_end = now + (now - self._began) / were_run * (self._total - self._done)

    def _show(self) -> None:
        if self._display:
            running = tuple(self._running.values())
            self._display.show(BatchStatus(self._done, self._total, running, self._expected_end))

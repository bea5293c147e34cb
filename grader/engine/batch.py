"""A batch of trials on a Grader, with flat memory and a line of progress for each."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

from worldseal.grader.engine.events import Event, Notice, TrialFinished
from worldseal.grader.engine.grader import Grader

_T = TypeVar("_T")


def for_each(
    grader: Grader,
    items: Iterable[_T],
    work: Callable[[_T], None],
    on_interrupt: Callable[[], None] | None = None,
) -> None:
    """Call `work` on each item, from as many threads as the grader has jobs.

    KeyboardInterrupt stops the grader. It is raised again, unless there is an `on_interrupt`: then
    the remaining items are still worked through, and their trials come back cancelled.
    """
    queue, lock, abandoned = iter(items), threading.Lock(), threading.Event()

    def take_items() -> None:
        while not abandoned.is_set():
            with lock:
                taken = list(itertools.islice(queue, 1))
            if not taken:
                return
            work(taken[0])

    with ThreadPoolExecutor(grader.jobs) as pool:
        try:
            threads = [pool.submit(take_items) for _ in range(grader.jobs)]
            try:
                done, _ = wait(threads, return_when=FIRST_EXCEPTION)
            except KeyboardInterrupt:
                if on_interrupt is None:
                    raise
                grader.stop()
                on_interrupt()
                done, _ = wait(threads, return_when=FIRST_EXCEPTION)
            for thread in done:
                thread.result()
        except BaseException:
            abandoned.set()
            grader.stop()
            raise


class ProgressLines:
    """An `on_event` that says each notice, and how each of `total` trials ended."""

    def __init__(self, say: Callable[[str], None], total: int) -> None:
        self._say, self._total, self._finished = say, total, itertools.count(1)

    def __call__(self, event: Event) -> None:
        if isinstance(event, Notice):
            self._say(event.text)
        elif isinstance(event, TrialFinished) and event.result.status != "cancelled":
            verdict, last = event.result.verdict, event.result.attempts[-1]
            failed = [c.id for c in verdict.checks if c.required and c.passed is False]
            why = last.error or verdict.reason or ", ".join(failed)
            self._say(
                f"[{next(self._finished)}/{self._total}] {event.request.label}: {verdict.status}"
                + f" ({why})" * bool(why)
                + f" in {last.wall_s:.1f} s"
                + ", from earlier evidence (--fresh runs it again)" * bool(last.reused)
            )

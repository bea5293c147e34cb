"""A batch of trials on a Grader, with flat memory."""

import itertools
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from typing import TypeVar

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

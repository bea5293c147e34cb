"""Cold runs that need nothing more from the scout, made beside it where a core is free."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import replace
from typing import Self, TypeVar

from worldseal.sandbox.phase import announce
from worldseal.sandbox.run import Runner
from worldseal.sandbox.shadows import ShadowRequests

Result = TypeVar("Result")

_POLL_S = 0.1


class SideRuns:
    """They go one at a time, and leaving the block cancels them.

    They share nothing that changes with the other runs, so it makes no difference when they run.
    """

    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._stop = threading.Event()
        self._pool = ThreadPoolExecutor(1, thread_name_prefix="side-runs")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._pool.shutdown(cancel_futures=True)

    def begin(self, work: Callable[[Runner], Result], phase: str) -> Callable[[], Result]:
        """Returns a function that finishes the work, and raises what it raised.

        Unless that function is called, nothing that the page did in these runs counts.
        """
        runner = self._runner
        own = replace(runner, site=runner.site.unvisited(), shadows=ShadowRequests())
        beside = replace(own, setup=replace(runner.setup, stop=self._stop))
        started = self._pool.submit(work, beside) if runner.setup.spare_core else None

        def finish() -> Result:
            if started is None or started.cancel():
                result = work(own)
            else:
                while wait([started], _POLL_S).not_done:
                    announce(phase)
                    if runner.setup.stop.is_set():
                        self._stop.set()
                result = started.result()
            runner.site.add_requests_of(own.site)
            return result

        return finish

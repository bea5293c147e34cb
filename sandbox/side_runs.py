"""The probes' cold runs that need nothing from the scout, beside it where a core is free."""

import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from worldseal.sandbox.phase import announce
from worldseal.sandbox.probes.base import Probe
from worldseal.sandbox.run import Runner
from worldseal.sandbox.shadows import ShadowRequests

_POLL_S = 0.1


@contextmanager
def side_runs(runner: Runner, probes: Collection[Probe[Any]]) -> Iterator[Callable[[], None]]:
    """Yields a function that finishes them, and raises what they raised. Leaving cancels them.

    They share nothing that changes with the other runs, so it makes no difference when they run.
    """
    site = runner.site.unvisited()

    def make(stop: threading.Event) -> None:
        setup = replace(runner.setup, stop=stop)
        own = replace(runner, setup=setup, site=site, shadows=ShadowRequests())
        for probe in probes:
            probe.run_apart(own)

    stop = threading.Event()
    with ThreadPoolExecutor(1, thread_name_prefix="side-runs") as pool:
        started = pool.submit(make, stop) if runner.setup.spare_core else None

        def finish() -> None:
            if started is None:
                make(runner.setup.stop)
            else:
                while wait([started], _POLL_S).not_done:
                    announce("giving input")
                    if runner.setup.stop.is_set():
                        stop.set()
                started.result()
            runner.site.add_requests_of(site)

        try:
            yield finish
        finally:
            stop.set()

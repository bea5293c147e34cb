"""Running a scheduler or a worker: Dask's own, with TLS required and no page on the network."""

import asyncio
import contextlib
from collections.abc import Callable
from typing import Any

import dask.config
from distributed import Scheduler, Security, Worker

from worldseal.grader.engine.cluster import worker
from worldseal.sandbox.errors import InfrastructureError

_JOIN_S = 60
# Dask always opens an HTTP port, with no authentication. This one is local, and serves nothing.
_NO_PAGES = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
}


def serve_scheduler(address: str, security: Security, started: Callable[[str], None]) -> None:
    """Until it is interrupted. `started` gets the address at which it listens."""
    # The client retries a trial whose worker died, so that every attempt is sealed.
    settings = {"host": address, "allowed_failures": 0, **_NO_PAGES}
    _serve(lambda: Scheduler(security=security, **settings), started)


def serve_worker(
    scheduler: str,
    listen: str | None,
    threads: int,
    security: Security,
    started: Callable[[str], None],
) -> None:
    """Until it is interrupted, or its scheduler ends."""
    settings = {"nthreads": threads, "host": listen, "death_timeout": _JOIN_S, **_NO_PAGES}
    # Each sandbox has a memory cap of its own.
    _serve(lambda: Worker(scheduler, security=security, memory_limit=0, **settings), started)


def _serve(make: Callable[[], Any], started: Callable[[str], None]) -> None:
    async def main() -> None:
        async with make() as node:
            try:
                started(node.address)
                await node.finished()
            finally:
                worker.stop()

    try:
        with dask.config.set(_SETTINGS), contextlib.suppress(KeyboardInterrupt):
            asyncio.run(main())
    except (RuntimeError, OSError) as error:
        raise InfrastructureError(f"it did not start: {error.__cause__ or error}") from error

"""A client's connection to the scheduler."""

import contextlib
import logging
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

import dask.config
from distributed import Client, Security

from worldseal.grader.cluster import worker

CONNECT_S = 20
_FAREWELL_S = 5


class Link:
    """Dask's failures come as exceptions of many kinds, which the callers put down to us."""

    def __init__(self, address: str, security: Security, session: worker.Session) -> None:
        # Whatever Dask would log here, we report once and in our own words.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "32MB"})
        self._session = session
        self._client = Client(
            address,
            security=security,
            timeout=CONNECT_S,
            set_as_default=False,
            direct_to_workers=False,
        )

    def workers(self) -> dict[str, int]:
        """The address of each worker, and how many trials it runs side by side."""
        return dict(self._client.nthreads())

    def ask(self, address: str, function: Callable[..., Any], *arguments: object) -> Future[Any]:
        """Have that worker, and no other, call a function with the session and these arguments."""
        executor = self._client.get_executor(workers=[address], pure=False)
        future: Future[Any] = executor.submit(function, self._session, *arguments)
        return future

    def close(self) -> None:
        """Stop the session's trials, if the cluster can still be told."""
        with contextlib.suppress(Exception):
            self._client.run(
                worker.dismiss, self._session.id, on_error="ignore", callback_timeout=_FAREWELL_S
            )
        with contextlib.suppress(Exception):
            self._client.close(timeout=_FAREWELL_S)

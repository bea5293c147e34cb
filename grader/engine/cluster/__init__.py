"""Trials on many machines, through Dask distributed. See docs/cluster.md.

Only the modules inside this package import Dask, so the rest works without the extra.
"""

import secrets
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

from worldseal.grader.engine.executor import TrialExecutor
from worldseal.grader.errors import UsageError
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.chromium import Rasteriser

# The default for `jobs`. A job only waits for a worker's thread, so the workers set the pace.
JOBS = 128


def require_extra() -> None:
    """Raises UsageError unless Dask is installed."""
    if not all(map(find_spec, ("distributed", "cryptography"))):
        raise UsageError("a cluster needs the extra: pip install 'worldseal[cluster]'")


def connect(
    scheduler: str,
    tls: str | Path | None,
    sandbox: isolation.Kind,
    rasteriser: Rasteriser,
    draws: bool,
    say: Callable[[str], None],
) -> TrialExecutor:
    """An executor on the workers of a scheduler. Unless it `draws`, they need no sandbox."""
    require_extra()
    from worldseal.grader.engine.cluster import executor, security, worker

    address, credentials = security.tls_address(scheduler), security.load(tls, "client")
    session = worker.Session(secrets.token_hex(16), sandbox, rasteriser, draws)
    return executor.ClusterExecutor(address, credentials, session, say)

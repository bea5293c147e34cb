"""Trials on many machines, through Dask distributed. See docs/cluster.md.

Only the modules inside this package import Dask, so the rest works without the extra.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.grader.trial import Bench
from worldseal.packs import Pack
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

# The default for `jobs`. A job only waits for a worker's thread, so the workers set the pace.
JOBS = 128


def require_extra() -> None:
    """Raises UsageError unless Dask is installed."""
    if not all(map(find_spec, ("distributed", "cryptography"))):
        raise UsageError("a cluster needs the extra: pip install 'worldseal[cluster]'")


@contextmanager
def open_bench(
    packs: Iterable[Pack],
    sandbox: Kind,
    rasteriser: Rasteriser,
    say: Callable[[str], None],
    scheduler: str | None,
    tls: str | Path | None,
) -> Iterator[Bench]:
    """Where trials of these packs run: on the workers of `scheduler`, or with none, here."""
    if scheduler is None:
        yield Bench(sandbox, rasteriser, say)
        return
    require_extra()
    from worldseal.grader.cluster import security
    from worldseal.grader.cluster.bench import ClusterBench

    address, credentials = security.tls_address(scheduler), security.load(tls, "client")
    draws = any(pack.manifest.kind != "plan" for pack in packs)
    with closing(ClusterBench(sandbox, rasteriser, say, address, credentials, draws)) as bench:
        yield bench

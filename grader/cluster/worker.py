"""What a client asks of a worker. Any Dask worker with Worldseal installed can answer."""

import json
import logging
import threading
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from worldseal.grader import verifier
from worldseal.grader.trial import Bench, Outcome
from worldseal.packs import Pack, pack_from_files
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.isolation import Kind

Profile = dict[str, Any]

_MAX_SESSIONS = 64  # a client that was killed never dismisses its own
_benches: dict[str, Bench] = {}
_lock = threading.Lock()
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    """One client's grading. Each proves the sandbox anew, so an upgrade is never missed."""

    id: str
    sandbox: Kind
    rasteriser: Rasteriser
    draws: bool


@dataclass(frozen=True)
class Order:
    """One trial. It brings all that it needs, so a worker shares no folder with its client."""

    packed: bytes
    task: str
    task_seed: str | None
    data: bytes | None
    seed: str
    rungs: tuple[str, ...] | None


def packed(pack: Pack) -> bytes:
    """A pack's files, for an order."""
    return zlib.compress(json.dumps(pack.files).encode())


def profile_of(bench: Bench) -> Profile:
    """All that must be equal on two machines for a trial to get one id on both."""
    code = verifier.describe()
    drawn_by = bench.environment.model_dump() if bench.environment else {}
    return {"verifier": f"{code['version']} {code['digest']}", **code["libraries"], **drawn_by}


def introduce(session: Session) -> tuple[Profile, dict[str, Any]]:
    """This worker's profile and its machine. Raises InfrastructureError if it cannot draw."""
    bench = _bench(session)
    return profile_of(bench), bench.describe()


def grade(session: Session, profile: Profile, order: Order) -> Outcome:
    """Run a trial, unless this is another worker than the one that was admitted here."""
    bench, pack = _bench(session), _unpacked(order.packed)
    if profile_of(bench) != profile:
        raise InfrastructureError("its environment has changed")
    posed = pack.pose(order.task, order.task_seed)
    return bench.run(pack, posed, order.data, order.seed, rungs=order.rungs)


def dismiss(session_id: str | None = None) -> None:
    """Stop the trials of one session, or of all."""
    with _lock:
        for name in [name for name in _benches if session_id in (None, name)]:
            _benches.pop(name).stop.set()


def _bench(session: Session) -> Bench:
    with _lock:
        known = _benches.pop(session.id, None)
        bench = _benches[session.id] = known or Bench(
            session.sandbox, session.rasteriser, _log.info
        )
        if len(_benches) > _MAX_SESSIONS:
            del _benches[next(iter(_benches))]
    if session.draws:
        bench.prove()
    return bench


@lru_cache(maxsize=16)
def _unpacked(data: bytes) -> Pack:
    return pack_from_files(json.loads(zlib.decompress(data)))

"""What a client asks of a worker. Any Dask worker with Worldseal installed can answer."""

import json
import logging
import threading
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from distributed import get_worker

from worldseal.grader import verifier
from worldseal.grader.engine.local import LocalExecutor
from worldseal.grader.engine.trial import TrialRequest, TrialResult, error_text
from worldseal.packs import Pack, pack_from_files
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.errors import Cancelled, InfrastructureError
from worldseal.sandbox.evidence import Environment

Profile = dict[str, Any]

_running: dict[str, threading.Event] = {}
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Session:
    """One client's Grader. Each proves the sandbox anew, so an upgrade is never missed."""

    id: str
    sandbox: isolation.Kind
    rasteriser: Rasteriser
    draws: bool


@dataclass(frozen=True)
class RemoteTrial:
    """One attempt. It brings all that it needs, so a worker shares no folder with its client."""

    key: str
    packed: bytes
    task: str
    task_seed: str | None
    data: bytes
    seed: str
    rungs: tuple[str, ...] | None


def packed(pack: Pack) -> bytes:
    """A pack's files, compressed for the trip."""
    return zlib.compress(json.dumps(pack.files).encode())


def profile_of(environment: Environment | None) -> Profile:
    """All that must be equal on two machines for a trial to get one id on both."""
    code = verifier.describe()
    drawn_by = environment.model_dump() if environment else {}
    return {"verifier": f"{code['version']} {code['digest']}", **code["libraries"], **drawn_by}


def introduce(session: Session) -> tuple[Profile, dict[str, Any]]:
    """This worker's profile and its machine. Raises InfrastructureError if it cannot draw."""
    executor = _executor(session)
    if session.draws:
        executor.prove(threading.Event())
    return profile_of(executor.environment), executor.describe()


def attempt(
    session: Session, profile: Profile, trial: RemoteTrial
) -> tuple[str, TrialResult | str]:
    """This worker's address, and the trial's result or why the worker failed to run it."""
    address = get_worker().address
    stop = _running[trial.key] = threading.Event()
    try:
        if introduce(session)[0] != profile:
            return address, "its environment has changed"
        pack = _unpacked(trial.packed)
        instance = pack.pose(trial.task, trial.task_seed)
        request = TrialRequest(pack, instance, trial.data, trial.seed, trial.rungs)
        return address, _executor(session).attempt(request, stop, set())
    except Cancelled:
        return address, "it was shut down"
    except (InfrastructureError, OSError) as error:
        return address, error_text(error)
    finally:
        del _running[trial.key]


def stop(key: str | None = None) -> None:
    """Stop the trial with this key, or all."""
    for running, event in _running.copy().items():
        if key in (None, running):
            event.set()


@lru_cache(maxsize=64)
def _executor(session: Session) -> LocalExecutor:
    return LocalExecutor(session.sandbox, session.rasteriser, _log.info)


@lru_cache(maxsize=16)
def _unpacked(data: bytes) -> Pack:
    return pack_from_files(json.loads(zlib.decompress(data)))

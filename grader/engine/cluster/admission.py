"""Which workers a Grader may use: those on which a trial gets the same id as here."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from worldseal.grader.engine.cluster.worker import Profile
from worldseal.sandbox.errors import Cancelled, Unavailable

PATIENCE_S = 30
POLL_S = 0.25

Introduction = Future[tuple[Profile, dict[str, Any]]]


@dataclass
class _Worker:
    """It is being examined until it is either `admitted` or has a `refusal`."""

    threads: int
    introduction: Introduction
    admitted: bool = False
    refusal: str | None = None


class Admission:
    """Admits the workers whose profile is the `standard`. Safe to share between threads."""

    def __init__(self, say: Callable[[str], None]) -> None:
        self.standard: Profile = {}
        self.machines: list[dict[str, Any]] = []
        self.failure: str | None = None
        self._say = say
        self._workers: dict[str, _Worker] = {}
        self._changed = threading.Condition()
        self._none_usable_since: float | None = None
        self._under_way = 0

    def update(
        self, present: Mapping[str, int], introduce: Callable[[str], Introduction], own: Profile
    ) -> None:
        """Note who is there, with how many threads. What the client's `own` profile lacks, most
        workers decide."""
        new = {
            at: _Worker(n, introduce(at)) for at, n in present.items() if at not in self._workers
        }
        with self._changed:
            for address in self._workers.keys() - present.keys():
                del self._workers[address]
                self._say(f"the worker {address} has left")
            self._workers |= new
            waiting = {at: w for at, w in self._workers.items() if not (w.admitted or w.refusal)}
            answered = {at: w for at, w in waiting.items() if w.introduction.done()}
            if self.standard or len(answered) == len(waiting):
                self.standard = self.standard or _most_common([*answered.values()], own)
                for address, worker in answered.items():
                    self._examine(address, worker, self.standard or own)
            if any(not worker.refusal for worker in self._workers.values()):
                self._none_usable_since = None
            elif self._none_usable_since is None:
                self._none_usable_since = time.monotonic()
                self._say(f"no worker can be used; waiting up to {PATIENCE_S} s for one")
            self._changed.notify_all()

    def refuse(self, address: str, why: str) -> None:
        """Give this worker no more trials."""
        with self._changed:
            if (worker := self._workers.get(address)) and not worker.refusal:
                self._say(f"refused the worker {address}: {why}")
                worker.admitted, worker.refusal = False, why

    def admitted(self) -> dict[str, int]:
        """The threads of each admitted worker, by its address."""
        with self._changed:
            return {at: worker.threads for at, worker in self._workers.items() if worker.admitted}

    def acquire(self, stop: threading.Event) -> set[str]:
        """Wait until the admitted workers have a thread to spare, and return their addresses.

        Dask chooses among them. A trial is held back till now so that a late worker can have it.
        """
        with self._changed:
            while not stop.is_set():
                if self.failure:
                    raise Unavailable(self.failure)
                if self._under_way < sum((admitted := self.admitted()).values()):
                    self._under_way += 1
                    return set(admitted)
                since = self._none_usable_since
                if since and time.monotonic() - since > PATIENCE_S:
                    causes = sorted({str(worker.refusal) for worker in self._workers.values()})
                    refused = f"every worker was refused: {'; '.join(causes)}"
                    raise Unavailable(refused if causes else "the scheduler has no worker")
                self._changed.wait(POLL_S)
        raise Cancelled

    def release(self) -> None:
        """Give back what `acquire` took."""
        with self._changed:
            self._under_way -= 1
            self._changed.notify()

    def _examine(self, address: str, worker: _Worker, standard: Profile) -> None:
        if (cause := _failure(worker.introduction)) is not None:
            self.refuse(address, f"it cannot run trials ({cause})")
            return
        profile, machine = worker.introduction.result()
        if differences := [
            f"its {key} is {profile.get(key)}, not {value}"
            for key, value in standard.items()
            if profile.get(key) != value
        ]:
            self.refuse(address, f"its environment differs: {'; '.join(differences)}")
            return
        worker.admitted = True
        self.machines.append({**machine, "threads": worker.threads})
        self._say(f"admitted the worker {address}, for {worker.threads} at a time")


def _failure(future: Introduction) -> str | None:
    if future.cancelled():
        return "it did not answer"
    return None if (error := future.exception()) is None else str(error) or repr(error)


def _most_common(workers: list[_Worker], own: Profile) -> Profile:
    """Of the profiles that agree with the client's own, the commonest; empty if there is none."""
    profiles = (w.introduction.result()[0] for w in workers if not _failure(w.introduction))
    votes = Counter(tuple(p.items()) for p in profiles if own.items() <= p.items())
    return dict(max(sorted(votes), key=votes.__getitem__, default=()))

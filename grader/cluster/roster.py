"""Which workers a grading may use, and which of them has a free thread."""

import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from worldseal.grader.cluster.worker import Profile
from worldseal.sandbox.errors import Cancelled, Unavailable

PATIENCE_S = 30
POLL_S = 0.25

Introduction = Future[tuple[Profile, dict[str, Any]]]


@dataclass(eq=False)
class Member:
    """A worker. It is being examined until it is either `admitted` or has a `refusal`."""

    address: str
    threads: int
    introduction: Introduction
    admitted: bool = False
    refusal: str | None = None
    gone: bool = False
    busy: int = 0


class Roster:
    """Admits the workers whose profile is the `standard`. Safe to share between threads."""

    def __init__(self, stop: threading.Event, say: Callable[[str], None]) -> None:
        self.standard: Profile = {}
        self.machines: list[dict[str, Any]] = []
        self.failure: str | None = None
        self._stop, self._say = stop, say
        self._members: dict[str, Member] = {}
        self._changed = threading.Condition()
        self._deserted_at: float | None = None

    def update(
        self, present: Mapping[str, int], introduce: Callable[[str], Introduction], own: Profile
    ) -> None:
        """Take note of who is there. What the client's `own` profile lacks, most workers decide."""
        fresh = {
            at: Member(at, present[at], introduce(at)) for at in present if at not in self._members
        }
        with self._changed:
            for address in self._members.keys() - present.keys():
                self._members.pop(address).gone = True
                self._say(f"the worker {address} has left")
            self._members |= fresh
            waiting = [m for m in self._members.values() if not (m.admitted or m.refusal)]
            answered = [m for m in waiting if m.introduction.done()]
            if self.standard or len(answered) == len(waiting):
                self.standard = self.standard or _most_common(answered, own)
                for member in answered:
                    self._examine(member, self.standard or own)
            if any(not member.refusal for member in self._members.values()):
                self._deserted_at = None
            elif self._deserted_at is None:
                self._deserted_at = time.monotonic()
                self._say(f"no worker can be used; waiting up to {PATIENCE_S} s for one")
            self._changed.notify_all()

    def refuse(self, member: Member, why: str) -> None:
        """Give this worker no more trials."""
        with self._changed:
            if not member.refusal:
                self._say(f"refused the worker {member.address}: {why}")
            member.admitted, member.refusal = False, why

    def others(self, tried: Collection[Member]) -> list[Member]:
        """The admitted workers besides these."""
        with self._changed:
            return [one for one in self._members.values() if one.admitted and one not in tried]

    def take(self, tried: Collection[Member] = ()) -> Member:
        """Wait for a free thread, on a worker not yet tried if there is one. Then `release` it."""
        with self._changed:
            while not self._stop.is_set():
                if self.failure:
                    raise Unavailable(self.failure)
                usable = self.others(tried) or self.others(())
                if free := [one for one in usable if one.busy < one.threads]:
                    member = min(free, key=lambda one: one.busy / one.threads)
                    member.busy += 1
                    return member
                if self._deserted_at and time.monotonic() - self._deserted_at > PATIENCE_S:
                    causes = sorted({str(one.refusal) for one in self._members.values()})
                    refused = f"every worker was refused: {'; '.join(causes)}"
                    raise Unavailable(refused if causes else "the scheduler has no worker")
                self._changed.wait(POLL_S)
        raise Cancelled

    def release(self, member: Member) -> None:
        """Free a thread that was taken."""
        with self._changed:
            member.busy -= 1
            self._changed.notify()

    def _examine(self, member: Member, standard: Profile) -> None:
        if (cause := _failure(member.introduction)) is not None:
            self.refuse(member, f"it cannot run trials ({cause})")
            return
        profile, machine = member.introduction.result()
        if differences := [
            f"its {key} is {profile.get(key)}, not {value}"
            for key, value in standard.items()
            if profile.get(key) != value
        ]:
            self.refuse(member, f"its environment differs: {'; '.join(differences)}")
            return
        member.admitted = True
        self.machines.append({**machine, "threads": member.threads})
        self._say(f"admitted the worker {member.address}, for {member.threads} at a time")


def _failure(future: Introduction) -> str | None:
    if future.cancelled():
        return "it did not answer"
    return None if (error := future.exception()) is None else str(error) or repr(error)


def _most_common(members: list[Member], own: Profile) -> Profile:
    """Of the profiles that agree with the client's own, the commonest; empty if there is none."""
    profiles = (m.introduction.result()[0] for m in members if not _failure(m.introduction))
    votes = Counter(tuple(one.items()) for one in profiles if own.items() <= one.items())
    return dict(max(sorted(votes), key=votes.__getitem__, default=()))

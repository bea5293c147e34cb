"""The bench whose trials run on workers. Reading submissions and sealing stay with the client."""

import contextlib
import json
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import wait
from dataclasses import replace
from pathlib import Path
from typing import Any

from distributed import Security

from worldseal.grader import submissions
from worldseal.grader.cluster import worker
from worldseal.grader.cluster.link import Link
from worldseal.grader.cluster.roster import POLL_S, Member, Roster
from worldseal.grader.results import Attempt
from worldseal.grader.reuse import Shelf
from worldseal.grader.trial import ATTEMPTS, Bench, Outcome, given_up
from worldseal.packs import Pack, TaskInstance
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.errors import Cancelled, InfrastructureError, Unavailable
from worldseal.sandbox.evidence import Environment
from worldseal.sandbox.isolation import Kind

_CLOSE_S = 12


class ClusterBench(Bench):
    """Connects in the background: a cluster out of reach blocks trials, as a sandbox would."""

    def __init__(
        self,
        kind: Kind,
        rasteriser: Rasteriser,
        say: Callable[[str], None],
        address: str,
        security: Security,
        draws: bool,
    ) -> None:
        super().__init__(kind, rasteriser, say)
        self._session = worker.Session(secrets.token_hex(16), kind, rasteriser, draws)
        self._roster = Roster(self.stop, say)
        self._link: Link | None = None
        self._packed: dict[str, bytes] = {}
        self._libraries: dict[str, tuple[str | None, str | None]] = {}
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, args=(address, security), daemon=True)
        self._watcher.start()

    def prove(self) -> None:
        self._roster.release(self._take([]))

    def run(
        self,
        pack: Pack,
        posed: TaskInstance,
        source: Path | bytes | None,
        seed: str,
        *,
        rungs: tuple[str, ...] | None = None,
        shelf: Shelf | None = None,
    ) -> Outcome:
        """A trial that fails on one worker goes to another. No evidence is reused."""
        if pack.digest not in self._packed:
            self._packed[pack.digest] = worker.packed(pack)
        attempts: list[Attempt] = []
        tried: list[Member] = []
        data, stopped = None, False
        while len(tried) < ATTEMPTS:
            started = time.monotonic()
            try:
                tried.append(member := self._take(tried))
                try:
                    started = time.monotonic()
                    data = submissions.read(source, submissions.form_of(pack.manifest.kind)).data
                    subject = (posed.task.id, posed.seed, data, seed, rungs)
                    outcome = self._send(member, worker.Order(self._packed[pack.digest], *subject))
                finally:
                    self._roster.release(member)
            except Cancelled:
                attempts.append(Attempt(wall_s=round(time.monotonic() - started, 2)))
                stopped = True
                break
            except (InfrastructureError, OSError) as error:
                cause = str(error).encode(errors="replace").decode()
                attempts.append(Attempt(wall_s=round(time.monotonic() - started, 2), error=cause))
                if isinstance(error, Unavailable):
                    break
                continue
            attempts += outcome.attempts
            if outcome.verdict.fault != "infrastructure" or not self._roster.others(tried):
                return replace(outcome, attempts=tuple(attempts))
        outcome = given_up(pack, posed, data, seed, rungs, stopped=stopped)
        return replace(outcome, attempts=tuple(attempts))

    def describe(self) -> dict[str, Any]:
        """The workers that were admitted. No address is sealed."""
        machines = list(self._roster.machines)
        shared = {
            key: ", ".join(sorted(values))
            for key in ("cpu", "sandbox")
            if (values := {machine[key] for machine in machines if key in machine})
        }
        return {**shared, "workers": machines}

    def close(self) -> None:
        """Leave the cluster, which goes on for other clients."""
        self._closed.set()
        self._watcher.join(_CLOSE_S if self._link else 0)

    def _take(self, tried: list[Member]) -> Member:
        member = self._roster.take(tried)
        if self._session.draws and self.environment is None:
            standard = self._roster.standard
            self.environment = Environment(**{k: standard[k] for k in Environment.model_fields})
        return member

    def _send(self, member: Member, order: worker.Order) -> Outcome:
        assert self._link is not None  # a worker was admitted through it
        try:
            future = self._link.ask(member.address, worker.grade, self._roster.standard, order)
            while not wait([future], POLL_S).done:
                if self.stop.is_set():
                    raise Cancelled
                if member.gone or self._roster.failure:
                    raise InfrastructureError("it was lost")
            outcome: Outcome = future.result()
        except Cancelled:
            raise
        except Exception as error:
            # Until the roster hears of a loss, every attempt would fail the same way at once.
            self.stop.wait(4 * POLL_S)
            raise InfrastructureError(f"a worker failed: {str(error) or 'it was lost'}") from error
        if outcome.verdict.status == "cancelled":
            self._roster.refuse(member, "it is shutting down")
            raise InfrastructureError("a worker failed: it was shut down")
        self._compare_libraries(member, outcome)
        return outcome

    def _compare_libraries(self, member: Member, outcome: Outcome) -> None:
        """Each worker's mirror settles for itself what `three@latest` means. The first counts."""
        for request in json.loads(outcome.files.get("evidence.json", "{}")).get("requests", ()):
            if request["outcome"] == "served":
                served = (request["package"], request["blake3"])
                if (first := self._libraries.setdefault(request["url"], served)) != served:
                    why = f"its mirror differs: it has other bytes ({served[0]}) than {first[0]}"
                    self._roster.refuse(member, why)
                    raise InfrastructureError(f"a worker was refused: {why}")

    def _watch(self, address: str, security: Security) -> None:
        try:
            link = Link(address, security, self._session)
        except Exception as error:
            self._say(f"{address}: {error.__cause__ or error}")
            self._roster.failure = "the scheduler is out of reach, or does not have the same key"
            return
        self._link = link
        try:
            own = self._own_profile()
            while not self._closed.is_set():
                self._roster.update(link.workers(), lambda at: link.ask(at, worker.introduce), own)
                self._closed.wait(POLL_S)
        except Exception as error:
            self._say(f"{address}: {error!r}")
            self._roster.failure = "the scheduler was lost"
        finally:
            link.close()

    def _own_profile(self) -> worker.Profile:
        here = Bench(self.kind, self.rasteriser, self._say)
        here.stop = self.stop
        if self._session.draws:
            try:
                with contextlib.suppress(Cancelled):
                    here.prove()
            except InfrastructureError as error:
                self._say(f"the workers' commonest environment counts, since here: {error}")
        return worker.profile_of(here)

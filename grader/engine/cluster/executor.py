"""Running trials on Dask workers. Reading, retrying and sealing stay with the client."""

import contextlib
import logging
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import wait
from typing import Any

import dask.config
from distributed import Client, KilledWorker, Security

from worldseal.grader.engine.cluster import worker
from worldseal.grader.engine.cluster.admission import POLL_S, Admission, Introduction
from worldseal.grader.engine.local import LocalExecutor
from worldseal.grader.engine.trial import TrialRequest, TrialResult
from worldseal.sandbox.errors import Cancelled, InfrastructureError
from worldseal.sandbox.evidence import Environment, Evidence

CONNECT_S = 20
_FAREWELL_S = 5


class ClusterExecutor:
    """A TrialExecutor that connects in the background, and again whenever the scheduler is lost.

    A cluster that is out of reach blocks trials, as a missing sandbox does.
    """

    def __init__(
        self, address: str, security: Security, session: worker.Session, say: Callable[[str], None]
    ) -> None:
        # Whatever Dask would log here, we report once and in our own words.
        for name in ("distributed", "distributed.client"):
            logging.getLogger(name).setLevel(logging.CRITICAL)
        dask.config.set({"distributed.admin.large-graph-warning-threshold": "32MB"})
        self._address, self._security, self._session, self._say = address, security, session, say
        self._admission = Admission(say)
        self._client: Any = None
        self._packed: dict[str, bytes] = {}
        self._libraries: dict[str, tuple[str | None, str | None]] = {}
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def environment(self) -> Environment | None:
        standard = self._admission.standard
        if not (self._session.draws and standard):
            return None
        return Environment(**{name: standard[name] for name in Environment.model_fields})

    def prove(self, stop: threading.Event) -> None:
        if not self._admission.standard:
            self._admission.acquire(stop)
            self._admission.release()

    def attempt(
        self, request: TrialRequest, stop: threading.Event, failed_on: set[str]
    ) -> TrialResult:
        pack, instance = request.pack, request.instance
        assert isinstance(request.source, bytes)
        if pack.digest not in self._packed:
            self._packed[pack.digest] = worker.packed(pack)
        trial = worker.RemoteTrial(
            secrets.token_hex(16),
            self._packed[pack.digest],
            *(instance.task.id, instance.seed, request.source, request.seed, request.rungs),
        )
        admitted = self._admission.acquire(stop)
        try:
            address, result = self._send(trial, admitted - failed_on or admitted, stop)
        finally:
            self._admission.release()
        failed_on.add(address)  # it is read only if there is another attempt
        if isinstance(result, str):
            raise InfrastructureError(f"a worker failed: {result}")
        self._compare_libraries(address, result)
        return result

    def has_same_libraries(self, request: TrialRequest, evidence: Evidence) -> bool:
        """The mirrors are the workers', so only the answers that they have given are known."""
        sealed = {each.url: (each.package, each.blake3) for each in evidence.requests}
        return all(self._libraries.get(url, answer) == answer for url, answer in sealed.items())

    def describe(self) -> dict[str, Any]:
        """The workers that were admitted. No address is sealed."""
        machines = list(self._admission.machines)
        shared = {
            key: ", ".join(sorted(values))
            for key in ("cpu", "sandbox")
            if (values := {machine[key] for machine in machines if key in machine})
        }
        return {**shared, "workers": machines}

    def close(self) -> None:
        """Leave the cluster, which goes on for other clients."""
        self._closed.set()
        self._watcher.join(2 * _FAREWELL_S if self._client else 0)

    def _send(
        self, trial: worker.RemoteTrial, workers: set[str], stop: threading.Event
    ) -> tuple[str, TrialResult | str]:
        """Have the scheduler place a trial on one of these workers, and wait for the answer."""
        try:
            future = self._client.get_executor(workers=sorted(workers), pure=False).submit(
                worker.attempt, self._session, self._admission.standard, trial
            )
            while not wait([future], POLL_S).done:
                stranded = self._admission.failure or not workers & set(self._admission.admitted())
                if stop.is_set() or stranded:
                    future.cancel()
                    self._client.run(
                        worker.stop, trial.key, on_error="ignore", callback_timeout=_FAREWELL_S
                    )
                    break
            else:
                answer: tuple[str, TrialResult | str] = future.result()
                return answer
        except KilledWorker as error:
            return error.last_worker.address, "it was lost"
        except Exception as error:  # Dask's failures come as exceptions of many kinds
            if not stop.is_set():
                return "", str(error) or "it was lost"
        if stop.is_set():
            raise Cancelled
        return "", "it was lost"

    def _compare_libraries(self, address: str, result: TrialResult) -> None:
        """Each worker's mirror settles for itself what `three@latest` means. The first counts."""
        evidence = result.files.evidence
        for request in evidence.requests if evidence else ():
            if request.outcome == "served":
                served = (request.package, request.blake3)
                if (first := self._libraries.setdefault(request.url, served)) != served:
                    why = f"its mirror differs: it has other bytes ({served[0]}) than {first[0]}"
                    self._admission.refuse(address, why)
                    raise InfrastructureError(f"a worker was refused: {why}")

    def _watch(self) -> None:
        while not self._closed.is_set():
            failure = "the scheduler is out of reach, or does not have the same key"
            try:
                self._client = Client(
                    self._address,
                    security=self._security,
                    timeout=CONNECT_S,
                    set_as_default=False,
                    direct_to_workers=False,
                )
                failure, self._admission.failure = "the scheduler was lost", None
                own = self._own_profile()
                while not self._closed.is_set():
                    self._admission.update(self._client.nthreads(), self._introduce, own)
                    self._closed.wait(POLL_S)
            except Exception as error:
                if not (self._admission.failure or self._closed.is_set()):
                    self._say(f"{self._address}: {error.__cause__ or error!r}")
                    self._admission.failure = failure
            with contextlib.suppress(Exception):
                self._client.close(timeout=_FAREWELL_S)
            self._closed.wait(1)

    def _introduce(self, address: str) -> Introduction:
        on_that_worker = self._client.get_executor(workers=[address], pure=False)
        introduction: Introduction = on_that_worker.submit(worker.introduce, self._session)
        return introduction

    def _own_profile(self) -> worker.Profile:
        here = LocalExecutor(self._session.sandbox, self._session.rasteriser, self._say)
        if self._session.draws:
            try:
                here.prove(self._closed)
            except InfrastructureError as error:
                self._say(f"the workers' commonest environment counts, since here: {error}")
        return worker.profile_of(here.environment)

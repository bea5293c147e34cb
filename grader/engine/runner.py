"""One trial from its request to its result: read it, recall it or try it, and retry our faults."""

import threading
import time
from dataclasses import dataclass, replace

from worldseal.grader.engine.executor import TrialExecutor
from worldseal.grader.engine.journal import TrialJournal
from worldseal.grader.engine.trial import TrialRequest, TrialResult, error_text
from worldseal.grader.kinds import kind_of
from worldseal.grader.results import Attempt
from worldseal.sandbox.errors import Cancelled, InfrastructureError, Unavailable

ATTEMPTS = 3
_PAUSE_S = 1.0


@dataclass(frozen=True)
class TrialRunner:
    """Whatever befalls a trial becomes a verdict, with the fault where it belongs."""

    executor: TrialExecutor
    journal: TrialJournal | None

    def run(self, request: TrialRequest, stop: threading.Event) -> TrialResult:
        """With `stop` set, it is cancelled unless the journal has it. Raises StoreError."""
        failures: list[Attempt] = []
        failed_on: set[str] = set()
        while True:
            started = time.monotonic()
            try:
                stop.wait(_PAUSE_S * len(failures))
                content = kind_of(request.pack).read(request.source)
                request = replace(request, source=content.data)
                if content.flaw:
                    attempts = (*failures, Attempt(wall_s=0))
                    return request.not_run("submission", *attempts, reason=content.flaw)
                if recalled := self._recall(request):
                    return recalled
                if stop.is_set():
                    raise Cancelled
                result = self.executor.attempt(request, stop, failed_on)
                break
            except Cancelled:
                return request.not_run(None, *failures, _attempt(started))
            except (InfrastructureError, OSError) as error:
                failures.append(_attempt(started, error_text(error)))
                if isinstance(error, Unavailable) or len(failures) == ATTEMPTS:
                    return request.not_run("infrastructure", *failures)
        result = replace(result, attempts=(*failures, *result.attempts))
        if self.journal and not result.verdict.is_lost:
            self.journal.keep(request, result, self._sandbox_of(result))
        return result

    def _recall(self, request: TrialRequest) -> TrialResult | None:
        """The journal's result, unless it was drawn in another setting or with other libraries."""
        if not (found := self.journal and self.journal.recall(request)):
            return None
        result, sandbox = found
        if environment := result.files.subject.environment:
            self.executor.prove(threading.Event())
            if (environment, sandbox) != (self.executor.environment, self._sandbox_of(result)):
                return None
            evidence = result.files.evidence
            if evidence and not self.executor.has_same_libraries(request, evidence):
                return None
        return result

    def _sandbox_of(self, result: TrialResult) -> str | None:
        was_drawn = result.files.subject.environment is not None
        return self.executor.describe().get("sandbox") if was_drawn else None


def _attempt(started: float, error: str | None = None) -> Attempt:
    return Attempt(wall_s=round(time.monotonic() - started, 2), error=error)

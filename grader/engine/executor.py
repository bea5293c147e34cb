"""Where trials run: what the local and the cluster's executor both provide."""

import threading
from typing import Any, Protocol

from worldseal.grader.engine.trial import TrialRequest, TrialResult
from worldseal.sandbox.evidence import Environment, Evidence


class TrialExecutor(Protocol):
    """Its methods raise Cancelled once `stop` is set, and InfrastructureError for our faults."""

    @property
    def environment(self) -> Environment | None:
        """What trials are drawn with. None until one has needed a sandbox."""

    def prove(self, stop: threading.Event) -> None:
        """Make sure that trials can be drawn, and learn the `environment`."""

    def attempt(
        self, request: TrialRequest, stop: threading.Event, failed_on: set[str]
    ) -> TrialResult:
        """Try once, with a submission that has been read.

        `failed_on` is the executor's own note of the workers on which this trial has failed.
        """

    def has_same_libraries(self, request: TrialRequest, evidence: Evidence) -> bool:
        """Whether the mirror answers as it did when this earlier evidence was collected."""

    def describe(self) -> dict[str, Any]:
        """The machines that ran the trials, for the record."""

    def close(self) -> None:
        """Release what it holds."""

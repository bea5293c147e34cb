"""What a Grader tells its `on_event`, from any thread."""

from collections.abc import Callable
from dataclasses import dataclass

from worldseal.grader.engine.trial import TrialRequest, TrialResult


@dataclass(frozen=True)
class Notice:
    """A line for the operator, such as which sandbox started or which worker was refused."""

    text: str


@dataclass(frozen=True)
class TrialStarted:
    """A trial has left the queue."""

    request: TrialRequest


@dataclass(frozen=True)
class TrialPhase:
    """What a trial on this machine is doing now, in words for a person."""

    request: TrialRequest
    phase: str


@dataclass(frozen=True)
class TrialFinished:
    """A trial has its result, which may be that it was cancelled."""

    request: TrialRequest
    result: TrialResult


Event = Notice | TrialStarted | TrialPhase | TrialFinished


def notices_to(say: Callable[[str], None]) -> Callable[[Event], None]:
    """An `on_event` that passes on the text of each notice."""
    return lambda event: say(event.text) if isinstance(event, Notice) else None

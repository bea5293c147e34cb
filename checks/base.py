"""What a check is: parameters, one measurement, and expected beside actual."""

from abc import abstractmethod
from typing import Literal

from pydantic import Field

from worldseal.sandbox.evidence import Evidence, Model

Violation = Literal["intent", "integrity"]


class Result(Model):
    """`passed` is None where nothing could be measured, which is no pass."""

    passed: bool | None
    expected: str
    actual: str
    frames: tuple[str, ...] = ()
    measured: dict[str, float] = Field(default_factory=dict)


class Check(Model):
    """A pure function of evidence. Its fields are the parameters that a pack may set."""

    @abstractmethod
    def run(self, evidence: Evidence) -> Result:
        """Measure, and say whether that passes."""

    def selectors(self) -> set[str]:
        """The tags or names of the frames that it needs, so that a pack can be checked ahead."""
        return set()


def unmeasured(expected: str, why: str) -> Result:
    """The result of a check that had nothing to measure."""
    return Result(passed=None, expected=expected, actual=f"not measured: {why}")


def no_frames(evidence: Evidence) -> str:
    """Why a check found no frames to work on."""
    return "the page was stopped" if evidence.breach else "no scene was drawn"

"""What a scorer is: all that an artifact type needs besides its model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from pydantic import ConfigDict, Field

from worldseal.checks.base import Result, Violation
from worldseal.checks.plans.scene import PlanScene
from worldseal.sandbox.strict import Strict

Plan = TypeVar("Plan", bound=Strict)


class Weights(Strict):
    """The weights of the compatible score of scene actions."""

    schema_validity: float = Field(default=0.25, ge=0, le=1000)
    action_type: float = Field(default=0.25, ge=0, le=1000)
    argument_match: float = Field(default=0.30, ge=0, le=1000)
    spatial_match: float = Field(default=0.20, ge=0, le=1000)


class Tolerances(Strict):
    """What a task's free `metadata` may say about its acceptance."""

    model_config = ConfigDict(extra="ignore")

    tolerance_meters: float = Field(default=0.5, gt=0)
    min_overlap: float = Field(default=0.9, gt=0, le=1)
    about: list[str] = []


@dataclass(frozen=True, eq=False)
class Scorer(ABC, Generic[Plan]):
    """Sets plans against one task's gold.

    `aspects` are the ids of its checks, each with the violation that its failure is, if any.
    """

    model: ClassVar[type[Strict]]
    gold_key: ClassVar[str]
    conventions: ClassVar[str]
    aspects: ClassVar[dict[str, Violation | None]]

    gold: Plan
    scene: PlanScene
    response_types: tuple[str, ...]
    weights: Weights
    tolerances: Tolerances

    @abstractmethod
    def score(self, plan: Plan) -> tuple[float, dict[str, float]]:
        """The compatible score of a valid plan, and its parts."""

    @abstractmethod
    def judge(self, plan: Plan) -> dict[str, Result]:
        """The result of every aspect, from the plan's outcome."""

    @abstractmethod
    def prove(self) -> None:
        """Raises Unworkable unless the gold itself can be carried out."""

    @abstractmethod
    def empty(self) -> Plan:
        """A valid plan that does nothing, which no task should accept."""

    def picture(self, plan: Plan) -> bytes | None:
        """A PNG of what the plan builds, if it builds something."""
        return None

    @property
    def full_marks(self) -> float:
        """The highest score that there is."""
        return 1.0


def result_from(expected: str, faults: Iterable[str], otherwise: str = "as expected") -> Result:
    """A result that passes if there is no fault, and else names the first few."""
    found = list(dict.fromkeys(faults))
    words = [fault[:200] for fault in found[:4]] + [f"and {len(found) - 4} more"] * (len(found) > 4)
    return Result(passed=not found, expected=expected, actual="; ".join(words) or otherwise)


def in_step(gold: Sequence[object], found: Sequence[object]) -> float:
    """The share of places at which two lists agree, out of the longer."""
    longer = max(len(gold), len(found))
    return sum(a == b for a, b in zip(gold, found, strict=False)) / longer if longer else 1.0


def jaccard(gold: Collection[object], found: Collection[object]) -> float:
    """What two sets share, over what either has."""
    shared = len(set(gold).intersection(found))
    either = len(set(gold)) + len(set(found)) - shared
    return shared / either if either else 1.0

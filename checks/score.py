"""A trial's score, and the plain way to get one: the points of the checks that pass."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from worldseal.checks.base import CheckResult
from worldseal.sandbox.evidence import Evidence, Model

Number = int | float  # a whole number stays whole in JSON


class Mark(Model):
    """The result of one item of a rubric. `holds` is None if it could not be measured.

    A forbidden item that holds has `earned` below 0. `region` is the box (x, z, width, depth) of
    its cells on the map.
    """

    id: str
    group: str
    asks: str
    points: Number
    earned: Number
    holds: bool | None
    expected: str
    actual: str
    value: Number | None = None
    frames: tuple[str, ...] = ()
    region: tuple[int, int, int, int] | None = None

    @property
    def lost(self) -> float:
        """The points that were missed or deducted."""
        return max(0, self.points) - self.earned


class ScorePart(Model):
    """A named share of a score. Only a rubric's rungs have a `title`, `groups` and `items`."""

    title: str = ""
    total: Number
    max: Number
    groups: dict[str, "ScorePart"] = {}  # noqa: RUF012 - Pydantic copies it
    items: tuple[Mark, ...] = ()


@dataclass(frozen=True, eq=False)
class Score(dict[str, Any]):
    """Points out of `max`. It is also the dict of its JSON, so `score["total"]` works too.

    `partial` is None without a rubric. It is True if rungs were left out; then `total` is None.
    """

    total: Number | None
    max: Number
    parts: dict[str, ScorePart] = field(default_factory=dict)
    partial: bool | None = None

    def __post_init__(self) -> None:
        self.update(total=self.total, max=self.max)
        if self.has_rungs:
            self["partial"] = self.partial
        parts = self.parts.items()
        self["parts"] = {name: p.model_dump(mode="json", exclude_unset=True) for name, p in parts}

    @property
    def has_rungs(self) -> bool:
        """Whether its parts are the rungs of a rubric."""
        return self.partial is not None

    @property
    def marks(self) -> list[Mark]:
        """The result of each item of its rubric."""
        return [mark for part in self.parts.values() for mark in part.items]

    @property
    def share(self) -> float:
        """The total over the maximum. A partial score is taken over the rungs that it has."""
        scored = list(self.parts.values()) if self.total is None else [self]
        most = sum(part.max for part in scored)
        return sum(part.total or 0 for part in scored) / most if most else 0.0


class Voided(Exception):
    """Scoring found that the submission gamed the measurement. `result` is the failed check."""

    def __init__(self, result: CheckResult) -> None:
        self.result = result


@dataclass(frozen=True)
class Scoring:
    """How a task is scored. `points` are those that its pack gives to its checks, by their ids."""

    points: Mapping[str, float]

    def score(
        self, evidence: Evidence, results: Sequence[CheckResult], rungs: Collection[str] | None
    ) -> Score | None:
        """A trial's score, or None if it has none. May raise Voided."""
        return add_points(self.points, results) if any(self.points.values()) else None

    def score_unreadable(self) -> Score | None:
        """The score of a submission that is empty or too large to read."""
        return None


def add_points(points: Mapping[str, float], results: Sequence[CheckResult]) -> Score:
    """A score with one part for each check that is worth points."""
    parts = {
        result.id: ScorePart(total=worth if result.passed else 0, max=worth)
        for result in results
        if (worth := points.get(result.id))
    }
    total, most = sum(p.total for p in parts.values()), sum(p.max for p in parts.values())
    return Score(round(total, 6), round(most, 6), parts)

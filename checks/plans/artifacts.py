"""The artifact types, and how a plan is checked and scored.

A new type is one model and one scorer, with a line in `SCORERS`.
"""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from pydantic import ConfigDict, Field

from worldseal.checks.base import Check, CheckResult, Result, unmeasured
from worldseal.checks.plans.action_scorer import ActionScorer
from worldseal.checks.plans.builder import BuilderScorer
from worldseal.checks.plans.scorer import Scorer
from worldseal.checks.plans.voxel_scorer import VoxelScorer
from worldseal.checks.score import Score, ScorePart, Scoring
from worldseal.sandbox.evidence import Evidence

SCORERS: dict[str, type[Scorer[Any]]] = {
    "scene_actions": ActionScorer,
    "builder": BuilderScorer,
    "voxel_builder": VoxelScorer,
}


class PlanCheck(Check):
    """One aspect of a plan's outcome. `scorer` holds the gold, so it is never printed or sealed."""

    NEEDS = ("plan",)

    model_config = ConfigDict(arbitrary_types_allowed=True)

    aspect: str
    scorer: Scorer[Any] = Field(exclude=True, repr=False)

    def run(self, evidence: Evidence) -> Result:
        if evidence.plan is None:
            return unmeasured("a valid plan", "the plan is not valid")
        return _judge(self.scorer, json.dumps(evidence.plan))[self.aspect]


@dataclass(frozen=True)
class CompatibleScoring(Scoring):
    """The score that scene-planning-bench gives, except that it is 0 without a valid plan."""

    scorer: Scorer[Any]

    def score(
        self, evidence: Evidence, results: Sequence[CheckResult], rungs: Collection[str] | None
    ) -> Score:
        if evidence.plan is None:
            return self.score_unreadable()
        return self._rounded(*self.scorer.score(self.scorer.model.model_validate(evidence.plan)))

    def score_unreadable(self) -> Score:
        return self._rounded(0.0, dict.fromkeys(self.scorer.score(self.scorer.gold)[1], 0.0))

    def _rounded(self, total: float, shares: dict[str, float]) -> Score:
        parts = {name: ScorePart(total=round(share, 6), max=1) for name, share in shares.items()}
        return Score(round(total, 6), self.scorer.full_marks, parts)


@lru_cache(maxsize=16)
def _judge(scorer: Scorer[Any], plan: str) -> dict[str, Result]:
    """Cached, so that a trial's checks carry out its plan only once."""
    return scorer.judge(scorer.model.model_validate(json.loads(plan)))

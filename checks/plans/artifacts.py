"""The artifact types, and the checks that put a plan to its scorer.

A new type is one model and one scorer, with a line in `SCORERS`.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from pydantic import ConfigDict, Field

from worldseal.checks.base import Check, Result, unmeasured
from worldseal.checks.plans.action_scorer import ActionScorer
from worldseal.checks.plans.builder import BuilderScorer
from worldseal.checks.plans.scorer import Scorer
from worldseal.checks.plans.voxel_scorer import VoxelScorer
from worldseal.sandbox.evidence import Evidence

SCORERS: dict[str, type[Scorer[Any]]] = {
    "scene_actions": ActionScorer,
    "builder": BuilderScorer,
    "voxel_builder": VoxelScorer,
}


class PlanCheck(Check):
    """One aspect of what a plan brings about. The gold is no parameter, so it is never shown."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    aspect: str
    scorer: Scorer[Any] = Field(exclude=True, repr=False)

    def run(self, evidence: Evidence) -> Result:
        if evidence.plan is None:
            return unmeasured("a valid plan", "the plan is not valid")
        return _judge(self.scorer, json.dumps(evidence.plan))[self.aspect]


def compatible_score(checks: Iterable[Check], plan: dict[str, Any] | None) -> dict[str, Any] | None:
    """The score under a task of these checks: 0 for no plan, and None if it is not a plan's."""
    scorer = next((check.scorer for check in checks if isinstance(check, PlanCheck)), None)
    if scorer is None:
        return None
    if plan is None:
        total, parts = 0.0, dict.fromkeys(scorer.score(scorer.gold)[1], 0.0)
    else:
        total, parts = scorer.score(scorer.model.model_validate(plan))
    return {
        "total": round(total, 6),
        "max": scorer.full_marks,
        "parts": {name: {"total": round(part, 6), "max": 1} for name, part in parts.items()},
    }


@lru_cache(maxsize=16)
def _judge(scorer: Scorer[Any], plan: str) -> dict[str, Result]:
    """One outcome serves all of a trial's checks."""
    return scorer.judge(scorer.model.model_validate(json.loads(plan)))

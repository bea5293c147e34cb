"""The score of a SceneSpec."""

from collections.abc import Collection, Sequence

from worldseal.checks.base import CheckResult
from worldseal.checks.score import Score, Scoring, add_points
from worldseal.sandbox.evidence import Evidence


class SpecScoring(Scoring):
    """Each of the task's own checks is worth 1 point, unless the pack says otherwise."""

    def score(
        self, evidence: Evidence, results: Sequence[CheckResult], rungs: Collection[str] | None
    ) -> Score | None:
        if evidence.recording is None:
            return None
        by_default = {result.id: 1 for result in results if result.role == "task"}
        return add_points({**by_default, **self.points}, results)

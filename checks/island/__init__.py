"""A score from a rubric: weighted items, each one general measurement with a bound."""

from worldseal.checks.island.rubric import Rubric
from worldseal.checks.island.score import CHECKS_RUNG, RubricScoring

__all__ = ["CHECKS_RUNG", "Rubric", "RubricScoring"]

"""Pure functions from evidence to a result. No browser, network, clock or model."""

from worldseal.checks.base import Check, Result
from worldseal.checks.registry import find_check
from worldseal.checks.score import Score
from worldseal.sandbox.evidence import Evidence

__all__ = ["Check", "Evidence", "Result", "Score", "find_check"]

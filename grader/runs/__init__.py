"""Whole benchmarks: from a run file to one sealed snapshot. See docs/runs.md."""

from worldseal.grader.runs.config import write_example
from worldseal.grader.runs.sweep import run

__all__ = ["run", "write_example"]

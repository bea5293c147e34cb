"""The figures of a board: a pure function of its rows. docs/statistics.md defines each."""

from worldseal.grader.statistics.model import Entry, Scope, Statistics, Table

__all__ = ["Entry", "Scope", "Statistics", "Table"]

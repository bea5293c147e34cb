"""A trial's results as a flat list, which the page that compares two trials sets side by side."""

from typing import TypedDict

from worldseal.grader.report.boards import Shown
from worldseal.grader.report.rubric_words import in_words
from worldseal.grader.report.text import printable


class Line(TypedDict):
    """Two trials differ on a `key` if their `outcome` does. `tone` is a status, for its colour."""

    key: str
    title: str
    outcome: str
    tone: str
    detail: str


def results_of(shown: Shown) -> list[Line]:
    """Its status and score, then each check, then each item of its rubric."""
    trial = shown.trial
    lines = [_line("status", "Status", trial.status, trial.status, shown.failed)]
    if shown.points:
        lines.append(_line("score", "Score", shown.points, "cancelled", ""))
    for check in trial.checks:
        outcome = {True: "passed", False: "failed", None: "not measured"}[check.passed]
        lines.append(
            _line(f"check {check.id}", check.id, outcome, _tone(check.passed), check.actual)
        )
    for mark in trial.score.marks if trial.score else ():
        earned = f"{mark.earned:g} of {max(0, mark.points):g}"
        title, tone = f"{mark.asks} ({mark.id})", _tone(not mark.lost)
        lines.append(_line(f"item {mark.id}", title, earned, tone, in_words(mark.actual)))
    return lines


def _line(key: str, title: str, outcome: str, tone: str, detail: str) -> Line:
    return Line(
        key=key, title=printable(title), outcome=outcome, tone=tone, detail=printable(detail)
    )


def _tone(passed: bool | None) -> str:
    return "cancelled" if passed is None else "accepted" if passed else "rejected"

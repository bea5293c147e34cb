"""From evidence to a trial's verdict, and from verdicts to a submission's status."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from worldseal.checks import Evidence, Result, ladder
from worldseal.packs import Task
from worldseal.sandbox.evidence import Model

Status = Literal["accepted", "rejected", "blocked", "inconclusive", "cancelled"]
Fault = Literal["submission", "infrastructure"]


class CheckResult(Result):
    """A check's result under the id that its task gives it."""

    id: str
    required: bool


class Verdict(Model):
    """What is decided of one trial. `reason` says why one was blocked or cancelled."""

    status: Status
    fault: Fault | None
    violation: str | None = None
    checks: tuple[CheckResult, ...]
    score: dict[str, Any] | None = None
    reason: str | None = None


def decide(task: Task, evidence: Evidence, rungs: Collection[str] | None = None) -> Verdict:
    """Run the task's checks, and score these rungs of its rubric, or all.

    Accepted means that every required check passed. A page that drew another scene than it showed
    the survey is voided: it fails one more check, `same-scene`, and has no score.
    """
    results = tuple(
        CheckResult(id=use.id, required=use.required, **use.check.run(evidence).model_dump())
        for use in task.checks
    )
    score = None
    if task.rubric:
        marks = ladder.mark(task.rubric, evidence, {one.id: one for one in results}, rungs)
        if marks.integrity and not marks.integrity.passed:
            voiding = CheckResult(id="same-scene", required=True, **marks.integrity.model_dump())
            return Verdict(
                status="rejected",
                fault="submission",
                violation="integrity",
                checks=(*results, voiding),
            )
        score = marks.score
    if all(result.passed for result in results if result.required):
        return Verdict(status="accepted", fault=None, checks=results, score=score)
    return Verdict(status="rejected", fault="submission", checks=results, score=score)


def not_run(task: Task, fault: Fault | None, reason: str) -> Verdict:
    """The verdict on a trial without evidence: blocked, or cancelled if nobody is at fault."""
    results = tuple(
        CheckResult(
            id=use.id,
            required=use.required,
            passed=None,
            expected="a page that can be run",
            actual=f"not measured: {reason}",
        )
        for use in task.checks
    )
    status: Status = "blocked" if fault else "cancelled"
    return Verdict(status=status, fault=fault, checks=results, reason=reason)


def overall(verdicts: Sequence[Verdict]) -> Status:
    """A submission's status. Trials that we failed to run count neither for it nor against it."""
    if any(verdict.status == "cancelled" for verdict in verdicts):
        return "cancelled"
    statuses = {verdict.status for verdict in verdicts if verdict.fault != "infrastructure"}
    if "accepted" in statuses:
        return "accepted" if len(statuses) == 1 else "inconclusive"
    return "rejected" if "rejected" in statuses else "blocked"

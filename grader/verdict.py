"""From evidence to a trial's verdict, and from verdicts to a submission's status."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

from worldseal.checks import Evidence, Result, island
from worldseal.checks.base import unmeasured
from worldseal.checks.plans.artifacts import compatible_score
from worldseal.checks.valid import Valid
from worldseal.packs import Task
from worldseal.packs.model import CheckUse
from worldseal.sandbox.evidence import Model
from worldseal.sandbox.flaws import Flaw

Status = Literal["accepted", "rejected", "blocked", "inconclusive", "cancelled"]
Fault = Literal["submission", "infrastructure"]

# What any rendered scene must do. The other checks are a task's own requirements.
GENERAL_CHECKS = ("valid", "loads", "not-blank", "moves", "repeatable")
_NO_WEBGPU = "unsupported: the page needs WebGPU, which the rasteriser does not offer"


class CheckResult(Result):
    """A check's result under the id that its task gives it."""

    id: str
    required: bool


class Verdict(Model):
    """What is decided of one trial. `reason` says why one was blocked or cancelled.

    `violation` is `intent` or `integrity`, and `errors` are the flaws of a JSON submission.
    """

    status: Status
    fault: Fault | None
    violation: str | None = None
    checks: tuple[CheckResult, ...]
    score: dict[str, Any] | None = None
    reason: str | None = None
    errors: tuple[Flaw, ...] = ()

    @property
    def is_valid(self) -> bool | None:
        """Whether it looked plausible: it was valid, or as a page it loaded. None if unknown."""
        if self.status == "blocked" and self.fault == "submission":
            return False
        passed = {check.id: check.passed for check in self.checks}
        return passed.get("valid", passed.get("loads"))

    @property
    def is_false_success(self) -> bool:
        """Whether it looked plausible and was rejected all the same, with no violation."""
        return bool(self.status == "rejected" and self.is_valid and not self.violation)


def decide(task: Task, evidence: Evidence, rungs: Collection[str] | None = None) -> Verdict:
    """Run the task's checks, and score these rungs of its rubric, or all.

    Accepted means that every required check passed. A page that drew another scene than it showed
    the survey is voided: it fails one more check, `same-scene`, and has no score. Of the two
    violations, integrity comes first.
    """
    results = tuple(_run(use, evidence) for use in task.checks)
    if evidence.lacks_webgpu and not all(one.passed for one in results if one.required):
        return not_run(task, "infrastructure", _NO_WEBGPU)
    failed = (use for use, one in zip(task.checks, results, strict=True) if one.passed is False)
    violations = {use.violation for use in failed}
    if "integrity" in violations:
        return Verdict(status="rejected", fault="submission", violation="integrity", checks=results)
    score = compatible_score((use.check for use in task.checks), evidence.plan)
    if evidence.recording:
        score = _requirements_met(results)
    if task.rubric:
        marks = island.mark(task.rubric, evidence, {one.id: one for one in results}, rungs)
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
    return Verdict(
        status="rejected",
        fault="submission",
        violation="intent" if "intent" in violations else None,
        checks=results,
        score=score,
        errors=evidence.flaws or (),
    )


def _run(use: CheckUse, evidence: Evidence) -> CheckResult:
    if evidence.flaws and not isinstance(use.check, Valid):
        result = unmeasured("a valid document", "the document is not valid")
    else:
        result = use.check.run(evidence)
    return CheckResult(id=use.id, required=use.required, **result.model_dump())


def _requirements_met(results: Sequence[CheckResult]) -> dict[str, Any]:
    """A spec's score: a point for each of its task's own checks. Validity is no part of it."""
    own = {one.id: int(bool(one.passed)) for one in results if one.id not in GENERAL_CHECKS}
    parts = {name: {"total": point, "max": 1} for name, point in own.items()}
    return {"total": sum(own.values()), "max": len(own), "parts": parts}


def not_run(task: Task, fault: Fault | None, reason: str) -> Verdict:
    """The verdict on a trial without evidence: blocked, or cancelled if nobody is at fault."""
    is_page = not any(isinstance(use.check, Valid) for use in task.checks)
    results = tuple(
        CheckResult(
            id=use.id,
            required=use.required,
            passed=None,
            expected="a page that can be run" if is_page else "a JSON document",
            actual=f"not measured: {reason}",
        )
        for use in task.checks
    )
    status: Status = "blocked" if fault else "cancelled"
    own_fault = (use.check for use in task.checks if fault == "submission")
    score = compatible_score(own_fault, None)
    return Verdict(status=status, fault=fault, checks=results, score=score, reason=reason)


def overall(verdicts: Sequence[Verdict]) -> Status:
    """A submission's status. Trials that we failed to run count neither for it nor against it."""
    if any(verdict.status == "cancelled" for verdict in verdicts):
        return "cancelled"
    statuses = {verdict.status for verdict in verdicts if verdict.fault != "infrastructure"}
    if "accepted" in statuses:
        return "accepted" if len(statuses) == 1 else "inconclusive"
    return "rejected" if "rejected" in statuses else "blocked"

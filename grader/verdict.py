"""From evidence to a trial's verdict, and from verdicts to a submission's status."""

from collections.abc import Collection, Sequence
from typing import Annotated, Literal

from pydantic import PlainSerializer

from worldseal.checks import Evidence, Result, Score
from worldseal.checks.base import CheckResult as CheckResult
from worldseal.checks.base import Role, unmeasured
from worldseal.checks.score import Voided
from worldseal.packs import Task
from worldseal.packs.model import CheckUse
from worldseal.sandbox.evidence import Model
from worldseal.sandbox.flaws import Flaw

Status = Literal["accepted", "rejected", "blocked", "inconclusive", "cancelled"]
Fault = Literal["submission", "infrastructure"]

_MAX_LOAD_ERROR_CHARS = 4000
_UNSUPPORTED = "unsupported: the page fails only for want of WebGPU, which the rasteriser lacks"
# Release 0.1.0 said this of any failing page that had asked for WebGPU, and did not count it.
_UNSUPPORTED_UNTESTED = "unsupported: the page needs WebGPU, which the rasteriser does not offer"


class Verdict(Model):
    """What is decided of one trial. `reason` says why one was blocked or cancelled.

    `violation` is `intent` or `integrity`, and `errors` are the flaws of a JSON submission.
    """

    status: Status
    fault: Fault | None
    violation: str | None = None
    checks: tuple[CheckResult, ...]
    score: Annotated[Score, PlainSerializer(dict)] | None = None
    reason: str | None = None
    errors: tuple[Flaw, ...] = ()

    def checks_for(self, *roles: Role) -> list[CheckResult]:
        """The results of the checks that have one of these roles."""
        return [check for check in self.checks if check.role in roles]

    @property
    def is_valid(self) -> bool | None:
        """Whether it looked plausible: it was valid, or as a page it loaded. None if unknown."""
        if self.status == "blocked" and self.fault == "submission":
            return False
        passed = {c.passed for c in self.checks_for("validity") or self.checks_for("loading")}
        if False in passed:
            return False
        return True if passed == {True} else None

    @property
    def is_false_success(self) -> bool:
        """Whether it looked plausible and was rejected all the same, with no violation."""
        return bool(self.status == "rejected" and self.is_valid and not self.violation)

    @property
    def is_unsupported(self) -> bool:
        """Whether the page failed for want of WebGPU alone. The lack is ours, but earns nothing."""
        return self.fault == "infrastructure" and self.reason == _UNSUPPORTED

    @property
    def is_lost(self) -> bool:
        """Whether the grader failed, so that the trial says nothing of the submission."""
        return self.fault == "infrastructure" and not self.is_unsupported

    @property
    def reward(self) -> float | None:
        """The score's share of its maximum; without a score, 1 if accepted and else 0.

        It is 0 for what is void, invalid, unsupported, fails to load or is blank, and None only if
        the grader failed or the trial was cancelled.
        """
        if self.is_lost or self.status == "cancelled":
            return None
        shows = all(check.passed for check in self.checks_for("validity", "loading", "visibility"))
        if not shows or self.errors or self.violation == "integrity":
            return 0.0
        if self.score and self.score.max:
            return self.score.share
        return float(self.status == "accepted")

    @property
    def load_errors(self) -> str | None:
        """Why it was invalid or did not load. It reveals nothing of the task's own checks."""
        if self.is_valid is False and self.reason:
            return self.reason
        failed = [c.actual for c in self.checks_for("validity", "loading") if c.passed is False]
        return failed[0][:_MAX_LOAD_ERROR_CHARS] if failed else None


def decide(task: Task, evidence: Evidence, rungs: Collection[str] | None = None) -> Verdict:
    """Run the task's checks and score it: with a rubric, on these rungs or else on all.

    Accepted means that every required check passed. An integrity violation voids the trial, which
    then has no score; it takes precedence over an intent violation.
    """
    results = tuple(_run(use, evidence) for use in task.checks)
    accepted = all(result.passed for result in results if result.required)
    if evidence.lacks_webgpu and evidence.runs_with_webgpu is not False and not accepted:
        reason = _UNSUPPORTED if evidence.runs_with_webgpu else _UNSUPPORTED_UNTESTED
        return not_run(task, "infrastructure", reason)
    failed = {result.id for result in results if result.passed is False}
    violations = {use.violation for use in task.checks if use.id in failed}
    if "integrity" in violations:
        return _void(*results)
    try:
        score = task.scoring.score(evidence, results, rungs)
    except Voided as voided:
        return _void(*results, voided.result)
    if accepted:
        return Verdict(status="accepted", fault=None, checks=results, score=score)
    return Verdict(
        status="rejected",
        fault="submission",
        violation="intent" if "intent" in violations else None,
        checks=results,
        score=score,
        errors=evidence.flaws or (),
    )


def _void(*results: CheckResult) -> Verdict:
    return Verdict(status="rejected", fault="submission", violation="integrity", checks=results)


def _run(use: CheckUse, evidence: Evidence) -> CheckResult:
    if evidence.flaws and "document" not in use.check.NEEDS:
        return _labelled(use, unmeasured("a valid document", "the document is not valid"))
    return _labelled(use, use.check.run(evidence))


def _labelled(use: CheckUse, result: Result) -> CheckResult:
    role = use.role or use.check.default_role()
    return CheckResult(id=use.id, required=use.required, role=role, **result.model_dump())


def not_run(task: Task, fault: Fault | None, reason: str) -> Verdict:
    """The verdict on a trial without evidence: blocked, or cancelled if nobody is at fault."""
    needs_document = any("document" in use.check.NEEDS for use in task.checks)
    result = unmeasured("a JSON document" if needs_document else "a page that can be run", reason)
    return Verdict(
        status="blocked" if fault else "cancelled",
        fault=fault,
        checks=tuple(_labelled(use, result) for use in task.checks),
        score=task.scoring.score_unreadable() if fault == "submission" else None,
        reason=reason,
    )


def overall(verdicts: Sequence[Verdict]) -> Status:
    """A submission's status. Trials that we failed to run count neither for it nor against it."""
    if any(verdict.status == "cancelled" for verdict in verdicts):
        return "cancelled"
    statuses = {verdict.status for verdict in verdicts if not verdict.is_lost}
    if "accepted" in statuses:
        return "accepted" if len(statuses) == 1 else "inconclusive"
    return "rejected" if "rejected" in statuses else "blocked"

"""A verdict as plain text. It is made from the verdict alone, so it holds no local path."""

from worldseal.grader.verdict import Verdict


def feedback_on(verdict: Verdict) -> str:
    """The status, then each failed check and each lost item, with expected and actual."""
    if verdict.reason:
        return f"{verdict.status}\n{verdict.reason}"
    failed = [check for check in verdict.checks if check.passed is False]
    # A check that could not be measured is named only where no failure explains that.
    if not any(check.required for check in failed):
        failed += [check for check in verdict.checks if check.required and check.passed is None]
    lines = [
        f"{check.id}{'' if check.required else ' (not required)'}: "
        f"expected {check.expected}; found {check.actual}"
        for check in failed
    ]
    if (score := verdict.score) and score.total is not None:
        lines.append(f"score: {score.total:g} of {score.max:g}")
    if score and verdict.is_valid:
        lines += [
            f"{mark.id} lost {mark.lost:g} ({mark.asks}): "
            f"expected {mark.expected}; found {mark.actual}"
            for mark in score.marks
            if mark.lost
        ]
    return "\n".join([verdict.status, *lines])

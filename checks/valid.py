"""`valid`: a JSON submission is what its format allows."""

from worldseal.checks.base import Check, Result, unmeasured
from worldseal.sandbox.evidence import Evidence


class Valid(Check):
    """The document has no flaw. Every flaw that it has is named, one a line."""

    NEEDS = ("document",)
    ROLE = "validity"

    def run(self, evidence: Evidence) -> Result:
        expected = "one JSON document that follows its format"
        if evidence.flaws is None:
            return unmeasured(expected, "the submission is not JSON")
        lines = "\n".join(map(str, evidence.flaws))
        return Result(passed=not evidence.flaws, expected=expected, actual=lines or "no error")

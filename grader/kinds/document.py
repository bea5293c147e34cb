"""What the JSON kinds share."""

from worldseal.grader.kinds.base import Kind
from worldseal.sandbox import json_document
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.flaws import Invalid, flaw

MAX_FLAWS = 500


class Document(Kind):
    """A reply is graded as it came: its format allows a code fence, and forbids prose."""

    suffixes = (".json",)
    max_bytes = json_document.MAX_BYTES


def evidence_of_flaws(error: Invalid, limits: Limits) -> Evidence:
    """The evidence of an invalid document."""
    flaws, rest = error.flaws[:MAX_FLAWS], error.flaws[MAX_FLAWS:]
    if rest:
        flaws += (flaw(rest[0].kind, (), "no error", f"{len(rest)} more"),)
    return Evidence(limits=limits, flaws=flaws)

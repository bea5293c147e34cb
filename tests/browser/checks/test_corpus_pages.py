"""The real pages against how they behave on a real clock. CI takes every twentieth."""

import json

import pytest

from tests.support import CORPUS, check, needs_corpus

pytestmark = needs_corpus

REFERENCE = CORPUS / "pages" / "reference.jsonl"
LINES = REFERENCE.read_text().splitlines() if REFERENCE.exists() else []
# The reference counts changes of 24 levels at 640 x 360, so a page that it calls still may move.
AGREES = {
    "broken": {"loads"},
    "blank": {"not-blank"},
    "still": {"moves", None},
    "faint": {None},
    "moves": {None},
    "unclear": {"loads", "not-blank", "moves", None},
}


@pytest.mark.parametrize(
    "reference",
    [
        pytest.param(one, id=one["page"], marks=[] if index % 20 == 3 else [pytest.mark.sweep])
        for index, one in enumerate(map(json.loads, LINES))
    ],
)
def test_the_first_failed_check_agrees_with_the_reference(reference, grade_page):
    trial = grade_page((CORPUS / "pages" / reference["page"]).read_bytes(), pack="basic")
    first = next((one for one in trial.checks if not one.passed), None)
    assert (first and first.id) in AGREES[reference["behaviour"]], first
    if reference["behaviour"] == "broken":
        assert reference["errors"][0][:40] in check(trial, "loads").actual

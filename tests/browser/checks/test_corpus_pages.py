"""The real pages against how they behave on a real clock. Each has one right outcome."""

import json
import tomllib
from pathlib import Path

import pytest

from tests.support import CORPUS, check, needs_corpus

pytestmark = needs_corpus

REFERENCE = CORPUS / "pages" / "reference.jsonl"
LINES = REFERENCE.read_text().splitlines() if REFERENCE.exists() else []
# The first failed check. An `unclear` page has none here, so it must be in the file beside this one.
BY_BEHAVIOUR = {
    "broken": "loads",
    "blank": "not-blank",
    "still": "moves",
    "faint": "none",
    "moves": "none",
}
BY_PAGE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text())
IN_CI = (
    "claude-opus-4-1-20250805/molecular_explorer.html",
    "claude-opus-4-1-20250805/physics_playground.html",
    "claude-sonnet-4-20250514/molecular_explorer.html",
)


@pytest.mark.parametrize(
    "reference",
    [
        pytest.param(row, id=row["page"], marks=[pytest.mark.sweep] * (row["page"] not in IN_CI))
        for row in map(json.loads, LINES)
    ],
)
def test_the_first_failed_check_is_the_expected_one(reference, grade_page):
    expected = BY_PAGE.get(reference["page"]) or BY_BEHAVIOUR[reference["behaviour"]]
    trial = grade_page((CORPUS / "pages" / reference["page"]).read_bytes(), pack="basic")
    first = next((result for result in trial.checks if not result.passed), None)
    assert (first.id if first else "none") == expected, first
    if reference["behaviour"] == "broken":
        assert reference["errors"][0][:40] in check(trial, "loads").actual

"""Each submission in pages/ gets the verdict that stands beside it."""

import pytest

from tests.support import sampled
from tests.support.page_cases import CASES

IN_CI = [name for name, case in CASES.items() if not case.sweep]


@pytest.mark.parametrize("name", sampled(CASES, *IN_CI))
def test_verdict(name, grade_page):
    case = CASES[name]
    case.assert_verdict(grade_page(case.file, pack=case.pack))

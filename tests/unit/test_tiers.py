"""The promises of the test suite's own layout."""

from collections import Counter

from tests.support import MOVING, QUICK, ROOT, in_process, results, sweeps
from tests.support.page_cases import CASES, PAGES


def test_a_unit_test_cannot_start_a_browser(tmp_path):
    (page := tmp_path / "page.html").write_text(MOVING)
    done = in_process("grade", page, "--pack", QUICK, "--json")
    assert (done.returncode, results(done)["page"]["status"]) == (3, "blocked")
    assert "no-browser-in-quick-tests" in done.stdout + done.stderr


def test_every_test_is_in_a_tier():
    folders = {file.relative_to(ROOT).parts[1] for file in ROOT.glob("tests/**/test_*.py")}
    assert folders == {"unit", "released", "browser", "system"}


def test_every_expected_verdict_has_one_submission():
    verdicts = list(PAGES.rglob("*.toml"))
    assert len(verdicts) == len(CASES) == len(list(PAGES.rglob("*.*"))) / 2


def test_the_sweep_deals_out_a_long_part_and_leaves_no_test_out():
    ids = [f"tests/browser/checks/test_ladder.py::test[{number}]" for number in range(6)]
    parts = Counter(sweeps.parts_of([*ids, "tests/new/test_new.py::test"]))
    assert parts == {"island-twins-1": 2, "island-twins-2": 2, "island-twins-3": 2, "unit": 1}

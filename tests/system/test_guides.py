"""The guides' commands and examples do what the guides say."""

import pytest

from tests.support import ROOT
from tests.support.manual import follow

PAGES = [*sorted((ROOT / "docs/guides").glob("*.md")), ROOT / "docs/python.md"]
NEED_A_BROWSER = {"grade-pages", "python"}


@pytest.fixture(autouse=True)
def clone(tmp_path, monkeypatch):
    """The current folder has what the guides use of a clone."""
    for folder in ("examples", "packs"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("BROWSER", "true")  # so that `grade --report` opens no window


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[pytest.mark.sweep] * (page.stem in NEED_A_BROWSER))
        for page in PAGES
    ],
)
def test_a_page_does_what_it_says(page, few_canaries):
    assert follow(page.read_text()) > 0


@pytest.mark.parametrize(
    "block",
    [
        "$ worldseal grad",
        "$ true    # exits with 1",
        "$ echo rejected\naccepted",
        "$ printf 'a\\nb\\n'\nb\na",
        "$ echo one\n<id>\n$ echo two\n<id>",
    ],
)
def test_a_page_that_is_wrong_fails(block):
    with pytest.raises(AssertionError):
        follow(f"```console\n{block}\n```\n")

"""The examples in docs/python.md run as they are printed."""

import re

import pytest

from tests.support import ROOT

EXAMPLES = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.S | re.M)


@pytest.mark.parametrize(
    "number", [0, 1, *(pytest.param(n, marks=pytest.mark.sweep) for n in range(2, len(EXAMPLES)))]
)
def test_an_example_passes_its_own_assertions(number, tmp_path, monkeypatch, few_canaries):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    assert "\nassert " in EXAMPLES[number]
    exec(EXAMPLES[number], {})

"""The submissions in tests/browser/pages/, each beside a TOML file with its expected verdict."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path

from tests.support import QUICK, ROOT, check, failed

PAGES = ROOT / "tests" / "browser" / "pages"


@dataclass(frozen=True)
class PageCase:
    """docs/testing.md describes the keys of the TOML file, which are the fields after `file`."""

    file: Path
    fails: list[str]
    says: dict[str, str] = field(default_factory=dict)
    pack: str | Path = QUICK
    sweep: bool = False

    def assert_verdict(self, trial):
        assert failed(trial) == set(self.fails), [result.actual for result in trial.checks]
        expected = ("rejected", "submission") if self.fails else ("accepted", None)
        assert (trial.status, trial.fault) == expected
        for check_id, words in self.says.items():
            assert words in check(trial, check_id).actual


# By `group/name`. A submission with no TOML file beside it is an error here, and never left out.
CASES = {
    f"{file.parent.name}/{file.stem}": PageCase(
        file, **tomllib.loads(file.with_suffix(".toml").read_text())
    )
    for file in sorted(PAGES.glob("*/*"))
    if file.suffix != ".toml"
}

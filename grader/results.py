"""A grading as its users see it, read from the sealed snapshot and from nothing else."""

from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, computed_field

from worldseal.grader.verdict import Status, Verdict
from worldseal.sandbox.evidence import Model
from worldseal.snapshots import Snapshot, SnapshotError


class Attempt(Model):
    """One try at a trial. `error` is our own failure, if it ended in one. `reused` is the
    earlier trial whose evidence served, if the page was not run again."""

    wall_s: float
    error: str | None = None
    reused: str | None = None


class Trial(Verdict):
    """A verdict with its seed, and the folder in the snapshot that holds its frames."""

    id: str
    seed: str
    folder: str
    attempts: tuple[Attempt, ...]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def valid(self) -> bool | None:
        """Whether it was valid or, as a page, loaded. None if that was not measured."""
        return self.is_valid

    @computed_field  # type: ignore[prop-decorator]
    @property
    def false_success(self) -> bool:
        """Whether it was valid or loaded, and failed another check with no violation."""
        return self.is_false_success

    @property
    def cause(self) -> str | None:
        """Why it was not run, in the most words that were recorded."""
        return self.reason and ((self.attempts and self.attempts[-1].error) or self.reason)


class Row(Model):
    """One submission on one task."""

    submission: str
    source: str
    task: str
    task_seed: str | None = None
    status: Status
    sandbox: str | None
    trials: tuple[Trial, ...]


class Grading(Model):
    """A snapshot's results. `problems` are paths that gave no submission; they are not sealed."""

    model_config = ConfigDict(arbitrary_types_allowed=True)

    snapshot: str
    path: Path
    header: dict[str, Any]
    results: tuple[Row, ...]
    withheld: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()
    files: Snapshot = Field(exclude=True, repr=False)

    @property
    def exit_code(self) -> int:
        """3 for an infrastructure fault, else 2 for a bad path, else 1 unless all are accepted."""
        if any(trial.fault == "infrastructure" for row in self.results for trial in row.trials):
            return 3
        if self.problems:
            return 2
        return 0 if all(row.status == "accepted" for row in self.results) else 1


def read_grading(snapshot: Snapshot) -> Grading:
    """The results in every entry that is not withheld."""
    try:
        rows = [row for folder in snapshot.entries for row in _rows(snapshot, folder)]
    except (ValidationError, LookupError, TypeError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but does not hold a grading") from error
    return Grading(
        snapshot=snapshot.id,
        path=snapshot.path.absolute(),
        header=snapshot.header,
        results=tuple(rows),
        withheld=snapshot.withheld,
        files=snapshot,
    )


def _rows(snapshot: Snapshot, folder: str) -> list[Row]:
    entry = snapshot.json(f"{folder}/entry.json")
    rows = []
    for row in entry["rows"]:
        trials = []
        for trial in row["trials"]:
            place = f"{folder}/trials/{trial['id']}"
            trials.append(Trial(**snapshot.json(f"{place}/verdict.json"), **trial, folder=place))
        sandbox = entry["machine"].get("sandbox")
        rows.append(Row(**{**row, "trials": trials}, submission=entry["name"], sandbox=sandbox))
    return rows

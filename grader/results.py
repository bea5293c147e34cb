"""A grading as its users see it, read from the sealed snapshot and from nothing else."""

from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationError, computed_field

from worldseal.grader.statistics import Statistics
from worldseal.grader.verdict import Status, Verdict
from worldseal.sandbox.evidence import Model
from worldseal.snapshots import Snapshot, SnapshotError

BOARD = "board/board.json"


class Attempt(Model):
    """One try at a trial. `error` is our own failure, if it ended in one. `reused` is the
    earlier trial whose evidence served, if the page was not run again."""

    wall_s: float
    error: str | None = None
    reused: str | None = None


class Lane(Model):
    """Where an entry's submissions came from. All but its `preflight` is copied to the board.

    Lanes with one `upstream` reach one model. A `label` is shown wherever the name is.
    """

    model_config = ConfigDict(extra="allow")

    model: str | None = None
    upstream: str | None = None
    label: str | None = None


class Generation(Model):
    """What it took to write one trial's submission, over all its rounds. None is unknown."""

    model_config = ConfigDict(extra="allow")

    cost_usd: float | None = None
    latency_s: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None


class Trial(Verdict):
    """A verdict with its seed, and the folder in the snapshot that holds its frames."""

    id: str
    seed: str
    folder: str
    attempts: tuple[Attempt, ...]
    generation: Generation | None = None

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
    def counts(self) -> bool:
        """Whether it says anything of the submission: it was finished, and we did not fail."""
        return self.status == "accepted" or self.fault == "submission"

    @property
    def cause(self) -> str | None:
        """Why it was not run, in the most words that were recorded."""
        return self.reason and ((self.attempts and self.attempts[-1].error) or self.reason)


class Row(Model):
    """One submission on one task. `pack` is named only where a snapshot has several."""

    submission: str
    entry: int = 0
    lane: Lane | None = None
    pack: str | None = None
    source: str
    task: str
    task_seed: str | None = None
    status: Status
    sandbox: str | None
    trials: tuple[Trial, ...]


class Grading(Model):
    """A snapshot's results. `problems` are paths that gave no submission; they are not sealed.

    `statistics` is None where the board is withheld, or was sealed without them.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    snapshot: str
    path: Path
    header: dict[str, Any]
    results: tuple[Row, ...]
    statistics: Statistics | None = None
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
        accepted = all(row.status == "accepted" for row in self.results)
        return 0 if accepted and self.run_status in (None, "completed") else 1

    @property
    def run_status(self) -> str | None:
        """`completed`, `cancelled` or `expired`; None unless `worldseal run` sealed it."""
        run = self.header.get("run")
        return str(run.get("status")) if isinstance(run, dict) else None


def read_grading(snapshot: Snapshot) -> Grading:
    """The results in every entry that is not withheld."""
    try:
        rows = [row for folder in snapshot.entries for row in _rows(snapshot, folder)]
        board = snapshot.json(BOARD) if "board.json" in snapshot.names("board") else {}
        figures = board.get("statistics")
        statistics = None if figures is None else Statistics.model_validate(figures)
    except (ValidationError, LookupError, TypeError, AttributeError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but does not hold a grading") from error
    return Grading(
        snapshot=snapshot.id,
        path=snapshot.path.absolute(),
        header=snapshot.header,
        results=tuple(rows),
        statistics=statistics,
        withheld=snapshot.withheld,
        files=snapshot,
    )


def _rows(snapshot: Snapshot, folder: str) -> list[Row]:
    entry = snapshot.json(f"{folder}/entry.json")
    shared = {
        "submission": entry["name"],
        "entry": int(folder.partition("/")[2]),
        "lane": entry.get("lane") and Lane(**entry["lane"]),
        "sandbox": entry["machine"].get("sandbox"),
    }
    rows = []
    for row in entry["rows"]:
        trials = []
        for trial in row["trials"]:
            place = f"{folder}/trials/{trial['id']}"
            trials.append(Trial(**snapshot.json(f"{place}/verdict.json"), **trial, folder=place))
        rows.append(Row(**{**row, "trials": trials}, **shared))
    return rows

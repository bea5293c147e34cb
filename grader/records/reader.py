"""Reading a verified snapshot into the models. What does not fit raises SnapshotError."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from worldseal.grader.records.model import BOARD, CONFIGURATION, Configuration, Entry, Header
from worldseal.grader.records.trial_files import TrialFiles, first_problem
from worldseal.grader.results import Grading, Row, Rows, Trial
from worldseal.grader.statistics import Statistics
from worldseal.snapshots import Snapshot, SnapshotError
from worldseal.snapshots.verification import HEADER

_M = TypeVar("_M", bound=BaseModel)


class _BoardStatistics(BaseModel):
    """The board less its rows, which a reader takes from the entries."""

    statistics: Statistics | None = None


def read_file(snapshot: Snapshot, path: str, model: type[_M]) -> _M:
    """One sealed JSON file, as its model."""
    try:
        return model.model_validate(snapshot.json(path))
    except ValidationError as error:
        raise SnapshotError(
            f"{snapshot.path} verifies, but {path} cannot be read: {first_problem(error)}"
        ) from error


def read_header(snapshot: Snapshot) -> Header:
    """The public part of a snapshot of any kind."""
    return read_file(snapshot, HEADER, Header)


def read_configuration(snapshot: Snapshot) -> Configuration | None:
    """How a grading was run; None if the operator's part is withheld."""
    if "operator" in snapshot.withheld:
        return None
    return read_file(snapshot, CONFIGURATION, Configuration)


def read_grading(snapshot: Snapshot) -> Grading:
    """The results in every entry that is not withheld. Every verdict is read and validated."""
    statistics = None
    if "board.json" in snapshot.names("board"):
        statistics = read_file(snapshot, BOARD, _BoardStatistics).statistics
    return Grading(
        snapshot=snapshot.id,
        path=snapshot.path.absolute(),
        header=snapshot.header,
        results=Rows(row for folder in snapshot.entries for row in _rows(snapshot, folder)),
        statistics=statistics,
        withheld=snapshot.withheld,
        files=snapshot,
    )


def _rows(snapshot: Snapshot, folder: str) -> Iterator[Row]:
    entry = read_file(snapshot, f"{folder}/entry.json", Entry)
    sandbox = entry.machine.get("sandbox")
    for row in entry.rows:
        trials = []
        for trial in row.trials:
            place = f"{folder}/trials/{trial.id}"
            verdict = TrialFiles.sealed(snapshot, place).verdict
            trials.append(Trial(**dict(verdict), **dict(trial), folder=place))
        yield Row(
            **(dict(row) | {"trials": trials}),
            submission=entry.name,
            entry=int(folder.partition("/")[2]),
            lane=entry.lane,
            sandbox=None if sandbox is None else str(sandbox),
        )

"""Reading a verified snapshot into the models. What does not fit raises SnapshotError."""

from collections.abc import Iterator
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from worldseal.grader.records.model import (
    Board,
    Configuration,
    ConfiguredPack,
    Entry,
    Header,
    Rules,
)
from worldseal.grader.records.trial_files import TrialFiles, first_problem
from worldseal.grader.results import Grading, Row, Rows, Trial
from worldseal.grader.statistics import Statistics
from worldseal.snapshots import Snapshot, SnapshotError, layout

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
    return read_file(snapshot, layout.HEADER, Header)


def read_configuration(snapshot: Snapshot) -> Configuration | None:
    """How a grading was run; None if the operator's part is withheld."""
    if "operator" in snapshot.withheld:
        return None
    return read_file(snapshot, layout.CONFIGURATION, Configuration)


def read_pack_files(snapshot: Snapshot, pack: ConfiguredPack) -> dict[str, str]:
    """The text of each of a sealed pack's files, by the name that it has in the pack."""
    paths = {name: f"operator/{sealed}" for name, sealed in pack.pack_files.items()}
    try:
        return {name: snapshot.read(path).decode() for name, path in paths.items()}
    except UnicodeDecodeError as error:
        raise SnapshotError("a file of the sealed pack is not UTF-8 text") from error


def read_rules(snapshot: Snapshot) -> Rules | None:
    """What decides its verdicts; None if that is not disclosed, or was not sealed apart."""
    try:
        return Rules.model_validate_json(data) if (data := snapshot.rules()) else None
    except ValidationError as error:
        raise SnapshotError(f"its rules cannot be read: {first_problem(error)}") from error


def read_board(snapshot: Snapshot) -> Board | None:
    """A grading's result table; None if it is withheld."""
    return None if "board" in snapshot.withheld else read_file(snapshot, layout.BOARD, Board)


def read_entry(snapshot: Snapshot, entry: int) -> Entry:
    """One party's rows, as they are sealed."""
    return read_file(snapshot, f"{layout.entry_folder(entry)}/{layout.ENTRY}", Entry)


def entry_files(snapshot: Snapshot, entry: int) -> Iterator[tuple[str, bytes]]:
    """The name and bytes of each file that `GradingWriter.add_entry_files` put into an entry."""
    files = snapshot.folder(layout.entry_folder(entry))
    return ((name, files[name]) for name in files if name not in (layout.ENTRY, layout.SALT))


def read_grading(snapshot: Snapshot) -> Grading:
    """The results in every entry that is not withheld. Every verdict is read and validated."""
    statistics = None
    if layout.BOARD in snapshot:
        statistics = read_file(snapshot, layout.BOARD, _BoardStatistics).statistics
    return Grading(
        snapshot=snapshot.id,
        path=snapshot.path.absolute(),
        header=snapshot.header,
        results=Rows(row for entry in snapshot.entry_numbers for row in _rows(snapshot, entry)),
        statistics=statistics,
        withheld=snapshot.withheld,
        files=snapshot,
    )


def _rows(snapshot: Snapshot, number: int) -> Iterator[Row]:
    entry = read_entry(snapshot, number)
    sandbox = entry.machine.get("sandbox")
    for row in entry.rows:
        trials = []
        for trial in row.trials:
            place = layout.trial_folder(number, trial.id)
            verdict = TrialFiles.sealed(snapshot, place).verdict
            trials.append(Trial(**dict(verdict), **dict(trial), folder=place))
        yield Row(
            **(dict(row) | {"trials": trials}),
            submission=entry.name,
            entry=number,
            lane=entry.lane,
            sandbox=None if sandbox is None else str(sandbox),
        )

"""A grading as its users see it, read from the sealed snapshot and from nothing else."""

import pickle
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, overload

from pydantic import ConfigDict, Field, PlainSerializer, SkipValidation, computed_field

from worldseal.grader.statistics import Statistics
from worldseal.grader.verdict import Status, Verdict
from worldseal.sandbox.evidence import Model
from worldseal.snapshots import Snapshot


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
        """Whether it goes into the entry's figures: it was neither cancelled nor lost."""
        return self.status == "accepted" or self.fault == "submission" or self.is_unsupported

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


class Rows(Sequence[Row]):
    """A grading's rows, which read as a tuple does. A row is built each time it is asked for.

    Rows are much alike, so each is kept compressed against the first, in some hundred bytes. That
    needs no file, so results outlive a store that was moved or deleted.
    """

    def __init__(self, rows: Iterable[Row]) -> None:
        self._first = b""
        self._packed: list[bytes] = []
        for data in map(pickle.dumps, rows):
            self._first = self._first or data
            packer = zlib.compressobj(zdict=self._first)
            self._packed.append(packer.compress(data) + packer.flush())

    def __len__(self) -> int:
        return len(self._packed)

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> tuple[Row, ...]: ...
    def __getitem__(self, index: int | slice) -> Row | tuple[Row, ...]:
        if isinstance(index, slice):
            return tuple(self[number] for number in range(len(self))[index])
        data = zlib.decompressobj(zdict=self._first).decompress(self._packed[index])
        row: Row = pickle.loads(data)  # only ever bytes that __init__ made
        return row

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Rows | tuple):
            return NotImplemented
        return len(self) == len(other) and all(a == b for a, b in zip(self, other, strict=True))

    def __add__(self, other: Iterable[Row]) -> tuple[Row, ...]:
        return (*self, *other)

    def __radd__(self, other: Iterable[Row]) -> tuple[Row, ...]:
        return (*other, *self)

    def __repr__(self) -> str:
        return repr(tuple(self))


class Grading(Model):
    """A snapshot's results. `problems` are paths that gave no submission; they are not sealed.

    `statistics` is None where the board is withheld, or was sealed without them.
    """

    model_config = ConfigDict(arbitrary_types_allowed=True)

    snapshot: str
    path: Path
    header: dict[str, Any]
    results: Annotated[
        Sequence[Row], SkipValidation, PlainSerializer(tuple, return_type=tuple[Row, ...])
    ]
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

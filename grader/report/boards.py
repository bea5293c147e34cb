"""The report's view of gradings: boards, their parties, and a page for every trial."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from worldseal.grader.audit import packs
from worldseal.grader.records import read_board, read_configuration
from worldseal.grader.records.model import BoardRow
from worldseal.grader.report.replies import Reply, Thread, thread
from worldseal.grader.results import Grading, Row, Trial
from worldseal.grader.statistics import Entry, Table, wording
from worldseal.grader.statistics.model import CALIBRATION, RELIABLE_TRIALS, Interval
from worldseal.packs import Pack, PackError, TaskInstance
from worldseal.snapshots import SnapshotError

_ORDER = ("accepted", "inconclusive", "rejected", "blocked", "cancelled", "expired")


@dataclass(frozen=True, eq=False)
class Shown:
    """A trial with a page. `number` counts from 1 among its party's trials of that task."""

    key: str
    party: "Party"
    row: Row
    trial: Trial
    number: int

    @property
    def failed(self) -> str:
        """Why it was not accepted, in a few words."""
        checks = self.trial.checks
        return self.trial.reason or ", ".join(
            c.id for c in checks if c.required and c.passed is False
        )

    @property
    def points(self) -> str:
        """Its score, if it has a total."""
        score = self.trial.score
        if score is None or score.total is None or not score.max:
            return ""
        return wording.decimal(score.total) if score.max == 1 else f"{score.total:g}/{score.max:g}"


@dataclass
class Cell:
    """One party on one task. The board counts its trials even where they are withheld."""

    counts: Counter[str] = field(default_factory=Counter)
    statuses: list[str] = field(default_factory=list)
    trials: list[Shown] = field(default_factory=list)

    @property
    def tally(self) -> list[tuple[str, int]]:
        """The number of trials with each status."""
        return [(status, self.counts[status]) for status in _ORDER if self.counts[status]]


@dataclass(frozen=True)
class Difference:
    """An entry's figures less a rival's. Both are shares; only `acceptance` has an interval."""

    rival: str
    acceptance: float
    interval: Interval | None
    separated: bool | None
    score: float | None


@dataclass(eq=False)
class Party:
    """One entry under one pack. `figures` is None where the snapshot gives no statistics."""

    key: str
    name: str
    sheet: "Sheet"
    thread: Thread
    figures: Entry | None = None
    cells: dict[str, Cell] = field(default_factory=lambda: defaultdict(Cell))

    @cached_property
    def trials(self) -> list[Shown]:
        """All that are disclosed, task by task."""
        return [shown for cell in self.cells.values() for shown in cell.trials]

    @property
    def lane(self) -> dict[str, Any] | None:
        """Where its submissions came from."""
        if self.figures:
            return self.figures.lane
        lane = self.trials[0].row.lane if self.trials else None
        return lane.model_dump(mode="json", exclude={"preflight"}) if lane else None

    @property
    def labels(self) -> list[str]:
        """What must be said wherever its name is."""
        if self.figures:
            return wording.labels(self.figures)
        fewest = min(cell.counts.total() for cell in self.cells.values())
        labels = {
            (self.lane or {}).get("label"): True,
            "single observation": fewest == 1,
            "fewer than three trials": 1 < fewest < RELIABLE_TRIALS,
            "no sandbox": self.sheet.sandbox == "none",
        }
        return [label for label, applies in labels.items() if label and applies]

    @property
    def total(self) -> Cell:
        """All its trials, counted."""
        return Cell(sum((cell.counts for cell in self.cells.values()), Counter()))

    @property
    def differences(self) -> list[Difference]:
        """The sealed pairs that it is in, from the rival that is farthest ahead of it."""
        if (table := self.sheet.table) is None:
            return []
        scores = {entry.name: entry.score.share for entry in table.entries if entry.score}
        found = []
        for pair in (pair for pair in table.pairs if self.name in (pair.a, pair.b)):
            rival, sign = (pair.b, 1) if pair.a == self.name else (pair.a, -1)
            ends = sorted(sign * end for end in pair.bootstrap or ())
            score = scores[self.name] - scores[rival] if {self.name, rival} <= {*scores} else None
            interval = (ends[0], ends[1]) if ends else None
            found.append(Difference(rival, sign * pair.difference, interval, pair.separated, score))
        return sorted(found, key=lambda difference: (difference.acceptance, difference.score or 0))

    @property
    def status(self) -> str | None:
        """Its status, if it has only one row."""
        statuses = [status for cell in self.cells.values() for status in cell.statuses]
        return statuses[0] if len(statuses) == 1 else None


@dataclass(eq=False)
class Sheet:
    """One snapshot's results under one pack."""

    grading: Grading
    pack: dict[str, str]
    table: Table | None
    sandbox: str | None
    parties: list[Party] = field(default_factory=list)
    _instances: dict[str, TaskInstance | None] = field(default_factory=dict)

    @cached_property
    def sealed_pack(self) -> Pack | None:
        """The pack or its rules, if this very copy holds them and they load."""
        with contextlib.suppress(PackError, SnapshotError):
            return packs.sealed(self.grading.files).get(self.pack["name"])
        return None

    def instance(self, task: str) -> TaskInstance | None:
        """A task of the sealed pack on its first task seed, for what no seed changes."""
        if task not in self._instances:
            self._instances[task] = None
            with contextlib.suppress(PackError):
                self._instances[task] = self.sealed_pack.pose(task) if self.sealed_pack else None
        return self._instances[task]

    @property
    def held_out(self) -> bool:
        """Whether its tasks were drawn from committed seeds."""
        if self.table:
            return self.table.scope.held_out
        return bool(self.grading.header.get("seed_commitment"))

    @property
    def note(self) -> str:
        """Why it is ranked, or is not."""
        if self.table:
            return self.table.note
        withheld = "board" in self.grading.withheld
        why = "Its board is withheld" if withheld else "It was sealed without statistics"
        return f"{'' if self.held_out else CALIBRATION} {why}, so it has no figures."

    @cached_property
    def configuration(self) -> dict[str, Any] | None:
        """The operator's configuration, unless it is withheld."""
        configuration = read_configuration(self.grading.files)
        return configuration.as_json() if configuration else None


@dataclass(eq=False)
class Board:
    """Sheets that may share a table: one pack, one verifier, the same tasks, ranked or not."""

    key: str
    sheets: list[Sheet]

    @cached_property
    def parties(self) -> list[Party]:
        """Sheet by sheet, each in its own order."""
        return [party for sheet in self.sheets for party in sheet.parties]

    @cached_property
    def tasks(self) -> dict[str, str | None]:
        """Each task's tier, in the order in which they were run."""
        table = self.sheets[0].table
        tiers = table.scope.tasks if table else {}
        fullest = sorted(self.parties, key=lambda party: -len(party.cells))
        run = [task for party in fullest for task in party.cells]
        return {task: tiers.get(task) for task in (*run, *tiers)}

    @cached_property
    def entries(self) -> list[Entry]:
        """The sealed figures of its parties."""
        return [party.figures for party in self.parties if party.figures]

    @cached_property
    def total(self) -> Cell:
        """All its trials, counted."""
        return Cell(sum((party.total.counts for party in self.parties), Counter()))


def boards_of(gradings: Sequence[Grading], replies: Sequence[Reply] = ()) -> list[Board]:
    """Results of different packs or verifiers are never put on one board."""
    groups: dict[str, list[Sheet]] = defaultdict(list)
    for number, grading in enumerate(gradings, 1):
        for sheet in _sheets(grading, str(number), replies):
            by, table = grading.header["verifier"], sheet.table
            over = table and (table.ranked, sorted(table.scope.tasks))
            groups[repr((sheet.pack, by["version"], by["digest"], over))].append(sheet)
    return [Board(f"board-{number}", sheets) for number, sheets in enumerate(groups.values(), 1)]


def _sheets(grading: Grading, key: str, replies: Sequence[Reply]) -> Iterator[Sheet]:
    board = read_board(grading.files)
    sandbox = grading.results[0].sandbox if grading.results else board.sandbox if board else None
    tables = {t.scope.pack: t for t in grading.statistics.tables} if grading.statistics else {}
    answers = [reply for reply in replies if reply.parent == grading.snapshot]
    packs = grading.header["packs"]
    for number, pack in enumerate(packs, 1):
        sheet = Sheet(grading, pack, tables.get(pack["name"]), sandbox)
        names = (pack["name"], None) if number == 1 else (pack["name"],)
        rows = [row for row in grading.results if row.pack in names]
        lines = [line for line in board.rows if line.pack in names] if board else []
        _fill(sheet, f"{key}-{number}" if len(packs) > 1 else key, rows, lines, answers)
        yield sheet


def _fill(
    sheet: Sheet, key: str, rows: list[Row], lines: list[BoardRow], replies: list[Reply]
) -> None:
    names = {line.entry: line.submission for line in lines}
    names |= {row.entry: row.submission for row in rows}
    parties = {
        number: Party(f"{key}-{number}", name, sheet, thread(r for r in replies if r.name == name))
        for number, name in sorted(names.items())
    }
    made: Counter[int] = Counter()
    for row in rows:
        party = parties[row.entry]
        cell = party.cells[row.task]
        cell.statuses.append(row.status)
        for trial in row.trials:
            made[row.entry] += 1
            cell.counts[trial.status] += 1
            number = len(cell.trials) + 1
            cell.trials.append(Shown(f"{party.key}-{made[row.entry]}", party, row, trial, number))
    for line in (line for line in lines if line.entry not in made):
        cell = parties[line.entry].cells[line.task]
        cell.statuses.append(line.status)
        cell.counts.update(line.trials)
    for entry in wording.in_order(sheet.table) if sheet.table else ():
        parties[entry.entry].figures = entry
        sheet.parties.append(parties.pop(entry.entry))
    sheet.parties += parties.values()

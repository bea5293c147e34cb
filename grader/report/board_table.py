"""Which figures a board's table shows, which of them lead, and the order of its entries."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter

from worldseal.grader.report.boards import Party
from worldseal.grader.statistics import Entry, wording
from worldseal.grader.statistics.model import Interval, Spent


@dataclass(frozen=True)
class Column:
    """One figure. Readers sort by its `value`, which is None where the figure is unknown.

    `detail` is a second line. A figure with an `interval` can lead the table, with a bar.
    """

    title: str
    value: Callable[[Entry], float | None]
    text: Callable[[Entry], str]
    note: str = ""
    detail: Callable[[Entry], str] = lambda _: ""
    interval: Callable[[Entry], Interval | None] | None = None
    lowest_first: bool = False
    hidden_if_zero: bool = False

    def differs(self, entries: Sequence[Entry]) -> bool:
        """Whether a reader would see a difference between these entries."""
        return len({(self.text(entry), self.detail(entry)) for entry in entries}) > 1


def _figure(title: str, field: str, spell: Callable[..., str], note: str = "") -> Column:
    value = attrgetter(field)
    return Column(title, value, lambda entry: spell(value(entry)), note)


def _failures(title: str, field: str, note: str) -> Column:
    count = attrgetter(field)
    text = _figure(title, field, wording.count).text
    return Column(title, count, text, note, lowest_first=True, hidden_if_zero=True)


def _spending(
    title: str, spent: Callable[[Entry], Spent | None], text: Callable[..., str]
) -> Column:
    def value(entry: Entry) -> float | None:
        return total.per_accepted if (total := spent(entry)) else None

    return Column(title, value, text, "per accepted", lowest_first=True)


def _score_if_valid(entry: Entry) -> str:
    if entry.score is None or entry.score.of_valid is None:
        return ""
    points = wording.points(entry.score, entry.score.of_valid)
    return "" if points == wording.points(entry.score) else f"{points} if valid"


ACCEPTED = Column(
    "Accepted",
    lambda entry: entry.acceptance.rate if entry.acceptance else None,
    lambda entry: wording.percent(entry.acceptance.rate if entry.acceptance else None),
    note="with its 95% interval",
    detail=lambda entry: wording.span(entry.acceptance.interval if entry.acceptance else None),
    interval=lambda entry: entry.acceptance.interval if entry.acceptance else None,
)
SCORE = Column(
    "Score",
    lambda entry: entry.score.share if entry.score else None,
    lambda entry: wording.points(entry.score),
    detail=_score_if_valid,
    interval=lambda entry: entry.score.bootstrap if entry.score else None,
)
_OTHERS = (
    _figure("Valid", "validity", wording.percent),
    Column(
        "Trials",
        attrgetter("trials"),
        lambda entry: wording.count(entry.trials),
        detail=lambda entry: f"+{entry.not_counted} not counted" if entry.not_counted else "",
    ),
    _spending("Cost", attrgetter("cost_usd"), wording.cost),
    _spending("Latency", attrgetter("latency_s"), wording.latency),
    _failures("False successes", "false_successes", "valid but wrong"),
    _failures("Intent", "intent_violations", "violations"),
    _failures("Integrity", "integrity_violations", "violations"),
    _figure("R", "R", wording.decimal, "checks"),
    _figure("S", "S", wording.decimal, "scene seen"),
    _figure("I", "I", wording.decimal, "task met"),
    _figure("Index", "index", wording.decimal, "R\N{MULTIPLICATION SIGN}S\N{MULTIPLICATION SIGN}I"),
)


@dataclass(frozen=True)
class BoardTable:
    """`leading` columns come first. A `shared` figure is the same in every row, so is said once."""

    leading: list[Column]
    columns: list[Column]
    shared: list[tuple[Column, Entry]]


def table_of(parties: Sequence[Party], board: Sequence[Party]) -> BoardTable:
    """The columns for these parties. What leads is what differs on the whole board."""
    entries, rivals = _complete(parties), _complete(board)
    leading = [
        column
        for column in (ACCEPTED, SCORE)
        if len({column.value(entry) for entry in rivals} - {None}) > 1
    ]
    known = [
        column
        for column in (ACCEPTED, SCORE, *_OTHERS)
        if any(_is_known(column, entry) for entry in entries)
    ]
    leading = [column for column in leading or (ACCEPTED, SCORE) if column in known]
    rest = [column for column in known if column not in leading]
    shared = [column for column in rest if len(entries) > 1 and not column.differs(entries)]
    columns = leading + [column for column in rest if column not in shared]
    return BoardTable(leading, columns, [(column, entries[0]) for column in shared])


def in_order(parties: Sequence[Party]) -> list[Party]:
    """By rank where there is one, then by acceptance and by score. The incomplete come last."""
    sheets = list(dict.fromkeys(party.sheet for party in parties))

    def place(party: Party) -> tuple[float, ...]:
        entry, table = party.figures, party.sheet.table
        sheet = sheets.index(party.sheet) if table and table.ranked else 0
        if entry is None:
            counts = party.total.counts
            scores = [shown.trial.score.share for shown in party.trials[:1] if shown.trial.score]
            return sheet, 0, 0, -counts["accepted"] / (counts.total() or 1), -sum(scores)
        figures = (-(column.value(entry) or 0) for column in (ACCEPTED, SCORE))
        return sheet, not entry.complete, sum(entry.rank_range or ()), *figures

    return sorted(parties, key=place)


def _complete(parties: Sequence[Party]) -> list[Entry]:
    return [party.figures for party in parties if party.figures and party.figures.complete]


def _is_known(column: Column, entry: Entry) -> bool:
    value = column.value(entry)
    return bool(value) if column.hidden_if_zero else value is not None

"""Figures as people read them, the same in the terminal, in Markdown and in the report."""

from collections.abc import Sequence

from worldseal.grader.statistics.model import Entry, Interval, MeanScore, Spent, Table

NONE = "\N{EN DASH}"


def percent(share: float | None) -> str:
    """Whole percents, but never 0% or 100% for a share that is neither."""
    if share is None:
        return NONE
    whole = f"{share:.0%}"
    if 0 < share < 1 and whole in ("0%", "100%"):
        return "<1%" if whole == "0%" else ">99%"
    return whole


def span(interval: Interval | None) -> str:
    """An interval of shares."""
    return f"{interval[0] * 100:.0f}{NONE}{interval[1]:.0%}" if interval else NONE


def decimal(value: float | None) -> str:
    """A share to two decimals."""
    return NONE if value is None else f"{value:.2f}"


def count(value: int | None) -> str:
    """A count, or a dash for an entry that has none."""
    return NONE if value is None else f"{value:,}"


def rank(entry: Entry) -> str:
    """The entry's best and worst rank."""
    return NONE.join(map(str, dict.fromkeys(entry.rank_range))) if entry.rank_range else NONE


def points(score: MeanScore | None, share: float | None = None) -> str:
    """A score, or another share of its maximum: in points where all tasks have one maximum."""
    if score is None:
        return NONE
    share = score.share if share is None else share
    if score.max is None or score.max == 1:
        return decimal(share)
    return f"{round(share * score.max, 2):g}/{score.max:g}"


def dollars(amount: float) -> str:
    """An amount to the cent, or to two significant digits if it is under ten cents."""
    if amount == 0 or amount >= 0.1:
        return f"${amount:,.2f}"
    return f"${amount:.{1 - int(f'{amount:e}'.partition('e')[2])}f}"


def seconds(amount: float) -> str:
    """A duration."""
    return f"{amount:,.{0 if amount >= 100 else 1 if amount >= 1 else 2}f} s"


def cost(entry: Entry) -> str:
    """The entry's cost per accepted result."""
    each = _per_accepted(entry, entry.cost_usd)
    return each if isinstance(each, str) else dollars(each)


def latency(entry: Entry) -> str:
    """The entry's latency per accepted result."""
    each = _per_accepted(entry, entry.latency_s)
    return each if isinstance(each, str) else seconds(each)


def _per_accepted(entry: Entry, spent: Spent | None) -> float | str:
    if spent is None:
        return "unknown" if entry.complete else NONE
    return "none accepted" if spent.per_accepted is None else spent.per_accepted


def labels(entry: Entry) -> list[str]:
    """The caveats to show beside an entry's figures."""
    said = list(entry.labels)
    if "single observation" in said:
        said = [label for label in said if not label.startswith("fewer than three")]
    if entry.same_upstream_as:
        said.append(f"same upstream model as {', '.join(entry.same_upstream_as)}")
    return said


def in_order(table: Table) -> Sequence[Entry]:
    """By rank range if the table is ranked, else as entered; the incomplete come last."""

    def place(entry: Entry) -> tuple[float, ...]:
        if entry.rank_range and entry.acceptance:
            return 0, sum(entry.rank_range), -entry.acceptance.rate
        return (0 if entry.complete else 1,)

    return sorted(table.entries, key=place)

"""Statistics that show how far a panel's opinions can be trusted."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from itertools import combinations
from typing import Any

from worldseal.grader.judges.against_checks import against_checks
from worldseal.grader.judges.agreement import Table, alpha, correlation, icc
from worldseal.grader.judges.biases import biases
from worldseal.grader.judges.records import Contender, JudgingRecord, Rating
from worldseal.grader.judges.standings import entry_means, mean_of

Json = dict[str, Any]

REDUNDANT_FROM = 0.95
_MIN_FOR_REDUNDANCY = 5
_MAX_DISAGREEMENTS = 10


def diagnose(record: JudgingRecord) -> Json:
    """Every diagnostic table. docs/judges.md explains them."""
    contenders = record.contenders
    totals = [contender.by_judge() for contender in contenders]
    cells = {
        (name, n): total for n, by_judge in enumerate(totals) for name, total in by_judge.items()
    }
    tables = biases(record.judges, contenders, cells)
    means = entry_means(contenders)
    top = [(name, mean) for name, mean in means.items() if mean is not None][:2]
    gap = top[0][1] - top[1][1] if len(top) == 2 else None
    for row in tables["leniency"]:
        unknown = gap is None or row["points"] is None
        row["exceeds_top_gap"] = None if unknown else round(abs(row["points"]), 6) > gap
    families = dict.fromkeys(judge.family for judge in record.judges)
    return {
        "top_gap": None
        if gap is None
        else {"first": top[0][0], "second": top[1][0], "points": gap},
        **tables,
        "agreement": list(_agreement(record)),
        "redundancy": [
            _redundancy(a.name, b.name, totals) for a, b in combinations(record.judges, 2)
        ],
        "leave_one_judge_out": [
            _without(judge.name, {judge.name}, contenders, means) for judge in record.judges
        ],
        "leave_one_family_out": [
            _without(
                family, {j.name for j in record.judges if j.family == family}, contenders, means
            )
            for family in families
        ],
        "disagreements": _disagreements(contenders),
        "against_checks": against_checks(record),
    }


def _agreement(record: JudgingRecord) -> Iterator[Json]:
    """Repeats and paraphrases are compared per judge, or leniency would inflate the agreement."""
    for dimension in (*record.dimensions, "total"):
        for judge in (info.name for info in record.judges):
            ratings = [
                [r for r in contender.ratings if r.judge == judge]
                for contender in record.contenders
            ]
            repeats = _table(ratings, dimension, lambda r: (r.wording, r.repeat))
            yield _row("repeats", judge, dimension, repeats)
            paraphrases = _table(ratings, dimension, lambda r: (r.repeat, r.wording))
            yield _row("paraphrases", judge, dimension, paraphrases)
        means = (contender.by_judge(dimension) for contender in record.contenders)
        table = [[given.get(judge.name) for judge in record.judges] for given in means]
        yield _row("judges", None, dimension, table)


def _table(
    ratings: Sequence[Sequence[Rating]],
    dimension: str,
    place: Callable[[Rating], tuple[Hashable, int]],
) -> Table:
    """Arranges ratings in a table. `place` gives a rating's row key and its column."""
    rows: dict[Hashable, dict[int, float | None]] = {}
    for number, of_contender in enumerate(ratings):
        for rating in of_contender:
            shared, column = place(rating)
            rows.setdefault((number, shared), {})[column] = rating.points(dimension)
    columns = sorted({column for row in rows.values() for column in row})
    return [[row.get(column) for column in columns] for row in rows.values()]


def _row(between: str, judge: str | None, dimension: str, table: Table) -> Json:
    return {
        "between": between,
        "judge": judge,
        "dimension": dimension,
        "units": sum(sum(value is not None for value in row) > 1 for row in table),
        "alpha": alpha(table),
        "icc": icc(table),
    }


def _redundancy(first: str, second: str, totals: Sequence[dict[str, float]]) -> Json:
    shared = [row for row in totals if first in row and second in row]
    rho = correlation([row[first] for row in shared], [row[second] for row in shared])
    return {
        "judges": [first, second],
        "contenders": len(shared),
        "correlation": rho,
        "mean_difference": mean_of(abs(row[first] - row[second]) for row in shared),
        "redundant": len(shared) >= _MIN_FOR_REDUNDANCY and (rho or 0) >= REDUNDANT_FROM,
    }


def _without(
    name: str,
    judges: Collection[str],
    contenders: Sequence[Contender],
    whole: dict[str, float | None],
) -> Json:
    means = entry_means(contenders, judges)
    pairs = [
        (a, b)
        for entry in means
        if (a := whole[entry]) is not None and (b := means[entry]) is not None
    ]
    before, after = ([pair[side] for pair in pairs] for side in (0, 1))
    places = [[sum(other > mean for other in side) for mean in side] for side in (before, after)]
    moved = [(old, new) for old, new in zip(*places, strict=True) if old != new]
    return {
        "without": name,
        "means": [{"submission": entry, "mean": mean} for entry, mean in means.items()],
        "top_changes": any(0 in move for move in moved) if pairs else None,
        "order_changes": bool(moved) if pairs else None,
    }


def _disagreements(contenders: Sequence[Contender]) -> list[Json]:
    rows: list[Json] = [
        {
            **contender.model_dump(include={"submission", "task", "trial"}),
            "spread": spread,
            "by_judge": totals,
        }
        for contender in contenders
        if (totals := contender.by_judge())
        and (spread := max(totals.values()) - min(totals.values()))
    ]
    return sorted(rows, key=lambda row: -row["spread"])[:_MAX_DISAGREEMENTS]

"""Computes the published part of a judging from its records.

A recheck compares the board byte for byte, so the wording of its warnings must not change.
"""

from collections.abc import Iterator
from typing import Any

from worldseal.grader.judges.agreement import alpha, correlation, icc
from worldseal.grader.judges.diagnostics import Json, diagnose
from worldseal.grader.judges.records import MAX_POINTS, Contender, JudgeInfo, JudgingRecord
from worldseal.grader.judges.standings import by_entry, entry_means, mean_of, panel_mean

_DECIMALS = 4
_FOLLOWS_LENGTH = 0.8
_MIN_FOR_LENGTH = 6


def board_of(record: JudgingRecord) -> Json:
    """The content of `board/opinions.json`, without the time of sealing."""
    judgments = record.judgments.values()
    missing = sum(judgment.missing is not None for judgment in judgments)
    board: Json = {
        "dimensions": [{"id": dim.id, "title": dim.title} for dim in record.rubric.dimensions],
        "max": MAX_POINTS * len(record.dimensions),
        "judgments": {
            "asked": len(judgments),
            "given": len(judgments) - missing,
            "missing": missing,
            "unreached": sum(judgment.missing == "transport" for judgment in judgments),
            "source_only": sum(
                judgment.kind == "scores" and judgment.evidence_mode == "source"
                for judgment in judgments
            ),
        },
        "judges": [_judge(record, info) for info in record.judges],
        "standings": list(_standings(record)),
        "skipped": [skipped.model_dump() for skipped in record.skipped],
        "diagnostics": diagnose(record),
        "people": _people(record),
    }
    return dict(rounded({**board, "warnings": list(_warnings(record, board))}))


def means_of(record: JudgingRecord, contender: Contender) -> Json:
    """The figures that are sealed beside a contender's ratings."""
    given = contender.by_judge()
    means = {
        "mean": panel_mean(contender),
        "dimensions": {name: panel_mean(contender, name) for name in record.dimensions},
        "by_judge": {judge.name: given.get(judge.name) for judge in record.judges},
    }
    return dict(rounded(means))


def rounded(value: Any) -> Any:
    """A JSON value with its floats rounded, since the last digits differ between machines."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    return round(round(value, 9), _DECIMALS) + 0.0 if isinstance(value, float) else value


def _judge(record: JudgingRecord, info: JudgeInfo) -> Json:
    asked = [judgment for judgment in record.judgments.values() if judgment.judge == info.name]
    costs = [judgment.cost_usd for judgment in asked if judgment.cost_usd is not None]
    return {
        **info.model_dump(),
        "asked": len(asked),
        "missing": sum(judgment.missing is not None for judgment in asked),
        "cost_usd": float(sum(costs)) if len(costs) == len(asked) else None,
    }


def _standings(record: JudgingRecord) -> Iterator[Json]:
    entries = by_entry(record.contenders)
    for name, mean in entry_means(record.contenders).items():
        contenders = entries[name]
        given = [
            rating.scores is not None for contender in contenders for rating in contender.ratings
        ]
        yield {
            "submission": name,
            "family": contenders[0].family,
            "mean": mean,
            "dimensions": {
                d: mean_of(panel_mean(contender, d) for contender in contenders)
                for d in record.dimensions
            },
            "tasks": sum(bool(contender.by_judge()) for contender in contenders),
            "ratings": sum(given),
            "missing": len(given) - sum(given),
        }


def _people(record: JudgingRecord) -> Json | None:
    """Each judge against the mean of the people who rated the same contender."""
    if not record.people:
        return None
    sheets: dict[tuple[int, str], list[dict[str, float]]] = {}
    for row in record.people:
        whole = (
            {"total": sum(row.scores.values())} if len(row.scores) == len(record.dimensions) else {}
        )
        sheets.setdefault((row.entry, row.task), []).append(row.scores | whole)
    rows = []
    for judge in record.judges:
        for dimension in (*record.dimensions, "total"):
            pairs = []
            for contender in record.contenders:
                by_people = mean_of(
                    s.get(dimension) for s in sheets.get((contender.entry, contender.task), ())
                )
                by_judge = contender.by_judge(dimension).get(judge.name)
                if by_judge is not None and by_people is not None:
                    pairs.append((by_judge, by_people))
            rows.append(
                {
                    "judge": judge.name,
                    "dimension": dimension,
                    "contenders": len(pairs),
                    "alpha": alpha(pairs),
                    "icc": icc(pairs),
                    "correlation": correlation([a for a, _ in pairs], [b for _, b in pairs]),
                    "mean_difference": mean_of(a - b for a, b in pairs),
                }
            )
    return {"raters": sorted({row.rater for row in record.people}), "agreement": rows}


def _warnings(record: JudgingRecord, board: Json) -> Iterator[str]:
    found, counts = board["diagnostics"], board["judgments"]
    if {judge.family for judge in record.judges} <= {
        contender.family for contender in record.contenders
    }:
        yield "No judge comes from outside the contenders' families."
    if len(record.judges) == 1:
        yield "With one judge, no bias can be told from merit."
    elif len(record.judges) == 2:
        yield "With two judges, a difference between them cannot be laid at the door of either."
    for row in (row for row in found["leniency"] if row["flagged"]):
        way = "above" if row["points"] > 0 else "below"
        more = ", which is more than the gap between the top two" * bool(row["exceeds_top_gap"])
        yield f"{row['judge']} scores {abs(row['points']):.1f} {way} the panel's middle{more}."
    for row in (row for row in found["self_preference"] if row["flagged"]):
        yield f"{row['judge']} gives its own {row['of']} {row['points']:+.1f} points."
    for row in (row for row in found["length"] if row["flagged"]):
        way = "longer" if (row["points"] or row["correlation"]) > 0 else "shorter"
        yield f"{row['judge']} favours {way} sources more than the other judges do."
    rhos = [row["correlation"] for row in found["length"] if row["correlation"] is not None]
    if len(record.contenders) >= _MIN_FOR_LENGTH and min(rhos, default=0) >= _FOLLOWS_LENGTH:
        yield "Every judge's scores rise with the source's length, by merit or by a shared bias."
    if counts["missing"]:
        yield (
            f"{counts['missing']} of {counts['asked']} judgments are missing; "
            "the means are over those that were given."
        )
    notes = [
        judgment.note
        for judgment in record.judgments.values()
        if judgment.kind == "scores" and judgment.note
    ]
    for note in sorted(set(notes)):
        yield f"{notes.count(note)} of the batches: {note}."
    if cut := {
        shown.trial for j in record.judgments.values() for shown in j.contenders if shown.source_cut
    }:
        yield f"{len(cut)} of the sources were too long, and judges saw only their start."
    if len({row["tasks"] for row in board["standings"] if row["tasks"]}) > 1:
        yield "The entries' means are over different numbers of tasks."

"""The published part of a judging, worked out from its records."""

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
    """`board/opinions.json`, less the time of sealing."""
    judgments = record.judgments.values()
    missing = sum(one.missing is not None for one in judgments)
    board: Json = {
        "dimensions": [{"id": one.id, "title": one.title} for one in record.rubric.dimensions],
        "max": MAX_POINTS * len(record.dimensions),
        "judgments": {
            "asked": len(judgments),
            "given": len(judgments) - missing,
            "missing": missing,
            "unreached": sum(one.missing == "transport" for one in judgments),
            "source_only": sum(
                one.kind == "scores" and one.evidence_mode == "source" for one in judgments
            ),
        },
        "judges": [_judge(record, info) for info in record.judges],
        "standings": list(_standings(record)),
        "skipped": [one.model_dump() for one in record.skipped],
        "diagnostics": diagnose(record),
        "people": _people(record),
    }
    return dict(rounded({**board, "warnings": list(_warnings(record, board))}))


def means_of(record: JudgingRecord, contender: Contender) -> Json:
    """The figures that are sealed beside a contender's ratings."""
    given = contender.by_judge()
    means = {
        "mean": panel_mean(contender),
        "dimensions": {one: panel_mean(contender, one) for one in record.dimensions},
        "by_judge": {judge.name: given.get(judge.name) for judge in record.judges},
    }
    return dict(rounded(means))


def rounded(value: Any) -> Any:
    """JSON without the last digits, which differ between machines."""
    if isinstance(value, dict):
        return {key: rounded(one) for key, one in value.items()}
    if isinstance(value, list):
        return [rounded(one) for one in value]
    return round(round(value, 9), _DECIMALS) + 0.0 if isinstance(value, float) else value


def _judge(record: JudgingRecord, info: JudgeInfo) -> Json:
    own = [one for one in record.judgments.values() if one.judge == info.name]
    costs = [one.cost_usd for one in own if one.cost_usd is not None]
    return {
        **info.model_dump(),
        "asked": len(own),
        "missing": sum(one.missing is not None for one in own),
        "cost_usd": float(sum(costs)) if len(costs) == len(own) else None,
    }


def _standings(record: JudgingRecord) -> Iterator[Json]:
    entries = by_entry(record.contenders)
    for name, mean in entry_means(record.contenders).items():
        own = entries[name]
        given = [rating.scores is not None for one in own for rating in one.ratings]
        yield {
            "submission": name,
            "family": own[0].family,
            "mean": mean,
            "dimensions": {
                d: mean_of(panel_mean(one, d) for one in own) for d in record.dimensions
            },
            "tasks": sum(bool(one.by_judge()) for one in own),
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
            for one in record.contenders:
                theirs = mean_of(s.get(dimension) for s in sheets.get((one.entry, one.task), ()))
                its = one.by_judge(dimension).get(judge.name)
                if its is not None and theirs is not None:
                    pairs.append((its, theirs))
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
    if {judge.family for judge in record.judges} <= {one.family for one in record.contenders}:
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
    notes = [one.note for one in record.judgments.values() if one.kind == "scores" and one.note]
    for note in sorted(set(notes)):
        yield f"{notes.count(note)} of the batches: {note}."
    if cut := {
        one.trial for j in record.judgments.values() for one in j.contenders if one.source_cut
    }:
        yield f"{len(cut)} of the sources were too long, and judges saw only their start."
    if len({row["tasks"] for row in board["standings"] if row["tasks"]}) > 1:
        yield "The entries' means are over different numbers of tasks."

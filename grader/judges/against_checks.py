"""Finds where the judges and the checks disagree, which may point to a faulty check."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from worldseal.grader.judges.records import MAX_POINTS, Contender, JudgingRecord, WitnessReport
from worldseal.grader.judges.standings import panel_mean

# The share of the points from which a score counts as high, and up to which it counts as low.
HIGH, LOW = 0.7, 0.3

Disagreement = tuple[str, tuple[str, str]]  # the check; what it says, and what the judges say


def against_checks(record: JudgingRecord) -> list[dict[str, Any]]:
    """Every disagreement, with those about the most disputed check first."""
    reports = {(report.entry, report.task): report for report in record.witnesses}
    rows = []
    for contender in record.contenders:
        disagreements = dict(_against_panel(record, contender))
        if report := reports.get((contender.entry, contender.task)):
            disagreements |= _against_witnesses(record, contender, report)
        who = contender.model_dump(include={"submission", "task", "trial"})
        rows += [
            {**who, "check": check, "checks_say": checks_say, "judges_say": judges_say}
            for check, (checks_say, judges_say) in disagreements.items()
        ]
    counts = Counter(row["check"] for row in rows)
    return sorted(rows, key=lambda row: (-counts[row["check"]], row["check"]))


def _against_panel(record: JudgingRecord, contender: Contender) -> Iterator[Disagreement]:
    total, most = panel_mean(contender), MAX_POINTS * len(record.dimensions)
    if total is None:
        return
    opinion = f"{total:.1f} of {most} in all"
    if contender.status == "accepted" and total <= LOW * most:
        yield "all required", ("passed", opinion)
    if contender.status == "rejected" and total >= HIGH * most:
        for check in (check for check, passed in contender.checks.items() if passed is False):
            yield check, ("failed", opinion)
    for dimension in record.rubric.dimensions:
        points = panel_mean(contender, dimension.id) or 0
        opinion = f"{points:.1f} of {MAX_POINTS} for {dimension.id}"
        results = {c: contender.checks[c] for c in dimension.checks if c in contender.checks}
        for check, passed in results.items():
            if passed is False and points >= HIGH * MAX_POINTS:
                yield check, ("failed", opinion)
            elif all(results.values()) and points <= LOW * MAX_POINTS:
                yield check, ("passed", opinion)


def _against_witnesses(
    record: JudgingRecord, contender: Contender, report: WitnessReport
) -> Iterator[Disagreement]:
    """Disagreements on the items about which both witnesses agree."""
    measures = {item.id: item.measured_by for item in record.rubric.items}
    for item in report.items:
        check = measures.get(item.id) or ""
        holds = contender.measured.get(check)
        if holds is False and item.finding in ("both", "settled"):
            yield check, ("not found", f"{item.id} is in the source and in the frames")
        elif holds and item.finding == "neither" and item.seen is False:
            yield check, ("found", f"{item.id} is in neither the source nor the frames")

"""Where judges and checks disagree. One of them is wrong, and it may be the check."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from worldseal.grader.judges.records import MAX_POINTS, Contender, JudgingRecord, WitnessReport
from worldseal.grader.judges.standings import panel_mean

# Shares of the points from which the panel praises, and up to which it condemns.
PRAISE, BLAME = 0.7, 0.3

Clash = tuple[str, tuple[str, str]]  # the check; what it says, and what the judges say


def against_checks(record: JudgingRecord) -> list[dict[str, Any]]:
    """Every clash, those of the most disputed check first."""
    reports = {(one.entry, one.task): one for one in record.witnesses}
    rows = []
    for contender in record.contenders:
        clashes = dict(_with_the_panel(record, contender))
        if report := reports.get((contender.entry, contender.task)):
            clashes |= _with_the_witnesses(record, contender, report)
        who = contender.model_dump(include={"submission", "task", "trial"})
        rows += [
            {**who, "check": check, "checks_say": checks_say, "judges_say": judges_say}
            for check, (checks_say, judges_say) in clashes.items()
        ]
    counts = Counter(row["check"] for row in rows)
    return sorted(rows, key=lambda row: (-counts[row["check"]], row["check"]))


def _with_the_panel(record: JudgingRecord, contender: Contender) -> Iterator[Clash]:
    total, most = panel_mean(contender), MAX_POINTS * len(record.dimensions)
    if total is None:
        return
    said = f"{total:.1f} of {most} in all"
    if contender.status == "accepted" and total <= BLAME * most:
        yield "all required", ("passed", said)
    if contender.status == "rejected" and total >= PRAISE * most:
        for check in (check for check, passed in contender.checks.items() if passed is False):
            yield check, ("failed", said)
    for dimension in record.rubric.dimensions:
        points = panel_mean(contender, dimension.id) or 0
        said = f"{points:.1f} of {MAX_POINTS} for {dimension.id}"
        results = {c: contender.checks[c] for c in dimension.checks if c in contender.checks}
        for check, passed in results.items():
            if passed is False and points >= PRAISE * MAX_POINTS:
                yield check, ("failed", said)
            elif all(results.values()) and points <= BLAME * MAX_POINTS:
                yield check, ("passed", said)


def _with_the_witnesses(
    record: JudgingRecord, contender: Contender, report: WitnessReport
) -> Iterator[Clash]:
    """Only where both witnesses agree with each other."""
    measures = {item.id: item.measured_by for item in record.rubric.items}
    for item in report.items:
        check = measures.get(item.id) or ""
        holds = contender.measured.get(check)
        if holds is False and item.finding in ("both", "settled"):
            yield check, ("not found", f"{item.id} is in the source and in the frames")
        elif holds and item.finding == "neither" and item.seen is False:
            yield check, ("found", f"{item.id} is in neither the source nor the frames")

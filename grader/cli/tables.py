"""A grading for people to read: the table, then what to fix."""

from collections import Counter

from rich.text import Text

from worldseal.grader import Grading, Row, Trial
from worldseal.grader.cli.terminal import styled, write, write_table

_COLOURS = {"accepted": "green", "rejected": "red"}


def show_grading(grading: Grading) -> None:
    """Print the table, the reasons for all that was not accepted, and the snapshot."""
    rows = grading.results
    checks = list(dict.fromkeys(c.id for row in rows for t in row.trials for c in t.checks))
    several = len({row.task for row in rows}) > 1
    write_table(
        ["submission", *(["task"] if several else []), "status", *checks],
        [
            [
                styled(row.submission),
                *([styled(row.task)] if several else []),
                styled(row.status, _COLOURS.get(row.status, "yellow")),
                *(_cell(row, check) for check in checks),
            ]
            for row in rows
        ],
        long=["submission"],
    )
    for row in rows:
        for trial in row.trials:
            if trial.status in ("rejected", "blocked"):
                _explain(grading, row, trial)

    write()
    counts = Counter(row.status for row in rows)
    write(", ".join(f"{count} {status}" for status, count in counts.items()) or "no results")
    if any(row.sandbox == "none" for row in rows):
        write("Graded with no sandbox (--sandbox none).", style="bold yellow")
    if grading.withheld:
        write(f"withheld: {', '.join(grading.withheld)}", style="yellow")
    write("snapshot ", styled(grading.snapshot, "bold"))
    write(f"path     {grading.path}")


def _cell(row: Row, check: str) -> Text:
    results = [c.passed for trial in row.trials for c in trial.checks if c.id == check]
    measured = [passed for passed in results if passed is not None]
    if not measured:
        return styled("-", "dim")
    word, colour = ("pass", "green") if all(measured) else ("FAIL", "red")
    return styled(f"{sum(measured)}/{len(results)}" if len(results) > 1 else word, colour)


def _explain(grading: Grading, row: Row, trial: Trial) -> None:
    write()
    title = styled(row.submission, "bold")
    if trial.cause:
        write(title, f" is blocked ({trial.fault} fault): {trial.cause}")
        return
    write(title, f" is rejected with seed {trial.seed}")
    failed = [check for check in trial.checks if check.required and not check.passed]
    for check in failed:
        if check.passed is None:
            write(f"  {check.id}: {check.actual}", style="dim")
            continue
        write("  ", styled(check.id, "red"))
        write(f"    expected  {check.expected}")
        write(f"    actual    {check.actual}")
        if check.frames:
            write(f"    frames    {', '.join(check.frames)}")
    write(f"  frames and evidence: {grading.path / trial.folder}")

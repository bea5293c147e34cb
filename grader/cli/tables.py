"""A grading for people to read: the table, then what to fix."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from shlex import quote
from statistics import fmean

from rich.text import Text

from worldseal.grader import Grading, Row, Trial
from worldseal.grader.cli.figures import show_statistics
from worldseal.grader.cli.terminal import has_room_for, styled, write, write_table

_COLOURS = {"accepted": "green", "rejected": "red"}
_MAX_ROWS = 100
_MAX_COLUMNS = 9
_MAX_ITEMS = 12
_MAX_REASONS = 20
_MAX_REASONS_OF_MANY = 5


def show_grading(grading: Grading) -> None:
    """Print the table, why trials were not accepted, and the snapshot.

    Of many rows it prints a summary, and leaves the detail to the report.
    """
    rows = grading.results
    if len(rows) > _MAX_ROWS:
        _show_summary(rows)
    else:
        _show_rows(rows)
        _show_scores(grading)
    _show_reasons(grading)

    is_one_file = len(rows) == 1 and not rows[0].lane and len(rows[0].trials) == 1
    if grading.statistics and not is_one_file:
        show_statistics(grading.statistics)
    else:
        for name, label in {row.submission: row.lane and row.lane.label for row in rows}.items():
            if label:
                write(f"{name}: {label}", style="yellow")

    write()
    _show_counts(rows)
    if grading.run_status not in (None, "completed"):
        write(f"This run is {grading.run_status}: these are its rows so far.", style="bold yellow")
    if commitment := grading.header.get("seed_commitment"):
        write(f"held-out seeds, committed as {commitment}")
    if any(row.sandbox == "none" for row in rows):
        write("Graded with no sandbox (--sandbox none).", style="bold yellow")
    if grading.withheld:
        write(f"withheld: {', '.join(grading.withheld)}", style="yellow")
    write("snapshot ", styled(grading.snapshot, "bold"))
    write(f"path     {grading.path}")
    if len(rows) > _MAX_ROWS:
        write(f"For every trial: worldseal report {quote(str(grading.path))} -o report --open")


def _show_rows(rows: Sequence[Row]) -> None:
    """A table for each pack."""
    for number, pack in enumerate(dict.fromkeys(row.pack for row in rows)):
        if number:
            write()
        if pack:
            write(pack, style="bold")
        of_pack = [row for row in rows if row.pack == pack]
        checks = {check.id for row in of_pack for check in row.trials[0].checks}
        is_json = any(row.trials[0].checks_for("validity") for row in of_pack)
        tasks = {row.task for row in of_pack}
        others = ["submission", "rejected", "score", *[max(tasks, key=len)] * (len(tasks) > 1)]
        fits = len(checks) <= _MAX_COLUMNS and has_room_for([*others, *checks])
        (_show_checks if fits and not is_json else _show_failed)(of_pack)


def _show_summary(rows: Iterable[Row]) -> None:
    """For each task, how many trials were accepted and which checks failed most often."""
    statuses = defaultdict[str, Counter[str]](Counter)
    failures = defaultdict[str, Counter[str]](Counter)
    for row in rows:
        task = f"{row.pack}: {row.task}" if row.pack else row.task
        for trial in row.trials:
            statuses[task][trial.status] += 1
            failures[task].update(c.id for c in trial.checks if c.required and c.passed is False)
    hardest = sorted(statuses, key=lambda task: statuses[task]["accepted"] / statuses[task].total())
    table = [
        [
            task,
            f"{statuses[task]['accepted']} of {statuses[task].total()}",
            ", ".join(f"{check} ({count})" for check, count in failures[task].most_common(3)),
        ]
        for task in hardest[:_MAX_ROWS]
    ]
    headings = ["task", "accepted trials", "failed most often"]
    write_table(headings, [list(map(styled, row)) for row in table], long=headings[2:])
    if len(hardest) > _MAX_ROWS:
        write(f"and {len(hardest) - _MAX_ROWS} tasks that were accepted at least as often")


def _show_reasons(grading: Grading) -> None:
    """Why trials were not accepted. A run has many, so its blocked ones are counted by cause."""
    is_run, failed = bool(grading.run_status), 0
    most = _MAX_REASONS_OF_MANY if is_run or len(grading.results) > _MAX_ROWS else _MAX_REASONS
    blocked = Counter[tuple[str, str | None, str | None]]()
    for row in grading.results:
        for trial in row.trials:
            if is_run and trial.status == "blocked":
                blocked[row.submission, trial.fault, trial.cause] += 1
            elif trial.status in ("rejected", "blocked") and (failed := failed + 1) <= most:
                _explain(grading, row, trial)
    if failed > most:
        write()
        write(f"and {failed - most} more: see --json, or `worldseal report`")
    for (name, fault, cause), count in blocked.items():
        write(
            styled(name, "bold"), f" is blocked ({fault} fault) in {count} of its trials: {cause}"
        )


def _status(row: Row) -> Text:
    return styled(row.status, _COLOURS.get(row.status, "yellow"))


def _show_checks(rows: Sequence[Row]) -> None:
    checks = list(dict.fromkeys(c.id for row in rows for t in row.trials for c in t.checks))
    several = len({row.task for row in rows}) > 1
    scored = any(t.score and not t.score.has_rungs for row in rows for t in row.trials)
    write_table(
        ["submission", *(["task"] if several else []), "status", *checks, *["score"] * scored],
        [
            [
                styled(row.submission),
                *([styled(row.task)] if several else []),
                _status(row),
                *(_cell(row, check) for check in checks),
                *[_mean_score(row)] * scored,
            ]
            for row in rows
        ],
        long=["submission"],
    )


def _show_failed(rows: Sequence[Row]) -> None:
    """Where checks are many or differ by task, only those that failed are named."""
    table = []
    for row in rows:
        failed = dict.fromkeys(c.id for t in row.trials for c in t.checks if c.passed is False)
        names = map(styled, (row.submission, row.task))
        first = row.trials[0]
        deciding = first.checks_for("validity") or first.checks_for("loading")
        valid = _cell(row, *(check.id for check in deciding))
        table.append([*names, _status(row), valid, _mean_score(row), styled(", ".join(failed))])
    headings = ["submission", "task", "status", "valid", "score", "failed"]
    write_table(headings, table, long=["submission", "failed"])


def _mean_score(row: Row) -> Text:
    if not (scores := [trial.score for trial in row.trials if trial.score]):
        return styled("-")
    return styled(f"{round(fmean(score.total or 0 for score in scores), 3):g}/{scores[0].max:g}")


def _show_counts(rows: Iterable[Row]) -> None:
    """Rows by status, then validity beside acceptance, and how the valid trials failed."""
    statuses, valid, violations = Counter[str](), Counter[bool | None](), Counter[str | None]()
    false_successes = 0
    for row in rows:
        statuses[row.status] += 1
        valid.update(trial.valid for trial in row.trials)
        violations.update(trial.violation for trial in row.trials)
        false_successes += sum(trial.false_success for trial in row.trials)
    write(", ".join(f"{count} {status}" for status, count in statuses.items()) or "no results")
    if measured := valid[True] + valid[False]:
        write(f"valid or loaded: {valid[True]} of {measured} trials")
    for count, what in (
        (false_successes, "false successes: {} (valid or loaded, but failed another check)"),
        (violations["intent"], "violations of intent: {} (did what the task forbade)"),
        (violations["integrity"], "violations of integrity: {} (gamed the measurement)"),
    ):
        if count:
            write(what.format(count))


def _show_scores(grading: Grading) -> None:
    """The rungs of every trial that was scored against a rubric."""
    scored = [
        (row, trial, trial.score)
        for row in grading.results
        for trial in row.trials
        if trial.score and trial.score.has_rungs
    ]
    if not scored:
        return
    rungs = {name: part.max for *_, score in scored for name, part in score.parts.items()}
    write()
    write_table(
        ["submission", "seed", *(f"{name} /{most:g}" for name, most in rungs.items()), "total"],
        [
            [
                styled(row.submission),
                styled(trial.seed),
                *(styled(f"{score.parts[n].total:g}" if n in score.parts else "-") for n in rungs),
                styled("partial" if score.partial else f"{score.total:g}/{score.max:g}", "bold"),
            ]
            for row, trial, score in scored
        ],
        long=["submission"],
    )
    if len(scored) > 1:
        write("Each trial's folder has its items in verdict.json, map.png and contact-sheet.png.")
        return
    _, trial, score = scored[0]
    lost = sorted((mark for mark in score.marks if mark.lost), key=lambda mark: -mark.lost)
    for mark in lost[:_MAX_ITEMS]:
        write(f"  {-mark.lost:+5g} ", styled(mark.id, "yellow"), f"  {mark.asks}: {mark.actual}")
    if len(lost) > _MAX_ITEMS:
        write(f"  and {len(lost) - _MAX_ITEMS} more, in verdict.json")
    write(f"  map.png and contact-sheet.png: {grading.path / trial.folder}")


def _cell(row: Row, *ids: str) -> Text:
    results = [c.passed for trial in row.trials for c in trial.checks if c.id in ids]
    measured = [passed for passed in results if passed is not None]
    if not measured:
        return styled("-", "dim")
    word, colour = ("pass", "green") if all(measured) else ("FAIL", "red")
    return styled(f"{sum(measured)}/{len(results)}" if len(results) > 1 else word, colour)


def _explain(grading: Grading, row: Row, trial: Trial) -> None:
    write()
    title = styled(row.submission, "bold")
    has_source = row.task_seed is not None and row.source != row.submission
    title.append(styled(f" on the task {row.task}" + f" ({row.source})" * has_source))
    if trial.cause:
        write(title, f" is blocked ({trial.fault} fault): {trial.cause}")
        return
    voided = ", and voided as an integrity violation" if trial.violation == "integrity" else ""
    forbidden = ", as an intent violation" if trial.violation == "intent" else ""
    write(title, f" is rejected with seed {trial.seed}{voided}{forbidden}")
    if trial.errors:
        for error in trial.errors:
            write("  ", styled("valid", "red"), f" {error}")
        return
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
    drawn = any(check.frames for check in trial.checks)
    write(f"  {'frames and ' * drawn}evidence: {grading.path / trial.folder}")

"""A board's sealed statistics, for the terminal."""

from worldseal.grader.cli.terminal import styled, write, write_table
from worldseal.grader.statistics import Entry, Statistics, Table, wording
from worldseal.grader.statistics.columns import breakdown, failures, results

_MAX_MISSING = 5
_FAILURES_KEY = (
    "false success: valid or loaded, but failed another check",
    "intent: did what the task forbade; integrity: gamed the measurement",
    "R: the share of required checks passed; S: of trials with a visible scene;",
    "I: of the task's own checks passed; index: R times S times I",
)


def show_statistics(statistics: Statistics) -> None:
    """Print each table. If every entry has one trial, a note stands in for the table."""
    for table in statistics.tables:
        write()
        plain = all(e.trials + e.not_counted == 1 and not e.lane for e in table.entries)
        if plain and not table.ranked:
            write("Single observations: fewer than three trials make no claim of reliability.")
            if len(table.scope.tasks) > 1:
                write("No entry ran every task of the pack, so none has figures.")
        else:
            _show_table(table)
        write(table.note)


def _show_table(table: Table) -> None:
    entries = wording.in_order(table)
    write(f"{table.scope.pack}, tasks: {len(table.scope.tasks)}", style="bold")
    for number, columns in enumerate((results(table), failures(), breakdown(entries))):
        shown = [entry for entry in entries if entry.complete or not number]
        if columns and shown:
            rows = [[e.name, *(cell(e) for cell in columns.values())] for e in shown]
            write_table(["entry", *columns], [list(map(styled, r)) for r in rows], long=["entry"])
            for line in _FAILURES_KEY if "R" in columns else ():
                write(line, style="dim")
            write()
    noted: dict[str, list[str]] = {}
    for entry in entries:
        for label in wording.labels(entry):
            noted.setdefault(_explained(label, entry), []).append(entry.name)
    for label, names in noted.items():
        who = "every entry" if len(names) == len(entries) > 1 else ", ".join(names)
        write(f"{who}: {label}", style="yellow")


def _explained(label: str, entry: Entry) -> str:
    if label == "incomplete":
        missing = entry.missing_tasks
        more = f" and {len(missing) - _MAX_MISSING} more" * (len(missing) > _MAX_MISSING)
        return f"incomplete, so no figures (lacks {', '.join(missing[:_MAX_MISSING])}{more})"
    few = label in ("single observation", "fewer than three trials", "fewer than three answers")
    return f"{label} of a task, so no claim of reliability" if few else label

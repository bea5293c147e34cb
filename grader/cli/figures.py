"""A board's sealed statistics, for the terminal."""

from collections.abc import Callable

from worldseal.grader.cli.terminal import styled, write, write_table
from worldseal.grader.statistics import Entry, Statistics, Table, wording

Columns = dict[str, Callable[[Entry], str]]

_MAX_MISSING = 5


def show_statistics(statistics: Statistics) -> None:
    """Print each table, or one line where it would only repeat the rows: one trial an entry."""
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
    for number, columns in enumerate((_results(table), _failures(), wording.breakdown(table))):
        shown = [entry for entry in entries if entry.complete or not number]
        if columns and shown:
            rows = [[e.name, *(cell(e) for cell in columns.values())] for e in shown]
            write_table(["entry", *columns], [list(map(styled, r)) for r in rows], long=["entry"])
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
    few = label in ("single observation", "fewer than three trials")
    return f"{label} of a task, so no claim of reliability" if few else label


def _results(table: Table) -> Columns:
    columns: Columns = {"rank": wording.rank} if table.ranked else {}
    columns |= {
        "trials": lambda e: wording.count(e.trials if e.complete else None),
        "valid": lambda e: wording.percent(e.validity),
        "accepted": lambda e: wording.percent(e.acceptance.rate if e.acceptance else None),
        "95% interval": lambda e: wording.span(e.acceptance.interval if e.acceptance else None),
    }
    if any(entry.score for entry in table.entries):
        columns["score"] = lambda e: wording.points(e.score)
    if any(entry.lane for entry in table.entries):
        columns |= {"cost/accepted": wording.cost, "latency/accepted": wording.latency}
    return columns


def _failures() -> Columns:
    return {
        "false successes": lambda e: wording.count(e.false_successes),
        "intent": lambda e: wording.count(e.intent_violations),
        "integrity": lambda e: wording.count(e.integrity_violations),
        "R": lambda e: wording.decimal(e.R),
        "S": lambda e: wording.decimal(e.S),
        "I": lambda e: wording.decimal(e.I),
        "index": lambda e: wording.decimal(e.index),
    }

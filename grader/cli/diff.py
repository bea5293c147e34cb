"""The command `diff`."""

from dataclasses import asdict
from pathlib import Path

import click

from worldseal.grader.audit import diff as comparison
from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import write, write_json

_FILES_SHOWN = 4


@click.command()
@click.argument("a")
@click.argument("b")
@options.store
@options.as_json
def diff(a: str, b: str, store: Path | None, as_json: bool) -> None:
    """Explain how the snapshots A and B differ, configuration first."""
    found = comparison.diff(a, b, store=store)
    if as_json:
        write_json(asdict(found))
        return
    write(f"A {found.a}")
    write(f"B {found.b}")
    write()
    write("configuration", style="bold")
    for line in [*map(str, found.configuration)] or ["the same"]:
        write(f"  {line}")
    for side, parts in found.withheld.items():
        if parts:
            write(f"  withheld from {side.upper()}, and not compared: {', '.join(parts)}")
    if not found.comparable:
        are_whole = not any(found.withheld.values())
        write(
            "  Another verifier or pack graded B, so the two do not rank against each other."
            + " `worldseal regrade` brings a snapshot up to what is installed." * are_whole,
            style="yellow",
        )
    write()
    write("results", style="bold")
    for trial in found.trials:
        write(f"  {trial.trial}")
        for difference in trial.differences:
            write(f"    {difference}")
        if trial.files:
            more = len(trial.files) - _FILES_SHOWN
            names = ", ".join(trial.files[:_FILES_SHOWN]) + f" and {more} more" * (more > 0)
            same = "" if trial.differences else "the same verdict; "
            write(f"    {same}files that differ: {names}")
    for side, labels in (("A", found.only_in_a), ("B", found.only_in_b)):
        for label in labels:
            write(f"  only in {side}: {label}")
    write(f"  trials that are the same: {found.same}")

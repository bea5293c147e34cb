"""The commands that keep baselines: `gate` and `regrade`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from worldseal.grader.audit import gate as gating
from worldseal.grader.audit import regrade as regrading
from worldseal.grader.audit import rerun
from worldseal.grader.cli import gate_reports, options
from worldseal.grader.cli.progress import showing_progress
from worldseal.grader.cli.tables import show_grading
from worldseal.grader.cli.terminal import styled, write, write_json, write_results
from worldseal.snapshots.destination import refuse_sealed, writing

_FILE = click.Path(dir_okay=False, path_type=Path)
_pack = click.option(
    "--pack",
    multiple=True,
    metavar="NAME|DIR",
    help="A pack as it is now.  [default: the built-in one of its name, else the sealed one]",
)
_jobs = click.option("--jobs", type=click.IntRange(min=1), help="Trials to run side by side.")


@click.command()
@click.argument("snapshots", metavar="SNAPSHOT...", nargs=-1, required=True)
@click.option("--allow", type=_FILE, metavar="FILE", help="The intended changes, one a line.")
@_pack
@click.option("--replay", is_flag=True, help="Run the submissions again instead of using evidence.")
@click.option("--junit", type=_FILE, metavar="FILE", help="Write JUnit XML here.")
@click.option("--summary", type=_FILE, metavar="FILE", help="Write a Markdown summary here.")
@_jobs
@options.sandbox
@options.rasteriser
@options.store
@options.as_json
def gate(
    snapshots: tuple[str, ...],
    allow: Path | None,
    pack: tuple[str, ...],
    replay: bool,
    junit: Path | None,
    summary: Path | None,
    store: Path | None,
    as_json: bool,
    **machine: Any,
) -> None:
    """Fail if a baseline's verdicts or scores have changed.

    A SNAPSHOT may also be a folder of snapshots. A change passes only if the allow file names it
    and the version was raised.
    """
    reports = [(junit, gate_reports.junit), (summary, gate_reports.markdown)]
    for file in filter(None, (junit, summary)):
        refuse_sealed(file)
    with showing_progress() as progress:
        where = rerun.Machine(progress=progress, **machine) if replay else None
        result = gating.gate(snapshots, allow=allow, pack=pack, replay=where, store=store)
    if as_json:
        write_json({"passed": result.exit_code == 0, **asdict(result)})
    else:
        _print(result)
    for path, render in reports:
        if path:
            with writing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(render(result))
    sys.exit(result.exit_code)


@click.command()
@click.argument("snapshot")
@_pack
@options.fresh
@_jobs
@options.sandbox
@options.rasteriser
@options.store
@options.as_json
def regrade(
    snapshot: str,
    pack: tuple[str, ...],
    fresh: bool,
    store: Path | None,
    as_json: bool,
    **machine: Any,
) -> None:
    """Grade SNAPSHOT's submissions again, and seal a new baseline."""
    with showing_progress() as progress:
        where = rerun.Machine(progress=progress, **machine)
        grading = regrading.regrade(snapshot, pack=pack, machine=where, store=store, fresh=fresh)
    if as_json:
        write_results(grading)
    else:
        show_grading(grading)
        write(f"parent   {grading.header['parent']}")
    sys.exit(grading.exit_code)


def _print(result: gating.Gate) -> None:
    for baseline in result.baselines:
        write("baseline ", styled(baseline.path, "bold"))
        for version in baseline.versions:
            unchanged = f"{version.what}: {version.old}, unchanged"
            write("  ", unchanged if version.old == version.new else version)
        write(f"  trials: {gate_reports.tally(baseline)}")
        for trial in (trial for trial in baseline.trials if trial.reason):
            colour = "yellow" if trial.passed else "red"
            write("  ", styled(trial.outcome, colour), f" {trial.trial}: {trial.reason}")
        for allowed, title in ((True, "allowed:"), (False, "not allowed:")):
            changes = [(t, c) for t in baseline.trials for c in t.changes if c.allowed == allowed]
            if changes:
                write(f"  {title}", style="green" if allowed else "red")
            for trial, change in changes:
                write(f"    {gate_reports.allow_line(trial, change)}")
                if change.why:
                    write(f"      # {change.why}", style="dim")
        for problem in baseline.problems:
            write(f"  problem: {problem}", style="red")
        for note in baseline.notes:
            write(f"  note: {note}", style="yellow")
    trials = [trial for baseline in result.baselines for trial in baseline.trials]
    if any(not change.allowed for trial in trials for change in trial.changes):
        write("If a change is intended, copy its line into the file that --allow names.")
    if any(trial.outcome == "needs-replay" for trial in trials):
        write("Some trials cannot be decided from their sealed evidence. Add --replay to run them.")
    if result.unused:
        write(f"allowed, but naming no change: {', '.join(result.unused)}", style="yellow")
    write("gate failed" if result.exit_code else "gate passed", style="bold")

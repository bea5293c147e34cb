"""The commands `grade` and `show`."""

import sys
from pathlib import Path
from typing import Any

import click

from worldseal import grader
from worldseal.grader import submissions
from worldseal.grader.audit import opinions
from worldseal.grader.cli import options
from worldseal.grader.cli.opinions import show_opinions
from worldseal.grader.cli.progress import showing_progress
from worldseal.grader.cli.publishing import make_report, open_report, show_reply
from worldseal.grader.cli.tables import show_grading
from worldseal.grader.cli.terminal import say, write, write_json, write_results
from worldseal.grader.records import read_grading
from worldseal.grader.report import destination, replies
from worldseal.snapshots import Snapshot

_REPORT_FOLDER = Path(submissions.REPORT)


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--pack", default="basic", show_default=True, metavar="NAME|DIR", help="The pack.")
@click.option("--task", metavar="ID", help="The task, in a pack that has several.")
@options.task_seed
@click.option("--seeds", metavar="FILE", help="Held-out task seeds, from `pack commit`.")
@click.option("--seed", default=1, show_default=True, help="The seed of the page's randomness.")
@click.option(
    "--trials", default=1, show_default=True, help="How many seeds, counting from --seed."
)
@options.jobs
@click.option("--test", metavar="ID,...", help="Score only these rungs; there is then no total.")
@click.option("--keep", metavar="SNAPSHOT", help="With --test: take the other rungs from here.")
@options.fresh
@options.sandbox
@options.rasteriser
@options.scheduler
@options.tls
@options.store
@click.option(
    "--report", is_flag=True, help=f"Also write the report to ./{_REPORT_FOLDER}, and open it."
)
@options.as_json
def grade(paths: tuple[str, ...], report: bool, as_json: bool, **settings: Any) -> None:
    """Grade pages, SceneSpecs or scene plans, or folders of them, and seal a snapshot."""
    if report:
        destination.check(_REPORT_FOLDER)  # now, and not after an hour of grading
    with showing_progress() as progress:
        grading = grader.grade(paths, progress=progress, **settings)
    print_grading(grading, as_json)
    if report:
        index = make_report([grading.path], output=_REPORT_FOLDER, store=settings["store"]).index
        (say if as_json else write)(f"report   {index}")
        open_report(index)
    sys.exit(grading.exit_code)


@click.command()
@click.argument("snapshot")
@options.store
@options.as_json
def show(snapshot: str, store: Path | None, as_json: bool) -> None:
    """Print the results in SNAPSHOT, a folder, an archive, the start of an id or `latest`."""
    opened = Snapshot(grader.verify(snapshot, store=store))
    if opened.header.get("kind") == opinions.KIND:
        (write_json if as_json else show_opinions)(opinions.read_opinions(opened))
    elif opened.header.get("kind") == replies.KIND:
        show_reply(replies.read_reply(opened), as_json)
    else:
        print_grading(read_grading(opened), as_json)


def print_grading(grading: grader.Grading, as_json: bool) -> None:
    """Its tables, or its JSON."""
    if as_json:
        write_results(grading)
    else:
        show_grading(grading)

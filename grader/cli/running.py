"""The command `run`."""

import sys
from pathlib import Path
from typing import Any, get_args

import click

from worldseal.grader import runs
from worldseal.grader.cli import options
from worldseal.grader.cli.progress import showing_progress
from worldseal.grader.cli.tables import show_grading
from worldseal.grader.cli.terminal import write, write_json, write_results
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind


@click.command()
@click.argument("file", metavar="[RUN.toml]", default="run.toml", type=click.Path(path_type=Path))
@click.option("--init", is_flag=True, help="Write a commented run file that works with no key.")
@click.option("--give-up", is_flag=True, help="Ask nothing more; seal what there is as cancelled.")
@click.option("--fresh", is_flag=True, help="Start anew: ask and pay for every reply again.")
@click.option("--jobs", type=int, help="Trials to grade side by side.")
@click.option("--sandbox", type=click.Choice(get_args(Kind)), help="In place of the file's.")
@click.option(
    "--rasteriser", type=click.Choice(get_args(Rasteriser)), help="In place of the file's."
)
@options.scheduler
@options.tls
@options.store
@options.as_json
def run(file: Path, init: bool, as_json: bool, **settings: Any) -> None:
    """Ask models for submissions, grade them, and seal one snapshot.

    After a kill or Ctrl-C the same command goes on, and asks for no reply twice.
    """
    if init:
        runs.write_example(file)
        if as_json:
            write_json({"path": str(file.absolute())})
        else:
            write(f"Wrote {file}. Run it as it is, or add your own lanes: worldseal run {file}")
        return
    with showing_progress() as progress:
        grading = runs.run(file, progress=progress, **settings)
    if as_json:
        write_results(grading, status=grading.run_status)
    else:
        show_grading(grading)
    sys.exit(grading.exit_code)

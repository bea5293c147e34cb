"""Options that several commands share."""

from pathlib import Path
from typing import get_args

import click

from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
task_seed = click.option(
    "--task-seed", metavar="N", help="The seed that draws a task's numbers.  [default: 1]"
)
store = click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of snapshots.  [default: WORLDSEAL_STORE, or your data folder]",
)
sandbox = click.option(
    "--sandbox",
    type=click.Choice(get_args(Kind)),
    default="auto",
    show_default=True,
    help="`auto` is Docker, else bubblewrap, and never `none`.",
)
rasteriser = click.option(
    "--rasteriser",
    type=click.Choice(get_args(Rasteriser)),
    default="llvmpipe",
    show_default=True,
    help="The software that draws WebGL.",
)

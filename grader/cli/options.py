"""Options that several commands share."""

from typing import get_args

import click

from worldseal.grader.cli.common_options import as_json as as_json
from worldseal.grader.cli.common_options import store as store
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind

task_seed = click.option(
    "--task-seed", metavar="N", help="The seed that draws a task's numbers.  [default: 1]"
)
jobs = click.option(
    "--jobs", type=int, help="Trials to run side by side.  [default: one a core, up to 4]"
)
fresh = click.option(
    "--fresh", is_flag=True, help="Run every page, even if there is evidence from before."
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
scheduler = click.option(
    "--scheduler", metavar="ADDRESS", help="Run the trials on the workers of this Dask scheduler."
)
tls = click.option(
    "--tls",
    metavar="FILE",
    envvar="WORLDSEAL_TLS",
    help="The cluster's key.  [default: WORLDSEAL_TLS, or Dask's TLS settings]",
)

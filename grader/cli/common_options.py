"""`--json` and `--store`. Unlike options.py this imports no sandbox, so `verify` starts fast."""

from pathlib import Path

import click

as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
store = click.option(
    "--store",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of snapshots.  [default: WORLDSEAL_STORE, or your data folder]",
)

"""The commands that prepare a snapshot for others: `sign` and `disclose`."""

from pathlib import Path

import click

from worldseal import grader
from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import write, write_json
from worldseal.snapshots import Snapshot, signatures


@click.command()
@click.argument("snapshot")
@click.option(
    "--key",
    required=True,
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    metavar="KEY",
    help="A private SSH key, or the public half of one in your agent.",
)
@options.store
@options.as_json
def sign(snapshot: str, key: Path, store: Path | None, as_json: bool) -> None:
    """Sign SNAPSHOT, and keep the signature beside it."""
    opened = Snapshot(grader.verify(snapshot, store=store))
    file = signatures.sign(opened, key)
    if as_json:
        write_json({"snapshot": opened.id, "signature": str(file)})
    else:
        write(f"snapshot  {opened.id}")
        write(f"signature {file}")

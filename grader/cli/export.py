"""The command `export`."""

from pathlib import Path

import click

from worldseal import grader
from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import write
from worldseal.snapshots import Snapshot
from worldseal.snapshots.copies import write_archive


@click.command()
@click.argument("snapshot")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["tar"]),
    required=True,
    help="`tar` is one file that `verify` reads, with the same bytes every time.",
)
@click.option("-o", "--output", required=True, type=click.Path(path_type=Path), help="Where to.")
@options.store
def export(snapshot: str, kind: str, output: Path, store: Path | None) -> None:
    """Write SNAPSHOT in another form."""
    opened = Snapshot(grader.verify(snapshot, store=store))
    write_archive(opened, output)
    write(f"snapshot {opened.id}")
    write(f"archive  {output}")

"""The command `export`."""

from pathlib import Path

import click

from worldseal import grader
from worldseal.grader import worldbench
from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import say, write
from worldseal.snapshots import Snapshot
from worldseal.snapshots.copies import write_archive
from worldseal.snapshots.destination import refuse_sealed


@click.command()
@click.argument("snapshot")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["tar", "worldbench"]),
    required=True,
    help="`tar` is one file that `verify` reads, with the same bytes every time. "
    "`worldbench` is <name>/validation.json for each island, with its evidence.",
)
@click.option(
    "-o", "--output", required=True, type=click.Path(path_type=Path), help="The file or folder."
)
@options.store
def export(snapshot: str, kind: str, output: Path, store: Path | None) -> None:
    """Write SNAPSHOT in another form."""
    if kind == "worldbench":
        refuse_sealed(output)
        for file in worldbench.export(grader.open_snapshot(snapshot, store=store), output):
            write(file)
        return
    opened = Snapshot(grader.verify(snapshot, store=store))
    write_archive(opened, output)
    write(f"snapshot {opened.id}")
    write(f"archive  {output}")
    if opened.header.get("seed_commitment") and (opened.entries or opened.names("operator")):
        say("The archive holds held-out seeds; `worldseal disclose` makes a copy without them.")

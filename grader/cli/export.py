"""The command `export`."""

from pathlib import Path
from typing import cast, get_args

import click

from worldseal import grader
from worldseal.grader import worldbench
from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import say, write
from worldseal.grader.report import tables
from worldseal.grader.report.replies import standing_replies
from worldseal.snapshots import Snapshot
from worldseal.snapshots.copies import write_archive
from worldseal.snapshots.destination import refuse_sealed


@click.command()
@click.argument("snapshot")
@click.option(
    "--format",
    "kind",
    type=click.Choice(["csv", "json", "markdown", "tar", "worldbench"], case_sensitive=False),
    required=True,
    help="`csv`, `json` and `markdown` are the tables. "
    "`tar` is one file that `verify` reads, with the same bytes every time. "
    "`worldbench` is <name>/validation.json for each island, with its evidence.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The file or folder.  [default for tables: standard output]",
)
@click.option(
    "--table",
    type=click.Choice(get_args(tables.Name)),
    help="One table: a row for each entry, each entry and task, or each trial.",
)
@click.option("--reveal-seeds", is_flag=True, help="Put held-out seeds in the table of trials.")
@click.option("--replies", is_flag=True, help="Put the replies that stand in the archive.")
@options.store
def export(
    snapshot: str,
    kind: str,
    output: Path | None,
    table: tables.Name | None,
    reveal_seeds: bool,
    replies: bool,
    store: Path | None,
) -> None:
    """Write SNAPSHOT in another form."""
    if replies and kind != "tar":
        raise click.UsageError("--replies goes with tar")
    if kind in get_args(tables.Format):
        grading = grader.open_snapshot(snapshot, store=store)
        text = tables.export(grading, cast(tables.Format, kind), table, reveal_seeds)
        if output is None or str(output) == "-":
            click.echo(text.encode(), nl=False)
        else:
            write(tables.save(text, cast(tables.Format, kind), output))
        return
    if output is None:
        raise click.UsageError(f"--format {kind} needs -o")
    if table or reveal_seeds:
        raise click.UsageError("--table and --reveal-seeds go with csv, json or markdown")
    if kind == "worldbench":
        refuse_sealed(output)
        for file in worldbench.export(grader.open_snapshot(snapshot, store=store), output):
            write(file)
        return
    opened = Snapshot(grader.verify(snapshot, store=store))
    carried = standing_replies(opened, store) if replies else []
    write_archive(opened, output, carried)
    write(f"snapshot {opened.id}")
    write(f"archive  {output}")
    for reply in carried:
        write(f"reply    {reply.id}")
    if opened.header.get("seed_commitment") and (opened.entries or opened.names("operator")):
        say("The archive holds held-out seeds; `worldseal disclose` makes a copy without them.")

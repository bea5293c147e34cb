"""The commands `report` and `reply`."""

import webbrowser
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from worldseal.grader.cli import common_options
from worldseal.grader.cli.terminal import say, styled, write, write_json
from worldseal.grader.report.replies import MAX_WORDS, Reply, read_statement, seal_reply

if TYPE_CHECKING:
    from worldseal.grader.report.site import Report

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("snapshots", metavar="SNAPSHOT...", nargs=-1, required=True)
@click.option("-o", "--output", required=True, type=_PATH, metavar="DIR", help="The folder.")
@click.option("--open", "show", is_flag=True, help="Show the report in your browser.")
@click.option("--reveal-seeds", is_flag=True, help="Print held-out seeds and their prompts.")
@common_options.store
@common_options.as_json
def report(snapshots: tuple[str, ...], show: bool, as_json: bool, **settings: Any) -> None:
    """Verify snapshots, and write a static site of their results.

    Give judges' opinions beside the grading that they describe. Replies are found in the store.
    """
    made = make_report(snapshots, **settings)
    if as_json:
        write_json({**asdict(made), "index": str(made.index)})
    else:
        for snapshot in made.snapshots:
            write(f"verified {snapshot}")
        for reply_id in made.replies:
            write(f"reply    {reply_id}")
        write("report   ", styled(made.index, "bold"))
    if show:
        open_report(made.index)


def make_report(snapshots: Sequence[str | Path], **settings: Any) -> "Report":
    """Write a report, and warn if it shows tasks that held-out seeds drew."""
    from worldseal.grader.report.site import write_report  # slow to import

    made = write_report(snapshots, progress=say, **settings)
    if made.shows_held_out and not settings.get("reveal_seeds"):
        say(
            "The held-out seeds are not in the report, but its trials show the tasks drawn from "
            "them. To publish the board alone, report on a `--board` disclosure of the whole "
            "snapshot."
        )
    return made


def open_report(index: Path) -> None:
    """Show a report in the user's browser, or say how to."""
    if not webbrowser.open(index.as_uri()):
        say(f"No browser was found to show it in; open {index.as_uri()}")


@click.command()
@click.argument("snapshot")
@click.option("--entry", required=True, metavar="NAME", help="The entry that it concerns.")
@click.option("--task", "tasks", multiple=True, metavar="ID", help="A task that it disputes.")
@click.option("--author", metavar="NAME", help="Whose statement it is.")
@click.option("--text", "statement", help=f"The statement, of at most {MAX_WORDS} words.")
@click.option("--file", type=_PATH, metavar="FILE", help="A text file that holds the statement.")
@click.option("--note", help="A note of the operator's, which is marked as such.")
@click.option("--decline", is_flag=True, help="Decline this statement, or the entry's latest.")
@common_options.store
@common_options.as_json
def reply(snapshot: str, file: Path | None, as_json: bool, **settings: Any) -> None:
    """Attach a statement to an entry of SNAPSHOT, for its reports to show.

    The reply is sealed on its own, and decides nothing: SNAPSHOT does not change.
    A later reply replaces it.
    """
    if file is not None:
        if settings["statement"] is not None:
            raise click.UsageError("give --text or --file, not both")
        settings["statement"] = read_statement(file)
    show_reply(seal_reply(snapshot, **settings), as_json)


def show_reply(sealed: Reply, as_json: bool) -> None:
    """Print a reply, and where it is."""
    if as_json:
        write_json(sealed.model_dump(mode="json"))
        return
    write("reply for ", styled(sealed.name, "bold"), f" in {sealed.parent}")
    if sealed.tasks:
        write(f"on {', '.join(sealed.tasks)}")
    if sealed.declined:
        write("The operator declined a statement.")
    for who, text in ((sealed.author, sealed.statement), ("the operator's note", sealed.note)):
        for number, line in enumerate(text.split("\n") if text else ()):
            write("  " if number else f"{who}: ", line)
    write("snapshot ", styled(sealed.snapshot, "bold"))
    write(f"path     {sealed.path}")

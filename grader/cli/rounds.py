"""The commands under `round`."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from worldseal.grader.cli import options
from worldseal.grader.cli.grading import print_grading
from worldseal.grader.cli.progress import showing_progress
from worldseal.grader.cli.terminal import say, styled, write, write_json, write_table
from worldseal.grader.seeds import MAX_SEEDS
from worldseal.grader.service import parties
from worldseal.grader.service.closing import close_round
from worldseal.grader.service.rounds import Feedback, Round, Rules, create_round
from worldseal.grader.service.status import TALLIES, round_status

_Command = TypeVar("_Command", bound=Callable[..., Any])
_folder = click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))


def _limit(flag: str, field: str, help_text: str) -> Callable[[_Command], _Command]:
    default, kind = Rules.model_fields[field].default, click.IntRange(1, 10**9)
    return click.option(
        flag,
        field,
        type=kind,
        default=default,
        metavar="N",
        help=f"{help_text}  [default: {default}]",
    )


def _time(context: click.Context, option: click.Parameter, text: str | None) -> datetime | None:
    if text is None:
        return None
    try:
        time = datetime.fromisoformat(text)
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError) as error:
        raise click.BadParameter(f"{text!r} is not a time such as 2030-05-31T18:00Z") from error


@click.group("round")
def round_() -> None:
    """Run a private round: invited parties upload, and closing it seals one snapshot."""


@round_.command()
@_folder
@click.option("--pack", required=True, metavar="NAME|DIR", help="The pack, which is copied in.")
@click.option("--task", "task_ids", multiple=True, metavar="ID", help="A task.  [default: all]")
@click.option(
    "--closes",
    metavar="TIME",
    callback=_time,
    help="When uploads end: ISO 8601, by default in UTC.",
)
@click.option(
    "--feedback",
    type=click.Choice(get_args(Feedback)),
    default="full",
    show_default=True,
    help="What a party learns of each upload during the round.",
)
@click.option(
    "--instances",
    type=click.IntRange(1, MAX_SEEDS),
    default=1,
    metavar="N",
    help="Held-out task seeds to draw.  [default: 1]",
)
@click.option("--trials", default=1, metavar="N", help="Hidden page seeds to draw.  [default: 1]")
@_limit("--quota", "quota_uploads", "Uploads that a party may make.")
@_limit("--quota-mb", "quota_mb", "Megabytes that a party may upload in all.")
@_limit("--rate", "uploads_a_minute", "Uploads that a party may make in a minute.")
@options.as_json
def init(
    folder: Path,
    pack: str,
    task_ids: tuple[str, ...],
    instances: int,
    trials: int,
    as_json: bool,
    **rules: Any,
) -> None:
    """Make a round in the new folder DIR, and print the commitment to its seeds."""
    made = create_round(
        folder, pack, Rules(**rules), task_ids=task_ids, instances=instances, trials=trials
    )
    if as_json:
        write_json(round_status(made))
    else:
        _show_settings(round_status(made))
    if made.state() != "open":
        say("warning: the closing time has passed, so the round will take no upload")
    say("Publish the commitment and the key, then run `round invite` for each party, and `serve`.")


@round_.command()
@_folder
@click.argument("name")
def invite(folder: Path, name: str) -> None:
    """Print a token for the party NAME. It cannot be shown again."""
    click.echo(parties.invite(Round(folder), name))


@round_.command()
@_folder
@click.argument("name")
def revoke(folder: Path, name: str) -> None:
    """End the token of the party NAME, at once. Its uploads still count."""
    parties.revoke(Round(folder), name)
    say(f"revoked the token of {name}; `round invite` gives the party a new one")


@round_.command()
@_folder
@options.as_json
def status(folder: Path, as_json: bool) -> None:
    """Print the round's state, and each party's uploads."""
    found = round_status(Round(folder))
    if as_json:
        write_json(found)
        return
    _show_settings(found)
    rows = [
        [party["name"], "revoked" if party["revoked"] else "valid", *map(party.get, TALLIES)]
        for party in found["parties"]
    ]
    write()
    if rows:
        write_table(["party", "token", *TALLIES], [list(map(styled, r)) for r in rows], ["party"])
    else:
        write("No party has been invited.")


@round_.command()
@_folder
@click.option(
    "--seal-faults", is_flag=True, help="Seal even if the grader fails to run some trials."
)
@options.jobs
@options.sandbox
@options.rasteriser
@options.scheduler
@options.tls
@options.as_json
def close(folder: Path, as_json: bool, **settings: Any) -> None:
    """End the uploads, grade each party's last ones on the hidden seeds, seal and sign."""
    try:
        with showing_progress() as progress:
            grading = close_round(Round(folder), progress=progress, **settings)
    except KeyboardInterrupt:
        say("stopped before the round was sealed; run `round close` again to go on")
        sys.exit(3)
    print_grading(grading, as_json)
    sys.exit(grading.exit_code)


def _show_settings(found: dict[str, Any]) -> None:
    pack, tasks = found["pack"], found["tasks"]
    lines = {
        "round": f"{found['round']}, {found['state']}",
        "pack": f"{pack['name']} {pack['version']}; tasks: {len(tasks)}, "
        f"instances in all: {sum(tasks.values())}",
        "closes": found["closes"] or "with `round close`",
        "feedback": found["feedback"],
        "commitment": found["commitment"],
        "key": found["public_key"],
        "snapshot": found["snapshot"],
    }
    for name, value in lines.items():
        if value:
            write(f"{name:<11}{value}")

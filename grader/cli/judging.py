"""The command `judge`."""

import sys
from pathlib import Path
from typing import Any

import click

from worldseal.grader import judges
from worldseal.grader.cli import common_options
from worldseal.grader.cli.opinions import show_opinions
from worldseal.grader.cli.terminal import say, write, write_json

_PATH = click.Path(path_type=Path)


@click.command()
@click.argument("snapshot", required=False, metavar="SNAPSHOT")
@click.option("--panel", type=_PATH, metavar="FILE", help="The judges to ask, in YAML.")
@click.option(
    "--export-sheet",
    "sheet",
    is_flag=False,
    flag_value="sheet.csv",
    metavar="[FILE.csv|DIR]",
    help="Write a blinded sheet for people to rate.  [default: sheet.csv]",
)
@click.option(
    "--import-sheet",
    "filled",
    type=_PATH,
    multiple=True,
    metavar="FILE",
    help="A filled sheet to compare the judges with. May be repeated.",
)
@click.option("--pack", metavar="NAME", help="Only this one of the snapshot's packs.")
@click.option("--fresh", is_flag=True, help="Ask again, even where a reply is already saved.")
@common_options.store
@common_options.as_json
def judge(
    snapshot: str | None,
    panel: Path | None,
    sheet: str | None,
    filled: tuple[Path, ...],
    fresh: bool,
    as_json: bool,
    **where: Any,
) -> None:
    """Seal a panel of models' opinions on SNAPSHOT. They change no status, score or rank.

    \b
    The smallest panel:
      judges:
        - name: local
          model: openai:my-model
          base_url: http://127.0.0.1:8000/v1
    """
    if snapshot is None and sheet not in (None, "sheet.csv"):  # --export-sheet SNAPSHOT
        snapshot, sheet = sheet, "sheet.csv"
    if snapshot is None:
        raise click.UsageError("give the SNAPSHOT to judge")
    if not (panel or sheet or filled) or (sheet and filled):
        raise click.UsageError("give --panel FILE, --export-sheet or --import-sheet FILE")
    if sheet:
        written, page = judges.export_sheet(snapshot, sheet, panel=panel, **where)
        if as_json:
            write_json({"sheet": str(written.absolute()), "page": str(page.absolute())})
        else:
            write(f"Give each rater {written} and the folder of {page}, which shows what to rate.")
        return
    sealed = _ask_panel(snapshot, panel, fresh, where) if panel else []
    if filled:
        latest = sealed.pop()["path"] if len(sealed) == 1 else snapshot
        sealed.insert(0, judges.import_sheets(latest, filled, **where))
    if as_json:
        write_json({**sealed[0], "other_packs": sealed[1:]})
    else:
        for opinions in sealed:
            show_opinions(opinions)
    if panel and any(opinions["judgments"]["unreached"] for opinions in sealed):
        say("some judges could not be reached; run this again to ask only for what is missing")
        sys.exit(3)


def _ask_panel(
    snapshot: str, panel: Path, fresh: bool, where: dict[str, Any]
) -> list[dict[str, Any]]:
    try:
        return judges.judge(snapshot, panel, fresh=fresh, progress=say, **where)
    except KeyboardInterrupt:
        say("stopped; the replies so far are kept, and the same command without --fresh resumes")
        sys.exit(1)

"""The commands `list`, `remove` and `clean`."""

import shutil
from dataclasses import asdict
from pathlib import Path

import click
from rich.filesize import decimal

from worldseal.grader import submissions
from worldseal.grader.audit import store as stores
from worldseal.grader.cli import common_options
from worldseal.grader.cli.terminal import styled, write, write_json, write_table
from worldseal.sandbox.mirror import Mirror
from worldseal.snapshots import default_store
from worldseal.snapshots.destination import writing
from worldseal.snapshots.draft import remove_abandoned_drafts

_NAMES_SHOWN = 3


@click.command("list")
@common_options.store
@common_options.as_json
def list_(store: Path | None, as_json: bool) -> None:
    """List the snapshots in the store, the newest first.

    It does not verify them. Other commands take the start of an id, or `latest` for the newest
    grading.
    """
    home = store or default_store()
    found = list(stores.list_store(home))
    if as_json:
        write_json({"store": str(home.absolute()), "snapshots": list(map(_as_json, found))})
    elif found:
        _show(found)
        write(f"{decimal(sum(snapshot.size_bytes for snapshot in found))} in {home}")
    else:
        write(f"There is no snapshot in {home}. `worldseal grade PATH` seals one.")


@click.command()
@click.argument("snapshots", metavar="SNAPSHOT...", nargs=-1, required=True)
@click.option("--yes", is_flag=True, help="Do not ask.")
@common_options.store
def remove(snapshots: tuple[str, ...], yes: bool, store: Path | None) -> None:
    """Delete these snapshots from the store, for good. It shows them first, and asks."""
    chosen = stores.choose_for_removal(snapshots, store or default_store())
    _show(chosen)
    if not yes:
        click.confirm("Delete these? Nothing can bring them back.", abort=True, err=True)
    for snapshot in chosen:
        stores.remove(snapshot)
    write(f"freed {decimal(sum(snapshot.size_bytes for snapshot in chosen))}")


@click.command()
@click.option("--unsealed", is_flag=True, help="Also the finished trials of a stopped `grade`.")
@click.option("--mirror", is_flag=True, help="Also the cached libraries, which are fetched again.")
@common_options.store
def clean(unsealed: bool, mirror: bool, store: Path | None) -> None:
    """Free the space that killed commands left behind, and say what takes the rest.

    It never deletes a snapshot, nor a model's reply that a run has paid for.
    """
    home = (store or default_store()).resolve()
    left = remove_abandoned_drafts(home) + stores.finish_removals(home)
    write(f"removed  folders left by killed commands: {left}")
    for what, folder, asked, flag in (
        ("unsealed trials", home / submissions.JOURNAL, unsealed, "--unsealed"),
        ("cached libraries", Mirror().folder, mirror, "--mirror"),
    ):
        size = decimal(stores.size_of(folder))
        if asked and folder.is_dir():
            with writing(folder):
                shutil.rmtree(folder)
        write(f"removed  {what}: {size}" if asked else f"kept     {what}: {size}; see {flag}")
    size = decimal(sum(snapshot.size_bytes for snapshot in stores.list_store(home)))
    write(f"kept     snapshots: {size}; see `worldseal list` and `worldseal remove`")


def _as_json(snapshot: stores.Stored) -> dict[str, object]:
    written_at = snapshot.written_at.isoformat(timespec="seconds")
    return asdict(snapshot) | {"path": str(snapshot.path.absolute()), "written_at": written_at}


def _show(snapshots: list[stores.Stored]) -> None:
    rows = [
        [
            snapshot.id[:12],
            f"{snapshot.written_at.astimezone():%Y-%m-%d %H:%M}",
            decimal(snapshot.size_bytes),
            ", ".join(snapshot.packs),
            _contents(snapshot),
        ]
        for snapshot in snapshots
    ]
    headings = ["snapshot", "written", "size", "pack", "holds"]
    write_table(headings, [list(map(styled, row)) for row in rows], long=["holds"])


def _contents(snapshot: stores.Stored) -> str:
    if snapshot.counts is None:
        return snapshot.kind + (f" on {snapshot.parent[:12]}" if snapshot.parent else "")
    more = len(snapshot.entries) - _NAMES_SHOWN
    names = ", ".join(snapshot.entries[:_NAMES_SHOWN]) + f" and {more} more" * (more > 0)
    return f"{names}: {', '.join(f'{n} {status}' for status, n in snapshot.counts.items())}"

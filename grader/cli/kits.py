"""The commands `kit make` and `kit show`."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from worldseal.grader.audit import graded, verify
from worldseal.grader.audit.kit import archive, making
from worldseal.grader.audit.kit.index import ROOT
from worldseal.grader.cli import findings, options
from worldseal.grader.cli.terminal import say, write, write_json
from worldseal.snapshots import Snapshot


@click.group()
def kit() -> None:
    """Keep the browser and libraries that drew a snapshot, to replay it years later."""


@kit.command()
@click.argument("snapshot")
@click.option(
    "-o",
    "--output",
    default=".",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder for the kit, which is named by its hash.  [default: this one]",
)
@click.option(
    "--sandbox",
    type=click.Choice(["docker", "bubblewrap"]),
    help="Whose browser to copy.  [default: that of the one which drew SNAPSHOT]",
)
@click.option(
    "--pack", multiple=True, metavar="NAME|DIR", help="Your own copy of a pack that graded it."
)
@options.jobs
@options.store
@options.as_json
def make(snapshot: str, output: Path, store: Path | None, as_json: bool, **settings: Any) -> None:
    """Make a replay kit for SNAPSHOT, on a machine that still has the browser which drew it.

    Every trial is replayed with the kit, so this takes about as long as the grading did.
    """
    opened = graded(Snapshot(verify(snapshot, store=store)))
    made = making.make(opened, output, progress=say, **settings)
    digest = made.file.name.partition(".")[0]
    if as_json:
        place = {"kit": digest, "path": str(made.file.absolute()), "snapshot": opened.id}
        write_json({**place, "replay": asdict(made.replay)})
    else:
        findings.show_replay(made.replay)
        write(f"kit        {digest}")
        write(f"path       {made.file} ({made.file.stat().st_size >> 20} MB)")
    sys.exit(int(made.replay.result == "different"))


@kit.command()
@click.argument("file", metavar="KIT", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--sums", is_flag=True, help="List each file's hash as PACKAGE/PATH, for `sha256sum --check`."
)
@options.as_json
def show(file: Path, sums: bool, as_json: bool) -> None:
    """Check every hash in KIT, and list its packages. Nothing in it is run."""
    opened = archive.read(file)
    opened.check_files()
    index = opened.index
    if as_json:
        write_json({"kit": opened.hash, **index.model_dump(mode="json")})
        return
    if sums:
        for listed in index.files.values():
            if listed.origin:
                write(f"{listed.sha256}  {listed.origin.package}{listed.origin.path}")
        return
    write(f"kit       {opened.hash}")
    write(f"snapshot  {index.snapshot}")
    write(f"verifier  {index.verifier}")
    write(f"browser   {index.environment.browser} on {index.environment.architecture}")
    write(f"renderer  {index.environment.renderer}")
    for package in index.packages:
        write(f"debian    {package.name} {package.version} {package.sha256 or ''}".rstrip())
    for library in sorted({a.package for a in index.answers if a.package and a.blake3}):
        write(f"npm       {library}")
    for name, listed in index.files.items():
        if name.startswith(ROOT) and listed.origin is None:
            write(f"other     {name} {listed.sha256}")

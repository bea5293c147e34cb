"""The commands that prepare a machine: `doctor`, `image build` and `mirror`."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from worldseal.grader import submissions
from worldseal.grader.cli import options
from worldseal.grader.cli.terminal import say, styled, write, write_json
from worldseal.grader.doctor import can_grade, examine
from worldseal.grader.kinds import page
from worldseal.packs import load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.isolation import image as sandbox_image
from worldseal.sandbox.mirror import Mirror, PageMirror
from worldseal.snapshots import default_store


@click.command()
@options.sandbox
@options.rasteriser
@options.store
@options.as_json
def doctor(
    sandbox: isolation.Kind, rasteriser: Rasteriser, store: Path | None, as_json: bool
) -> None:
    """Draw a canary in each sandbox, and say what is missing."""
    diagnoses = list(examine(sandbox, rasteriser, store or default_store()))
    ready = can_grade(diagnoses)
    if as_json:
        write_json({"ready": ready, "parts": [asdict(diagnosis) for diagnosis in diagnoses]})
    else:
        for diagnosis in diagnoses:
            mark = styled("ok     ", "green") if diagnosis.ok else styled("missing", "yellow")
            write(mark, f" {diagnosis.part}: {diagnosis.detail}")
        write("Ready to grade." if ready else "Not ready to grade.", style="bold")
    sys.exit(0 if ready else 3)


@click.group()
def image() -> None:
    """The Docker sandbox's image."""


@image.command()
@click.option("--base", metavar="IMAGE", help="A Debian image to build on.")
@click.option("--network", metavar="NAME", help="The network to build in, such as `host`.")
@click.option("--fresh", is_flag=True, help="Reuse no layer, and so get the newest Chromium.")
def build(base: str | None, network: str | None, fresh: bool) -> None:
    """Build the image now, rather than on first use."""
    client = sandbox_image.connect()
    built = sandbox_image.build(client, say, base=base, network=network, fresh=fresh)
    write(f"{sandbox_image.tag()} {built}")


@click.command()
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--pack", "pack_name", metavar="PACK", help="Fetch the libraries that it adds, too.")
def mirror(paths: tuple[str, ...], pack_name: str | None) -> None:
    """Fetch the libraries that these pages name, so that they can be graded offline."""
    found, problems = submissions.find(paths, page.KIND)
    for problem in problems:
        say(problem)
    cache = Mirror()
    tasks = load_pack(pack_name).manifest.tasks if pack_name else ()
    added = {name for task in tasks for name in task.shots.libraries}
    seen: set[str] = set()
    failed = False
    for submission in found:
        content = page.KIND.read(submission.path)
        if content.flaw:
            say(f"{submission.source}: {content.flaw}")
            continue
        try:
            libraries = PageMirror(cache, decode(content.data or b""), added).warm()
        except InfrastructureError as error:
            say(f"{submission.source}: {error}")
            failed = True
            continue
        for library in sorted(libraries.keys() - seen):
            write(f"{library}: {libraries[library].replace('served', 'cached').replace('-', ' ')}")
        seen.update(libraries)
    write(f"mirror {cache.folder}")
    sys.exit(3 if failed else 2 if problems else 0)

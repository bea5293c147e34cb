"""The commands `schema` and `preview`."""

import sys
from pathlib import Path

import click

from worldseal.checks.plans.artifacts import SCORERS
from worldseal.grader.cli.terminal import say, write, write_json
from worldseal.grader.errors import UsageError
from worldseal.grader.text import read_text
from worldseal.sandbox import json_document
from worldseal.sandbox.flaws import Invalid
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.scenespec import pages
from worldseal.sandbox.scenespec.model import SceneSpec
from worldseal.sandbox.scenespec.validation import read_spec
from worldseal.sandbox.strict import json_schema
from worldseal.snapshots import schemas

_MODELS = {"scenespec": SceneSpec} | {name: scorer.model for name, scorer in SCORERS.items()}


@click.command()
@click.argument("name", type=click.Choice([*_MODELS, *schemas.names()]))
def schema(name: str) -> None:
    """Print the JSON Schema of a format, or of the sealed file NAME.json."""
    write_json(json_schema(_MODELS[name]) if name in _MODELS else schemas.read(name))


@click.command()
@click.argument("spec", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The page to write.  [default: beside SPEC, ending in .preview.html]",
)
def preview(spec: Path, output: Path | None) -> None:
    """Write a page that plays a SceneSpec, with a scrubber. It needs no network."""
    output = output or spec.with_suffix(".preview.html")
    if output.exists() and output.samefile(spec):
        raise UsageError(f"{output} is the spec itself; name another file")
    data = read_text(spec, "spec", json_document.MAX_BYTES).encode()
    try:
        page = pages.preview(read_spec(data), click.format_filename(spec.name), Mirror())
    except Invalid as error:
        for flaw in error.flaws:
            say(f"{spec}: {flaw}")
        sys.exit(1)
    try:
        output.write_text(page, encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write {output}: {error.strerror}") from error
    write(output)

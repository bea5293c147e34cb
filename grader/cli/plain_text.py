"""Writing without `rich`, whose import takes as long as hashing 200 MB."""

import contextlib
import itertools
import json
import os
import unicodedata
from typing import Any

import click

_PIECES_A_WRITE = 5_000


def plain(text: object) -> str:
    """Text on one line, with control characters spelled out."""
    unsafe = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in str(text))


def say(line: str) -> None:
    """Progress or an error, on standard error. A reader that has left must not end a run."""
    with contextlib.suppress(OSError):
        click.echo(plain(line), err=True)


def write_json(value: Any) -> None:
    """One JSON object on standard output.

    To keep memory low it goes in batches, the models in it are dumped one at a time, and a
    function in it stands for its result, which is fetched only when its turn comes.
    """
    encoder = json.JSONEncoder(
        indent=2, default=lambda item: item() if callable(item) else item.model_dump(mode="json")
    )
    pieces = encoder.iterencode(value)
    while batch := "".join(itertools.islice(pieces, _PIECES_A_WRITE)):
        click.echo(batch, nl=False)
    click.echo()


def paint(text: object, colour: str | None = None, **style: Any) -> str:
    """Plain text in a colour and a style, for `click.echo`, which drops both in a pipe."""
    return click.style(plain(text), fg=None if os.environ.get("NO_COLOR") else colour, **style)

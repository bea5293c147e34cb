"""Writing to the terminal. Text from submissions and snapshots is never markup or an escape."""

import contextlib
import itertools
import json
import unicodedata
from collections.abc import Collection
from typing import Any

import click
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

_WIDTH_OF_A_PIPE = 200
_WIDE = 100
_PIECES_A_WRITE = 50_000


def plain(text: object) -> str:
    """Text on one line, with control characters spelled out."""
    unsafe = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in unsafe else c for c in str(text))


def styled(text: object, style: str = "") -> Text:
    """Plain text in a style."""
    return Text(plain(text), style=style)


def say(line: str) -> None:
    """Progress or an error, on standard error. A reader that has left must not end a run."""
    with contextlib.suppress(OSError):
        click.echo(plain(line), err=True)


def write(*parts: object, style: str = "") -> None:
    """One unbroken line on standard output, so that ids and paths can be copied."""
    texts = (part if isinstance(part, Text) else styled(part, style) for part in parts)
    Console().print(Text.assemble(*texts), soft_wrap=True)


def write_json(value: Any) -> None:
    """One JSON object on standard output. It goes in batches, to keep memory low."""
    pieces = json.JSONEncoder(indent=2).iterencode(value)
    while batch := "".join(itertools.islice(pieces, _PIECES_A_WRITE)):
        click.echo(batch, nl=False)
    click.echo()


def write_table(headings: list[str], rows: list[list[Text]], long: Collection[str]) -> None:
    """A table. On a narrow terminal the `long` columns wrap."""
    console = Console() if Console().is_terminal else Console(width=_WIDTH_OF_A_PIPE)
    gap = int(console.width >= _WIDE)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, gap, 0, 0))
    for heading in headings:
        table.add_column(styled(heading), overflow="fold", no_wrap=heading not in long)
    for row in rows:
        table.add_row(*row)
    console.print(table)

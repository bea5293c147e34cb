"""Writing to the terminal. Text from submissions and snapshots is never markup or an escape."""

from collections.abc import Collection
from functools import partial
from operator import getitem
from typing import TYPE_CHECKING

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from worldseal.grader.cli.plain_text import plain as plain
from worldseal.grader.cli.plain_text import say as say
from worldseal.grader.cli.plain_text import write_json as write_json

if TYPE_CHECKING:
    from worldseal.grader.results import Grading

_WIDTH_OF_A_PIPE = 200
_WIDE = 100


def styled(text: object, style: str = "") -> Text:
    """Plain text in a style."""
    return Text(plain(text), style=style)


def write_results(grading: "Grading", **first: object) -> None:
    """A grading as JSON, row by row, after the keys in `first`."""
    rest = grading.model_copy(update={"results": ()}).model_dump(mode="json")
    rows = [partial(getitem, grading.results, number) for number in range(len(grading.results))]
    write_json(first | rest | {"results": rows})


def write(*parts: object, style: str = "") -> None:
    """One unbroken line on standard output, so that ids and paths can be copied."""
    texts = (part if isinstance(part, Text) else styled(part, style) for part in parts)
    Console().print(Text.assemble(*texts), soft_wrap=True)


def _table_console() -> tuple[Console, int]:
    """Where a table goes, and the padding of its columns there."""
    console = Console() if Console().is_terminal else Console(width=_WIDTH_OF_A_PIPE)
    return console, int(console.width >= _WIDE)


def has_room_for(headings: Collection[str]) -> bool:
    """Whether a table with columns as wide as these headings fits."""
    console, gap = _table_console()
    return len((" " * (1 + gap)).join(headings)) <= console.width


def write_table(headings: list[str], rows: list[list[Text]], long: Collection[str]) -> None:
    """A table. On a narrow terminal the `long` columns wrap."""
    console, gap = _table_console()
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, gap, 0, 0))
    for heading in headings:
        table.add_column(styled(heading), overflow="fold", no_wrap=heading not in long)
    for row in rows:
        table.add_row(*row)
    console.print(table)

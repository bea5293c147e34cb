"""Reads the text files that a command is given. An unreadable one is a usage error."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.sandbox import files

MAX_LIST_BYTES = 16 << 20  # for a file with a line for each change, rating or signer


@contextmanager
def as_usage() -> Iterator[None]:
    """Turns Unreadable into UsageError, with the same cause."""
    try:
        yield
    except files.Unreadable as error:
        raise UsageError(str(error)) from error.__cause__


def read_text(file: Path, what: str, max_bytes: int = files.MAX_BYTES) -> str:
    """The text of a file. Raises UsageError."""
    with as_usage():
        return files.read_text(file, what, max_bytes)

"""Reads a file that a user wrote, never past a limit on its size."""

from pathlib import Path

from worldseal.sandbox.encoding import decode

MAX_BYTES = 1 << 20


class Unreadable(Exception):
    """A user's file cannot be used. The message names the file and the cause."""


def read_bytes(file: Path, max_bytes: int) -> bytes | None:
    """The bytes of a file, or None if it is larger than the limit. Raises OSError."""
    with file.open("rb") as stream:
        data = stream.read(max_bytes + 1)
    return data if len(data) <= max_bytes else None


def read_text(file: Path, what: str, max_bytes: int = MAX_BYTES) -> str:
    """The text of a file, with Unix line ends. Raises Unreadable, which calls the file `what`."""
    try:
        data = read_bytes(file, max_bytes)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        hint = spelling_hint(file) if isinstance(error, FileNotFoundError) else ""
        raise Unreadable(f"cannot read the {what} {file}: {cause}{hint}") from error
    if data is None:
        limit = f"{max_bytes >> 20} MB" if max_bytes >> 20 else f"{max_bytes >> 10} KB"
        raise Unreadable(f"the {what} {file} is larger than the limit of {limit}")
    if why := not_text(text := decode(data)):
        raise Unreadable(f"cannot read the {what} {file}: {why}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def spelling_hint(missing: Path) -> str:
    """Advice to append to the error for a missing path, which Windows or macOS may have found."""
    if "\\" in str(missing):
        return "; write / between folders, not a backslash"
    return "; letter case and accents must match exactly"


def not_text(text: str) -> str | None:
    """Why this is not plain text, or None if it is."""
    if text[:1024].count("\0") > 2:
        return "it holds binary data, or UTF-16 with no byte-order mark; save it as UTF-8"
    return "it is rich text; save it as plain text" if text.startswith("{\\rtf") else None

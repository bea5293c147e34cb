"""Finding and reading a text file that a user wrote, on whichever system it was saved."""

import os
import unicodedata
from pathlib import Path

from worldseal.sandbox.encoding import decode

MAX_BYTES = 1 << 20


class Unreadable(Exception):
    """A user's file cannot be taken. The message names it, and the cause."""


def read_text(file: Path, what: str, max_bytes: int = MAX_BYTES) -> str:
    """The text of a file, with Unix line ends. `what` is its role. Raises Unreadable."""
    try:
        with file.open("rb") as stream:
            data = stream.read(max_bytes + 1)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise Unreadable(f"cannot read the {what} {file}: {cause}") from error
    if len(data) > max_bytes:
        limit = f"{max_bytes >> 20} MB" if max_bytes >> 20 else f"{max_bytes >> 10} KB"
        raise Unreadable(f"the {what} {file} is larger than the limit of {limit}")
    if why := not_text(text := decode(data)):
        raise Unreadable(f"cannot read the {what} {file}: {why}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def not_text(text: str) -> str | None:
    """Why this is no plain text, if it is not."""
    if text[:1024].count("\0") > 2:
        return "it holds binary data"
    return "it is rich text; save it as plain text" if text.startswith("{\\rtf") else None


def locate(folder: Path, name: str) -> Path:
    """The path that a name in a file stands for, as Windows or macOS would have found it.

    A path that exists as it is written wins. Else backslashes separate folders, and letter case and
    the spelling of accents do not count. Raises Unreadable if that leaves two to choose from.
    """
    if os.path.lexists(folder / name):
        return folder / name
    path = folder
    for part in Path(name.replace("\\", "/")).parts:
        try:
            alike = [part] if os.path.lexists(path / part) else _alike(path, part)
        except (OSError, ValueError):
            alike = []
        if not alike:
            return folder / name
        if len(alike) > 1:
            raise Unreadable(f"{part} could be {' or '.join(alike)} in {path}; write it exactly")
        path /= alike[0]
    return path


def _alike(folder: Path, name: str) -> list[str]:
    wanted = _folded(name[:1024])  # longer than any file's name, and slow to normalise
    names = (one.name for one in folder.iterdir())
    return sorted(one for one in names if _folded(decode(os.fsencode(one))) == wanted)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()

"""Finding submissions, naming them, and telling a page from what is not one."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.sandbox.encoding import decode

MAX_BYTES = 16 << 20
_SUFFIXES = (".html", ".htm")
_TAG = re.compile(
    r"<(?:!doctype\s+html|html|head|body|script|canvas|div|style|svg|p|h1)[\s>/]", re.I
)


@dataclass(frozen=True)
class Submission:
    """A file to grade. `below` is its path under the folder that was searched, less its suffix."""

    name: str
    path: Path
    below: tuple[str, ...]

    @property
    def source(self) -> str:
        """Its path as given or found."""
        return _text(str(self.path))


@dataclass(frozen=True)
class Content:
    """A file's bytes, if within the limit, and why they cannot be run, if they cannot."""

    data: bytes | None
    flaw: str | None = None


def find(paths: Iterable[str | Path]) -> tuple[list[Submission], list[str]]:
    """The submissions at these paths, and a line for each path that gave none."""
    found: dict[Path, Submission] = {}
    problems: list[str] = []
    for given in map(Path, paths):
        if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for an overlong name
            before = len(problems)
            files = [(file, file.relative_to(given)) for file in _search(given, problems)]
            if not files and len(problems) == before:
                problems.append(f"{given}: no .html file in this folder or below it")
        else:
            files = [(given, Path(given.name))]
        for file, relative in files:
            if problem := _unreadable(file):
                problems.append(f"{file}: {problem}")
                continue
            absolute = Path(os.path.abspath(file))  # noqa: PTH100 - a link keeps its own name
            below = tuple(map(_name, (*relative.parts[:-1], relative.stem)))
            folder = _name(absolute.parent.name) if file.stem.lower() == "world" else ""
            found.setdefault(absolute, Submission(folder or "/".join(below), file, below))
    return list(found.values()), [_text(problem) for problem in problems]


def refuse_namesakes(keys: Iterable[tuple[str, Submission]]) -> None:
    """Raise if two submissions go by one key."""
    seen: dict[str, Submission] = {}
    for key, submission in keys:
        if seen.setdefault(key, submission) is not submission:
            raise UsageError(
                f"two submissions are named {key}: {seen[key].source} and {submission.source}; "
                "rename one, or give a folder that holds both"
            )


def read(submission: Submission) -> Content:
    """Read a submission, never past the limit."""
    with submission.path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        return Content(None, f"the file is larger than the limit of {MAX_BYTES >> 20} MB")
    text = decode(data)
    if not text.strip():
        return Content(data, "the file is empty")
    if text[:1024].count("\0") > 2:
        return Content(data, "the file is not an HTML page: it holds binary data")
    if text.startswith("{\\rtf"):
        return Content(data, "the file is not an HTML page: it is rich text; save it as plain text")
    if not _TAG.search(text):
        return Content(data, "the file is not an HTML page: it has no HTML tags")
    return Content(data)


def _search(folder: Path, problems: list[str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        problems.append(f"{error.filename}: {error.strerror}")

    for root, folders, files in os.walk(folder, onerror=note):
        # A snapshot holds copies of submissions, which are not new ones.
        sealed = "B3SUMS" in files and "header.json" in files
        folders[:] = sorted(
            f for f in folders if f[0] != "." and f != "node_modules" and not sealed
        )
        pages = sorted(f for f in files if f[0] != "." and f.lower().endswith(_SUFFIXES))
        links = [Path(root, name) for name in (*folders, *pages) if Path(root, name).is_symlink()]
        # What is graded is sealed, so a third party's link must not pull in a private file.
        outside = [link for link in links if not _within(link, folder)]
        problems += [
            f"{link}: a link that leads out of {folder}; name it to grade it" for link in outside
        ]
        yield from (Path(root, name) for name in pages if Path(root, name) not in outside)


def _within(link: Path, folder: Path) -> bool:
    return Path(os.path.realpath(link)).is_relative_to(folder.resolve())


def _unreadable(file: Path) -> str | None:
    try:
        file.stat()
        if not file.is_file():
            return "not a regular file"
        file.open("rb").close()
    except OSError as error:
        return str(error.strerror).lower()
    return None


def _text(path: str) -> str:
    """A path as valid Unicode, whatever bytes it is made of."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _name(part: str) -> str:
    return unicodedata.normalize("NFC", _text(part))

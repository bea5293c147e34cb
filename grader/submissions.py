"""Finding submissions, naming them, and telling one from a file that cannot be one."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.packs import Pack, Task
from worldseal.sandbox import json_document
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.files import not_text

MAX_BYTES = 16 << 20
_JSON_HINT = "; for JSON, give --pack scenes or --pack plans"
_TAG = re.compile(
    r"<(?:!doctype\s+html|html|head|body|script|canvas|div|style|svg|p|h1)[\s>/]", re.I
)


@dataclass(frozen=True)
class Form:
    """The files that a pack takes. A submission is sealed with the first of the suffixes."""

    suffixes: tuple[str, ...]
    max_bytes: int

    @property
    def sealed_as(self) -> str:
        """The submission's name in its trial."""
        return f"submission{self.suffixes[0]}"


PAGE = Form((".html", ".htm"), MAX_BYTES)
DOCUMENT = Form((".json",), json_document.MAX_BYTES)


def form_of(kind: str) -> Form:
    """The form of the submissions to a pack of this kind."""
    return PAGE if kind == "page" else DOCUMENT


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


def find(paths: Iterable[str | Path], form: Form = PAGE) -> tuple[list[Submission], list[str]]:
    """The submissions at these paths, and a line for each path that gave none."""
    found: dict[Path, Submission] = {}
    problems: list[str] = []
    for given in map(Path, paths):
        if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for an overlong name
            before = len(problems)
            files = [(file, file.relative_to(given)) for file in _search(given, form, problems)]
            if not files and len(problems) == before:
                wanted = f"{form.suffixes[0]} file in this folder or below it"
                hint = _JSON_HINT if form == PAGE and any(_search(given, DOCUMENT, [])) else ""
                problems.append(f"{given}: no {wanted}{hint}")
        else:
            files = [(given, Path(given.name))]
        for file, relative in files:
            if problem := _unreadable(file):
                problems.append(f"{file}: {problem}")
                continue
            absolute, below = _absolute(file), _parts(relative)
            folder = _name(absolute.parent.name) if file.stem.lower() == "world" else ""
            found.setdefault(absolute, Submission(folder or "/".join(below), file, below))
    return list(found.values()), [_text(problem) for problem in problems]


def assign(
    pack: Pack, task: str | None, found: Sequence[Submission]
) -> list[tuple[str, Task, Submission]]:
    """Give each submission its name and task. In a pack of several tasks, its path says which.

    Where every path says so, `task` picks the files of that task.
    """
    tasks = pack.manifest.tasks
    if task is not None or len(tasks) == 1:
        only = tasks[0] if task is None else pack.task(task)
        ids = {one.id for one in tasks} if len(tasks) > 1 else set()
        laid = [one for one in found if len(one.below) >= 3 and one.below[-2] in ids]
        if not laid or len(laid) < len(found):
            _refuse_namesakes((one.name, one) for one in found)
            return [(one.name, only, one) for one in found]
        found = [one for one in laid if one.below[-2] == only.id]
        if not found:
            raise UsageError(f"no submission lies in a folder <name>/{only.id}")
    # The path that was given may itself lie inside the layout.
    places = [one.below if len(one.below) >= 3 else _parts(_absolute(one.path)) for one in found]
    for one, place in zip(found, places, strict=True):
        if len(one.below) < 3 and (len(place) < 4 or place[-2] not in {t.id for t in tasks}):
            suffix = form_of(pack.manifest.kind).suffixes[0]
            raise UsageError(
                f"the pack {pack.manifest.name} has several tasks, so give --task or lay "
                f"{one.source} out as <name>/<task>/<instance>{suffix}"
            )
    placed = list(zip(places, found, strict=True))
    _refuse_namesakes(("/".join(place[-3:]), one) for place, one in placed)
    return [(place[-3], pack.task(place[-2]), one) for place, one in placed]


def _absolute(file: Path) -> Path:
    return Path(os.path.abspath(file))  # noqa: PTH100 - a link keeps its own name


def _parts(file: Path) -> tuple[str, ...]:
    return tuple(map(_name, (*file.parts[:-1], file.stem)))


def _refuse_namesakes(keys: Iterable[tuple[str, Submission]]) -> None:
    """Raise if two submissions go by one key."""
    seen: dict[str, Submission] = {}
    for key, submission in keys:
        if seen.setdefault(key, submission) is not submission:
            raise UsageError(
                f"two submissions are named {key}: {seen[key].source} and {submission.source}; "
                "rename one, or give a folder that holds both"
            )


def read(source: Path | bytes | None, form: Form) -> Content:
    """Read a submission, never past the limit. None stands for one that was past it."""
    data = source
    if isinstance(data, Path):
        with data.open("rb") as file:
            data = file.read(form.max_bytes + 1)
    if data is None or len(data) > form.max_bytes:
        return Content(None, f"the file is larger than the limit of {form.max_bytes >> 20} MB")
    text = decode(data)
    if not text.strip():
        return Content(data, "the file is empty")
    why = _not_a_page(text) if form is PAGE else None
    return Content(data, why and f"the file is not an HTML page: {why}")


def _not_a_page(text: str) -> str | None:
    if why := not_text(text):
        return why
    if _TAG.search(text):
        return None
    is_json = text.lstrip().startswith(("{", "```json"))
    return "it has no HTML tags" + _JSON_HINT * is_json


def _search(folder: Path, form: Form, problems: list[str]) -> Iterator[Path]:
    def note(error: OSError) -> None:
        problems.append(f"{error.filename}: {error.strerror}")

    for root, folders, files in os.walk(folder, onerror=note):
        # A snapshot holds copies of submissions, which are not new ones.
        sealed = "B3SUMS" in files and "header.json" in files
        folders[:] = sorted(
            f for f in folders if f[0] != "." and f != "node_modules" and not sealed
        )
        pages = sorted(f for f in files if f[0] != "." and f.lower().endswith(form.suffixes))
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

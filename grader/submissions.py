"""Finding the files to grade, and giving each its name and task."""

import itertools
import os
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.grader.kinds import Kind, kind_of
from worldseal.grader.kinds.base import REPLY_SUFFIXES
from worldseal.grader.kinds.page import JSON_HINT
from worldseal.packs import Pack, Task

JOURNAL = ".unsealed-trials"  # in the store
REPORT = "worldseal-report"  # what `grade --report` writes, in the current folder

_SKIPPED = ("node_modules", REPORT)
_MAX_NAMED = 5


@dataclass(frozen=True, slots=True)
class Submission:
    """A file to grade. `below` is its path under the folder that was searched, less its suffix."""

    name: str
    path: Path
    below: tuple[str, ...]

    @property
    def source(self) -> str:
        """Its path as given or found."""
        return _text(str(self.path))


def find(paths: Iterable[str | Path], kind: Kind) -> tuple[list[Submission], list[str]]:
    """The submissions at these paths, and a line for each path that gave none."""
    found: dict[Path, Submission] = {}
    problems: list[str] = []
    for given in map(Path, paths):
        if os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for an overlong name
            before = len(problems)
            files = [(file, file.relative_to(given)) for file in _search(given, kind, problems)]
            if not files and len(problems) == before:
                problems.append(_holds_nothing(given, kind))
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


def passed_over(
    paths: Iterable[str | Path], found: Sequence[Submission], kind: Kind
) -> Iterator[tuple[str, bool]]:
    """A line for each folder directly in a searched one that gave no submission.

    With it comes whether that folder is a party's, as it is if others beside it gave one.
    """
    fruitful = {folder for file in found for folder in _absolute(file.path).parents}
    for given in map(Path, paths):
        if _absolute(given) in fruitful:
            _, names, _ = next(_walk(given, []), (given, [], []))
            barren = [given / name for name in names if _absolute(given / name) not in fruitful]
            for folder in barren:
                if not (folder.is_symlink() or _is_store(folder)):
                    yield _holds_nothing(folder, kind), len(barren) < len(names)


def _is_store(folder: Path) -> bool:
    """Whether it is a snapshot, or holds snapshots or the trials of a grading that was killed."""
    return any(any(folder.glob(sign)) for sign in ("B3SUMS", "*/B3SUMS", JOURNAL))


def assign(
    pack: Pack, task: str | None, found: Sequence[Submission]
) -> list[tuple[str, Task, Submission]]:
    """Give each submission its name and task. In a pack of several tasks, its path says which.

    Where every path says so, `task` picks the files of that task. A lone task with numbers may be
    laid out in the same way, so that a party's answers to several task seeds make one entry.
    """
    tasks = pack.manifest.tasks
    if task is not None or len(tasks) == 1:
        only = tasks[0] if task is None else pack.task(task)
        ids = {known.id for known in tasks} if len(tasks) > 1 or only.numbers else set()
        laid_out = [file for file in found if len(file.below) >= 3 and file.below[-2] in ids]
        if not laid_out or len(laid_out) < len(found):
            _refuse_namesakes((file.name, file) for file in found)
            return [(file.name, only, file) for file in found]
        found = [file for file in laid_out if file.below[-2] == only.id]
        if not found:
            raise UsageError(f"no submission lies in a folder <name>/{only.id}")
    # The path that was given may itself lie inside the layout.
    places = [
        file.below if len(file.below) >= 3 else _parts(_absolute(file.path)) for file in found
    ]
    for file, place in zip(found, places, strict=True):
        if len(file.below) < 3 and (len(place) < 4 or place[-2] not in {t.id for t in tasks}):
            suffix = kind_of(pack).suffixes[0]
            raise UsageError(
                f"the pack {pack.manifest.name} has several tasks, so give --task or lay "
                f"{file.source} out as <name>/<task>/<instance>{suffix}"
            )
    placed = list(zip(places, found, strict=True))
    _refuse_namesakes(("/".join(place[-3:]), file) for place, file in placed)
    return [(place[-3], pack.task(place[-2]), file) for place, file in placed]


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


def _walk(folder: Path, problems: list[str]) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Like os.walk, in order, without hidden files, `node_modules`, our report and snapshots."""

    def note(error: OSError) -> None:
        problems.append(f"{error.filename}: {error.strerror}")

    for root, folders, files in os.walk(folder, onerror=note):
        # A snapshot holds copies of submissions, which are not new ones.
        if "B3SUMS" in files and "header.json" in files:
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if name[0] != "." and name not in _SKIPPED)
        yield Path(root), folders, sorted(name for name in files if name[0] != ".")


def _search(folder: Path, kind: Kind, problems: list[str]) -> Iterator[Path]:
    for root, folders, files in _walk(folder, problems):
        fitting = [root / name for name in files if name.lower().endswith(kind.suffixes)]
        links = [path for path in (*map(root.joinpath, folders), *fitting) if path.is_symlink()]
        # What is graded is sealed, so a third party's link must not pull in a private file.
        outside = [link for link in links if not _within(link, folder)]
        problems += [
            f"{link}: a link that leads out of {folder}; name it to grade it" for link in outside
        ]
        yield from (file for file in fitting if file not in outside)


def _holds_nothing(folder: Path, kind: Kind) -> str:
    """The line for a folder with no submission, which names the files that were passed over."""
    every = (root / name for root, _, files in _walk(folder, []) for name in files)
    files = list(itertools.islice(every, _MAX_NAMED + 1))
    line = f"{folder}: no {kind.suffixes[0]} file in this folder or below it"
    if files:
        names = ", ".join(str(file.relative_to(folder)) for file in files[:_MAX_NAMED])
        line += f"; passed over {names}" + " and more" * (len(files) > _MAX_NAMED)
    suffixes = {file.suffix.lower() for file in files} - set(kind.suffixes)
    if suffixes & set(REPLY_SUFFIXES):
        line += "; to grade a model's reply, name its file"
    return _text(line + JSON_HINT * (".json" in suffixes))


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

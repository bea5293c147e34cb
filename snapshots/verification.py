"""Hash verification of a folder that may be anything. No link is followed and nothing is run."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from worldseal.snapshots import manifest

Kind = Literal["changed", "missing", "extra", "swapped", "malformed", "wrong-id", "unsupported"]

_WITHHOLDABLE = re.compile(r"board|operator|entries/\d+")
_MAX_DEPTH = 8
_MAX_HEADER_BYTES = 1 << 20


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, and the file that it is wrong with."""

    kind: Kind
    path: str
    detail: str


@dataclass(frozen=True)
class Verification:
    """`hashes` has each listed file's hash. Nothing is known of the parts that are `withheld`."""

    id: str | None
    path: Path
    problems: tuple[Problem, ...]
    withheld: tuple[str, ...]
    hashes: dict[str, str]

    @property
    def ok(self) -> bool:
        """Whether all that is there is as it was sealed."""
        return not self.problems


def verify_folder(folder: Path, expect: str | None = None) -> Verification:
    """Check every list, file and name. `expect` is the id that it must have, or its start."""
    walk = _Walk(folder)
    snapshot_id = walk.read_list("", None)
    walk.compare()
    problems = walk.problems
    name = folder.resolve().name
    for claim, source in (
        (name if manifest.HASH.fullmatch(name) else None, "named"),
        (expect, "expected"),
    ):
        if snapshot_id and claim is not None and not snapshot_id.startswith(claim):
            problems.append(
                Problem("wrong-id", manifest.NAME, f"{source} {claim}, is {snapshot_id}")
            )
    if not problems:
        problems += _check_header(folder, walk.hashes)
    return Verification(snapshot_id, folder, tuple(problems), tuple(walk.withheld), walk.hashes)


class _Walk:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._files: set[str] = set()
        self._folders: set[str] = set()
        self._others: set[str] = set()
        self._unlisted: list[str] = []  # folders whose list is lost: their files are not "extra"
        self.hashes: dict[str, str] = {}
        self.withheld: list[str] = []
        self.problems: list[Problem] = []
        self._scan("")

    def read_list(self, prefix: str, expected: str | None) -> str | None:
        """Take in one list and those below it, and return its hash."""
        path = prefix + manifest.NAME
        part = prefix.rstrip("/")
        if path not in self._files:
            there = part in self._folders or part in self._others or part in self._files
            if _WITHHOLDABLE.fullmatch(part) and not there:
                self.withheld.append(part)
            else:
                self._lose(prefix, Problem("missing", path, "it is listed and is not there"))
            return None
        try:
            with (self._root / path).open("rb") as file:
                data = file.read(manifest.MAX_BYTES + 1)
            if len(data) > manifest.MAX_BYTES:
                raise ValueError("it is too long")
            listed = manifest.parse(data)
        except (ValueError, OSError) as error:
            self._lose(prefix, Problem("malformed", path, str(error)))
            return None
        digest = manifest.digest(data)
        self.hashes[path] = expected or digest
        for name, hash_ in listed.items():
            if "/" not in name:
                self.hashes[prefix + name] = hash_
                continue
            if name.startswith("trials/") and name.split("/")[1] != hash_:
                detail = "the trial's folder is not named after its hash"
                self.problems.append(Problem("wrong-id", prefix + name, detail))
            self.read_list(prefix + name.removesuffix(manifest.NAME), hash_)
        return digest

    def compare(self) -> None:
        """Set what is on disk against what the lists say."""
        wrong = {}
        for path, expected in self.hashes.items():
            if path not in self._files:
                why = "is not a plain file" if path in self._others else "is not there"
                self.problems.append(Problem("missing", path, f"it is listed and {why}"))
                continue
            try:
                if (actual := manifest.digest_file(self._root / path)) != expected:
                    wrong[path] = actual
            except OSError as error:
                self.problems.append(Problem("missing", path, f"unreadable: {error.strerror}"))
        owners = {self.hashes[path]: path for path in (*self.hashes, *wrong)} if wrong else {}
        for path, actual in wrong.items():
            if actual in owners:
                self.problems.append(Problem("swapped", path, f"it holds {owners[actual]}"))
            else:
                detail = f"sealed as {self.hashes[path]}, is {actual}"
                self.problems.append(Problem("changed", path, detail))

        named = (*self.hashes, *self.withheld, *(prefix + "x" for prefix in self._unlisted))
        known = {str(parent) for path in named for parent in Path(path).parents}
        lost = tuple(self._unlisted)
        for path in sorted((self._files | self._others | self._folders - known) - set(self.hashes)):
            if not path.startswith(lost):
                self.problems.append(Problem("extra", path, "no list names it"))

    def _lose(self, prefix: str, problem: Problem) -> None:
        self._unlisted.append(prefix)
        self.problems.append(problem)

    def _scan(self, prefix: str) -> None:
        try:
            with os.scandir(self._root / prefix) as found:
                entries = list(found)
        except OSError as error:
            self.problems.append(Problem("missing", prefix, f"unreadable: {error.strerror}"))
            return
        for entry in entries:
            path = prefix + entry.name
            if entry.is_dir(follow_symlinks=False) and prefix.count("/") < _MAX_DEPTH:
                self._folders.add(path)
                self._scan(f"{path}/")
            else:
                (self._files if entry.is_file(follow_symlinks=False) else self._others).add(path)


def _check_header(folder: Path, hashes: dict[str, str]) -> list[Problem]:
    name = "header.json"
    if name not in hashes:
        return [Problem("missing", name, "every snapshot has one; is this only a part of one?")]
    try:
        with (folder / name).open("rb") as file:
            version = json.loads(file.read(_MAX_HEADER_BYTES))["format"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return [Problem("malformed", name, "it names no format version")]
    if version not in range(1, manifest.FORMAT + 1):
        detail = f"format {version!r:.40} is unknown to this release, which reads up to "
        return [Problem("unsupported", name, f"{detail}{manifest.FORMAT}; install a newer one")]
    return []

"""Verifies the hashes of an untrusted folder or archive. Nothing in it is run."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from worldseal.snapshots import manifest
from worldseal.snapshots.layout import ATTACHED_REPLIES, ATTACHED_RULES, HEADER
from worldseal.snapshots.tree import Problem, Tree, parents, scan_folder

_WITHHOLDABLE = re.compile(r"board|operator|entries/\d+")
_MAX_HEADER_BYTES = 1 << 20
_MAX_THREADS = 16
_FILES_A_BATCH = 64
_BATCHES_A_THREAD = 8


@dataclass(frozen=True)
class Verification:
    """`hashes` has each listed file's hash. Nothing is known of the parts that are `withheld`.

    `replies` are those that an archive carries. Their problems are the archive's too.
    """

    id: str | None
    path: Path
    problems: tuple[Problem, ...]
    withheld: tuple[str, ...]
    hashes: dict[str, str]
    tree: Tree = field(repr=False, compare=False)
    replies: tuple["Verification", ...] = ()

    @property
    def ok(self) -> bool:
        """Whether every file that is present is unchanged since sealing."""
        return not self.problems


def verify_folder(folder: Path, expect: str | None = None) -> Verification:
    """Check every list, file and name in a folder, or in an archive of one.

    `expect` is the id that it must have, or its start.
    """
    if folder.is_dir():
        tree = scan_folder(folder)
    else:
        from worldseal.snapshots.archive import scan_archive  # slow to import

        tree = scan_archive(folder)
    found = _verify_tree(tree, expect)
    return _with_attachments(found) if found.ok and tree.attached else found


def _with_attachments(found: Verification) -> Verification:
    """An archive may carry only the rules that its header names, and replies to itself."""
    from worldseal.snapshots.archive import attached_replies

    tree, problems = found.tree, []
    if ATTACHED_RULES in tree.attached:
        actual = Tree(tree.path, "", spans=tree.attached).digest(ATTACHED_RULES)
        if actual != _header(tree).get("rules"):
            detail = "they are not the rules that the header names"
            problems.append(Problem("changed", f"../{tree.name}{ATTACHED_RULES}", detail))
    replies = tuple(_verify_tree(reply, None) for reply in attached_replies(tree))
    for reply in replies:
        place = f"../{tree.name}{ATTACHED_REPLIES}/{reply.tree.name}"
        problems += [replace(problem, path=f"{place}/{problem.path}") for problem in reply.problems]
        if not reply.ok:
            continue
        header = _header(reply.tree)
        if reply.withheld or (header.get("kind"), header.get("parent")) != ("reply", found.id):
            problems.append(Problem("extra", place, "it is not a whole reply to this snapshot"))
    return replace(found, problems=tuple(problems), replies=replies)


def _header(tree: Tree) -> dict[str, Any]:
    return dict(json.loads(tree.read(HEADER, _MAX_HEADER_BYTES)))


def _verify_tree(tree: Tree, expect: str | None) -> Verification:
    folder = tree.path
    if tree.problems and not tree.files:
        return Verification(None, folder, tuple(tree.problems), (), {}, tree)
    walk = _Walk(tree)
    snapshot_id = walk.read_list("", None)
    walk.compare()
    problems = walk.problems
    for claim, source in (
        (tree.name if manifest.HASH.fullmatch(tree.name) else None, "named"),
        (expect, "expected"),
    ):
        if snapshot_id and claim is not None and not snapshot_id.startswith(claim):
            problems.append(
                Problem("wrong-id", manifest.NAME, f"{source} {claim}, is {snapshot_id}")
            )
    header = _check_header(tree)
    if header and header.kind == "unsupported":
        # Another format has other rules, so what else looks wrong may not be.
        problems = [header, *(p for p in problems if p.path == HEADER or p.kind == "wrong-id")]
    elif header and not problems:
        problems = [header]
    return Verification(
        snapshot_id, folder, tuple(problems), tuple(walk.withheld), walk.hashes, tree
    )


class _Walk:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._lists: dict[str, str] = {}  # each list's hash, taken from the bytes that were parsed
        self._unlisted: list[
            str
        ] = []  # folders whose list is unusable: their files are not "extra"
        self.hashes: dict[str, str] = {}
        self.withheld: list[str] = []
        self.problems = list(tree.problems)

    def read_list(self, prefix: str, expected: str | None) -> str | None:
        """Read one list and those below it, and return its hash."""
        tree = self._tree
        path = prefix + manifest.NAME
        part = prefix.rstrip("/")
        if path in self._lists:  # else the later of two hashes would hide the earlier
            self.problems.append(Problem("malformed", path, "two lists name it"))
            return None
        if path not in tree.files:
            there = part in tree.folders or part in tree.others or part in tree.files
            if _WITHHOLDABLE.fullmatch(part) and not there:
                self.withheld.append(part)
            else:
                self._record_bad_list(
                    prefix, Problem("missing", path, "it is listed and is not there")
                )
            return None
        try:
            data = tree.read(path, manifest.MAX_BYTES)
            listed = manifest.parse(data)
        except (ValueError, OSError) as error:
            self._record_bad_list(prefix, Problem("malformed", path, str(error)))
            return None
        digest = self._lists[path] = manifest.digest(data)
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
        """Compare the files on disk with the lists."""
        paths = list(self.hashes)
        threads = min(_MAX_THREADS, os.cpu_count() or 1)
        # Round-robin batches, so that adjacent large files do not all go to one thread.
        count = max(threads * _BATCHES_A_THREAD, len(paths) // _FILES_A_BATCH)
        batches = [paths[n::count] for n in range(count)]
        with ThreadPoolExecutor(threads) as pool:
            found = list(pool.map(self._hash, batches))
        self.problems += sorted((p for missing, _ in found for p in missing), key=lambda p: p.path)
        wrong = dict(sorted(pair for _, changed in found for pair in changed.items()))
        owners = {self.hashes[path]: path for path in (*self.hashes, *wrong)} if wrong else {}
        for path, actual in wrong.items():
            if actual in owners:
                self.problems.append(Problem("swapped", path, f"it holds {owners[actual]}"))
            else:
                detail = f"sealed as {self.hashes[path]}, is {actual}"
                self.problems.append(Problem("changed", path, detail))

        tree = self._tree
        named = (*self._lists, *self.withheld, *(prefix + "x" for prefix in self._unlisted))
        known = {folder for path in named for folder in parents(path)}
        lost = set(self._unlisted)
        for path in sorted((tree.files | tree.others | tree.folders - known) - self.hashes.keys()):
            if "" not in lost and lost.isdisjoint(f"{folder}/" for folder in parents(path)):
                self.problems.append(Problem("extra", path, "no list names it"))

    def _hash(self, paths: list[str]) -> tuple[list[Problem], dict[str, str]]:
        """The files that are missing, and the hashes of those that are not as listed."""
        missing, wrong = [], {}
        for path in paths:
            if path not in self._tree.files:
                why = "is not a plain file" if path in self._tree.others else "is not there"
                missing.append(Problem("missing", path, f"it is listed and {why}"))
                continue
            try:
                actual = self._lists.get(path) or self._tree.digest(path)
            except OSError as error:
                missing.append(Problem("missing", path, f"unreadable: {error.strerror}"))
                continue
            if actual != self.hashes[path]:
                wrong[path] = actual
        return missing, wrong

    def _record_bad_list(self, prefix: str, problem: Problem) -> None:
        self._unlisted.append(prefix)
        self.problems.append(problem)


def _check_header(tree: Tree) -> Problem | None:
    if HEADER not in tree.files:
        return Problem("missing", HEADER, "every snapshot has one; is this only a part of one?")
    try:
        version = _header(tree)["format"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return Problem("malformed", HEADER, "it names no format version")
    if type(version) is not int or not 1 <= version <= manifest.FORMAT:
        detail = f"format {version!r:.40} is unknown to this release, which reads up to "
        return Problem("unsupported", HEADER, f"{detail}{manifest.FORMAT}; install a newer one")
    return None

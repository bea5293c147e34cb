"""A kit as a file: a plain tar, named by its BLAKE3."""

import hashlib
import re
import tarfile
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from blake3 import blake3
from pydantic import ValidationError

from worldseal.grader.audit.kit.index import BROWSER, INDEX, Index
from worldseal.grader.errors import UsageError
from worldseal.grader.records.trial_files import first_problem
from worldseal.snapshots.archive import scan_archive
from worldseal.snapshots.destination import writing
from worldseal.snapshots.tree import Tree

MAX_BYTES = 4 << 30
MAX_INDEX_BYTES = 64 << 20
_ENDING = ".kit.tar"


@dataclass(frozen=True)
class Kit:
    """An archive that has the hash in its name, and holds just the files that its index lists."""

    hash: str
    index: Index
    tree: Tree

    def check_files(self, unpack_to: Path | None = None) -> None:
        """Raises UsageError unless each file has its listed hash.

        Only listed paths are unpacked, and only as plain files, so none leads out of the folder.
        """
        for name, listed in self.index.files.items():
            if unpack_to:
                with writing(unpack_to):
                    actual = save(self.tree.blocks(name), unpack_to / name)
            else:
                actual = _sha256(self.tree.blocks(name))
            if actual != listed.sha256:
                raise _refusal(self.tree.path, f"{name} does not have the hash that it lists")


def read(file: Path) -> Kit:
    """Check the archive's hash and its list of files. Raises UsageError."""
    if not (named := re.match(r"[0-9a-f]{64}", file.name)):
        raise _refusal(file, "its name does not begin with its hash; give it its published name")
    if not file.is_file():
        raise _refusal(file, "it is not a file")
    if file.stat().st_size > MAX_BYTES:
        raise _refusal(file, f"it is larger than the limit of {MAX_BYTES >> 30} GB")
    if (actual := _blake3(file)) != named[0]:
        why = f"its hash is {actual}, not the one in its name: it is damaged, changed or compressed"
        raise _refusal(file, why)
    tree = scan_archive(file)
    if tree.problems:
        raise _refusal(file, tree.problems[0].detail)
    if tree.others:
        raise _refusal(file, f"{min(tree.others)} is not a plain file")
    index = _read_index(tree)
    if missing := {*index.files, BROWSER} - tree.files:
        raise _refusal(file, f"{min(missing)} is missing")
    if extra := tree.files - {*index.files, INDEX}:
        raise _refusal(file, f"{min(extra)} is not listed in {INDEX}")
    if both := tree.files & tree.folders:
        raise _refusal(file, f"{min(both)} is both a file and a folder")
    return Kit(actual, index, tree)


def write(index: Index, unpacked: Path, folder: Path) -> Path:
    """Pack the files in `unpacked` as a kit in `folder`. The same files give the same bytes."""
    (unpacked / INDEX).write_text(index.model_dump_json(indent=1), encoding="utf-8")
    with writing(folder), tempfile.TemporaryDirectory(prefix=".worldseal-", dir=folder) as scratch:
        draft = Path(scratch, "kit")
        with tarfile.open(draft, "w") as archive:
            for name in (INDEX, *sorted(index.files)):
                member = tarfile.TarInfo(name)
                member.size = (unpacked / name).stat().st_size
                with (unpacked / name).open("rb") as stream:
                    archive.addfile(member, stream)
        if draft.stat().st_size > MAX_BYTES or (unpacked / INDEX).stat().st_size > MAX_INDEX_BYTES:
            raise UsageError("the kit would be past its limits; make one for each party's part")
        return draft.replace(folder / f"{_blake3(draft)}{_ENDING}")


def save(blocks: Iterable[bytes], file: Path) -> str:
    """Write one of a kit's files, and return its SHA-256."""
    file.parent.mkdir(parents=True, exist_ok=True)
    hasher = hashlib.sha256()
    with file.open("wb") as stream:
        for block in blocks:
            hasher.update(block)
            stream.write(block)
    file.chmod(0o755)
    return hasher.hexdigest()


def _read_index(tree: Tree) -> Index:
    if tree.spans is None or INDEX not in tree.spans:
        raise _refusal(tree.path, f"it has no {INDEX}")
    if tree.spans[INDEX][1] > MAX_INDEX_BYTES:
        raise _refusal(tree.path, f"{INDEX} is larger than the limit of {MAX_INDEX_BYTES >> 20} MB")
    try:
        return Index.model_validate_json(b"".join(tree.blocks(INDEX)))
    except ValidationError as error:
        raise _refusal(tree.path, f"in {INDEX}, {first_problem(error):.300}") from error


def _sha256(blocks: Iterable[bytes]) -> str:
    hasher = hashlib.sha256()
    for block in blocks:
        hasher.update(block)
    return hasher.hexdigest()


def _blake3(file: Path) -> str:
    return blake3().update_mmap(file).hexdigest()


def _refusal(file: Path, why: str) -> UsageError:
    return UsageError(f"the kit {file} cannot be used: {why}")

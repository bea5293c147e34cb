"""The files of a snapshot that is not verified yet, in a folder or in an archive."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from blake3 import blake3

Kind = Literal["changed", "missing", "extra", "swapped", "malformed", "wrong-id", "unsupported"]

MAX_DEPTH = 8
_BLOCK = 256 << 10
# A large file is hashed by several threads, so that the others do not sit idle.
_LONG_FILE, _LONG_BLOCK = 64 << 20, 4 << 20


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, and the file that it is wrong with."""

    kind: Kind
    path: str
    detail: str


@dataclass
class Tree:
    """What a folder or an archive holds. `others` are links, devices and the like: never opened.

    `name` is that of the snapshot's own folder. In an archive, `spans` has the offset and size of
    each file, which is read without unpacking, and `attached` of each file that travels beside the
    folder, by what its path adds to the folder's name.
    """

    path: Path
    name: str
    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    others: set[str] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    spans: dict[str, tuple[int, int]] | None = None
    attached: dict[str, tuple[int, int]] = field(default_factory=dict)

    def blocks(self, name: str) -> Iterator[bytes]:
        """One of `files`, a block at a time: a long one in longer blocks. Raises OSError."""
        if self.spans is None:
            # It may have become a link or a pipe since it was listed.
            file = os.open(f"{self.path}/{name}", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        else:
            file = os.open(self.path, os.O_RDONLY)
        try:
            offset, size = (0, os.fstat(file).st_size) if self.spans is None else self.spans[name]
            end, step = offset + size, _LONG_BLOCK if size > _LONG_FILE else _BLOCK
            while offset < end and (block := os.pread(file, min(step, end - offset), offset)):
                offset += len(block)
                yield block
        finally:
            os.close(file)

    def read(self, name: str, max_bytes: int) -> bytes:
        """One of `files`. Raises OSError, or ValueError if it is too long."""
        data = bytearray()
        for block in self.blocks(name):
            data += block
            if len(data) > max_bytes:
                raise ValueError(f"it is longer than the limit of {max_bytes >> 20} MB")
        return bytes(data)

    def digest(self, name: str) -> str:
        """The BLAKE3 of one of `files`, whatever its size. Raises OSError."""
        blocks = self.blocks(name)
        first = next(blocks, b"")
        hasher = blake3(first, max_threads=blake3.AUTO if len(first) > _BLOCK else 1)
        for block in blocks:
            hasher.update(block)
        return hasher.hexdigest()


def scan_folder(folder: Path) -> Tree:
    """List a folder without following any link in it."""
    tree = Tree(folder, folder.resolve().name)
    prefixes = [""]
    while prefixes:
        prefix = prefixes.pop()
        try:
            with os.scandir(f"{folder}/{prefix}") as found:
                entries = list(found)
        except OSError as error:
            tree.problems.append(Problem("missing", prefix, f"unreadable: {error.strerror}"))
            continue
        for entry in entries:
            path = prefix + entry.name
            if entry.is_file(follow_symlinks=False):
                tree.files.add(path)
            elif entry.is_dir(follow_symlinks=False) and prefix.count("/") < MAX_DEPTH:
                tree.folders.add(path)
                prefixes.append(f"{path}/")
            else:
                tree.others.add(path)
    return tree


def parents(path: str) -> Iterator[str]:
    """The folders that a path lies in, the nearest first."""
    while path := path.rpartition("/")[0]:
        yield path

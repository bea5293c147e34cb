"""Reads an untrusted tar file.

Nothing is unpacked, so no name or link in it can lead anywhere. It may be neither compressed nor
sparse, so what it holds is never larger than the file itself.
"""

import io
import os
import re
import tarfile
from collections.abc import Iterator
from pathlib import Path

from worldseal.snapshots import layout, manifest
from worldseal.snapshots.tree import MAX_DEPTH, Problem, Tree, parents

MAX_MEMBERS = 1_000_000
_MAX_HEADER_BYTES = 2048
_MAX_END_BYTES = 1 << 20
_ATTACHED = re.compile(
    rf"{re.escape(layout.ATTACHED_RULES)}|{re.escape(layout.ATTACHED_REPLIES)}/[0-9a-f]{{64}}/.+"
)
_COMPRESSED = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"PK\x03\x04": "zip",
}


class _Headers(io.BufferedReader):
    """Refuses long reads, since `tarfile` would read an extended header of any claimed length."""

    def read(self, size: int | None = -1, /) -> bytes:
        if size is None or not 0 <= size <= _MAX_HEADER_BYTES:
            raise ValueError(f"a header is longer than {_MAX_HEADER_BYTES} bytes")
        return super().read(size)


def scan_archive(file: Path) -> Tree:
    """List a tar of a snapshot's folder, or of that folder's contents."""
    spans: dict[str, tuple[int, int]] = {}
    folders: set[str] = set()
    others: set[str] = set()
    try:
        for member in _members(file):
            name = member.name.removeprefix("./")
            if name in spans or name in others:
                raise ValueError(f"it holds {name} twice")
            if name.count("/") > MAX_DEPTH or not (member.isdir() or member.isreg()):
                others.add(name)
            elif member.isdir():
                folders.add(name)
            else:
                spans[name] = (member.offset_data, member.size)
    except (tarfile.TarError, ValueError, LookupError, OverflowError, RecursionError) as error:
        detail = f"it is not an archive that can be verified: {error}"
        return Tree(file, "", problems=[Problem("malformed", file.name, detail)], spans={})

    tops = [top for top, _, rest in (n.partition("/") for n in spans) if rest == manifest.NAME]
    root = min(tops) if tops and manifest.NAME not in spans and min(tops) not in ("", "..") else ""

    beside = [n for n in spans if root and n.startswith(root) and _ATTACHED.fullmatch(n, len(root))]
    attached = {name.removeprefix(root): spans.pop(name) for name in beside}

    def inside(name: str) -> str:
        below = not root or name.startswith(f"{root}/")
        return name[len(root) + bool(root) :] if below else f"../{name}"

    tree = Tree(file, root, spans={inside(name): span for name, span in spans.items()})
    tree.attached = attached
    tree.files, tree.others = set(map(inside, spans)), set(map(inside, others))
    tree.folders = set(map(inside, folders - {root, "."}))
    neighbours = {path.rpartition("/")[0]: path for path in tree.files | tree.folders}
    tree.folders |= {folder for path in neighbours.values() for folder in parents(path)}
    return tree


def attached_replies(tree: Tree) -> list[Tree]:
    """The files of each reply that an archive carries."""
    replies: dict[str, dict[str, tuple[int, int]]] = {}
    for name, span in tree.attached.items():
        if name != layout.ATTACHED_RULES:
            _, reply, path = name.split("/", 2)
            replies.setdefault(reply, {})[path] = span
    return [
        Tree(
            tree.path, reply, set(spans), {f for path in spans for f in parents(path)}, spans=spans
        )
        for reply, spans in replies.items()
    ]


def _members(file: Path) -> Iterator[tarfile.TarInfo]:
    with file.open("rb") as raw, _Headers(io.FileIO(file), _MAX_HEADER_BYTES) as headers:
        start, length = raw.read(8), os.fstat(raw.fileno()).st_size
        for magic, name in _COMPRESSED.items():
            if start.startswith(magic):
                raise ValueError(f"it is compressed with {name}; give the plain tar file inside")
        with tarfile.TarFile(fileobj=headers) as archive:
            for _ in range(MAX_MEMBERS + 1):
                if (member := archive.next()) is None:
                    break
                archive.members.clear()  # type: ignore[attr-defined]
                # Such a header changes the size that `tarfile` gives, even with no map of holes.
                resized = any(key.startswith("GNU.sparse.") for key in member.pax_headers)
                if member.issparse() or resized or member.size < 0 or archive.pax_headers:
                    raise ValueError(f"{member.name} is sparse, or has an unsupported header")
                if archive.offset > length:  # else the seek may fail, as if the disk were at fault
                    raise ValueError(f"unexpected end of data in {member.name}")
                yield member
            else:
                raise ValueError(f"it holds more than {MAX_MEMBERS} members")
            # `tarfile` stops silently at a damaged header, and the lost parts would look withheld.
            raw.seek(archive.offset)
            end = raw.read(_MAX_END_BYTES)
            if len(end) < 2 * tarfile.BLOCKSIZE or end.strip(b"\0") or raw.read(1):
                raise ValueError(f"it is damaged or cut short at byte {archive.offset}")

"""What a store holds, and freeing space in it."""

import contextlib
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.snapshots import Snapshot, SnapshotError, layout, locate
from worldseal.snapshots.store import newest_first


@dataclass(frozen=True)
class Stored:
    """A snapshot in a store. `kind` is `damaged` if its header or its board cannot be read.

    `counts` are of a grading's rows, by status.
    """

    id: str
    path: Path
    written_at: datetime
    size_bytes: int
    kind: str = "damaged"
    parent: str | None = None
    packs: tuple[str, ...] = ()
    entries: tuple[str, ...] = ()
    counts: dict[str, int] | None = None


def size_of(folder: Path) -> int:
    """The bytes in all the files under a folder."""
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):  # a running job has just removed it
            total += path.lstat().st_size if path.is_file() else 0
    return total


def list_store(store: Path) -> Iterator[Stored]:
    """Its snapshots, the newest first. Only the files that are read are checked."""
    for folder, written in newest_first(store):
        known = (folder.name, folder, datetime.fromtimestamp(written, UTC), size_of(folder))
        try:
            snapshot = Snapshot.unverified(folder)
            header = snapshot.header
            board = snapshot.json(layout.BOARD) if layout.BOARD in snapshot else {"rows": []}
            yield Stored(
                *known,
                kind=str(header["kind"]),
                parent=header["parent"] and str(header["parent"]),
                packs=tuple(str(pack["name"]) for pack in header["packs"]),
                entries=tuple(dict.fromkeys(str(row["submission"]) for row in board["rows"])),
                counts=dict(Counter(str(row["status"]) for row in board["rows"])) or None,
            )
        except (SnapshotError, KeyError, TypeError, ValueError):
            yield Stored(*known)


def choose_for_removal(names: Iterable[str], store: Path) -> list[Stored]:
    """The snapshots of these names. Raises UsageError unless all can go without harm to others."""
    stored = {snapshot.path.resolve(): snapshot for snapshot in list_store(store)}
    chosen = {}
    for name in names:
        if (snapshot := stored.get(locate(name, store).resolve())) is None:
            raise UsageError(f"{name} is not a snapshot in the store {store}; nothing was removed")
        chosen[snapshot.id] = snapshot
    for other in stored.values():
        if other.parent in chosen and other.id not in chosen and other.kind != "grading":
            raise UsageError(
                f"{other.id[:12]} ({other.kind}) is about {other.parent!s:.12} and "
                "cannot be checked without it; name both. Nothing was removed"
            )
    return list(chosen.values())


def remove(snapshot: Stored) -> None:
    """Delete it and its signatures. An interrupt leaves no part of it under its id."""
    hidden = snapshot.path.with_name(f".removed-{snapshot.id}")
    snapshot.path.rename(hidden)
    for path in (hidden, *snapshot.path.parent.glob(f"{snapshot.id}*.sig")):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()

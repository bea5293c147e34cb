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
from worldseal.snapshots.destination import writing
from worldseal.snapshots.signatures import signature_paths
from worldseal.snapshots.store import newest_first

_REMOVED = ".removed-"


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
    store = snapshot.path.parent
    finish_removals(store)
    with writing(store):
        snapshot.path.rename(store / f"{_REMOVED}{snapshot.id}")
        for signature in signature_paths(snapshot.path):
            signature.unlink(missing_ok=True)
    finish_removals(store)


def finish_removals(store: Path) -> int:
    """Delete what `remove` has set aside, even if it was then interrupted. Returns how many."""
    hidden = list(store.glob(_REMOVED + "[0-9a-f]" * 64))
    with writing(store):
        for path in hidden:
            (Path.unlink if path.is_symlink() else shutil.rmtree)(path)
    return len(hidden)

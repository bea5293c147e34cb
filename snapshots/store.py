"""A store is a folder of snapshots, each named by its id."""

import contextlib
import os
import re
from pathlib import Path

import platformdirs

from worldseal.snapshots import manifest
from worldseal.snapshots.errors import NotFound, SnapshotError
from worldseal.snapshots.snapshot import Snapshot


def default_store() -> Path:
    """WORLDSEAL_STORE, or in the user's data folder; for a user with no home, in this one."""
    if chosen := os.environ.get("WORLDSEAL_STORE"):
        return Path(chosen)
    with contextlib.suppress(RuntimeError):  # no HOME and no passwd entry
        store = platformdirs.user_data_path("worldseal") / "snapshots"
        nearest = next(path for path in (store, *store.parents) if os.access(path, os.F_OK))
        usable = nearest == store or (nearest.is_dir() and os.access(nearest, os.W_OK))
        if store.is_absolute() and usable:
            return store
    return Path("worldseal-snapshots").absolute()


def newest_first(store: Path) -> list[tuple[Path, float]]:
    """Each snapshot's folder, with the time at which its files were written here."""
    found = []
    for folder in store.glob("*"):
        if manifest.HASH.fullmatch(folder.name) and folder.is_dir():
            listing = folder / manifest.NAME
            found.append((folder, (listing if listing.exists() else folder).stat().st_mtime))
    return sorted(found, key=lambda pair: (-pair[1], pair[0]))


def locate(name: str | Path, store: Path) -> Path:
    """The folder or archive at the path `name`, or the stored snapshot whose id starts with it.

    `latest` is the newest grading in the store.
    """
    if os.path.isdir(name) or os.path.isfile(name):  # noqa: PTH112, PTH113 - any name's length
        return Path(name)
    if (prefix := str(name).lower()) == "latest":
        return _latest_grading(store)
    if not re.fullmatch(r"[0-9a-f]{1,64}", prefix):
        what = "is not a folder or file" if os.path.lexists(name) else "does not exist"
        raise NotFound(
            f"{name} {what}; give a snapshot's folder or archive, an id prefix, or `latest`"
        )
    found = sorted(path for path in store.glob(f"{prefix}*") if manifest.HASH.fullmatch(path.name))
    if not found:
        raise NotFound(f"no snapshot in {store} has an id that begins with {prefix}")
    if len(found) > 1:
        ids = ", ".join(path.name[: len(prefix) + 8] for path in found[:5])
        raise NotFound(f"{len(found)} snapshots begin with {prefix} ({ids}); give more of the id")
    return found[0]


def _latest_grading(store: Path) -> Path:
    for folder, _ in newest_first(store):
        # One that is damaged is not passed over: its verification will say so.
        with contextlib.suppress(SnapshotError, TypeError, ValueError):
            if Snapshot.unverified(folder).header.get("kind", "grading") != "grading":
                continue
        return folder
    raise NotFound(f"there is no grading in {store} yet, so none is the latest")

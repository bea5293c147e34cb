"""Auditing what was sealed. Nothing here can change a verdict, so it is outside the digest.

This module finds, verifies and opens a snapshot by its folder, its archive or the start of its id.
"""

import re
from pathlib import Path
from typing import TYPE_CHECKING

from worldseal.grader.errors import UsageError
from worldseal.snapshots import Snapshot, Verification, default_store, locate, verify_folder

if TYPE_CHECKING:
    from worldseal.grader.results import Grading


class OtherKind(UsageError):
    """A snapshot is about a grading, and is not one."""


def verify(
    snapshot: str | Path, *, expect: str | None = None, store: str | Path | None = None
) -> Verification:
    """Check every hash. Damage is reported in the result; only an unknown snapshot raises."""
    if expect is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", expect):
        raise UsageError("the expected id must be all 64 hexadecimal digits of a snapshot's id")
    path = locate(snapshot, default_store() if store is None else Path(store))
    return verify_folder(path, expect and expect.lower())


def open_snapshot(snapshot: str | Path, *, store: str | Path | None = None) -> "Grading":
    """Verify a snapshot and return its results. Raises SnapshotError if it does not verify."""
    from worldseal.grader.records import read_grading  # slower to import than a gigabyte to hash

    return read_grading(graded(Snapshot(verify(snapshot, store=store))))


def graded(snapshot: Snapshot) -> Snapshot:
    """The snapshot, if it is a grading. Raises OtherKind for opinions or a reply."""
    kind, parent = snapshot.header.get("kind", "grading"), snapshot.header.get("parent")
    if kind != "grading":
        where = f"; they are in its parent, {parent!s:.64}" if parent else ""
        raise OtherKind(f"{snapshot.path} is of the kind {kind!r:.40} and has no verdicts{where}")
    return snapshot

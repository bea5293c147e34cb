"""Opening and verifying a snapshot by its folder or the start of its id."""

import re
from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.grader.results import Grading, read_grading
from worldseal.snapshots import Snapshot, Verification, default_store, locate, verify_folder


def verify(
    snapshot: str | Path, *, expect: str | None = None, store: str | Path | None = None
) -> Verification:
    """Check every hash. Damage is reported in the result; only an unknown snapshot raises."""
    if expect is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", expect):
        raise UsageError("the expected id must be all 64 hexadecimal digits of a snapshot's id")
    return verify_folder(_locate(snapshot, store), expect and expect.lower())


def open_snapshot(snapshot: str | Path, *, store: str | Path | None = None) -> Grading:
    """Verify a snapshot and return its results. Raises SnapshotError if it does not verify."""
    return read_grading(Snapshot(_locate(snapshot, store)))


def _locate(snapshot: str | Path, store: str | Path | None) -> Path:
    return locate(snapshot, default_store() if store is None else Path(store))

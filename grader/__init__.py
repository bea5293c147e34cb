"""Worldseal's Python API: `grade`, `open_snapshot` and `verify`. See docs/grading.md."""

from worldseal.grader.audit import open_snapshot, verify
from worldseal.grader.errors import UsageError
from worldseal.grader.pipeline import grade
from worldseal.grader.results import Grading, Row, Trial
from worldseal.packs import PackError
from worldseal.snapshots import SnapshotError, StoreError, Verification

__all__ = [
    "Grading",
    "PackError",
    "Row",
    "SnapshotError",
    "StoreError",
    "Trial",
    "UsageError",
    "Verification",
    "grade",
    "open_snapshot",
    "verify",
]

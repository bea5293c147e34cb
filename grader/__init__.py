"""Worldseal's Python API: `Grader`, `grade`, `open_snapshot` and `verify`. See docs/python.md."""

from importlib import import_module
from typing import TYPE_CHECKING

from worldseal.grader.audit import open_snapshot, verify
from worldseal.grader.errors import UsageError
from worldseal.snapshots import SnapshotError, StoreError, Verification

if TYPE_CHECKING:
    from worldseal.grader.engine.grader import Grader
    from worldseal.grader.engine.trial import TrialResult
    from worldseal.grader.pipeline import grade
    from worldseal.grader.results import Grading, Row, Trial
    from worldseal.packs import PackError
else:
    # Imported on first use: checking hashes must not wait a second for NumPy and Docker.
    _HOMES = {
        "Grader": "worldseal.grader.engine.grader",
        "Grading": "worldseal.grader.results",
        "PackError": "worldseal.packs",
        "Row": "worldseal.grader.results",
        "Trial": "worldseal.grader.results",
        "TrialResult": "worldseal.grader.engine.trial",
        "grade": "worldseal.grader.pipeline",
    }

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(_HOMES[name]), name)


__all__ = [
    "Grader",
    "Grading",
    "PackError",
    "Row",
    "SnapshotError",
    "StoreError",
    "Trial",
    "TrialResult",
    "UsageError",
    "Verification",
    "grade",
    "open_snapshot",
    "verify",
]

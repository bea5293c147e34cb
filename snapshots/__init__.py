"""Seal, open and verify bytes. Knows the layout of a snapshot and nothing of its meaning."""

from worldseal.snapshots.draft import Draft, canonical
from worldseal.snapshots.errors import NotFound, SnapshotError, StoreError
from worldseal.snapshots.manifest import digest
from worldseal.snapshots.snapshot import Snapshot
from worldseal.snapshots.store import default_store, locate
from worldseal.snapshots.verification import Problem, Verification, verify_folder

__all__ = [
    "Draft",
    "NotFound",
    "Problem",
    "Snapshot",
    "SnapshotError",
    "StoreError",
    "Verification",
    "canonical",
    "default_store",
    "digest",
    "locate",
    "verify_folder",
]

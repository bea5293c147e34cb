"""Seal, open and verify bytes. Knows the layout of a snapshot and nothing of its meaning."""

from worldseal.snapshots.draft import Draft, canonical
from worldseal.snapshots.errors import NotFound, Refused, SnapshotError, StoreError
from worldseal.snapshots.manifest import digest
from worldseal.snapshots.snapshot import Snapshot
from worldseal.snapshots.store import default_store, locate
from worldseal.snapshots.tree import Problem
from worldseal.snapshots.verification import Verification, verify_folder

__all__ = [
    "Draft",
    "NotFound",
    "Problem",
    "Refused",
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

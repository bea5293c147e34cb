"""What can go wrong with a snapshot or a store."""


class SnapshotError(Exception):
    """A snapshot cannot be opened as what it claims to be."""


class NotFound(SnapshotError):
    """No snapshot, or more than one, answers to that name."""


class Refused(SnapshotError):
    """A copy or a signature cannot be made or checked as asked. Nothing was changed."""


class StoreError(Exception):
    """The store could not be written. It still holds whole snapshots only."""

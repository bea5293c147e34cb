"""What can go wrong with a snapshot or a store."""


class SnapshotError(Exception):
    """A snapshot is damaged, malformed or of the wrong kind."""


class NotFound(SnapshotError):
    """The name matches no snapshot, or more than one."""


class Refused(SnapshotError):
    """A copy or a signature cannot be made or checked as asked. Nothing was changed."""


class StoreError(Exception):
    """The store could not be written. It still holds whole snapshots only."""

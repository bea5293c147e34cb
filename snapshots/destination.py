"""Writing a file that a user has named: never into a snapshot, and with a clear error."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from worldseal.snapshots import manifest
from worldseal.snapshots.errors import Refused, StoreError
from worldseal.snapshots.layout import HEADER


def refuse_sealed(target: Path) -> None:
    """Raise if `target` is a snapshot's folder or lies in one, which writing would spoil."""
    target = target.resolve()
    for folder in (target, *target.parents):
        if (folder / manifest.NAME).is_file() and (folder / HEADER).is_file():
            raise Refused(f"{target} would change the snapshot {folder}; name a place outside it")


@contextlib.contextmanager
def writing(target: Path) -> Iterator[None]:
    """Turn a failure to write into a StoreError that names `target`."""
    try:
        yield
    except OSError as error:
        raise StoreError(f"cannot write {target}: {error.strerror}") from error

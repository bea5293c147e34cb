"""A round's files, each named by its hash."""

import os
import secrets
from pathlib import Path

from worldseal.snapshots import StoreError, digest
from worldseal.snapshots.destination import writing
from worldseal.snapshots.draft import sync_folder


class FileStore:
    """Files are written in `scratch`, synced, and renamed into `folder`. Raises StoreError."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        self._folder, self._scratch = folder, scratch

    def path(self, file_hash: str) -> Path:
        """Where the file with this hash lies."""
        return self._folder / file_hash

    def add(self, data: bytes) -> str:
        """Put a file on disk, and return its hash.

        A known file is written again, so the time taken does not tell that someone else sent it.
        """
        file_hash, unfinished = digest(data), self._scratch / secrets.token_hex(16)
        with writing(self._folder):
            try:
                with unfinished.open("xb") as stream:
                    stream.write(data)
                    stream.flush()
                    os.fsync(stream.fileno())
                unfinished.replace(self.path(file_hash))
                sync_folder(self._folder)
            finally:
                unfinished.unlink(missing_ok=True)
        return file_hash

    def read(self, file_hash: str) -> bytes:
        """A file's bytes, checked against its name."""
        path = self.path(file_hash)
        try:
            data = path.read_bytes()
        except OSError as error:
            raise StoreError(f"cannot read {path}: {error.strerror}") from error
        if digest(data) != file_hash:
            raise StoreError(f"{path} has changed since it was stored; restore it from a backup")
        return data

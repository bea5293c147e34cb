"""Reading a snapshot that has verified."""

import json
import re
from pathlib import Path
from typing import Any

from worldseal.snapshots import manifest
from worldseal.snapshots.errors import SnapshotError
from worldseal.snapshots.verification import verify_folder

_MAX_FILE_BYTES = 256 << 20
_ENTRY = re.compile(rf"entries/(\d+)/{manifest.NAME}")


class Snapshot:
    """A verified folder. Raises SnapshotError, naming a file, if it does not verify."""

    def __init__(self, folder: Path) -> None:
        verification = verify_folder(folder)
        if not verification.ok or verification.id is None:
            first = verification.problems[0]
            raise SnapshotError(
                f"{folder} does not verify: {first.kind} {first.path} ({first.detail}); "
                "`worldseal verify` lists every problem"
            )
        self.id: str = verification.id
        self.path = folder
        self.withheld = verification.withheld
        self._hashes = verification.hashes

    @property
    def header(self) -> dict[str, Any]:
        """The public part: format, kind, parent, verifier and packs."""
        return dict(self.json("header.json"))

    @property
    def entries(self) -> list[str]:
        """The folders of the entries that are not withheld, in order."""
        numbers = [match[1] for path in self._hashes if (match := _ENTRY.fullmatch(path))]
        return [f"entries/{number}" for number in sorted(numbers, key=int)]

    def read(self, path: str) -> bytes:
        """A sealed file, checked once more against its hash."""
        if path not in self._hashes:
            raise SnapshotError(f"the snapshot has no file {path}")
        try:
            with (self.path / path).open("rb") as file:
                data = file.read(_MAX_FILE_BYTES)
        except OSError as error:
            raise SnapshotError(f"cannot read {path}: {error.strerror}") from error
        if manifest.digest(data) != self._hashes[path]:
            raise SnapshotError(f"{path} is too large, or has changed since it was verified")
        return data

    def json(self, path: str) -> Any:
        """A sealed JSON file."""
        try:
            return json.loads(self.read(path))
        except (ValueError, RecursionError) as error:
            raise SnapshotError(f"{path} is not JSON") from error

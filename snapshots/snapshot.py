"""Reading a snapshot that has verified."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from worldseal.snapshots import manifest
from worldseal.snapshots.errors import SnapshotError
from worldseal.snapshots.layout import ENTRY, HEADER
from worldseal.snapshots.verification import Verification, verify_folder

_MAX_FILE_BYTES = 256 << 20
_ENTRY = re.compile(rf"entries/(\d+)/{manifest.NAME}")


class Snapshot:
    """A verified folder or archive. Raises SnapshotError, naming a file, if it does not verify."""

    def __init__(self, folder: Path | Verification) -> None:
        verification = folder if isinstance(folder, Verification) else verify_folder(folder)
        if not verification.ok or verification.id is None:
            first = verification.problems[0]
            raise SnapshotError(
                f"{verification.path} does not verify: {first.kind} {first.path} "
                f"({first.detail}); `worldseal verify` lists every problem"
            )
        self.id: str = verification.id
        self.path = verification.path
        self.withheld = verification.withheld
        self._hashes = verification.hashes
        self._tree = verification.tree

    @property
    def header(self) -> dict[str, Any]:
        """The public part: format, kind, parent, verifier and packs."""
        return dict(self.json(HEADER))

    @property
    def entry_numbers(self) -> list[int]:
        """The numbers of the entries that are not withheld, in order."""
        return [int(folder.partition("/")[2]) for folder in self.entries]

    @property
    def entries(self) -> list[str]:
        """The folders of the entries that are not withheld, in order."""
        numbers = [match[1] for path in self._hashes if (match := _ENTRY.fullmatch(path))]
        return [f"entries/{number}" for number in sorted(numbers, key=int)]

    def entry_records(self) -> dict[str, Any]:
        """The `entry.json` in each of `entries`. Every kind of snapshot has a `name` in it."""
        return {folder: self.json(f"{folder}/{ENTRY}") for folder in self.entries}

    @property
    def paths(self) -> list[str]:
        """Every file that is not withheld, the lists among them, sorted."""
        return sorted(self._hashes)

    def __contains__(self, path: str) -> bool:
        return path in self._hashes

    def names(self, folder: str) -> list[str]:
        """The files in one folder, less its list; none if it is withheld."""
        return self._folders.get(folder, [])

    def hashes(self, folder: str) -> dict[str, str]:
        """The hash of each of `names(folder)`."""
        return {name: self._hashes[f"{folder}/{name}"] for name in self.names(folder)}

    def folder(self, folder: str) -> Mapping[str, bytes]:
        """The bytes of each of `names(folder)`, read whenever they are looked up."""
        return _Folder(self, folder)

    def read_folder(self, folder: str) -> dict[str, bytes]:
        """The bytes of each of `names(folder)`."""
        return dict(self.folder(folder))

    def read(self, path: str) -> bytes:
        """A sealed file, checked once more against its hash."""
        if path not in self._hashes:
            raise SnapshotError(f"the snapshot has no file {path}")
        try:
            data = self._tree.read(path, _MAX_FILE_BYTES)
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            raise SnapshotError(f"cannot read {path}: {why}") from error
        if manifest.digest(data) != self._hashes[path]:
            raise SnapshotError(f"{path} has changed since it was verified")
        return data

    def json(self, path: str) -> Any:
        """A sealed JSON file."""
        try:
            return json.loads(self.read(path))
        except (ValueError, RecursionError) as error:
            raise SnapshotError(f"{path} is not JSON") from error

    @cached_property
    def _folders(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for folder, _, name in (path.rpartition("/") for path in self._hashes):
            if name != manifest.NAME:
                folders.setdefault(folder, []).append(name)
        return folders


class _Folder(Mapping[str, bytes]):
    def __init__(self, snapshot: Snapshot, path: str) -> None:
        self._snapshot, self._path, self._names = snapshot, path, snapshot.names(path)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> bytes:
        if name not in self._names:
            raise KeyError(name)
        return self._snapshot.read(f"{self._path}/{name}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

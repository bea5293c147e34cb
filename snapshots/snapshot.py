"""Reading a snapshot that has verified."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

from worldseal.snapshots import manifest
from worldseal.snapshots.errors import SnapshotError
from worldseal.snapshots.layout import ATTACHED_RULES, ENTRY, HEADER, RULES
from worldseal.snapshots.tree import Tree, parents
from worldseal.snapshots.verification import Verification, verify_folder

_MAX_FILE_BYTES = 256 << 20
_SHORT_LIST_LINES = _MAX_SHORT_LISTS = 256
_ENTRY = re.compile(rf"entries/(\d+)/{manifest.NAME}")


class Snapshot:
    """A verified folder or archive. Raises SnapshotError, naming a file, if it does not verify.

    Each file is checked again as it is read, through the lists that lead from the id down to it.
    """

    carried_replies: Sequence["Snapshot"] = ()

    def __init__(self, folder: Path | Verification) -> None:
        verification = folder if isinstance(folder, Verification) else verify_folder(folder)
        if not verification.ok or verification.id is None:
            first = verification.problems[0]
            raise SnapshotError(
                f"{verification.path} does not verify: {first.kind} {first.path} "
                f"({first.detail}); `worldseal verify` lists every problem"
            )
        self._open(verification.id, verification.tree, verification.withheld)
        self.carried_replies = list(map(Snapshot, verification.replies))

    @classmethod
    def unverified(cls, folder: Path) -> Self:
        """A folder named by its id, without the walk over every file. What is read is checked."""
        snapshot = cls.__new__(cls)
        snapshot._open(folder.name, Tree(folder, folder.name), ())
        return snapshot

    def _open(self, snapshot_id: str, tree: Tree, withheld: tuple[str, ...]) -> None:
        self.id, self.path, self.withheld = snapshot_id, tree.path, withheld
        self._tree = Tree(tree.path, tree.name, spans=tree.spans)
        self._attached = Tree(tree.path, tree.name, spans=tree.attached)
        self._long_lists: dict[str, dict[str, str]] = {}
        self._short_lists: dict[str, dict[str, str]] = {}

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
        numbers = [match[1] for path in self._listed("") if (match := _ENTRY.fullmatch(path))]
        folders = [f"entries/{number}" for number in sorted(numbers, key=int)]
        return [folder for folder in folders if folder not in self.withheld]

    def rules(self) -> bytes | None:
        """The packs' rules, from the operator's part, the archive, or the file beside the copy.

        Raises SnapshotError if they are not those that the header names.
        """
        if (named := self.header.get("rules")) is None:
            return None
        beside = Path(f"{self.path.resolve()}{ATTACHED_RULES}")
        try:
            if "operator" not in self.withheld:
                data, place = self.read(RULES), RULES
            elif ATTACHED_RULES in (self._attached.spans or ()):
                data, place = self._attached.read(ATTACHED_RULES, _MAX_FILE_BYTES), str(self.path)
            elif beside.is_file():
                data, place = (
                    Tree(beside.parent, "").read(beside.name, _MAX_FILE_BYTES),
                    str(beside),
                )
            else:
                return None
        except (OSError, ValueError) as error:
            raise SnapshotError(f"cannot read the rules of {self.path}: {error}") from error
        if manifest.digest(data) != named:
            raise SnapshotError(f"the rules in {place} are not those that the header names")
        return data

    def entry_records(self) -> dict[str, Any]:
        """The `entry.json` in each of `entries`. Every kind of snapshot has a `name` in it."""
        return {folder: self.json(f"{folder}/{ENTRY}") for folder in self.entries}

    @property
    def paths(self) -> list[str]:
        """Every file that is not withheld, the lists among them, sorted."""
        return sorted(self._paths_under(""))

    def __contains__(self, path: str) -> bool:
        return self._hash_of(path) is not None

    def names(self, folder: str) -> list[str]:
        """The files in one folder, less its list; none if it is withheld."""
        return list(self.hashes(folder))

    def hashes(self, folder: str) -> dict[str, str]:
        """The hash of each of `names(folder)`."""
        return {name: hash_ for name, hash_ in self._listed(folder).items() if "/" not in name}

    def folder(self, folder: str) -> Mapping[str, bytes]:
        """The bytes of each of `names(folder)`, read whenever they are looked up."""
        return _Folder(self, folder)

    def read_folder(self, folder: str) -> dict[str, bytes]:
        """The bytes of each of `names(folder)`."""
        return dict(self.folder(folder))

    def read(self, path: str) -> bytes:
        """A sealed file, checked once more against its hash."""
        if (sealed_hash := self._hash_of(path)) is None:
            raise SnapshotError(f"the snapshot has no file {path}")
        try:
            data = self._tree.read(path, _MAX_FILE_BYTES)
        except (OSError, ValueError) as error:
            why = getattr(error, "strerror", error)
            raise SnapshotError(f"cannot read {path}: {why}") from error
        if manifest.digest(data) != sealed_hash:
            raise SnapshotError(f"{path} has changed since it was verified")
        return data

    def json(self, path: str) -> Any:
        """A sealed JSON file."""
        try:
            return json.loads(self.read(path))
        except (ValueError, RecursionError) as error:
            raise SnapshotError(f"{path} is not JSON") from error

    def _hash_of(self, path: str) -> str | None:
        folder, _, name = path.rpartition("/")
        if name != manifest.NAME:
            return self._listed(folder).get(name)
        if not folder:
            return self.id
        for above in () if folder in self.withheld else (*parents(folder), ""):
            if hash_ := self._listed(above).get(path.removeprefix(f"{above}/")):
                return hash_
        return None

    def _listed(self, folder: str) -> dict[str, str]:
        """A folder's list. Short ones are many and cheap to read, so only a few are kept."""
        if listed := self._long_lists.get(folder) or self._short_lists.get(folder):
            return listed
        path = f"{folder}/{manifest.NAME}" if folder else manifest.NAME
        listed = manifest.parse(self.read(path)) if path in self else {}
        if len(self._short_lists) >= _MAX_SHORT_LISTS:
            self._short_lists.clear()
        is_long = len(listed) > _SHORT_LIST_LINES
        (self._long_lists if is_long else self._short_lists)[folder] = listed
        return listed

    def _paths_under(self, prefix: str) -> Iterator[str]:
        if listed := self._listed(prefix.rstrip("/")):
            yield prefix + manifest.NAME
        for name in listed:
            if "/" in name:
                yield from self._paths_under(prefix + name.removesuffix(manifest.NAME))
            else:
                yield prefix + name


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

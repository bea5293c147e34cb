"""Sealing: build in a temporary folder, sync, rename, and never write again."""

import contextlib
import errno
import fcntl
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Self

import rfc8785

from worldseal.snapshots import layout, manifest
from worldseal.snapshots.errors import StoreError

_PREFIX = ".worldseal-draft-"
_LOCK = "lock"


def canonical(value: Any) -> bytes:
    """JSON in the one form that RFC 8785 allows."""
    return rfc8785.dumps(value)


class Draft:
    """A snapshot in the making. Leaving the `with` block discards whatever was not sealed.

    Trials may be added from several threads, and are written at once, so memory stays flat.
    """

    def __init__(self, store: Path) -> None:
        self._store = store = store.resolve()
        self._entries: dict[int, str] = {}
        self._listed: dict[int, dict[str, str]] = {}  # what each open entry holds, with its hashes
        with self._writing():
            store.mkdir(parents=True, exist_ok=True)
            self._work = _workplace(store)
            self._lock = (self._work / _LOCK).open("wb")
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            os.write(self._lock.fileno(), b"held")
        self._root = self._work / "snapshot"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Discard whatever was not sealed."""
        shutil.rmtree(self._work, ignore_errors=True)
        self._lock.close()

    def add_trial(self, entry: int, files: Mapping[str, bytes]) -> str:
        """Write a trial into an entry and return its id."""
        with self._writing():
            folder = self._work / secrets.token_hex(8)
            trial = _write_part(folder, files, {})
            _publish(folder, self._root / layout.trial_folder(entry, trial))
        self._listed.setdefault(entry, {})[f"trials/{trial}/{manifest.NAME}"] = trial
        return trial

    def add_files(self, entry: int, files: Mapping[str, bytes]) -> None:
        """Write files into an entry that is still open."""
        hashes = {name: manifest.digest(data) for name, data in files.items()}
        manifest.render(hashes)  # refuses an unsafe name before it is written
        with self._writing():
            _write_files(self._root / layout.entry_folder(entry), files)
        self._listed.setdefault(entry, {}).update(hashes)

    def add_entry(self, entry: int, files: Mapping[str, bytes]) -> None:
        """Close an entry over these files, and the trials and files that it has been given."""
        with self._writing():
            folder = self._root / layout.entry_folder(entry)
            self._entries[entry] = _write_part(folder, _salted(files), self._listed.pop(entry, {}))

    def seal(
        self, header: Mapping[str, Any], board: Mapping[str, bytes], operator: Mapping[str, bytes]
    ) -> Path:
        """Move the finished snapshot into the store, and return its folder."""
        with self._writing():
            parts = {f"entries/{n}/{manifest.NAME}": hash_ for n, hash_ in self._entries.items()}
            for name, files in (("board", board), ("operator", operator)):
                parts[f"{name}/{manifest.NAME}"] = _write_part(
                    self._root / name, _salted(files), {}
                )
            if self._entries:
                sync_folder(self._root / "entries")
            files = {layout.HEADER: canonical({**header, "format": manifest.FORMAT})}
            folder = self._store / _write_part(self._root, files, parts)
            _publish(self._root, folder)
        return folder

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"cannot write to the store {self._store}: {error.strerror}. Nothing was sealed; "
                "make room or choose another with --store"
            ) from error


def _workplace(store: Path) -> Path:
    """A new folder on the store's file system: beside the store if possible, else hidden in it."""
    parent = store.parent
    if not os.access(store, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
    beside = os.access(parent, os.W_OK | os.R_OK) and _mount_of(parent) == _mount_of(store)
    remove_abandoned_drafts(store)
    return Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent if beside else store))


def remove_abandoned_drafts(store: Path) -> int:
    """Delete the drafts of killed processes, in the store and beside it. Returns how many."""
    removed = 0
    for draft in (*store.glob(f"{_PREFIX}*"), *store.parent.glob(f"{_PREFIX}*")):
        # The lock is written to once it is held, and the kernel frees it when its owner dies.
        with contextlib.suppress(OSError), (draft / _LOCK).open("rb") as lock:
            if lock.read():
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(draft)
                removed += 1
    return removed


def _mount_of(folder: Path) -> object:
    """What two folders must share for a rename: on Linux the mount, not merely the device."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        info = Path(f"/proc/self/fdinfo/{descriptor}")
        lines = info.read_text().splitlines() if info.exists() else []
        return os.fstat(descriptor).st_dev, [line for line in lines if line.startswith("mnt_id")]
    finally:
        os.close(descriptor)


def _salted(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """With a salt, a withheld part's hash cannot be used to test guesses at its contents."""
    return {**files, layout.SALT: f"{secrets.token_hex(32)}\n".encode()}


def _write_part(folder: Path, files: Mapping[str, bytes], written: Mapping[str, str]) -> str:
    """Write files and their list, which also names what is `written`. Returns the list's hash."""
    listing = manifest.render({**written, **{n: manifest.digest(d) for n, d in files.items()}})
    _write_files(folder, {**files, manifest.NAME: listing})
    sync_folder(folder)
    return manifest.digest(listing)


def _write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, data in files.items():
        with (folder / name).open("xb") as file:
            file.write(data)
            file.flush()
            os.fchmod(file.fileno(), os.fstat(file.fileno()).st_mode & 0o444)
            os.fsync(file.fileno())


def _publish(folder: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        folder.rename(target)
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):  # else the same bytes are there
            raise
    sync_folder(target.parent)


def sync_folder(folder: Path) -> None:
    """Make the names in a folder outlast a power cut."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""Copies of a snapshot under its own id: one archive file, or a folder with parts left out."""

import contextlib
import filecmp
import io
import os
import secrets
import shutil
import tarfile
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from worldseal.snapshots import layout, signatures
from worldseal.snapshots.destination import refuse_sealed, writing
from worldseal.snapshots.errors import Refused
from worldseal.snapshots.snapshot import Snapshot


def write_archive(snapshot: Snapshot, file: Path, replies: Iterable[Snapshot] = ()) -> None:
    """Write a plain tar of the folder `<id>`, these replies, and the rules of a disclosure.

    Its bytes depend on their files alone.
    """
    with _temporary_path(file) as partial:
        with partial.open("xb") as stream:
            with tarfile.TarFile(fileobj=stream, mode="w") as archive:
                for path, data in _archived_files(snapshot, replies):
                    member = tarfile.TarInfo(path)
                    member.size, member.mode = len(data), 0o444
                    # A plain header is much quicker to read, and has room for all but odd names.
                    folder, _, name = member.name.rpartition("/")
                    plain = (
                        len(folder) <= tarfile.LENGTH_PREFIX and len(name) <= tarfile.LENGTH_NAME
                    )
                    archive.format = tarfile.USTAR_FORMAT if plain else tarfile.PAX_FORMAT
                    archive.addfile(member, io.BytesIO(data))
            stream.flush()
            os.fsync(stream.fileno())
        if os.path.lexists(file) and not (file.is_file() and filecmp.cmp(partial, file, False)):
            raise Refused(f"{file} exists and holds something else; name a new file")
        partial.replace(file)
    signatures.copy_signatures(snapshot, file)


def _archived_files(snapshot: Snapshot, replies: Iterable[Snapshot]) -> Iterator[tuple[str, bytes]]:
    for path in snapshot.paths:
        yield f"{snapshot.id}/{path}", snapshot.read(path)
    if "operator" in snapshot.withheld and (rules := snapshot.rules()):
        yield snapshot.id + layout.ATTACHED_RULES, rules
    for reply in sorted(replies, key=lambda reply: reply.id):
        for path in reply.paths:
            yield f"{snapshot.id}{layout.ATTACHED_REPLIES}/{reply.id}/{path}", reply.read(path)


def write_parts(snapshot: Snapshot, parts: Collection[str], folder: Path) -> None:
    """Make `folder` a copy with the header and these parts; all the others are withheld."""
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise Refused(f"{folder} exists and is not an empty folder; name a new one")
    folder = folder.resolve()
    prefixes = tuple(f"{part}/" for part in parts)
    with _temporary_path(folder) as partial:
        for path in snapshot.paths:
            if "/" not in path or path.startswith(prefixes):
                (partial / path).parent.mkdir(parents=True, exist_ok=True)
                (partial / path).write_bytes(snapshot.read(path))
        partial.replace(folder)
    signatures.copy_signatures(snapshot, folder)


@contextlib.contextmanager
def _temporary_path(target: Path) -> Iterator[Path]:
    """A hidden path next to `target` to build in, so that `target` never exists half written."""
    refuse_sealed(target)
    partial = target.parent / f".worldseal-partial-{secrets.token_hex(8)}"
    try:
        with writing(target):
            target.parent.mkdir(parents=True, exist_ok=True)
            yield partial
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        with contextlib.suppress(OSError):
            partial.unlink()

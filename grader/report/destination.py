"""Putting a report in a folder: it replaces an earlier report there, and nothing else."""

import contextlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from worldseal.snapshots import Refused
from worldseal.snapshots.destination import refuse_sealed, writing

INDEX = "index.html"
PAGES = "pages"
GENERATOR = '<meta name="generator" content="Worldseal">'

_MARKER = "worldseal-report.txt"


def check(folder: Path) -> None:
    """Raise Refused if a report in this folder would take the place of anything else."""
    refuse_sealed(folder)
    index, pages = folder / INDEX, folder / PAGES
    with writing(folder):
        if os.path.lexists(folder) and not folder.is_dir():
            raise Refused(f"{folder} is not a folder")
        ours = {
            index: index.is_file() and GENERATOR.encode() in index.read_bytes(),
            pages: (pages / _MARKER).is_file() and not pages.is_symlink(),
        }
    for path, is_ours in ours.items():
        if os.path.lexists(path) and not is_ours:
            raise Refused(f"{path} is not part of an earlier report; name another folder")


@contextlib.contextmanager
def building(folder: Path) -> Iterator[Path]:
    """A hidden folder to build in. Its report moves into `folder` only if all went well."""
    is_new = not folder.exists()
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        work = Path(tempfile.mkdtemp(prefix=".worldseal-partial-", dir=folder))
        try:
            (work / PAGES).mkdir()
            (work / PAGES / _MARKER).write_text("`worldseal report` replaces this whole folder.\n")
            yield work
            with contextlib.suppress(FileNotFoundError):
                (folder / PAGES).rename(work / "earlier")
            for name in (PAGES, INDEX):
                (work / name).replace(folder / name)
        finally:
            shutil.rmtree(work, ignore_errors=True)
            if is_new and not any(folder.iterdir()):
                folder.rmdir()

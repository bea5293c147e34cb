"""Where a pack's files come from: a folder, or the text that a snapshot sealed."""

import os
import posixpath
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from worldseal.sandbox.files import read_text

MAX_FILE_BYTES = 4 << 20
MAX_PACK_BYTES = 64 << 20


class PackError(Exception):
    """A pack cannot be found, read or used as asked."""


class Source(ABC):
    """Reads files by name. `files` holds the text of all that were read, which is the pack."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = dict(files)
        self._bytes = 0

    def read(self, name: str) -> str:
        """A file's text. Raises PackError or Unreadable."""
        if name not in self.files:
            self.files[name] = self._fetch(name)
            self._bytes += len(self.files[name].encode())
            if self._bytes > MAX_PACK_BYTES:
                limit = f"the limit of {MAX_PACK_BYTES >> 20} MB"
                raise PackError(f"with {self.where(name)} the pack is larger than {limit}")
        return self.files[name]

    def where(self, name: str) -> str:
        """A file, as an error should name it."""
        return name

    @abstractmethod
    def below(self, folder: str, suffix: str) -> list[str]:
        """The sorted names of the files in a folder, at any depth."""

    @abstractmethod
    def _fetch(self, name: str) -> str: ...


class Sealed(Source):
    """A pack's text, with nothing on disk behind it."""

    def below(self, folder: str, suffix: str) -> list[str]:
        prefix = _prefix(folder)
        return sorted(n for n in self.files if n.startswith(prefix) and n.lower().endswith(suffix))

    def _fetch(self, name: str) -> str:
        raise PackError(f"the sealed pack has no file {name}")


class Folder(Source):
    """A pack's folder. `files` are served as if they were in it."""

    def __init__(self, folder: Path, files: Mapping[str, str]) -> None:
        super().__init__(files)
        self._folder = folder

    def where(self, name: str) -> str:
        return str(self._folder / name)

    def below(self, folder: str, suffix: str) -> list[str]:
        top = self._inside(folder)
        found = (path.relative_to(top).as_posix() for path in top.rglob("*"))
        names = [name for name in found if name.lower().endswith(suffix) and "/." not in f"/{name}"]
        return sorted(_prefix(folder) + name for name in names)

    def _fetch(self, name: str) -> str:
        path = self._inside(name)
        if os.path.lexists(path) and not path.is_file():
            raise PackError(f"{path} is not a regular file")
        return read_text(path, "pack's file", MAX_FILE_BYTES)

    def _inside(self, name: str) -> Path:
        path = self._folder / name
        try:
            name.encode()  # or it could not be sealed
            real = Path(os.path.realpath(path))
        except ValueError as error:
            raise PackError(f"the file name {name!r} is not valid UTF-8 text; rename it") from error
        # A pack's files are sealed, so one must not be able to name a private file elsewhere.
        if not real.is_relative_to(self._folder.resolve()):
            raise PackError(f"{name} lies outside the pack's folder {self._folder}")
        return path


def _prefix(folder: str) -> str:
    return f"{posixpath.normpath(folder)}/".removeprefix("./")

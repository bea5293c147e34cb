"""Where a pack's files come from: a folder, or the text that a snapshot sealed."""

import posixpath
from abc import ABC, abstractmethod
from collections.abc import Mapping
from pathlib import Path

from worldseal.sandbox.encoding import decode

MAX_FILE_BYTES = 4 << 20


class PackError(Exception):
    """A pack cannot be found, read or used as asked."""


class Source(ABC):
    """Reads files by name. `files` holds the text of all that were read, which is the pack."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = dict(files)

    def read(self, name: str) -> str:
        """A file's text. Raises PackError."""
        if name not in self.files:
            self.files[name] = self._fetch(name)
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
        prefix = f"{posixpath.normpath(folder)}/".removeprefix("./")
        return sorted(n for n in self.files if n.startswith(prefix) and n.endswith(suffix))

    def _fetch(self, name: str) -> str:
        raise PackError(f"the sealed pack has no file {name}")


class Folder(Source):
    """A pack's folder. `files` are taken to be in it, whether they are or not."""

    def __init__(self, folder: Path, files: Mapping[str, str]) -> None:
        super().__init__(files)
        self._folder = folder

    def where(self, name: str) -> str:
        return str(self._folder / name)

    def below(self, folder: str, suffix: str) -> list[str]:
        found = (
            path.relative_to(self._folder) for path in self._inside(folder).rglob(f"*{suffix}")
        )
        return sorted(path.as_posix() for path in found if not path.name.startswith("."))

    def _fetch(self, name: str) -> str:
        path = self._folder / name
        try:
            if self._inside(name).stat().st_size > MAX_FILE_BYTES or not path.is_file():
                raise PackError(f"{path} is not a file of at most {MAX_FILE_BYTES >> 20} MB")
            return decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
        except (OSError, ValueError) as error:
            raise PackError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error

    def _inside(self, name: str) -> Path:
        # A pack's files are sealed, so one must not be able to name a private file elsewhere.
        if not (self._folder / name).resolve().is_relative_to(self._folder.resolve()):
            raise PackError(f"{name} lies outside the pack's folder {self._folder}")
        return self._folder / name

"""The content-addressed cache of npm packages.

blobs/<hash>                      one file of some package, named by its BLAKE3
packages/<name>/<version>.json    the hash of each of its paths
packages/<name>/versions.json     what the registry listed
packages/<name>/specs/<hash>      what a range or a tag resolved to, the first time
converted/<hash>                  a file as an ES module

All but the blobs are JSON objects that carry a checksum. What fails its check is made again.
"""

import io
import json
import os
import re
import tarfile
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import semantic_version
from blake3 import blake3

from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.machine import cache_folder
from worldseal.sandbox.mirror import npm

Record = dict[str, Any]

_LISTING_FRESH_S = 3600
_CHECKSUM = "//checksum"  # no path in a package begins with a slash


def default_folder() -> Path:
    """WORLDSEAL_CACHE, or the user's cache folder."""
    return Path(os.environ.get("WORLDSEAL_CACHE") or cache_folder())


@dataclass(frozen=True, eq=False)
class Package:
    """One version of a library, and the hash of each of its files.

    Unless it is `checked`, the list of files has no checksum and could not be fetched again.
    """

    name: str
    version: str
    files: dict[str, str]
    checked: bool = True

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


class Cache:
    """Safe to share between threads, and between processes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: dict[str, threading.Lock] = {}
        self._versions: dict[tuple[str, str], str] = {}
        self._packages: dict[tuple[str, str], Package] = {}

    def package(self, name: str, spec: str) -> Package | None:
        """The version that `spec` names, fetched if need be; None if there is no such version."""
        with self._lock(name), _as_our_fault():
            version = self._versions.get((name, spec)) or self._resolve(name, spec)
            if version is None:
                return None
            if (name, version) not in self._packages:
                self._packages[name, version] = self._open(name, version)
            self._versions[name, spec] = version
            return self._packages[name, version]

    def read(self, package: Package, path: str) -> bytes:
        """A file's bytes, checked against its hash. A damaged file is fetched again."""
        if path not in package.files:
            raise InfrastructureError(f"{package} in the library cache has no {path}")
        with _as_our_fault():
            data = self._intact(package.files[path])
            if data is None:
                with self._lock(package.name):
                    self._fetch(package.name, package.version)
                data = self._intact(package.files[path])
        if data is None:
            raise InfrastructureError(f"{path} of {package} is damaged in the library cache")
        return data

    def unpack(self, package: Package, folder: Path, endings: tuple[str, ...]) -> None:
        """Lay out in `folder`, as links, the files that have one of these endings."""
        with _as_our_fault():
            for path, digest in package.files.items():
                if path.endswith(endings) and not {"", ".."} & set(path.split("/")):
                    self.read(package, path)
                    (folder / path).parent.mkdir(parents=True, exist_ok=True)
                    (folder / path).symlink_to((self._folder / "blobs" / digest).absolute())

    def converted(self, key: str, convert: Callable[[], Record]) -> Record:
        """What `convert` returns, which is kept under `key`."""
        file = self._folder / "converted" / blake3(key.encode()).hexdigest()
        with self._lock(file.name), _as_our_fault():
            if (record := self._load(file)) is None:
                self._save(file, record := convert())
        return record

    def _lock(self, name: str) -> threading.Lock:
        """One for each package and each conversion, so that a slow one holds up no other."""
        return self._locks.setdefault(name, threading.Lock())

    def _of(self, name: str) -> Path:
        return self._folder / "packages" / quote(name, safe="")

    def _intact(self, digest: str) -> bytes | None:
        blob = self._folder / "blobs" / digest
        data = blob.read_bytes() if blob.is_file() else None
        return data if data is not None and blake3(data).hexdigest() == digest else None

    def _resolve(self, name: str, spec: str) -> str | None:
        """Specs are matched here, against the whole list: the page's words never go out."""
        record = self._of(name) / "specs" / blake3(spec.encode(errors="replace")).hexdigest()
        known = self._load(record)
        if known and known["version"]:
            return str(known["version"])
        earlier = _without_checksum(record).get("version")
        fits = isinstance(earlier, str) and allows(spec, earlier)
        if fits and (self._of(name) / f"{earlier}.json").is_file():
            return earlier
        file = self._of(name) / "versions.json"
        listing = self._load(file)
        version = _match(spec, listing) if listing else None
        exact = version is not None and version == spec.removeprefix("=")
        if not exact and (not listing or time.time() - file.stat().st_mtime > _LISTING_FRESH_S):
            try:
                listing = npm.versions(name)
            except InfrastructureError:
                # Offline, "no such version" stands only if the registry once said so.
                if not (known or version):
                    raise
            else:
                self._save(file, listing)
                version = _match(spec, listing)
        self._save(record, {"version": version})
        return version

    def _open(self, name: str, version: str) -> Package:
        index = self._of(name) / f"{version}.json"
        try:
            return Package(name, version, self._load(index) or self._fetch(name, version))
        except InfrastructureError:
            if not (files := _without_checksum(index)):
                raise
            return Package(name, version, files, checked=False)

    def _fetch(self, name: str, version: str) -> dict[str, str]:
        files = {}
        with tarfile.open(fileobj=io.BytesIO(npm.pack(name, version)), mode="r|gz") as archive:
            for member in archive:
                if member.isfile() and (stream := archive.extractfile(member)):
                    data = stream.read()
                    digest = files[member.name.partition("/")[2]] = blake3(data).hexdigest()
                    if self._intact(digest) is None:
                        _write(self._folder / "blobs" / digest, data)
        self._save(self._of(name) / f"{version}.json", files)
        return files

    def _load(self, file: Path) -> Record | None:
        """A record, unless it is missing or damaged."""
        record = _read_object(file)
        return record if record.pop(_CHECKSUM, None) == self._checksum(file, record) else None

    def _save(self, file: Path, record: Record) -> None:
        _write(file, json.dumps({**record, _CHECKSUM: self._checksum(file, record)}).encode())

    def _checksum(self, file: Path, record: Record) -> str:
        """It covers the file's name, so a record that was copied over another fails too."""
        name = file.relative_to(self._folder).as_posix()
        return blake3(json.dumps([name, record]).encode()).hexdigest()


def allows(spec: str, version: str) -> bool:
    """Whether `spec` could ever have meant this version. A tag, such as `latest`, can mean any."""
    is_tag = re.fullmatch(r"(?!v\d|[xX]$)[A-Za-z][\w-]*", spec)
    return bool(is_tag or _match(spec, {"versions": [version], "dist-tags": {}}))


def _match(spec: str, listing: Record) -> str | None:
    versions: list[str] = listing["versions"]
    if spec.startswith("=") or spec in versions:
        return spec.removeprefix("=") if spec.removeprefix("=") in versions else None
    if spec in listing["dist-tags"]:
        return str(listing["dist-tags"][spec])
    # npm lets a space follow an operator and a `v` lead a version. This library does not.
    spec = re.sub(r"(^|[<>=~^]) *v?(?=\d)", r"\1", spec[:200])
    try:
        wanted = semantic_version.NpmSpec(spec)
    except (ValueError, AttributeError):  # the library raises both for what is no range
        return None
    # Like npm and the CDNs, prefer the release that is tagged `latest` to any higher one.
    for choice in ([listing["dist-tags"].get("latest", "")], versions):
        valid = filter(semantic_version.validate, choice)
        if best := wanted.select(map(semantic_version.Version, valid)):
            return str(best)
    return None


@contextmanager
def _as_our_fault() -> Iterator[None]:
    try:
        yield
    except (OSError, tarfile.TarError) as error:
        raise InfrastructureError(f"the library cache failed: {error}") from error


def _read_object(file: Path) -> Record:
    try:
        record = json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return record if isinstance(record, dict) else {}


def _without_checksum(file: Path) -> Record:
    """A record that version 0.1.0 wrote, so that a cache which it filled still works offline."""
    record = _read_object(file)
    return {} if _CHECKSUM in record else record


def _write(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".", delete=False) as partial:
        partial.write(data)
    Path(partial.name).chmod(0o644)
    Path(partial.name).replace(file)

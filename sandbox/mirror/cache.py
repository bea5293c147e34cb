"""The content-addressed cache of npm packages.

blobs/<hash>                      one file of some package, named by its BLAKE3
packages/<name>/<version>.json    the hash of each of its paths
packages/<name>/versions.json     what the registry listed
packages/<name>/specs/<hash>      what a range or a tag resolved to, the first time
"""

import io
import json
import os
import re
import tarfile
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs
import semantic_version
from blake3 import blake3

from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.mirror import npm

_LISTING_FRESH_S = 3600


def default_folder() -> Path:
    """WORLDSEAL_CACHE, or the user's cache folder."""
    return Path(os.environ.get("WORLDSEAL_CACHE") or platformdirs.user_cache_dir("worldseal"))


@dataclass(frozen=True)
class Package:
    """One version of a library, and the hash of each of its files."""

    name: str
    version: str
    files: dict[str, str]

    def __str__(self) -> str:
        return f"{self.name}@{self.version}"


class Cache:
    """Safe to share between threads, and between processes."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.RLock()

    def package(self, name: str, spec: str) -> Package | None:
        """The version that `spec` names, fetched if need be; None if there is no such version."""
        with self._lock:
            try:
                version = self._resolve(name, spec)
                if version is None:
                    return None
                files = _read_json(self._of(name) / f"{version}.json") or self._fetch(name, version)
            except (OSError, tarfile.TarError) as error:
                raise InfrastructureError(f"the library cache failed: {error}") from error
        return Package(name, version, files)

    def read(self, package: Package, path: str) -> bytes:
        """A file's bytes, checked against its hash. A damaged file is fetched again."""
        blob = self._folder / "blobs" / package.files[path]
        try:
            if blob.is_file() and blake3(data := blob.read_bytes()).hexdigest() == blob.name:
                return data
            with self._lock:
                self._fetch(package.name, package.version)
            return blob.read_bytes()
        except (OSError, tarfile.TarError) as error:
            raise InfrastructureError(f"the library cache failed: {error}") from error

    def _of(self, name: str) -> Path:
        return self._folder / "packages" / quote(name, safe="")

    def _resolve(self, name: str, spec: str) -> str | None:
        """Specs are matched here, against the whole list: the page's words never go out."""
        record = self._of(name) / "specs" / blake3(spec.encode(errors="replace")).hexdigest()
        known = _read_json(record)
        if known and known["version"]:
            return str(known["version"])
        file = self._of(name) / "versions.json"
        listing = _read_json(file)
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
                _write(file, json.dumps(listing).encode())
                version = _match(spec, listing)
        _write(record, json.dumps({"version": version}).encode())
        return version

    def _fetch(self, name: str, version: str) -> dict[str, str]:
        files = {}
        with tarfile.open(fileobj=io.BytesIO(npm.pack(name, version)), mode="r|gz") as archive:
            for member in archive:
                if member.isfile() and (stream := archive.extractfile(member)):
                    data = stream.read()
                    digest = files[member.name.partition("/")[2]] = blake3(data).hexdigest()
                    _write(self._folder / "blobs" / digest, data)
        _write(self._of(name) / f"{version}.json", json.dumps(files).encode())
        return files


def allows(spec: str, version: str) -> bool:
    """Whether `spec` could ever have meant this version. A tag, such as `latest`, can mean any."""
    is_tag = re.fullmatch(r"(?!v\d|[xX]$)[A-Za-z][\w-]*", spec)
    return bool(is_tag or _match(spec, {"versions": [version], "dist-tags": {}}))


def _match(spec: str, listing: dict[str, Any]) -> str | None:
    versions: list[str] = listing["versions"]
    if spec.startswith("=") or spec in versions:
        return spec.removeprefix("=") if spec.removeprefix("=") in versions else None
    if spec in listing["dist-tags"]:
        return str(listing["dist-tags"][spec])
    try:
        wanted = semantic_version.NpmSpec(spec[:100])
    except (ValueError, AttributeError):  # the library raises both for what is no range
        return None
    best = wanted.select(map(semantic_version.Version, filter(semantic_version.validate, versions)))
    return str(best) if best else None


def _read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except (FileNotFoundError, ValueError):
        return None


def _write(file: Path, data: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=file.parent, prefix=".", delete=False) as partial:
        partial.write(data)
    Path(partial.name).chmod(0o644)
    Path(partial.name).replace(file)

"""Answers CDN requests from the cache, as the real CDN would."""

import re
from collections.abc import Set
from dataclasses import dataclass, replace
from importlib.resources import files
from pathlib import Path, PurePosixPath

from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.evidence import RequestOutcome
from worldseal.sandbox.mirror import urls
from worldseal.sandbox.mirror.address import Address
from worldseal.sandbox.mirror.cache import Cache, Package, default_folder
from worldseal.sandbox.mirror.libraries import LISTED
from worldseal.sandbox.mirror.manifest import Manifest
from worldseal.sandbox.mirror.modules import SCRIPT_ENDINGS, Modules

_JAVASCRIPT = "text/javascript; charset=utf-8"
_TYPES = {
    **dict.fromkeys(SCRIPT_ENDINGS, _JAVASCRIPT),
    ".css": "text/css; charset=utf-8",
    ".json": "application/json",
    ".wasm": "application/wasm",
    ".svg": "image/svg+xml",
}


@dataclass(frozen=True)
class Answer:
    """A response. `redirect`, where set, replaces the body.

    It is `verbatim` if the real host is known to send the very same bytes, and `converted` if they
    are a module of our making. `dependencies` are the packages that its own depends on.
    """

    outcome: RequestOutcome
    package: str | None = None
    body: bytes = b""
    content_type: str = "text/plain"
    redirect: str | None = None
    verbatim: bool = False
    converted: bool = False
    dependencies: frozenset[str] = frozenset()


class Mirror:
    """Raises InfrastructureError when a library is neither cached nor within reach."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder() / "mirror"
        self._cache = Cache(self.folder)
        self._modules: dict[Package, Modules] = {}

    def answer(self, url: str, names: Set[str] = LISTED) -> Answer:
        """What a page gets for this URL, if it may ask for the packages with these `names`."""
        failures = []
        for address in urls.parse(url):
            answer = self._answer(address, names)
            if answer.outcome == "served":
                return answer
            failures.append(answer)
        return failures[0] if failures else Answer("refused")

    def dependencies(self, address: Address) -> frozenset[str]:
        """The packages that the one at this address depends on. Its name must be allowed."""
        package = self._package(address)
        return _dependencies(Manifest(self._cache, package)) if package else frozenset()

    def _answer(self, address: Address, names: Set[str]) -> Answer:
        if address.name not in names:
            return Answer("unlisted", _unlisted(address.name))
        package = self._package(address)
        if package is None:
            return Answer("no-such-version", f"{address.name}@{address.spec.removeprefix('=')}")
        manifest = Manifest(self._cache, package)
        file = _locate(manifest, address)
        if file is None:
            if not package.checked:
                raise InfrastructureError(
                    f"the cached list of the files of {package} may be damaged, and the registry "
                    "cannot be reached to fetch it again"
                )
            return Answer("not-found", str(package))
        return replace(self._serve(manifest, file, address), dependencies=_dependencies(manifest))

    def _serve(self, manifest: Manifest, file: str, address: Address) -> Answer:
        package = manifest.package
        if address.style == "unpkg" and (file, package.version) != (address.path, address.spec):
            return Answer("served", str(package), redirect=f"https://unpkg.com/{package}/{file}")
        as_module = address.style in ("module", "module-file", "converted")
        if as_module and file.endswith(SCRIPT_ENDINGS):
            modules = self._modules.get(package) or Modules(self._cache, manifest)
            self._modules[package] = modules
            make = modules.text if address.style == "converted" else modules.stub
            text = make(file, address)
            return Answer("served", str(package), text.encode(), _JAVASCRIPT, converted=True)
        body = self._cache.read(package, file)
        if address.prelude:
            body = (files(__package__) / address.prelude).read_bytes() + body
        kind = _TYPES.get(PurePosixPath(file).suffix, "application/octet-stream")
        same = (file, package.version) == (address.path, address.spec.removeprefix("="))
        verbatim = same and not (address.stand_in or as_module)
        return Answer("served", str(package), body, kind, verbatim=verbatim)

    def _package(self, address: Address) -> Package | None:
        return self._cache.package(address.name, address.spec)


def _unlisted(name: str) -> str:
    library = name.removeprefix(urls.NOT_ON_CDNJS)
    return f"{library} on cdnjs" if library != name and library in LISTED else library


def _dependencies(manifest: Manifest) -> frozenset[str]:
    return frozenset(name for name, _ in manifest.dependencies().values())


def _locate(manifest: Manifest, address: Address) -> str | None:
    path, style, held = address.path, address.style, manifest.package.files
    if style == "module":
        return manifest.imported(path)
    if style in ("module-file", "converted"):
        # JSPM gives a file to each of a package's exports, such as `react-dom/client.js`.
        return path if path in held else manifest.imported(path.removesuffix(".js"))
    if not path:
        fields = ("unpkg", "main") if style == "unpkg" else ("jsdelivr", "browser", "main")
        path = manifest.first_named(*fields)
    candidates = [path]
    if style == "unpkg" or not address.path:
        candidates += [f"{path}.js", f"{path}/index.js"]
    if style == "minifying":
        candidates.append(re.sub(r"\.min\.(m?js|css)$", r".\1", path))
    return next((candidate for candidate in candidates if candidate in held), None)

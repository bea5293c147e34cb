"""Answers a page's CDN requests from the cache, as the real CDN would."""

import json
import re
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import quote

from worldseal.sandbox.evidence import RequestOutcome
from worldseal.sandbox.mirror import modules, urls
from worldseal.sandbox.mirror.cache import Cache, Package, default_folder

_JAVASCRIPT = "text/javascript; charset=utf-8"
_TYPES = {
    ".js": _JAVASCRIPT,
    ".mjs": _JAVASCRIPT,
    ".cjs": _JAVASCRIPT,
    ".css": "text/css; charset=utf-8",
    ".json": "application/json",
    ".wasm": "application/wasm",
    ".svg": "image/svg+xml",
}
_URL_IN_TEXT = re.compile(r"""(?:https?:)?//[\w.-]+/[^\s"'`<>()\\]+""")


@dataclass(frozen=True)
class Answer:
    """A response. `redirect`, where set, replaces the body."""

    outcome: RequestOutcome
    package: str | None = None
    body: bytes = b""
    content_type: str = "text/plain"
    redirect: str | None = None


class Mirror:
    """Raises InfrastructureError when a library is neither cached nor within reach."""

    def __init__(self, folder: Path | None = None) -> None:
        self.folder = folder or default_folder() / "mirror"
        self._cache = Cache(self.folder)

    def answer(self, url: str) -> Answer:
        """What the page gets for this URL."""
        address = urls.parse(url)
        if address is None:
            return Answer("refused")
        if address.name not in urls.ALLOWED:
            return Answer("unlisted", address.name.removeprefix("cdnjs:"))
        package = self._package(address)
        if package is None:
            return Answer("no-such-version", f"{address.name}@{address.spec.removeprefix('=')}")
        if address.style == "module":
            return self._module(package, address)
        path = self._locate(package, address)
        if path is None:
            return Answer("not-found", str(package))
        if address.style == "unpkg" and (path, package.version) != (address.path, address.spec):
            return Answer("served", str(package), redirect=f"https://unpkg.com/{package}/{path}")
        kind = _TYPES.get(PurePosixPath(path).suffix, "application/octet-stream")
        return Answer("served", str(package), self._cache.read(package, path), kind)

    def warm(self, text: str) -> dict[str, RequestOutcome]:
        """Fetch every library that a page's text names, and those that they import."""
        found: dict[str, RequestOutcome] = {}
        queue = [url if url[0] == "h" else f"https:{url}" for url in _URL_IN_TEXT.findall(text)]
        for url in (seen := list(dict.fromkeys(queue))):
            answer = self.answer(url)
            if answer.package:
                # An import map's prefix names no file, but its package is there now.
                found[answer.package] = (
                    "served" if answer.outcome == "not-found" else answer.outcome
                )
            if modules.HOME.encode() in answer.body:
                inner = _URL_IN_TEXT.findall(answer.body.decode(errors="replace"))
                seen += {u: None for u in inner if u.startswith(modules.HOME) and u not in seen}
        return found

    def _package(self, address: urls.Address) -> Package | None:
        return self._cache.package(address.name, address.spec)

    def _manifest(self, package: Package) -> dict[str, Any]:
        manifest: dict[str, Any] = json.loads(self._cache.read(package, "package.json"))
        return manifest

    def _locate(self, package: Package, address: urls.Address) -> str | None:
        path = address.path
        if not path:
            fields = (
                ("unpkg", "main") if address.style == "unpkg" else ("jsdelivr", "browser", "main")
            )
            named = (self._manifest(package).get(field) for field in fields)
            path = next((n for n in named if isinstance(n, str)), "index.js").removeprefix("./")
        candidates = [path]
        if address.style == "unpkg" or not address.path:
            candidates += [f"{path}.js", f"{path}/index.js"]
        if address.style == "jsdelivr":
            candidates.append(re.sub(r"\.min\.(js|css)$", r".\1", path))
        return next((candidate for candidate in candidates if candidate in package.files), None)

    def _module(self, package: Package, address: urls.Address) -> Answer:
        manifest = self._manifest(package)
        own = address.path.startswith(modules.OWN_FILE)
        # The first URL's options are a folder in the later ones, so relative imports keep them.
        options, _, path = address.path.removeprefix(modules.OWN_FILE).partition("/")
        if not own:
            path = address.path
            peers = [peer for peer in address.peers if not peer.startswith(f"{package.name}@")]
            options = ",".join(["-", *peers, *(f"!{name}" for name in address.externals)])
            options = options.replace("/", "|")
        file = path if own and path in package.files else modules.entry(package, manifest, path)
        if file is None:
            return Answer("not-found", str(package))
        data = self._cache.read(package, file)
        if not file.endswith((".js", ".mjs", ".cjs")):
            kind = _TYPES.get(PurePosixPath(file).suffix, "application/octet-stream")
            return Answer("served", str(package), data, kind)
        source = data.decode(errors="replace")
        if own and file == path:
            pins = options.replace("|", "/").split(",")[1:]
            text = modules.rewrite(source, lambda bare: _import_url(bare, package, manifest, pins))
        else:
            text = modules.stub(
                f"{modules.HOME}{package}/{modules.OWN_FILE}{options}/{file}", source
            )
        return Answer("served", str(package), text.encode(), _JAVASCRIPT)


def _import_url(bare: str, package: Package, manifest: dict[str, Any], pins: list[str]) -> str:
    """Where a bare import inside `package` leads."""
    named = urls.split(bare)
    if named is None or f"!{named[0]}" in pins or "!*" in pins:
        return bare
    name, _, path = named
    declared = {**manifest.get("peerDependencies", {}), **manifest.get("dependencies", {})}
    pinned = {parts[0]: parts[1] for pin in pins if (parts := urls.split(pin))}
    spec = {**declared, **pinned, package.name: package.version}.get(name) or "latest"
    return f"{modules.HOME}{name}@{quote(spec, safe='')}" + (f"/{path}" if path else "")

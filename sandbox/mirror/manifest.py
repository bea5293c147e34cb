"""What a package's `package.json` says about its files and its dependencies."""

import json
import posixpath
import re
from contextlib import suppress
from typing import Any

from worldseal.sandbox.mirror.address import split
from worldseal.sandbox.mirror.cache import Cache, Package

_CONDITIONS = ("browser", "import", "module", "production", "default")
_ENDINGS = ("", ".js", ".mjs", ".cjs", ".json", "/index.js", "/index.mjs")
_NPM_NAME = r"(?:@[a-z0-9][\w.-]*/)?[A-Za-z0-9][\w.-]*"


class Manifest:
    """A package with its `package.json`."""

    def __init__(self, cache: Cache, package: Package) -> None:
        self.package = package
        self._cache = cache
        self.fields: dict[str, Any] = json.loads(cache.read(package, "package.json"))

    def dependencies(self) -> dict[str, tuple[str, str]]:
        """For each name that it may import, the package and version spec on the registry."""
        found = {}
        for kind in ("peerDependencies", "optionalDependencies", "dependencies"):
            for name, spec in dict(self.fields.get(kind) or {}).items():
                alias = split(spec.removeprefix("npm:")) if spec.startswith("npm:") else None
                package, spec = alias[:2] if alias else (name, spec)
                if re.fullmatch(_NPM_NAME, package) and not re.search("[:/]", spec):  # not in Git
                    found[name] = (package, spec or "latest")
        return found

    def first_named(self, *fields: str) -> str:
        """The file that the first of these fields names."""
        named = (self.fields.get(field) for field in fields)
        return next((n for n in named if isinstance(n, str) and n), "index.js").removeprefix("./")

    def imported(self, path: str) -> str | None:
        """The file that an import of `package/path` means, in a browser."""
        candidates = [_exported(self.fields.get("exports"), path)]
        if (inner := posixpath.join(path, "package.json")) in self.package.files:
            with suppress(ValueError, AttributeError):  # a package's tests may hold a broken one
                fields = json.loads(self._cache.read(self.package, inner))
                named = (fields.get(key) for key in ("module", "jsnext:main", "browser", "main"))
                candidates += [posixpath.join(path, n) for n in named if isinstance(n, str)]
        candidates += [path or "index", re.sub(r"\.min\.js$", ".js", path)]
        file = next(filter(None, map(self._existing, candidates)), None)
        swaps = self.fields.get("browser")
        for old, new in swaps.items() if isinstance(swaps, dict) else ():
            if isinstance(new, str) and file and self._existing(old) == file:
                return self._existing(new)
        return file

    def _existing(self, path: str | None) -> str | None:
        files = (posixpath.normpath(path) + ending for ending in _ENDINGS) if path else ()
        return next((file for file in files if file in self.package.files), None)


def _exported(exports: Any, path: str) -> str | None:
    """Follow the manifest's `exports`: an exact key, else the longest pattern that fits."""
    wanted = f"./{path}" if path else "."
    if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
        exports = {".": exports}
    for pattern in sorted(exports, key=lambda key: ("*" in key, -len(key))):
        head, star, tail = pattern.partition("*")
        fits = pattern == wanted or (star and wanted.startswith(head) and wanted.endswith(tail))
        if fits and (target := _for_browser(exports[pattern])):
            return target.replace("*", wanted[len(head) : len(wanted) - len(tail)])
    return None


def _for_browser(target: Any) -> str | None:
    if isinstance(target, dict):
        target = [inner for condition, inner in target.items() if condition in _CONDITIONS]
    if isinstance(target, list):
        return next(filter(None, map(_for_browser, target)), None)
    return target if isinstance(target, str) else None

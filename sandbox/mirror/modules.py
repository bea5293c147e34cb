"""A package as the module CDNs (esm.sh, Skypack, jsDelivr's `+esm`) serve it.

Each file has one URL per version, under `HOME`, so two imports of one library share its state.
What a page asks for is a stub that re-exports from there.
"""

import json
import re
from collections.abc import Callable
from typing import Any

from worldseal.sandbox.mirror.cache import Package

HOME = "https://esm.sh/"
OWN_FILE = "_file/"

# A statement is never looked for past the start of the next one, which would take quadratic time.
_NAMES = r"(?:(?![}\s](?:import|export)\b)[\w\s{},*$])*?"
_BARE_IMPORT = re.compile(
    rf"(?P<lead>(?:^|[;}}\s])(?:import|export)\b{_NAMES}\bfrom\s*+|(?:^|[;\s])import\s*+\(?\s*+)"
    r"""(?P<quote>["'])(?P<name>[@\w][\w@./-]*)(?P=quote)""",
    re.M,
)
_EXPORTS = re.compile(r"(?:^|[;}\s])export\s*(?:[{*]|(?:default|const|let|var|class|function)\b)")
_EXPORTS_DEFAULT = re.compile(r"\bexport\s+default\b|\bexport\s*\{[^{}]*\bdefault\s*[,}]")


def entry(package: Package, manifest: dict[str, Any], path: str) -> str | None:
    """The file that an import of `package/path` means."""
    fields = [] if path else [manifest.get(key) for key in ("module", "browser", "main")]
    for candidate in (_exported(manifest.get("exports"), path), *fields, path or "index"):
        if isinstance(candidate, str):
            stem = candidate.removeprefix("./")
            for file in (stem, f"{stem}.js", f"{stem}.mjs", f"{stem}/index.js"):
                if file in package.files:
                    return file
    return None


def stub(url: str, source: str) -> str:
    """A module that re-exports the one at `url`, whose text is `source`."""
    target = json.dumps(url)
    if not _EXPORTS.search(source):
        # A classic or CommonJS script: what it exports is known only by running it.
        names = sorted(set(re.findall(r"\bexports\.([A-Za-z_]\w*)\s*=", source)) - {"default"})
        named = "".join(f"const _{n} = all.{n}; export {{ _{n} as {n} }};\n" for n in names)
        return f"import all from {target};\nexport default all;\n{named}"
    default = f"export {{ default }} from {target};\n" if _EXPORTS_DEFAULT.search(source) else ""
    return f"export * from {target};\n{default}"


def rewrite(source: str, locate: Callable[[str], str]) -> str:
    """The source as a module, with `locate` asked for the URL of each bare import."""
    if not _EXPORTS.search(source):
        opening = "const module = { exports: {} }, exports = module.exports; (function () {"
        return f"{opening}{source}\n}}).call(exports);\nexport default module.exports;\n"
    return _BARE_IMPORT.sub(
        lambda m: m["lead"] + m["quote"] + locate(m["name"]) + m["quote"], source
    )


def _exported(exports: Any, path: str) -> str | None:
    """Follow the manifest's `exports` as a browser's bundler would."""
    wanted = f"./{path}" if path else "."
    if not (isinstance(exports, dict) and any(key.startswith(".") for key in exports)):
        exports = {".": exports}
    for pattern, target in sorted(exports.items(), key=lambda item: "*" in item[0]):
        head, star, tail = pattern.partition("*")
        if pattern == wanted or (star and wanted.startswith(head) and wanted.endswith(tail)):
            while isinstance(target, dict):
                kinds = ("browser", "import", "module", "default")
                target = next((target[kind] for kind in target if kind in kinds), None)
            if isinstance(target, str):
                return target.replace("*", wanted[len(head) : len(wanted) - len(tail)])
    return None

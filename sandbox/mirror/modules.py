"""A package as the module CDNs (esm.sh, Skypack, JSPM, jsDelivr's `+esm`) serve it.

Each converted file has one URL, so two imports of one library share its state. What a page asks
for is a stub that re-exports from there.
"""

import json
import re
from dataclasses import replace

from worldseal.sandbox.mirror import urls
from worldseal.sandbox.mirror.address import EVERY_IMPORT, Address, split
from worldseal.sandbox.mirror.cache import Cache
from worldseal.sandbox.mirror.converter import Exports, Module, convert
from worldseal.sandbox.mirror.manifest import Manifest

SCRIPT_ENDINGS = (".js", ".mjs", ".cjs")
_MARK = re.compile(r'"worldseal-(package|file):([^"\\]*)"')


class Modules:
    """The ES modules of one package."""

    def __init__(self, cache: Cache, manifest: Manifest) -> None:
        self._cache = cache
        self._manifest = manifest
        self._package = manifest.package
        self._dependencies = manifest.dependencies()
        main = manifest.imported("")
        self._main_file = main if main and main.endswith(SCRIPT_ENDINGS) else None
        self._main_module: Module | None = None

    def stub(self, file: str, asked: Address) -> str:
        """A module that re-exports this file."""
        target = json.dumps(self._file_url(file, asked))
        member = self._main.members.get(file)
        has_default = "default" in member.names if member else self._convert(file).has_default
        default = f"export {{ default }} from {target};\n" if has_default else ""
        return f"export * from {target};\n{default}"

    def text(self, file: str, asked: Address) -> str:
        """The file as an ES module, whose imports lead to the mirror."""

        def locate(mark: re.Match[str]) -> str:
            find = self._file_url if mark[1] == "file" else self._import_url
            return json.dumps(find(mark[2], asked))

        member = self._main.members.get(file)
        code = self._from_bundle(file, member) if member else self._convert(file).code
        return _MARK.sub(locate, code)

    @property
    def _main(self) -> Module:
        """Not a `cached_property`, which in Python 3.11 has one lock for all instances."""
        if self._main_module is None and (main := self._main_file):
            self._main_module = convert(self._cache, self._package, main, main)
        return self._main_module or Module(code="")

    def _convert(self, file: str) -> Module:
        if file == self._main_file:
            return self._main
        return convert(self._cache, self._package, file, self._main_file)

    def _from_bundle(self, file: str, exports: Exports) -> str:
        lines = [f'import {{ __files }} from "worldseal-file:{self._main_file}";']
        lines += [f'export * from "worldseal-package:{name}";' for name in exports.stars]
        for number, name in enumerate(map(json.dumps, exports.names)):
            value = f"__files[{json.dumps(file)}][{name}]"
            lines.append(f"const e{number} = {value}; export {{ e{number} as {name} }};")
        return "\n".join(lines)

    def _file_url(self, file: str, asked: Address) -> str:
        """Options that change nothing in a file are dropped, or they would make a second copy."""
        package, in_main = self._package, file in self._main.graph
        imported = {named[0] for bare in self._main.packages if (named := split(bare))}
        matter = {EVERY_IMPORT, package.name, *imported, *self._dependencies}
        if in_main:
            matter = matter - {package.name} if imported - {package.name} else set()
        pins = (
            p for p in asked.pins if (named := split(p)) and named[0] in matter - {package.name}
        )
        externals = tuple(name for name in asked.externals if name in matter)
        return urls.of_module(
            Address(package.name, package.version, file, "converted", tuple(pins), externals)
        )

    def _import_url(self, bare: str, asked: Address) -> str:
        """Where a bare import leads."""
        named = split(bare)
        if named is None or {named[0], EVERY_IMPORT} & set(asked.externals):
            return bare
        name, _, path = named
        pinned = {pin[0]: pin[:2] for pin in map(split, asked.pins) if pin and pin[1]}
        own = {self._package.name: (self._package.name, self._package.version)}
        name, spec = {**self._dependencies, **pinned, **own}.get(name, (name, "latest"))
        return urls.of_module(replace(asked, name=name, spec=spec, path=path, style="module"))

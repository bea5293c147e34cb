"""Turns a file of a package into an ES module, with esbuild.

esbuild and two lexers are fetched into the cache like any library, at fixed versions, and run by
the Node.js that npm needs. They read a library's code and never run it.
"""

import json
import platform
import shutil
import subprocess
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from worldseal.sandbox.base import Model
from worldseal.sandbox.errors import InfrastructureError, Unavailable
from worldseal.sandbox.mirror.cache import Cache, Package, Record

_TOOLS = {"esbuild": "0.25.12", "es-module-lexer": "1.7.0", "cjs-module-lexer": "2.1.0"}
_PROCESSORS = {"x86_64": "x64", "aarch64": "arm64"}
_SCRIPT = (files(__package__) / "convert.js").read_text(encoding="utf-8")
_SOURCES = (".js", ".mjs", ".cjs", ".jsx", ".json")
_TIMEOUT_S = 600


class Exports(Model):
    """The `names` that a file exports, and the other packages whose exports it passes on."""

    names: tuple[str, ...]
    stars: tuple[str, ...]


class Module(Model):
    """A converted file. `convert.js` describes the marks that stand in its `code` for URLs.

    `packages` and `files` are what it imports. A package's main file also has the `graph` of the
    files that it reaches, and, if it is a bundle of them, the exports of these `members`.
    """

    code: str
    has_default: bool = False
    packages: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    graph: tuple[str, ...] = ()
    members: dict[str, Exports] = {}  # noqa: RUF012 - pydantic copies it


def convert(cache: Cache, package: Package, file: str, main: str | None) -> Module:
    """`main` is the package's main file. Code that cannot be built becomes a module that throws."""
    key = json.dumps([_SCRIPT, _TOOLS, str(package), file, main])
    return Module(**cache.converted(key, lambda: _run(cache, package, file, main)))


def _run(cache: Cache, package: Package, file: str, main: str | None) -> Record:
    node = shutil.which("node")
    if node is None:
        raise Unavailable(f"Node.js is needed to convert {package}; run `apt-get install npm`")
    if not package.checked:
        raise InfrastructureError(f"{package} must be fetched again before it can be converted")
    with tempfile.TemporaryDirectory(prefix="worldseal-") as scratch:
        folder = Path(scratch).resolve()
        binary = _install_tools(cache, folder)
        cache.unpack(package, folder / "package", _SOURCES)
        (folder / "convert.cjs").write_text(_SCRIPT, encoding="utf-8")
        try:
            done = subprocess.run(
                [node, "--preserve-symlinks", folder / "convert.cjs"],
                input=json.dumps({"file": file, "main": main}).encode(),
                cwd=folder / "package",
                env={"ESBUILD_BINARY_PATH": str(binary)},
                capture_output=True,
                timeout=_TIMEOUT_S,
                start_new_session=True,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise InfrastructureError(f"converting {package} timed out") from error
    if done.returncode != 0:
        cause = done.stderr.decode(errors="replace").strip()[:500]
        raise InfrastructureError(f"converting {file} of {package} failed: {cause}")
    record: Record = json.loads(done.stdout)
    return record


def _install_tools(cache: Cache, folder: Path) -> Path:
    """Returns the path of esbuild's program."""

    def tool(name: str, version: str) -> Package:
        if (package := cache.package(name, f"={version}")) is None:
            raise Unavailable(f"the registry has no {name}@{version}, which converts modules")
        return package

    for name, version in _TOOLS.items():
        cache.unpack(tool(name, version), folder / "node_modules" / name, _SOURCES)
    processor = _PROCESSORS.get(platform.machine(), platform.machine())
    program = tool(f"@esbuild/{sys.platform}-{processor}", _TOOLS["esbuild"])
    binary = folder / "esbuild"
    binary.write_bytes(cache.read(program, "bin/esbuild"))
    binary.chmod(0o700)
    return binary

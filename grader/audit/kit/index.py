"""`kit.json`, which lists all that a kit holds."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from worldseal.sandbox.base import Model
from worldseal.sandbox.browser.chromium import DEBIAN_HEADLESS_SHELL
from worldseal.sandbox.evidence import Environment, RequestOutcome

INDEX = "kit.json"
ROOT = "root"  # the sandbox's file system
MIRROR = "mirror"  # the bodies of the mirror's answers, each named by its BLAKE3
BROWSER = f"{ROOT}{DEBIAN_HEADLESS_SHELL}"  # wherever it was installed
MAX_FILES = 50_000

_SEGMENT = r"/(?!\.\.?(?:/|$))[^/\x00-\x1f]{1,200}"
_FOLDERS = "bin|etc/fonts|lib|lib64|usr"
_PATH = re.compile(rf"{MIRROR}/[0-9a-f]{{64}}|{ROOT}/(?:{_FOLDERS})(?:{_SEGMENT}){{1,7}}")


def _allowed_path(path: str) -> str:
    if not _PATH.fullmatch(path):
        raise ValueError("a kit may not hold a file at this path")
    return path


def _path_in_package(path: str) -> str:
    if not re.fullmatch(rf"(?:{_SEGMENT})+", path):
        raise ValueError("this is not a path in a package")
    return path


PackageName = Annotated[str, Field(pattern=r"^[a-z0-9][a-z0-9+.-]*$")]
Hash = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Package(Model):
    """A Debian package. `sha256` is that of its `.deb`, if apt still listed this version."""

    name: PackageName
    version: str
    architecture: str
    sha256: Hash | None = None


class Origin(Model):
    """Where in which Debian package to find a file."""

    package: PackageName
    path: Annotated[str, AfterValidator(_path_in_package)]


class File(Model):
    """A file's hash, and its `origin` if a Debian package installed it."""

    sha256: Hash
    origin: Origin | None = None


class StoredAnswer(Model):
    """What the mirror answered for `url` to a page that may load the `allowed` packages."""

    url: str
    allowed: tuple[str, ...]
    outcome: RequestOutcome
    package: str | None
    blake3: Hash | None
    content_type: str
    redirect: str | None
    verbatim: bool
    converted: bool
    dependencies: tuple[str, ...]


class Index(Model):
    """`dependencies` are those of the npm packages that pages name, by `name@spec`."""

    format: Literal[1] = 1
    snapshot: Hash
    verifier: str
    environment: Environment
    packages: tuple[Package, ...]
    files: dict[Annotated[str, AfterValidator(_allowed_path)], File] = Field(max_length=MAX_FILES)
    answers: tuple[StoredAnswer, ...]
    dependencies: dict[str, tuple[str, ...]]

"""What a URL comes down to: a file of an npm package, and the way in which it is served."""

import re
from dataclasses import dataclass
from typing import Literal

# `plain` is the file as it is. `unpkg` also guesses an ending and redirects to the exact version.
# `minifying` also answers `x.min.js` with `x.js`. `module` is an import of the package, and
# `module-file` one of a file in it. `converted` is where the module CDNs' answers lead.
Style = Literal["plain", "unpkg", "minifying", "module", "module-file", "converted"]

EVERY_IMPORT = "*"
_PACKAGE = re.compile(r"(?P<name>(?:@[^/@]+/)?[^/@]+)(?:@(?P<spec>[^/]*))?(?:/(?P<path>.*))?", re.S)


@dataclass(frozen=True)
class Address:
    """A path in a package. `spec` is a version, a range or a tag.

    A module's imports of the `externals` are left to the page's import map, and `pins`, as
    `name@spec`, choose the versions of others. A `stand_in` is only like the real host's file.
    `prelude` names a script of ours that goes before it.
    """

    name: str
    spec: str
    path: str
    style: Style
    pins: tuple[str, ...] = ()
    externals: tuple[str, ...] = ()
    stand_in: bool = False
    prelude: str | None = None


def split(specifier: str) -> tuple[str, str, str] | None:
    """The name, version spec and path of `name@spec/path`."""
    match = _PACKAGE.fullmatch(specifier)
    return (match["name"], match["spec"] or "", match["path"] or "") if match else None

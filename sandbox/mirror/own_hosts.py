"""The hosts on which libraries publish their own builds, and where those builds are on npm."""

import re
from typing import NamedTuple

from worldseal.sandbox.mirror.address import Address


class _Rule(NamedTuple):
    """`url` is a pattern for the path. `file` and `spec` may use its groups."""

    url: str
    package: str
    file: str = r"\g<file>"
    spec: str = r"\g<version>"
    prelude: str | None = None


_VERSION = r"(?P<version>\d+\.\d+\.\d+(?:-[\w.]+)?)"
_BABYLON_VERSION = rf"/(?:v{_VERSION}/)?"
# The host's builds always fit together. The `latest` of each on npm may not.
_BABYLON_NEWEST = "9.28.0"
_BABYLON_FOLDERS = {
    "loaders": "babylonjs-loaders",
    "gui": "babylonjs-gui",
    "materialsLibrary": "babylonjs-materials",
    "postProcessesLibrary": "babylonjs-post-process",
    "proceduralTexturesLibrary": "babylonjs-procedural-textures",
    "serializers": "babylonjs-serializers",
    "addons": "babylonjs-addons",
    "inspector": "babylonjs-inspector",
}
_BABYLON = (
    _Rule(rf"{_BABYLON_VERSION}(?P<file>babylon(?:\.max)?\.js)", "babylonjs"),
    *(
        _Rule(rf"{_BABYLON_VERSION}{folder}/(?P<file>[^/]+)", package)
        for folder, package in _BABYLON_FOLDERS.items()
    ),
    # The host has a script for each material and texture too, and npm only one for them all.
    *(
        _Rule(
            rf"{_BABYLON_VERSION}{folder}/babylon\.\w+{kind}(?:\.min)?\.js",
            _BABYLON_FOLDERS[folder],
            f"babylonjs.{folder.removesuffix('Library')}.min.js",
        )
        for folder, kind in (
            ("loaders", "FileLoader"),
            ("materialsLibrary", "Material"),
            ("proceduralTexturesLibrary", "ProceduralTexture"),
        )
    ),
    _Rule(r"/havok/HavokPhysics_es\.js", "@babylonjs/havok", "lib/esm/HavokPhysics_es.js", ""),
    _Rule(r"/havok/(?P<file>[^/]+)", "@babylonjs/havok", r"lib/umd/\g<file>", ""),
    _Rule(r"/cannon\.js", "cannon", "build/cannon.js", "0.6.2"),
    _Rule(r"/Oimo\.js", "oimo", "build/oimo.js", "1.0.9"),
    _Rule(r"/ammo\.js", "ammo.js", "ammo.js", ""),
    _Rule(r"/earcut\.min\.js", "earcut", "dist/earcut.min.js", "2.2.4"),
)
_THREE_FILE = r"(?P<file>(?:build|examples/(?:jsm?|fonts)|src)/.+)"
_THREE_ON_GITHUB = (
    _Rule(rf"r(?P<revision>\d{{1,4}})/{_THREE_FILE}", "three", spec=r"0.\g<revision>.0"),
    _Rule(rf"(?:master|dev|latest)/{_THREE_FILE}", "three", spec=""),
)
_PLOTLY = r"/plotly(?:-(?:basic|cartesian|geo|gl2d|gl3d|finance|strict))?"

HOSTS: dict[str, tuple[_Rule, ...]] = {
    "threejs.org": (_Rule(f"/{_THREE_FILE}", "three", spec=""),),
    "cdn.babylonjs.com": _BABYLON,
    "preview.babylonjs.com": _BABYLON,
    "aframe.io": (
        _Rule(rf"/releases/{_VERSION}/(?P<file>aframe[^/]+)", "aframe", r"dist/\g<file>"),
        _Rule(
            rf"/releases/{_VERSION}/aframe(?P<ending>\.[^/]+)",
            "aframe",
            r"dist/aframe-master\g<ending>",
        ),
    ),
    "cdn.plot.ly": (
        # The host stopped updating `latest` at this release.
        _Rule(rf"{_PLOTLY}-latest(?:\.min)?\.js", "plotly.js-dist-min", "plotly.min.js", "1.58.5"),
        _Rule(rf"{_PLOTLY}-{_VERSION}(?:\.min)?\.js", "plotly.js-dist-min", "plotly.min.js"),
    ),
    # The host serves a browser build of Tailwind 3, and npm has one only of Tailwind 4.
    "cdn.tailwindcss.com": (
        _Rule(
            r"/?(?:3[\d.]*/?)?",
            "@tailwindcss/browser",
            "dist/index.global.js",
            "4.1.11",
            "tailwind.js",
        ),
    ),
    "d3js.org": tuple(
        _Rule(r"/d3\.v(?P<version>\d)(?P<min>\.min)?\.js", "d3", rf"{folder}d3\g<min>.js")
        for folder in ("dist/", "build/", "")
    ),
    "pixijs.download": (
        _Rule(rf"/(?:v{_VERSION}|release)/(?P<file>pixi[^/]+)", "pixi.js", r"dist/\g<file>"),
    ),
    "code.jquery.com": (
        _Rule(
            rf"/jquery-{_VERSION}(?P<ending>(?:\.slim)?(?:\.min)?\.js)",
            "jquery",
            r"dist/jquery\g<ending>",
        ),
        _Rule(rf"/pep/{_VERSION}/(?P<file>pep[^/]+)", "pepjs", r"dist/\g<file>"),
    ),
    "use.fontawesome.com": (
        _Rule(rf"/releases/v{_VERSION}/(?P<file>.+)", "@fortawesome/fontawesome-free"),
    ),
    "mrdoob.github.io": (_Rule(r"/stats\.js/(?P<file>build/.+)", "stats.js", spec="0.17.0"),),
}
# Hosts that serve the files of a GitHub repository, with the part of the path before the tag.
GITHUB_HOSTS = {
    "cdn.jsdelivr.net": "/gh/mrdoob/three.js@",
    "rawcdn.githack.com": "/mrdoob/three.js/",
    "raw.githack.com": "/mrdoob/three.js/",
}


def addresses(host: str, path: str) -> list[Address]:
    """The files that may stand for this path on this host, the likeliest first."""
    rules = HOSTS.get(host, ())
    if host in GITHUB_HOSTS and path.startswith(GITHUB_HOSTS[host]):
        rules, path = _THREE_ON_GITHUB, path.removeprefix(GITHUB_HOSTS[host])
    return [
        Address(
            rule.package,
            match.expand(rule.spec) or _newest(rule.package),
            match.expand(rule.file),
            "minifying",
            stand_in=True,
            prelude=rule.prelude,
        )
        for rule in rules
        if (match := re.fullmatch(rule.url, path))
    ]


def _newest(package: str) -> str:
    return _BABYLON_NEWEST if package.startswith("babylonjs") else "latest"

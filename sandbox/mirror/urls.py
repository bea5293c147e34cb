"""Which file of which npm package a CDN URL stands for. No URL is ever repaired."""

import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import parse_qs, unquote, urlsplit

Style = Literal["unpkg", "jsdelivr", "plain", "module"]

# Only these names are ever looked up: any other could carry a hidden seed out to the registry.
ALLOWED = frozenset(
    """
    three three-mesh-bvh three-stdlib three-bvh-csg three-orbitcontrols three-orbit-controls
    three.meshline troika-three-text troika-three-utils troika-worker-utils webgl-sdf-generator
    bidi-js camera-controls postprocessing aframe babylonjs babylonjs-loaders babylonjs-gui
    pixi.js p5 regl twgl.js ogl gl-matrix d3 chart.js
    animejs gsap @tweenjs/tween.js tween.js
    cannon cannon-es ammo.js matter-js @dimforge/rapier3d-compat
    simplex-noise noisejs perlin-noise alea seedrandom fflate
    dat.gui lil-gui tweakpane stats.js stats-js stats-gl es-module-shims tone howler
    """.split()  # noqa: SIM905 - a list of 50 quoted names reads worse
)

# A cdnjs library: its name on npm, and the folder of the package that cdnjs publishes.
_CDNJS = {
    "three.js": ("three", "build/"),
    "dat-gui": ("dat.gui", "build/"),
    "cannon.js": ("cannon", "build/"),
    "cannon-es": ("cannon-es", "dist/"),
    "tween.js": ("@tweenjs/tween.js", "dist/"),
    "stats.js": ("stats.js", "build/"),
    "gsap": ("gsap", "dist/"),
    "animejs": ("animejs", "lib/"),
    "simplex-noise": ("simplex-noise", ""),
    "noisejs": ("noisejs", ""),
    "seedrandom": ("seedrandom", ""),
    "lil-gui": ("lil-gui", "dist/"),
    "gl-matrix": ("gl-matrix", ""),
    "es-module-shims": ("es-module-shims", "dist/"),
    "matter-js": ("matter-js", "build/"),
    "aframe": ("aframe", "dist/"),
    "babylonjs": ("babylonjs", ""),
    "p5.js": ("p5", "lib/"),
    "pixi.js": ("pixi.js", "dist/"),
    "regl": ("regl", "dist/"),
    "d3": ("d3", "dist/"),
    "Chart.js": ("chart.js", "dist/"),
    "tone": ("tone", "build/"),
    "howler": ("howler", "dist/"),
}

_PACKAGE = re.compile(r"(?P<name>(?:@[^/@]+/)?[^/@]+)(?:@(?P<spec>[^/]*))?(?:/(?P<path>.*))?", re.S)
_CDNJS_PATH = re.compile(r"/ajax/libs/([^/]+)/([^/]+)/(.+)", re.S)
_PREFIXES: tuple[tuple[str, str, Style], ...] = (
    ("unpkg.com", "/", "unpkg"),
    ("cdn.jsdelivr.net", "/npm/", "jsdelivr"),
    ("fastly.jsdelivr.net", "/npm/", "jsdelivr"),
    ("ga.jspm.io", "/npm:", "plain"),
    ("esm.sh", "/", "module"),
    ("esm.run", "/", "module"),
    ("cdn.skypack.dev", "/", "module"),
)


@dataclass(frozen=True)
class Address:
    """A path in a package. `spec` is a version, a range or a tag; `peers` are pinned imports."""

    name: str
    spec: str
    path: str
    style: Style
    peers: tuple[str, ...] = ()
    externals: tuple[str, ...] = ()


def parse(url: str) -> Address | None:
    """What a URL names, or None if it is not a CDN that the mirror stands in for."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").removeprefix("www.")
    except ValueError:
        return None
    if parts.scheme not in ("http", "https"):
        return None
    path = unquote(parts.path)
    if host == "cdnjs.cloudflare.com":
        return _cdnjs(path)
    if host == "cdn.jsdelivr.net" and (github := re.fullmatch(_THREE_ON_GITHUB, path)):
        return Address("three", f"0.{github[1]}.0", github[2], "jsdelivr")
    for known, prefix, style in _PREFIXES:
        if host == known and path.startswith(prefix):
            return _npm_path(path.removeprefix(prefix), style, parts.query)
    return None


def split(specifier: str) -> tuple[str, str, str] | None:
    """The name, version spec and path of `name@spec/path`."""
    match = _PACKAGE.fullmatch(specifier)
    return (match["name"], match["spec"] or "", match["path"] or "") if match else None


_THREE_ON_GITHUB = r"/gh/mrdoob/three\.js@r(\d{1,4})/((?:build|examples/jsm?|src)/.+)"


def _npm_path(rest: str, style: Style, query: str) -> Address | None:
    options = parse_qs(query, keep_blank_values=True)
    if style == "jsdelivr" and rest.endswith("/+esm"):
        rest, style = rest.removesuffix("/+esm"), "module"
    if style == "unpkg" and "module" in options:
        style = "module"
    named = split(rest)
    if named is None:
        return None
    name, spec, path = named
    peers, externals = (
        tuple(",".join(options.get(key, [])).split(",")) if key in options else ()
        for key in ("deps", "external")
    )
    return Address(name, spec or "latest", path, style, peers, externals)


def _cdnjs(path: str) -> Address | None:
    match = _CDNJS_PATH.fullmatch(path)
    if match is None:
        return None
    library, version, file = match.groups()
    name, folder = _CDNJS.get(library, (f"cdnjs:{library}", ""))
    if revision := re.fullmatch(r"r?(\d{1,4})", version):
        version = f"0.{revision[1]}.0"
    # cdnjs knows no ranges or tags, and like jsDelivr it minifies what has no minified copy.
    return Address(name, f"={version}", folder + file, "jsdelivr")

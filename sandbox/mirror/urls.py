"""Which file of which npm package a CDN URL stands for. No URL is ever repaired."""

import re
from collections.abc import Callable
from dataclasses import replace
from urllib.parse import parse_qs, quote, unquote, urlsplit

from worldseal.sandbox.mirror import own_hosts
from worldseal.sandbox.mirror.address import EVERY_IMPORT, Address, Style, split
from worldseal.sandbox.mirror.libraries import CDNJS

Options = dict[str, list[str]]

# The name of a library that cdnjs does not have, or not among those that are served.
NOT_ON_CDNJS = "cdnjs:"
MODULE_HOST = "https://esm.sh/"
_CONVERTED = "_file/"
_URL_IN_TEXT = re.compile(r"""(?:https?:)?//[\w-]+\.[\w.-]+(?:[/?][^\s"'`<>()\\]*)?""")


def parse(url: str) -> list[Address]:
    """What a URL may name, the likeliest first. Nothing, unless the mirror stands in for it."""
    try:
        parts = urlsplit(url)
        host = (parts.hostname or "").removeprefix("www.")
    except ValueError:
        return []
    if parts.scheme not in ("http", "https"):
        return []
    found = own_hosts.addresses(host, unquote(parts.path))
    if found or host not in CDNS:
        return found
    return CDNS[host](parts.path, parse_qs(parts.query, keep_blank_values=True))


def spelled_out(text: str) -> list[str]:
    """The URLs in a text, each once."""
    found = _URL_IN_TEXT.findall(text)
    return list(dict.fromkeys(url if url[0] == "h" else f"https:{url}" for url in found))


def of_module(address: Address) -> str:
    """The URL of an address in the style `module` or `converted`."""
    package = f"{MODULE_HOST}{address.name}@{quote(address.spec, safe='')}"
    if address.style == "converted":
        # The options are a folder, so that a path relative to the module keeps them.
        options = ",".join(["-", *address.pins, *(f"!{name}" for name in address.externals)])
        folder = quote(options.replace("/", "|"), safe="@,!*|")
        return f"{package}/{_CONVERTED}{folder}/{quote(address.path)}"
    lists = {"deps": address.pins, "external": address.externals}
    query = "&".join(f"{k}={quote(','.join(v), safe='@,/*')}" for k, v in lists.items() if v)
    return package + (address.path and f"/{quote(address.path)}") + (query and f"?{query}")


def _in_package(path: str, style: Style) -> list[Address]:
    named = split(unquote(path))
    return [Address(named[0], named[1] or "latest", named[2], style)] if named else []


def _unpkg(path: str, options: Options) -> list[Address]:
    return _in_package(path[1:], "module" if "module" in options else "unpkg")


def _jsdelivr(path: str, _: Options) -> list[Address]:
    if not path.startswith("/npm/"):
        return []
    rest = re.sub(r"/(\+|%2[bB])esm$", "", path)
    return _in_package(rest.removeprefix("/npm/"), "minifying" if rest == path else "module")


def _jspm(path: str, _: Options) -> list[Address]:
    """JSPM converts each file, and leaves every bare import to the page's import map."""
    found = _in_package(path.removeprefix("/npm:"), "plain") if path.startswith("/npm:") else []
    return [
        address
        if address.name == "es-module-shims"  # it is loaded as a classic script
        else replace(
            address,
            path=re.sub(r"(^|/)dev\.", r"\1", address.path),
            style="module-file",
            externals=(EVERY_IMPORT,),
        )
        for address in found
    ]


def _by_name(path: str, _: Options) -> list[Address]:
    return _in_package(path[1:].removeprefix("npm:"), "module")


def _skypack(path: str, options: Options) -> list[Address]:
    pinned = re.fullmatch(r"/(?:pin|-)/(.+?)@v([^/]+)-\w{20}(?:/[^/]*=[^/]*/(\w+)/(.+))?", path)
    if pinned is None:
        return _by_name(path, options)
    name, version, form, file = pinned.groups()
    inner = "" if file in (None, f"{name}.js") else file.removeprefix(f"{name}/")
    return _in_package(f"{name}@{version}/{inner}", "module" if form != "raw" else "plain")


def _esm_sh(path: str, options: Options) -> list[Address]:
    path = re.sub(r"^/(?:v\d+/|stable/)?", "", path)
    externals = [EVERY_IMPORT] if path.startswith(EVERY_IMPORT) else []
    path = path.removeprefix(EVERY_IMPORT)
    # An import map's prefix can have no query, so options may follow the version instead.
    if inline := re.match(r"((?:@[^/]+/)?[^/&]+)&([^/]*)", path):
        options = {**options, **parse_qs(inline[2], keep_blank_values=True)}
        path = inline[1] + path[inline.end() :]
    found = _in_package(path, "plain" if "raw" in options else "module")
    if not found or "raw" in options:
        return found
    address = found[0]
    pins = ",".join(options.get("deps", [])).split(",")
    externals += ",".join(options.get("external", [])).split(",")
    if address.path.startswith(_CONVERTED):
        folder, _, file = address.path.removeprefix(_CONVERTED).partition("/")
        stated = folder.replace("|", "/").split(",")[1:]
        pins = [option for option in stated if not option.startswith("!")]
        externals = [option[1:] for option in stated if option.startswith("!")]
        address = replace(address, path=file, style="converted")
    elif built := re.fullmatch(r"(?:X-[^/]+/)?es(?:20\d\d|next)/(.+?)\.m?js", address.path):
        file = re.sub(r"(\.development)?(\.bundle)?$", "", built[1], count=1)
        address = replace(address, path="" if file == address.name.rpartition("/")[2] else file)
    return [replace(address, pins=_names(pins), externals=_names(externals))]


def _names(names: list[str]) -> tuple[str, ...]:
    return tuple(sorted({name.strip() for name in names} - {""}))


def _cdnjs(path: str, _: Options) -> list[Address]:
    match = re.fullmatch(r"/ajax/libs/([^/]+)/([^/]+)/(.+)", unquote(path), re.S)
    if match is None:
        return []
    library, version, file = match.groups()
    revision = re.fullmatch(r"r?(\d{1,4})", version)
    spec = f"0.{revision[1]}.0" if revision else version  # cdnjs knows no ranges or tags
    sources = [s for s in CDNJS.get(library, ()) if re.fullmatch(s.versions, version, re.S)]
    if not sources:
        return [Address(NOT_ON_CDNJS + library, version, file, "plain")]
    having = [source for source in sources if re.fullmatch(source.files, file, re.S)]
    return [
        Address(
            source.package or library,
            f"={source.spec or spec}",
            # No package has a path that ends in a slash, so that is a 404.
            (source.file or f"{folder}/{file}".lstrip("/")) if having else "/",
            "minifying",
            stand_in=not source.copied,
        )
        for source in having or sources[:1]
        for folder in source.folders
    ]


CDNS: dict[str, Callable[[str, Options], list[Address]]] = {
    "unpkg.com": _unpkg,
    "cdn.jsdelivr.net": _jsdelivr,
    "fastly.jsdelivr.net": _jsdelivr,
    "gcore.jsdelivr.net": _jsdelivr,
    "esm.run": _by_name,
    "esm.sh": _esm_sh,
    "cdn.skypack.dev": _skypack,
    "ga.jspm.io": _jspm,
    "jspm.dev": _by_name,
    "cdnjs.cloudflare.com": _cdnjs,
}

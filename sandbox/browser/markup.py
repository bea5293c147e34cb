"""What a page's source says about its scripts, where the browser does not tell us."""

import html
import re
from collections.abc import Callable, Iterator
from itertools import islice

from worldseal.sandbox.encoding import decode

# As in a browser, no tag counts inside a comment or inside an element that holds plain text.
_ELEMENT = re.compile(
    r"<!--.*?(?:-->|\Z)"
    r"|<(?P<name>script|style|textarea|title|noscript)(?![\w-])(?P<attributes>[^>]*+)"
    r"(?P<content>.*?)(?P<end></(?P=name)|\Z)"
    r"|<link(?P<link>\s[^>]*+)",
    re.S | re.I,
)
_SOURCE = re.compile(r"""\s(?:src|href)\s*+=\s*+["']?([^\s"']+)""", re.I)
# Only a hash of the right length can be the right one for some file.
_HASH = re.compile(
    r"sha(?:256-[\w+/-]{43}|384-[\w+/-]{64}|512-[\w+/-]{86})(?![\w+/-])={0,2}", re.ASCII
)
_ANY_HASH = re.compile(r"sha\d+-[\w+/=-]+", re.ASCII)
_MAX_HASHES = 500
_QUOTED_URL = re.compile(r"""["'`]((?:https?:)?//[^\s"'`]+)""")


def cut_off_script(text: str) -> int | None:
    """The line of a script's start tag, if the page ends inside it. No browser runs that script."""
    for element in _ELEMENT.finditer(text):
        if (element["name"] or "").lower() == "script" and not element["end"]:
            return text.count("\n", 0, element.start()) + 1
    return None


def stated_hashes(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each integrity hash, with the URLs that it may be meant for."""
    for element in _ELEMENT.finditer(text):
        attributes = element["attributes"] or element["link"] or ""
        if source := _SOURCE.search(attributes):
            for stated in _ANY_HASH.findall(attributes):
                yield stated, _absolute([html.unescape(source[1])])
        # An import map, or code that makes a script element.
        if hashes := _ANY_HASH.findall(element["content"] or ""):
            urls = _absolute(_QUOTED_URL.findall(element["content"]))
            yield from ((stated, urls) for stated in hashes)


def without_hashes(source: bytes, unverifiable: Callable[[str], bool]) -> bytes:
    """The page with its hashes of `unverifiable` URLs switched off, and nothing in it moved."""
    for stated, urls in islice(stated_hashes(decode(source)), _MAX_HASHES):
        if _HASH.fullmatch(stated) and any(map(unverifiable, urls)):
            # A browser ignores a hash by an algorithm that it does not know.
            for encoding in ("utf-8", "utf-16-le", "utf-16-be"):
                source = source.replace(
                    stated.encode(encoding), f"off{stated[3:]}".encode(encoding)
                )
    return source


def _absolute(urls: list[str]) -> list[str]:
    return [f"http:{url}" if url.startswith("//") else url for url in urls]

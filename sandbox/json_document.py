"""Parses a file that must be exactly one JSON document, and names the cause where it is not."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from typing import Any

from worldseal.sandbox.encoding import decode
from worldseal.sandbox.files import not_text
from worldseal.sandbox.flaws import Flaw, Invalid, flaw, shown

MAX_BYTES = 1 << 20
MAX_DEPTH = 32

_MAX_NAME_CHARS = 200  # to normalise a long run of accents takes quadratic time
_MAX_EXACT = 2**53 - 1
_OPENING_FENCE = re.compile(r"\s*(`{3,}+|~{3,}+)[ \t]*+[\w+-]*+")
# Strings are matched so that what is inside them is passed over.
_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[\[\]{}]|,(?=\s*+[\]}])|-?Infinity|NaN|//|/\*', re.S)
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Pairs(list[tuple[str, Any]]):
    """An object as it was written, repeated keys included."""


def parse(data: bytes) -> Any:
    """The JSON value, with or without a code fence. Raises Invalid."""
    text = _unfenced(decode(data).replace("\r\n", "\n").replace("\r", "\n"))
    start = len(text) - len(text.lstrip())
    if "\0" in text[:2] and (why := not_text(text)):  # such as UTF-16 with no mark
        raise Invalid([flaw("syntax", (), "text", why)])
    if not text.startswith(("{", "["), start):
        cause = "prose before the JSON" if "{" in text else "no JSON object"
        raise Invalid([_syntax(text, start, "one JSON object and nothing else", cause)])
    if flaws := list(_scan(text)):
        raise Invalid(flaws)
    decoder = json.JSONDecoder(object_pairs_hook=_Pairs, parse_int=_integer)
    try:
        written, end = decoder.raw_decode(text, start)
    except json.JSONDecodeError as error:
        cut_off = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "a reply that is cut off" if cut_off else f"bad JSON ({error.msg})"
        raise Invalid([_syntax(text, error.pos, "well-formed JSON", cause)]) from error
    if rest := text[end:].lstrip():
        cause = "a second JSON value" if rest[0] in "{[" else "prose after the JSON"
        flaws.append(_syntax(text, len(text) - len(rest), "nothing after the JSON", cause))
    value = _to_plain(written, (), flaws)
    if flaws:
        raise Invalid(flaws)
    return value


def _unfenced(text: str) -> str:
    """The text with a code fence around it blanked out, so that lines and columns stay true."""
    opening = _OPENING_FENCE.match(text)
    if not opening:
        return text
    head, body = re.sub(r"\S", " ", opening[0]), text[opening.end() :]
    inside, fence, after = body.rpartition(opening[1])
    return head + (inside + " " * len(fence) + after if fence else body)


def _scan(text: str) -> Iterator[Flaw]:
    """The flaws that `json` would accept, report unclearly, or overflow its stack on."""
    depth = found = 0
    for token in _TOKEN.finditer(text):
        word, at = token[0], token.start()
        if word in ("[", "{", "]", "}"):
            depth += 1 if word in "[{" else -1
            if depth > MAX_DEPTH:
                yield _syntax(text, at, f"at most {MAX_DEPTH} levels", "nesting that is too deep")
            if not 0 < depth <= MAX_DEPTH:
                return
        elif word in ("//", "/*"):
            yield _syntax(text, at, "JSON, which has no comments", "a comment")
            return
        elif word[0] != '"':
            comma = ("no comma before a closing bracket", "a trailing comma")
            yield _syntax(text, at, *(comma if word == "," else ("a finite number", word)))
            if (found := found + 1) == 100:  # each costs a pass over the text
                return


def _syntax(text: str, at: int, expected: str, cause: str) -> Flaw:
    line, column = text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at)
    excerpt = text[at : at + 30].partition("\n")[0]
    where = f"at line {line}, column {column}" + (f": {shown(excerpt)}" if excerpt else "")
    return flaw("syntax", (), expected, f"{cause} {where}")


def _integer(digits: str) -> int | float:
    """Past 2^53 a JSON number is a float to every other reader, so it is one here."""
    number = float(digits)
    return int(digits) if abs(number) <= _MAX_EXACT else number


def _to_plain(node: Any, place: tuple[str | int, ...], flaws: list[Flaw]) -> Any:
    """Plain dicts and lists, adding a flaw wherever JSON parsers would disagree on the value."""
    if isinstance(node, _Pairs):
        pairs = [(_to_plain(key, place, flaws), value) for key, value in node]
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                found = f"a duplicate key: {shown(key)} {count} times"
                flaws.append(flaw("syntax", (*place, key), "each key once", found))
        return {key: _to_plain(value, (*place, key), flaws) for key, value in pairs}
    if isinstance(node, list):
        return [_to_plain(value, (*place, index), flaws) for index, value in enumerate(node)]
    if isinstance(node, float) and math.isinf(node):
        flaws.append(flaw("syntax", place, "a finite number", "one too large to hold"))
    if isinstance(node, str) and _SURROGATE.search(node):
        flaws.append(flaw("syntax", place, "Unicode text", "half of a surrogate pair"))
        return _SURROGATE.sub("\ufffd", node)
    if isinstance(node, str) and len(node) <= _MAX_NAME_CHARS:
        return unicodedata.normalize("NFC", node)  # macOS stores accents as separate characters
    return node

"""Parses TOML and YAML within limits, since a short text can take a parser minutes and gigabytes.

An error never repeats a line of the text: it might hold an API key.
"""

import re
import tomllib
from typing import Any

import yaml
from yaml.constructor import BaseConstructor

from worldseal.sandbox.files import Unreadable
from worldseal.sandbox.json_document import MAX_DEPTH

MAX_VALUES = 100_000
MAX_DIGITS = 100

_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
_TOO_MANY = "holds more than the limit of {} keys and values"
_TOO_LONG = f"holds a number longer than the limit of {MAX_DIGITS} digits"
# tomllib has no limits, and needs quadratic time and memory for a key with many dots. So keys and
# values are measured beforehand, in the text without its strings and comments.
_TOML_TEXT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.S,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_DEPTH}}}")
_LONG_NUMBER = re.compile(rf"[-+]?[0-9][0-9_:]{{{MAX_DIGITS}}}")
# What a word processor, a chat window or a Windows path leaves in a line.
_TYPING_HINTS = {
    "[\u00a0\u202f\u3000]": "a no-break or wide space; type a plain one",
    "[\u2018\u2019\u201c\u201d]": "curly quotes; type straight ones",
    "[\u200b\ufeff]": "an invisible character; type it again",
    r"^\s*+```": "a code fence; leave it out",
    r"\\": "a backslash; write a path with /",
}


def parse_toml(text: str, where: str) -> dict[str, Any]:
    """The tables in a text. Raises Unreadable."""
    bare = _TOML_TEXT.sub(lambda match: "" if match[0][0] == "#" else "s", text)
    if _DEEP_KEY.search(bare):
        raise Unreadable(f"{where} {_TOO_DEEP}")
    if len(re.findall(r"[\w+:-]+|[\[{]", bare)) > MAX_VALUES:
        raise Unreadable(f"{where} {_TOO_MANY.format(MAX_VALUES)}")
    try:
        document = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"\(at line (\d+), column \d+\)$", str(error))
        hint = _hint(text, int(line[1]) if line else text.count("\n") + 1)
        raise Unreadable(f"{where} is not TOML: {error}{hint}") from None
    except (RecursionError, ValueError) as error:
        cause = _TOO_DEEP if isinstance(error, RecursionError) else _TOO_LONG
        raise Unreadable(f"{where} {cause}") from None
    check_size(document, where)
    return document


def parse_yaml(text: str, where: str, *, plain: bool = False) -> Any:
    """The value in a text. If `plain`, scalars stay strings and no alias is taken."""
    try:
        loader = _LimitedLoader(text, where, aliases=not plain)
        node = loader.get_single_node()
        document = node and (BaseConstructor() if plain else loader).construct_document(node)
    except RecursionError:
        raise Unreadable(f"{where} {_TOO_DEEP}") from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem).replace(r"character '\t'", "a tab")
        cause = f"line {line}: {problem}{_hint(text, line, line - 1)}"  # YAML often notices late
        raise Unreadable(f"{where} is not YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise Unreadable(f"{where} is not YAML: {str(error).splitlines()[0]}") from None
    except (ValueError, LookupError, AttributeError, OverflowError):  # all from the library
        raise Unreadable(f"{where} is not YAML: a date, a number or a tag is wrong") from None
    check_size(document, where)
    return document


def check_size(document: object, where: str, max_values: int = MAX_VALUES) -> None:
    """Raises Unreadable past a limit. A value that is in two places counts twice."""
    level, count = [document], 0
    for _ in range(MAX_DEPTH + 1):
        below: list[object] = []
        holders = False
        for node in level:
            if isinstance(node, dict | list):
                holders = True
                below += [*node, *node.values()] if isinstance(node, dict) else node
            elif isinstance(node, int) and abs(node) >= 10**MAX_DIGITS:
                raise Unreadable(f"{where} {_TOO_LONG}")
            if count + len(below) > max_values:
                raise Unreadable(f"{where} {_TOO_MANY.format(max_values)}")
        if not holders:
            return
        level, count = below, count + len(below)
    raise Unreadable(f"{where} {_TOO_DEEP}")


class _LimitedLoader(yaml.SafeLoader):
    """Refuses too many values before aliases are expanded, and a key that is given twice."""

    def __init__(self, text: str, where: str, *, aliases: bool) -> None:
        super().__init__(text)
        self._where, self._aliases, self._count = where, aliases, 0
        self._sizes: dict[str | None, int] = {}  # how many values each anchor stands for

    def compose_node(self, parent: Any, index: Any) -> Any:
        event, before = self.peek_event(), self._count  # type: ignore[no-untyped-call]
        is_alias, scalar = isinstance(event, yaml.AliasEvent), getattr(event, "value", "")
        if is_alias and not self._aliases:
            raise Unreadable(f"{self._where} uses a YAML alias; write the value out")
        if _LONG_NUMBER.match(scalar):
            raise Unreadable(f"{self._where} {_TOO_LONG}")
        node = super().compose_node(parent, index)
        # An alias inside its own anchor has no size yet, and would expand without end.
        self._count += self._sizes.get(event.anchor, MAX_VALUES + 1) if is_alias else 1
        self._sizes.setdefault(event.anchor, self._count - before + len(scalar) // 100)
        if self._count > MAX_VALUES:
            expanded = ", with its aliases written out" * is_alias
            raise Unreadable(f"{self._where} {_TOO_MANY.format(MAX_VALUES)}{expanded}")
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                problem = f"{key.value} is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(key.value)
        return node


def _hint(text: str, *numbers: int) -> str:
    lines = text.split("\n")
    for number in numbers:
        for pattern, hint in _TYPING_HINTS.items():
            if re.search(pattern, "".join(lines[number - 1 : number])):
                return f"; line {number} has {hint}"
    return ""

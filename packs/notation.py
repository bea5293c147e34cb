"""TOML and YAML within limits. In either, a short text can take a parser minutes and gigabytes.

An error never repeats a line of the text: it might hold a key.
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import yaml

from worldseal.sandbox.files import Unreadable
from worldseal.sandbox.json_document import MAX_DEPTH

MAX_VALUES = 100_000
MAX_DIGITS = 100

_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"
_TOO_MANY = "holds more than the limit of {} keys and values"
_TOO_LONG = f"holds a number longer than the limit of {MAX_DIGITS} digits"
_TOML_TEXT = re.compile(
    r'"""(?:[^"\\]++|\\.|"(?!""))*+"{0,5}|"(?:[^"\\\n]++|\\.)*+"?'
    r"|'''(?:[^']++|'(?!''))*+'{0,5}|'[^'\n]*+'?|#[^\n]*+",
    re.S,
)
_DEEP_KEY = re.compile(rf"(?:\.[ \t]*+[\w-]++[ \t]*+){{{MAX_DEPTH}}}")
_LONG_NUMBER = re.compile(rf"[-+]?[0-9][0-9_:]{{{MAX_DIGITS}}}")
# What a word processor, a chat window or a Windows path leaves in a line.
_SLIPS = {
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
        slip = _slip(text, int(line[1]) if line else text.count("\n") + 1)
        raise Unreadable(f"{where} is not TOML: {error}{slip}") from None
    except (RecursionError, ValueError) as error:
        cause = _TOO_DEEP if isinstance(error, RecursionError) else _TOO_LONG
        raise Unreadable(f"{where} {cause}") from None
    check_size(document, where)
    return document


def parse_yaml(text: str, where: str, *, plain: bool = False) -> Any:
    """The value in a text. If `plain`, scalars stay strings and no alias is taken."""
    try:
        _survey(yaml.parse(text), where, aliases=not plain)
        document = yaml.load(text, yaml.BaseLoader if plain else yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem).replace(r"character '\t'", "a tab")
        cause = f"line {line}: {problem}{_slip(text, line, line - 1)}"  # YAML often notices late
        raise Unreadable(f"{where} is not YAML: {cause}") from None
    except yaml.YAMLError as error:
        raise Unreadable(f"{where} is not YAML: {str(error).splitlines()[0]}") from None
    except (ValueError, LookupError, AttributeError, OverflowError):  # all from the library
        raise Unreadable(f"{where} is not YAML: a date, a number or a tag is wrong") from None
    check_size(document, where)
    return document


def check_size(document: object, where: str, max_values: int = MAX_VALUES) -> None:
    """Raises Unreadable past a limit. What is in two places counts twice."""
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


@dataclass
class _Open:
    """A list or mapping that has not ended yet. `start` is the count of values before it."""

    event: yaml.CollectionStartEvent
    start: int
    members: int = 0
    keys: set[str] = field(default_factory=set)


def _survey(events: Iterable[yaml.Event], where: str, *, aliases: bool) -> None:
    """Stops at a limit before anything is built, counting an alias as all that it stands for."""
    sizes: dict[str | None, int] = {}
    stack: list[_Open] = []
    count = 0
    for event in events:
        if stack and isinstance(event, yaml.NodeEvent):
            _admit(stack[-1], event)
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(_Open(event, count))
            sizes[event.anchor] = MAX_VALUES  # inside itself, it has no end
            count += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            ended = stack.pop()
            sizes[ended.event.anchor] = count - ended.start
        elif isinstance(event, yaml.ScalarEvent):
            if _LONG_NUMBER.match(event.value):
                raise Unreadable(f"{where} {_TOO_LONG}")
            sizes[event.anchor] = 1 + len(event.value) // 100
            count += 1
        elif isinstance(event, yaml.AliasEvent):
            if not aliases:
                raise Unreadable(f"{where} uses a YAML alias; write the value out")
            count += sizes.get(event.anchor, 0)
        if len(stack) > MAX_DEPTH:
            raise Unreadable(f"{where} {_TOO_DEEP}")
        if count > MAX_VALUES:
            written_out = ", with its aliases written out" * isinstance(event, yaml.AliasEvent)
            raise Unreadable(f"{where} {_TOO_MANY.format(MAX_VALUES)}{written_out}")


def _admit(holder: _Open, event: yaml.NodeEvent) -> None:
    """A key given twice is a mistake, such as a judge without its dash, and not an override."""
    holder.members += 1
    is_key = isinstance(holder.event, yaml.MappingStartEvent) and holder.members % 2
    if is_key and isinstance(event, yaml.ScalarEvent):
        if event.value in holder.keys:
            mark: Any = event.start_mark
            raise yaml.MarkedYAMLError(problem=f"{event.value} is given twice", problem_mark=mark)
        holder.keys.add(event.value)


def _slip(text: str, *numbers: int) -> str:
    lines = text.split("\n")
    for number in numbers:
        for sign, slip in _SLIPS.items():
            if re.search(sign, "".join(lines[number - 1 : number])):
                return f"; line {number} has {slip}"
    return ""

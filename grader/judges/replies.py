"""Parses a judge's reply. An unreadable one raises MalformedReply; it never scores zero."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any

from worldseal.grader.judges.records import MAX_POINTS

MAX_QUOTES = 5
_MAX_COMMENT_CHARS = 1000
_MAX_QUOTE_CHARS = 20_000
_MAX_FALSE_STARTS = 500
_START = re.compile(r'\{\s*"')
_NUMBER = re.compile(r"\s*\d(\.\d+)?\s*", re.A)


class MalformedReply(Exception):
    """A reply is not in the form that was asked for. The message is sent back to the judge."""


def read_scores(reply: str, labels: Sequence[str], dimensions: Sequence[str]) -> dict[str, Any]:
    """For each label, its `scores` and `comment`."""
    answer = _answer(reply, labels)
    read = {}
    for label in labels:
        given = _fields(answer, label)
        scores = {
            name: _points(given.get(name.lower()), f"{name} of {label}") for name in dimensions
        }
        read[label] = {"scores": scores, "comment": _text(given.get("comment"))}
    return read


def read_quotes(reply: str, items: Sequence[str]) -> dict[str, Any]:
    """For each item, the quotes that are offered for it."""
    answer = _answer(reply, items)
    read = {}
    for item in items:
        given = answer.get(item.lower(), False)
        quotes = [] if given is None else [given] if isinstance(given, str) else given
        if not (isinstance(quotes, list) and all(isinstance(quote, str) for quote in quotes)):
            raise MalformedReply(f"{item} must be a list of quotes, empty if there is none")
        read[item] = [_text(quote, _MAX_QUOTE_CHARS) for quote in quotes if quote.strip()][
            :MAX_QUOTES
        ]
    return read


def read_biome(reply: str, biomes: Collection[str]) -> dict[str, Any]:
    """The `biome` that the reply names, in JSON or as a single word."""
    named = {biome.lower(): biome for biome in biomes}
    word = reply.strip(' \n."`*').lower()
    if word not in named:
        word = _text(_answer(reply, ["biome"])["biome"]).strip().lower()
    if word not in named:
        raise MalformedReply(f"biome must be one of {', '.join(biomes)}")
    return {"biome": named[word]}


def read_sightings(reply: str, items: Sequence[str]) -> dict[str, Any]:
    """For each item, whether it was `seen`, and what the judge `saw`."""
    answer = _answer(reply, items)
    read = {}
    for item in items:
        given = _fields(answer, item)
        if not isinstance(given.get("seen"), bool):
            raise MalformedReply(f"seen of {item} must be true or false")
        read[item] = {"seen": given["seen"], "saw": _text(given.get("saw"))}
    return read


def _answer(reply: str, keys: Collection[str]) -> dict[str, Any]:
    """The only object with any of these keys. Two are refused: a submission may plant one."""
    wanted = {key.lower() for key in keys}
    found: list[dict[str, Any]] = []
    for outer in _objects(reply):
        inner = (_lower(value) for value in outer.values() if isinstance(value, dict))
        answer = next(
            (fields for fields in (_lower(outer), *inner) if wanted & fields.keys()), None
        )
        if answer is not None and answer not in found:
            found.append(answer)
        if len(found) > 1:
            raise MalformedReply("it holds more than one answer")
    if not found:
        raise MalformedReply(f"it holds no JSON object with the keys {', '.join(keys)}")
    return found[0]


def _objects(reply: str) -> Iterator[dict[str, Any]]:
    at = reply.find("</think>") + 1 if reply.lstrip().startswith("<think>") else 0
    failures, decoder = 0, json.JSONDecoder(strict=False)
    while start := _START.search(reply, at):
        try:
            value, at = decoder.raw_decode(reply, start.start())
        except (ValueError, RecursionError):
            failures, at = failures + 1, start.end()
            if failures > _MAX_FALSE_STARTS:  # the judge's own answer may lie in what is unread
                raise MalformedReply(
                    f"it holds more than {_MAX_FALSE_STARTS} broken objects"
                ) from None
        else:
            yield value


def _lower(value: Mapping[str, Any]) -> dict[str, Any]:
    return {key.lower().strip().removeprefix("contender "): item for key, item in value.items()}


def _fields(answer: Mapping[str, Any], key: str) -> dict[str, Any]:
    if not isinstance(value := answer.get(key.lower()), dict):
        raise MalformedReply(f"it has no object for {key}")
    return _lower(value)


def _points(value: object, what: str) -> float:
    value = float(value) if isinstance(value, str) and _NUMBER.fullmatch(value) else value
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise MalformedReply(f"{what} is not given as a number")
    if not 0 <= value <= MAX_POINTS:
        raise MalformedReply(f"{what} is not between 0 and {MAX_POINTS}")
    return float(value)


def _text(value: object, limit: int = _MAX_COMMENT_CHARS) -> str:
    # JSON can spell half a surrogate pair, which cannot be sealed.
    return value[:limit].encode(errors="replace").decode() if isinstance(value, str) else ""

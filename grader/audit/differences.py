"""How two JSON values, or two verdicts, differ."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from worldseal.grader.verdict import Verdict

ABSENT = "absent"
_PASSED = {True: "passed", False: "failed", None: "not measured"}
_POINTS = ("total", "max", "earned", "points")


@dataclass(frozen=True)
class Difference:
    """One value, as it was and as it is."""

    what: str
    old: str
    new: str

    def __str__(self) -> str:
        return f"{self.what}: {self.old} -> {self.new}"


@dataclass(frozen=True)
class Mismatch:
    """A sealed value that does not follow from the rest of the snapshot."""

    path: str
    trial: str | None
    what: str
    sealed: str
    recomputed: str


def between(old: Mapping[str, str], new: Mapping[str, str]) -> list[Difference]:
    """The differences between two sets of named values."""
    pairs = ((what, old.get(what, ABSENT), new.get(what, ABSENT)) for what in {**old, **new})
    return [Difference(*pair) for pair in pairs if pair[1] != pair[2]]


def in_json(old: Any, new: Any) -> list[Difference]:
    """Each value that differs, by its path. Objects in a list go by their ids, not their places."""
    return between(*({path: _json(v) for path, v in leaves(side)} for side in (old, new)))


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Every plain value in a JSON value, with a path that no other has."""
    if isinstance(value, list | tuple) and any(
        isinstance(element, dict | list) for element in value
    ):
        ids = [
            isinstance(element, dict) and element.get("id", element.get("name"))
            for element in value
        ]
        named = all(isinstance(element, str) for element in ids) and len(set(ids)) == len(ids)
        value = dict(zip(ids if named else map(str, range(len(value))), value, strict=True))
    if not (value and isinstance(value, dict)):
        yield path, value
        return
    for key, inner in value.items():
        step = _json(key) if not key or "." in key or '"' in key else key
        yield from leaves(inner, f"{path}.{step}" if path else step)


def decisions(verdict: Verdict) -> dict[str, str]:
    """What a verdict decides, without its wording, its measurements and its score."""
    checks = {
        f"check {check.id}": _PASSED[check.passed] + ("" if check.required else " (not required)")
        for check in verdict.checks
    }
    violation = {"violation": verdict.violation} if verdict.violation else {}
    return {"status": verdict.status, **violation, **checks}


def scores(verdict: Verdict) -> dict[str, str]:
    """The points and maxima of a verdict's score, of its parts and of their items."""
    found = {}
    for path, value in leaves(verdict.model_dump(mode="json")["score"], "score"):
        *within, last = path.split(".")
        if isinstance(value, int | float) and (last in _POINTS or within[-1:] == ["parts"]):
            found[path] = _json(value)
    return found


def in_verdicts(old: Verdict, new: Verdict) -> list[Difference]:
    """Each flipped verdict and each moved score."""
    return between(decisions(old) | scores(old), decisions(new) | scores(new))


def _json(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return json.dumps(int(value) if whole else value, ensure_ascii=False)

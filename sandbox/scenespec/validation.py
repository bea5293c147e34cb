"""Whether a document is a SceneSpec: its shape, then its references, timing and size.

The later rules read the raw document and pass over whatever is misshapen, so that one wrong value
hides no other error.
"""

import math
from collections.abc import Iterator
from typing import Any

from worldseal.sandbox import json_document
from worldseal.sandbox.flaws import Flaw, Invalid, conform, flaw, shown
from worldseal.sandbox.scenespec.model import MAX_OBJECTS, SceneSpec

MAX_ANCESTORS = 16
MAX_TRACKS = 5000

_Place = tuple[str | int, ...]
_Entry = dict[str, Any]
_SLACK_S = 1e-6  # 0.1 + 0.2 does fit in 0.3
_FOR_LIGHTS = ("move", "follow", "orbit", "color", "light")


def read_spec(data: bytes) -> SceneSpec:
    """The spec in a reply. Raises Invalid with every flaw at once."""
    document = json_document.parse(data)
    flaws = list(_Rules(document).flaws()) if isinstance(document, dict) else []
    try:
        spec = conform(SceneSpec, document)
    except Invalid as error:
        raise Invalid([*error.flaws, *flaws]) from error
    if flaws:
        raise Invalid(flaws)
    return spec


def _entries(owner: _Entry, key: str, place: _Place = ()) -> list[tuple[_Place, _Entry]]:
    listed = owner.get(key)
    items = enumerate(listed) if isinstance(listed, list) else ()
    return [((*place, key, index), item) for index, item in items if isinstance(item, dict)]


def _number(value: object) -> float | None:
    return value if isinstance(value, int | float) and not isinstance(value, bool) else None


def _copies(array: object) -> int | None:
    """How many objects an array makes, or None if it does not say."""
    stated = array.get("counts", [array.get("count")]) if isinstance(array, dict) else None
    if not isinstance(stated, list) or not 0 < len(stated) <= 3:
        return None
    counts = [int(_number(count) or 0) for count in stated]
    return math.prod(counts) if all(0 < count <= MAX_OBJECTS for count in counts) else None


class _Rules:
    def __init__(self, document: _Entry) -> None:
        self._document = document
        self._objects = _entries(document, "objects")
        self._lights: set[str] = set()
        self._owners: dict[str, _Entry] = {}  # every object and copy, by id
        self._arrays: dict[str, int] = {}
        self._unsized: set[str] = set()  # arrays whose copies cannot be listed

    def flaws(self) -> Iterator[Flaw]:
        yield from self._names()
        yield from self._links()
        yield from self._timeline()
        camera = self._document.get("camera")
        if isinstance(camera, dict) and camera.get("position", ()) == camera.get("target", [0] * 3):
            found = shown(camera["position"])
            yield flaw("wrong-value", ("camera", "position"), "a place off its target", found)

    def _names(self) -> Iterator[Flaw]:
        for key in ("materials", "timeline"):
            seen: set[str] = set()
            for place, entry in _entries(self._document, key):
                yield from _claim(seen, place, [entry.get("id")])
        for place, light in _entries(self._document, "lights"):
            yield from _claim(self._lights, place, [light.get("id")])
        taken, total = set(self._lights), 0
        for place, entry in self._objects:
            name, copies = entry.get("id"), _copies(entry.get("array"))
            total += copies or 1
            if not isinstance(name, str):
                continue
            made = [name]
            if entry.get("array") is not None:
                self._arrays[name] = copies or 1
                made = [f"{name}-{i}" for i in range(copies or 0)] if total <= MAX_OBJECTS else []
                if not made:
                    self._unsized.add(name)
            yield from _claim(taken, place, list(dict.fromkeys([name, *made])))
            self._owners |= dict.fromkeys(made, entry)
        if total > MAX_OBJECTS >= len(self._objects):
            expected = f"at most {MAX_OBJECTS} objects once arrays are expanded"
            yield flaw("wrong-value", ("objects",), expected, str(total))

    def _is_object(self, name: str) -> bool:
        return name in self._owners or name.rpartition("-")[0] in self._unsized

    def _links(self) -> Iterator[Flaw]:
        materials = {str(entry.get("id")) for _, entry in _entries(self._document, "materials")}
        for place, entry in self._objects:
            if isinstance(name := entry.get("material"), str) and name not in materials:
                yield _dangling((*place, "material"), "the id of a material", name)
            for key in ("parent", "aim"):
                if not isinstance(name := entry.get(key), str):
                    continue
                line = self._lineage(name)
                if not self._is_object(name):
                    copy = f", such as {name}-0" if name in self._arrays else ""
                    yield _dangling((*place, key), f"the id of one object{copy}", name)
                elif any(one is entry for one in line):
                    expected = "an object other than itself or its descendants (no cycle)"
                    yield flaw("wrong-value", (*place, key), expected, shown(name))
                elif key == "parent" and len(line) > MAX_ANCESTORS:
                    expected = f"a chain of at most {MAX_ANCESTORS} parents"
                    yield flaw("wrong-value", (*place, key), expected, "a longer one")

    def _lineage(self, name: object) -> list[_Entry]:
        """An object and its ancestors, up to one past the limit."""
        line: list[_Entry] = []
        while isinstance(name, str) and name in self._owners and len(line) <= MAX_ANCESTORS:
            line.append(self._owners[name])
            name = line[-1].get("parent")
        return line

    def _timeline(self) -> Iterator[Flaw]:
        tracks = 0
        for within, phase in _entries(self._document, "timeline"):
            for place, action in _entries(phase, "actions", within):
                listed = action.get("targets")
                count = 0
                for index, name in enumerate(listed if isinstance(listed, list) else ()):
                    if isinstance(name, str):
                        count += self._arrays.get(name, 1)
                        yield from self._target((*place, "targets", index), name, action)
                tracks += count
                yield from _overrun(place, action, max(1, count), _number(phase.get("duration")))
        if tracks > MAX_TRACKS:
            expected = f"at most {MAX_TRACKS} targets over all actions, once arrays are expanded"
            yield flaw("wrong-value", ("timeline",), expected, str(tracks))

    def _target(self, place: _Place, name: str, action: _Entry) -> Iterator[Flaw]:
        if name in self._arrays or self._is_object(name):
            return
        if name not in self._lights:
            yield _dangling(place, "the id of an object, an array or a light", name)
        elif action.get("type") not in _FOR_LIGHTS:
            expected = f"an object, since a light takes only {', '.join(_FOR_LIGHTS)}"
            yield flaw("wrong-value", place, expected, shown(name))


def _claim(taken: set[str], place: _Place, names: list[Any]) -> Iterator[Flaw]:
    if clash := [name for name in names if isinstance(name, str) and name in taken]:
        yield flaw("wrong-value", (*place, "id"), "an id that is not yet used", shown(clash[0]))
    taken.update(name for name in names if isinstance(name, str))


def _dangling(place: _Place, expected: str, name: str) -> Flaw:
    return flaw("dangling-reference", place, expected, shown(name))


def _overrun(place: _Place, action: _Entry, targets: int, duration: float | None) -> Iterator[Flaw]:
    offset, span, stagger = (_number(action.get(key)) or 0 for key in ("offset", "span", "stagger"))
    lag = stagger * (targets - 1)
    if duration is not None and offset + lag + span > duration + _SLACK_S:
        parts = f"offset {offset:g}" + (f" + stagger {lag:g}" if lag else "") + f" + span {span:g}"
        expected = f"an end within the phase's {duration:g} s"
        yield flaw("timing", place, expected, f"{parts} = {offset + lag + span:g} s")

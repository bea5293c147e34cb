"""The scripts that run in every frame and worker before the submission's own."""

import json
from functools import cache
from importlib.resources import files

SOURCE_URL = "worldseal://page-scripts"
_PROBES = "worldseal.sandbox.probes"

# Taken before the page runs, which may well declare a `Map` or a `URL` of its own.
_BUILT_INS = (
    "AbortController, Boolean, DOMException, Error, ErrorEvent, Event, EventTarget, Float32Array, "
    "Float64Array, Int32Array, JSON, Map, Math, MessageEvent, NodeFilter, Number, Object, Promise, "
    "RangeError, Reflect, Set, String, Uint8Array, URL, WeakMap, WeakSet, btoa"
)


@cache
def _sources(probes: frozenset[str]) -> str:
    """The scripts of this folder, then those that all probes share, then these probes' own."""
    folders = [files(__name__), files(_PROBES) / "scripts"]
    folders += [files(f"{_PROBES}.{name}") for name in sorted(probes)]
    found = (file for folder in folders for file in sorted(folder.iterdir(), key=str))
    return "\n".join(file.read_text("utf-8") for file in found if file.name.endswith(".js"))


def bundle(controls: str, settings: dict[str, object], probes: frozenset[str]) -> str:
    """One script that binds the grader's controls to the name `controls`.

    A top-level `const` is no property of the window, so a page cannot list it; it would have to
    guess the name, which is random.
    """
    opening = f'"use strict"; const {{{_BUILT_INS}}} = globalThis;'
    body = f"{opening}\n{_sources(probes)}\nreturn install({json.dumps(settings)});"
    return f"const {controls} = (() => {{{body}}})();\n//# sourceURL={SOURCE_URL}"

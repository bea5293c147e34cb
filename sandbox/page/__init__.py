"""The scripts that run in every frame and worker before the submission's own."""

import json
from functools import cache
from importlib.resources import files

SOURCE_URL = "worldseal://page-scripts"

# Taken before the page runs, which may well declare a `Map` or a `URL` of its own.
_BUILT_INS = (
    "AbortController, Boolean, DOMException, Error, ErrorEvent, Event, EventTarget, Float32Array, "
    "Float64Array, Int32Array, JSON, Map, Math, MessageEvent, NodeFilter, Number, Object, Promise, "
    "RangeError, Reflect, Set, String, Uint8Array, URL, WeakMap, WeakSet, btoa"
)


@cache
def _sources() -> str:
    scripts = sorted(files(__name__).iterdir(), key=lambda script: script.name)
    names = (script for script in scripts if script.name.endswith(".js"))
    return "\n".join(script.read_text(encoding="utf-8") for script in names)


def bundle(controls: str, settings: dict[str, object]) -> str:
    """One script that binds the grader's controls to the name `controls`.

    A top-level `const` is no property of the window, so a page cannot list it; it would have to
    guess the name, which is random.
    """
    opening = f'"use strict"; const {{{_BUILT_INS}}} = globalThis;'
    body = f"{opening}\n{_sources()}\nreturn install({json.dumps(settings)});"
    return f"const {controls} = (() => {{{body}}})();\n//# sourceURL={SOURCE_URL}"

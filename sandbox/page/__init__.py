"""The scripts that run in every frame and worker before the submission's own."""

import json
import re
from functools import cache
from importlib.resources import files

SOURCE_URL = "worldseal://page-scripts"
_PROBES = "worldseal.sandbox.probes"

# What may be a global in our scripts. Each is taken before the page runs, which may well declare
# a `Map` or a `URL` of its own; a word that is no global does no harm.
_GLOBAL = re.compile(r"(?<![.\w])(?:[A-Z]\w*[a-z]\w*|JSON|URL|btoa|getComputedStyle)\b")
_PROPERTY = re.compile(r"\.([A-Za-z]\w*)")
_COMMENT = re.compile(r"^\s*(?://|/\*|\*).*$", re.M)


@cache
def _sources(probes: frozenset[str]) -> str:
    """The scripts of this folder, then those that all probes share, then these probes' own."""
    folders = [files(__name__), files(_PROBES) / "scripts"]
    folders += [files(f"{_PROBES}.{name}") for name in sorted(probes)]
    found = (file for folder in folders for file in sorted(folder.iterdir(), key=str))
    return "\n".join(file.read_text("utf-8") for file in found if file.name.endswith(".js"))


@cache
def _names(pattern: re.Pattern[str], probes: frozenset[str]) -> list[str]:
    return sorted(set(pattern.findall(_COMMENT.sub("", _sources(probes)))))


def bundle(controls: str, settings: dict[str, object], probes: frozenset[str]) -> str:
    """One script that binds to the name `controls` the function that calls our controls.

    A top-level `const` is no property of the window, so a page cannot list it; it would have to
    guess the name, which is random.
    """
    taken = ", ".join(_names(_GLOBAL, probes))
    settings = {**settings, "usedNames": _names(_PROPERTY, probes)}
    opening = f'"use strict"; const {{{taken}}} = privateGlobals();'
    body = f"{opening}\n{_sources(probes)}\nreturn install({json.dumps(settings)});"
    return f"const {controls} = (() => {{{body}}})();\n//# sourceURL={SOURCE_URL}"

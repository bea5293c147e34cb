"""The verifier's identity: a version, and a digest over all that can change a verdict or score.

A new file is covered unless it is left out here by name, so none can be forgotten.
"""

from collections.abc import Iterator
from functools import cache
from importlib.metadata import entry_points, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import cv2

from worldseal import checks, grader, packs, sandbox
from worldseal.snapshots import canonical, digest

# These print, ask models, or read what is already sealed.
_NOT_DECIDING = tuple(
    f"grader/{name}"
    for name in (
        *("audit/", "cli/", "judges/", "lanes/", "report/", "runs/", "service/"),
        *(
            "doctor.py",
            "inspect_tasks.py",
            "pack_check.py",
            "statistics/wording.py",
            "worldbench.py",
        ),
    )
)
# Digests of these tell a reader where two verifiers differ.
_PARTS: dict[str, str | tuple[str, ...]] = {
    "checks": "checks/",
    "page_scripts": ("sandbox/page/", "sandbox/probes/"),
    "runtime": "sandbox/scenespec/",
    "plugins": "plugins/",
}
# Never run, or left behind by tools: an installed copy and a checkout must agree.
_INERT = (".pyc", ".d.ts", "py.typed", ".md", ".orig", ".rej", ".bak", "~", "#")


@cache
def identity() -> dict[str, str]:
    """The installed verifier's `version` and `digest`."""
    return {"version": version("worldseal"), "digest": _digest_of("")}


def describe() -> dict[str, Any]:
    """Its identity, digests of its parts (`capture` collects evidence), and its libraries."""
    libraries = {name: _version(name) for name in ("numpy", "scipy", "scikit-image", "pydantic")}
    libraries["opencv"] = cv2.__version__
    parts = {name: _digest_of(prefix) for name, prefix in _PARTS.items()}
    return {**identity(), "capture": _digest_of("sandbox/"), "parts": parts, "libraries": libraries}


@cache
def _version(library: str) -> str:
    return version(library)


def _digest_of(prefix: str | tuple[str, ...]) -> str:
    return digest(canonical({n: hash_ for n, hash_ in covered().items() if n.startswith(prefix)}))


@cache
def covered() -> dict[str, str]:
    """The hash of each file under the digest."""
    files = dict(_plugins())
    for package in (checks, grader, packs, sandbox):
        folder = Path(str(package.__file__)).parent
        for path in folder.rglob("*"):
            name = path.relative_to(folder.parent).as_posix()
            inert = name.endswith(_INERT) or "/." in name or "/__pycache__/" in name
            # A pack's own files are under the pack's digest.
            data = package is packs and path.suffix != ".py"
            if path.is_file() and not (inert or data or name.startswith(_NOT_DECIDING)):
                files[name] = path
    return {name: digest(path.read_bytes()) for name, path in files.items()}


def _plugins() -> Iterator[tuple[str, Path]]:
    """The source of every installed package that adds a check or a generator."""
    points = entry_points()
    groups = (group for group in points.groups if group.startswith("worldseal."))
    tops = {point.module.partition(".")[0] for g in groups for point in points.select(group=g)}
    for top in tops - {"worldseal"}:
        if (spec := find_spec(top)) is None:
            continue
        if spec.submodule_search_locations is None:
            yield f"plugins/{top}", Path(str(spec.origin))
        for folder in map(Path, spec.submodule_search_locations or ()):
            for path in folder.rglob("*.py"):
                yield f"plugins/{top}/{path.relative_to(folder).as_posix()}", path

"""The verifier's identity: a version, and a digest over all that can change a verdict."""

from functools import cache
from importlib.metadata import version
from pathlib import Path

from worldseal import checks, sandbox
from worldseal.snapshots import canonical, digest

_SUFFIXES = (".py", ".js", ".html")


@cache
def identity() -> dict[str, str]:
    """The installed verifier's `version` and `digest`."""
    files = {"grader/verdict.py": Path(__file__).with_name("verdict.py")}
    for package in (checks, sandbox):
        folder = Path(str(package.__file__)).parent
        found = (path for path in folder.rglob("*") if path.suffix in _SUFFIXES)
        files |= {path.relative_to(folder.parent).as_posix(): path for path in found}
    hashes = {name: digest(path.read_bytes()) for name, path in files.items()}
    return {"version": version("worldseal"), "digest": digest(canonical(hashes))}

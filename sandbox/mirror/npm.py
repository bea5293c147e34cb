"""The user's own npm client, which brings their registry, proxy and integrity checks."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from worldseal.sandbox.errors import InfrastructureError, Unavailable

_TIMEOUT_S = 300


def versions(name: str) -> dict[str, Any]:
    """A package's `versions` and `dist-tags`."""
    with tempfile.TemporaryDirectory() as folder:
        output = _run(["view", name, "versions", "dist-tags", "--json"], folder)
    try:
        listing = json.loads(output)
        listing = listing[0] if isinstance(listing, list) else listing
        found = listing["versions"]
        return {
            "versions": [found] if isinstance(found, str) else list(found),
            "dist-tags": dict(listing["dist-tags"]),
        }
    except (ValueError, LookupError, TypeError) as error:
        raise InfrastructureError(f"npm listed no versions of {name}") from error


def pack(name: str, version: str) -> bytes:
    """A package's tarball. None of its scripts is run."""
    with tempfile.TemporaryDirectory() as folder:
        _run(["pack", "--ignore-scripts", f"{name}@{version}"], folder)
        for tarball in Path(folder).glob("*.tgz"):
            return tarball.read_bytes()
    raise InfrastructureError(f"npm wrote no tarball for {name}@{version}")


def _environment(folder: str) -> dict[str, str] | None:
    """npm needs a home and a cache. A user who has neither gets this temporary folder."""
    if os.access(os.path.expanduser("~"), os.W_OK):  # noqa: PTH111 - there may be none
        return None
    return {"HOME": folder, "npm_config_cache": f"{folder}/cache", **os.environ}


def _run(arguments: list[str], folder: str) -> str:
    npm = shutil.which("npm")
    if npm is None:
        raise Unavailable(
            "npm is needed to fetch a library that is not in the mirror yet; "
            "run `apt-get install npm`"
        )
    quiet = ["--loglevel=error", "--no-update-notifier", "--fetch-retries=0"]
    try:
        done = subprocess.run(
            [npm, *arguments, *quiet],
            cwd=folder,
            env=_environment(folder),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_TIMEOUT_S,
            start_new_session=True,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise InfrastructureError(f"`npm {' '.join(arguments)}` timed out") from error
    if done.returncode != 0:
        # Only the code is kept: the rest names the registry and may quote its credentials.
        codes = [line.split()[-1] for line in done.stderr.splitlines() if " code " in line]
        raise InfrastructureError(
            f"`npm {' '.join(arguments)}` failed ({codes[0] if codes else done.returncode}); "
            "where the registry can be reached, `worldseal mirror PATH` fills the cache ahead"
        )
    return done.stdout

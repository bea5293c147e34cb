"""Finds evidence that an earlier grading sealed, so that an unchanged page need not run again.

A store may hold other people's snapshots, which are untrusted. So the index lives in the user's
cache and lists only trials that this user's own gradings sealed, and each is hashed before use.
"""

import contextlib
import json
import os
import tempfile
from pathlib import Path

from platformdirs import user_cache_path

from worldseal.grader import verifier
from worldseal.sandbox.evidence import Environment, Evidence, Limits
from worldseal.sandbox.shots import Shots
from worldseal.snapshots import SnapshotError, canonical, digest, manifest


class Shelf:
    """The evidence in one store. With `fresh` nothing is taken, but what is sealed is noted."""

    def __init__(self, store: Path, *, fresh: bool) -> None:
        self._store = store.resolve()
        self._index = user_cache_path("worldseal") / "evidence"
        self._fresh = fresh
        self._noted: dict[str, str] = {}

    def key(
        self,
        page: bytes,
        seed: str,
        shots: Shots,
        limits: Limits,
        sandbox: str,
        environment: Environment | None,
    ) -> str:
        """A hash of all that the evidence depends on. Checks and rubrics are no part of it."""
        collector = verifier.describe()
        parts = [digest(page), seed, sandbox, collector["capture"], collector["libraries"]]
        parts += [part and part.model_dump(mode="json") for part in (shots, limits, environment)]
        return digest(os.fsencode(self._store) + canonical(parts))

    def take(self, key: str) -> tuple[str, Evidence] | None:
        """The trial's id and its evidence, unless it is gone or damaged."""
        if self._fresh:
            return None
        try:
            folder = self._store / (self._index / key).read_text()
            listing = (folder / manifest.NAME).read_bytes()
            if digest(listing) != folder.name:
                return None
            hashes = manifest.parse(listing)
            files = {name: (folder / name).read_bytes() for name in hashes}
            if any(digest(data) != hashes[name] for name, data in files.items()):
                return None
            pictures = {name: data for name, data in files.items() if name.endswith(".png")}
            return folder.name, Evidence(**json.loads(files["evidence.json"]), pictures=pictures)
        except (OSError, ValueError, KeyError, SnapshotError):
            return None

    def note(self, key: str, trial_folder: str) -> None:
        """This trial of the snapshot in the making holds the evidence for the key."""
        self._noted[key] = trial_folder

    def commit(self, snapshot: Path) -> None:
        """Index what was noted. A cache that cannot be written costs only time."""
        with contextlib.suppress(OSError):
            self._index.mkdir(parents=True, exist_ok=True)
            for key, trial_folder in self._noted.items():
                with tempfile.NamedTemporaryFile("w", dir=self._index, delete=False) as file:
                    file.write(f"{snapshot.name}/{trial_folder}")
                Path(file.name).replace(self._index / key)

"""Finds evidence that an earlier grading sealed, so that an unchanged page need not run again.

A store may hold other people's snapshots, which are untrusted. So the index lives in the user's
cache and lists only trials that this user's own gradings sealed, and each is hashed before use.
"""

import contextlib
import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from worldseal.grader import verifier
from worldseal.grader.engine.trial import TrialRequest
from worldseal.grader.records import TrialFiles
from worldseal.sandbox.evidence import Environment, Evidence
from worldseal.sandbox.machine import cache_folder
from worldseal.snapshots import SnapshotError, canonical, digest, manifest


def evidence_key(
    request: TrialRequest, data: bytes, sandbox: str, environment: Environment | None
) -> str:
    """A hash of all that the evidence depends on. Checks and rubrics are no part of it."""
    code, pack = verifier.describe(), request.pack.manifest
    parts = [digest(data), request.seed, pack.kind, sandbox, code["capture"], code["libraries"]]
    settings = (request.instance.task.shots, pack.limits, environment)
    return digest(canonical(parts + [part and part.model_dump(mode="json") for part in settings]))


class EvidenceCache:
    """The evidence in one store, and in the trials of a `baseline`, by their ids.

    With `fresh` nothing is found, but what is sealed is still listed.
    """

    def __init__(self, store: Path, *, fresh: bool) -> None:
        self.baseline: Mapping[str, TrialFiles] = {}
        self._store, self._fresh = store.resolve(), fresh
        # <key>/<hash of a store's path> holds the trial's folder in that store.
        self._index = cache_folder() / "evidence"
        self._store_name = digest(os.fsencode(self._store))

    def find(self, key: str) -> tuple[str, Evidence] | None:
        """The earlier trial's id and its evidence, unless it is gone or damaged."""
        for trial_id, trial in () if self._fresh else self._candidates(key):
            if trial.id == trial_id and (evidence := trial.evidence):
                return trial_id, evidence
        return None

    def add(self, key: str, folder: str) -> None:
        """List a sealed trial, by its folder in the store. If that fails, it costs only time."""
        with contextlib.suppress(OSError):
            (self._index / key).mkdir(parents=True, exist_ok=True)
            (self._index / key / self._store_name).write_text(folder)

    def _candidates(self, key: str) -> Iterator[tuple[str, TrialFiles]]:
        for listing in (self._index / key).glob("*"):
            with contextlib.suppress(OSError, ValueError, SnapshotError):
                folder = self._store / listing.read_text()
                if folder.name in self.baseline:
                    yield folder.name, self.baseline[folder.name]
                elif listing.name == self._store_name:
                    names = manifest.parse((folder / manifest.NAME).read_bytes())
                    yield folder.name, TrialFiles({n: (folder / n).read_bytes() for n in names})

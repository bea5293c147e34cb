"""Sealing a Grader's results, with the record of where they were graded."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from worldseal.grader import heap
from worldseal.grader.engine.evidence_cache import EvidenceCache
from worldseal.grader.engine.executor import TrialExecutor
from worldseal.grader.engine.trial import TrialResult
from worldseal.grader.kinds import kind_of
from worldseal.grader.records import GradingWriter, RowKey, Settings, read_grading, scope_of
from worldseal.grader.results import Generation, Grading
from worldseal.grader.seeds import SeedSet
from worldseal.packs import Pack
from worldseal.snapshots import Snapshot, layout


class GradingDraft(GradingWriter):
    """Writes each result as it is added, and lists its evidence in the cache once it is sealed."""

    def __init__(
        self,
        store: Path,
        packs: Sequence[Pack],
        executor: TrialExecutor,
        cache: EvidenceCache,
        settings: Mapping[str, Any],
    ) -> None:
        super().__init__(store)
        self._packs, self._executor, self._cache, self._settings = packs, executor, cache, settings
        self._evidence_folders: dict[str, str] = {}

    def add(
        self,
        row: RowKey,
        result: TrialResult,
        generation: Generation | None = None,
        order: int | None = None,
    ) -> None:
        """Write a result. Rows and trials are listed by `order`, or as they were added."""
        trial_id = self.add_trial(row, result.files, result.attempts, generation, order=order)
        if result.evidence_key:
            self._evidence_folders[result.evidence_key] = layout.trial_folder(row.entry, trial_id)

    def finish(
        self,
        asked: Mapping[str, Any],
        *,
        parent: str | None = None,
        seeds: SeedSet | None = None,
        held_out: Mapping[str, bool] | None = None,
    ) -> Grading:
        """Seal, and read the results back. `asked` are the caller's fields of `Settings`.

        `held_out` says, by a pack's name, whether `seeds` drew its tasks; by default they did.
        """
        heap.give_back()
        settings = Settings.model_validate({**asked, **self._settings})
        packs = {pack.manifest.name: pack for pack in self._packs}
        held_out = dict.fromkeys(packs, seeds is not None) if held_out is None else held_out
        folder = self.seal(
            self._packs,
            settings,
            self._executor.describe(),
            self._executor.environment,
            parent=parent,
            seeds=seeds,
            scopes=[scope_of(pack, settings, held_out.get(n, False)) for n, pack in packs.items()],
            runtimes={name: kind_of(pack).runtime() for name, pack in packs.items()},
        )
        for key, trial in self._evidence_folders.items():
            self._cache.add(key, f"{folder.name}/{trial}")
        return read_grading(Snapshot.unverified(folder))

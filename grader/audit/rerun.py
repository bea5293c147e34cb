"""Running sealed submissions again, to replay them or to seal a new baseline."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from worldseal.grader.audit import open_snapshot, packs, sealed
from worldseal.grader.audit.commitment import SEEDS
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.sealed import Key, SealedTrial
from worldseal.grader.errors import UsageError
from worldseal.grader.pipeline import Item, grade_items
from worldseal.grader.redeciding import submission_of
from worldseal.grader.results import Grading
from worldseal.grader.seeds import SeedSet, parse_seeds
from worldseal.packs import Pack
from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.isolation import Kind
from worldseal.sandbox.mirror import PinnedMirror
from worldseal.snapshots import Snapshot, SnapshotError

_REQUESTS = TypeAdapter(list[Request])


@dataclass(frozen=True)
class Machine:
    """Where trials run again. It is the caller's choice alone, and never a snapshot's."""

    sandbox: Kind = "auto"
    rasteriser: Rasteriser = "llvmpipe"
    jobs: int | None = None
    progress: Callable[[str], None] = lambda _: None


def regrade(
    snapshot: str | Path,
    *,
    pack: packs.Given = None,
    machine: Machine | None = None,
    store: str | Path | None = None,
) -> Grading:
    """Run every submission again as installed, and seal a snapshot whose parent is this one."""
    grading = open_snapshot(snapshot, store=store)
    opened, trials = grading.files, sealed.sealed_trials(grading)
    held_out = bool(grading.header.get("seed_commitment"))
    lacking = [part for part in opened.withheld if part.startswith("entries/")]
    if lacking or (held_out and "operator" in opened.withheld):
        parts = ", ".join(lacking or ["operator"])
        raise UsageError(f"a new baseline needs the whole snapshot, and {parts} is withheld")
    own = packs.load(pack)
    current = packs.as_now(opened, own)
    packs.refuse_unused(own, current)
    packs.refuse_loose_limits(current, own)
    seeds = parse_seeds(opened.read(SEEDS)) if held_out else None
    (only,) = current.values()
    return _grade(opened, trials, only, machine or Machine(), store, False, opened.id, seeds)


@contextlib.contextmanager
def run_again(
    snapshot: Snapshot, trials: Sequence[SealedTrial], by: Packs, machine: Machine, *, exact: bool
) -> Iterator[dict[Key, SealedTrial]]:
    """The trials as they come out here, in snapshots that last as long as the block.

    Libraries are the sealed versions; if `exact`, they must be the sealed bytes too.
    """
    once = {trial.key: trial for trial in trials}.values()
    found: dict[Key, SealedTrial] = {}
    with tempfile.TemporaryDirectory(prefix="worldseal-") as scratch:
        for name in dict.fromkeys(trial.pack for trial in once):
            own = [trial for trial in once if trial.pack == name]
            again = _grade(snapshot, own, by[name], machine, Path(scratch, "store"), exact)
            if any(row.status == "cancelled" for row in again.results):
                raise KeyboardInterrupt
            found |= {trial.key: trial for trial in sealed.sealed_trials(again)}
        yield found


def _grade(
    snapshot: Snapshot,
    trials: Sequence[SealedTrial],
    pack: Pack,
    machine: Machine,
    store: str | Path | None,
    exact: bool,
    parent: str | None = None,
    seeds: SeedSet | None = None,
) -> Grading:
    submissions = _submissions(snapshot, trials)
    items = [
        Item(
            name=one.row.submission,
            task=one.row.task,
            data=data,
            seed=one.trial.seed,
            task_seed=one.row.task_seed,
            source=one.row.source,
            rungs=one.key.rungs,
        )
        for one, data in zip(trials, submissions, strict=True)
    ]
    return grade_items(
        items,
        pack=pack,
        parent=parent,
        seeds=seeds,
        mirror=PinnedMirror(_requests(snapshot, trials), exact=exact),
        jobs=machine.jobs,
        sandbox=machine.sandbox,
        rasteriser=machine.rasteriser,
        store=store,
        progress=machine.progress,
    )


def _submissions(snapshot: Snapshot, trials: Sequence[SealedTrial]) -> Iterator[bytes | None]:
    """Each trial's bytes; None for a file that was too large to seal."""
    kept: dict[bytes | None, bytes | None] = {}
    for one in trials:
        folder = one.trial.folder
        names = (name for name in snapshot.names(folder) if name.startswith("submission."))
        data = submission_of({name: snapshot.read(f"{folder}/{name}") for name in names})
        if data is None and not one.decided:
            raise UsageError(f"{one.label} was never read, so it is not sealed; grade it again")
        yield kept.setdefault(data, data)


def _requests(snapshot: Snapshot, trials: Sequence[SealedTrial]) -> Iterator[Request]:
    for folder in (one.trial.folder for one in trials):
        if "evidence.json" in snapshot.names(folder):
            evidence = sealed.json_object(snapshot, f"{folder}/evidence.json")
            try:
                yield from _REQUESTS.validate_python(evidence.get("requests", []))
            except ValidationError as error:
                raise SnapshotError(f"{folder}/evidence.json has no list of requests") from error

"""Running sealed submissions again, and sealing what comes of it."""

import contextlib
import functools
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.sealed import Key, SealedTrial, sealed_trials
from worldseal.grader.engine.batch import for_each
from worldseal.grader.engine.grader import Grader
from worldseal.grader.engine.progress import BatchProgress
from worldseal.grader.engine.sealing import GradingDraft
from worldseal.grader.engine.trial import TrialRequest
from worldseal.grader.records import RowKey
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.isolation import Kind, Sandbox
from worldseal.sandbox.mirror import Mirror, PinnedMirror


@dataclass(frozen=True)
class KitParts:
    """What a replay kit supplies. `mirror` takes the sealed requests; a new kit has no `hash`."""

    sandbox: Sandbox
    mirror: Callable[[Iterable[Request]], Mirror]
    rasteriser: str
    hash: str | None = None


@dataclass(frozen=True)
class Machine:
    """Where trials run again. It is the caller's choice alone, and never a snapshot's.

    `kit` is a replay kit's file, or its parts once it is open. The default rasteriser is the
    kit's, else llvmpipe.
    """

    sandbox: Kind = "auto"
    rasteriser: Rasteriser | None = None
    jobs: int | None = None
    progress: Callable[[str], None] = lambda _: None
    kit: Path | KitParts | None = None


def sealed_requests(trials: Iterable[SealedTrial]) -> Iterator[Request]:
    """All that these trials' pages asked for."""
    for sealed in trials:
        if sealed.drawn and (evidence := sealed.record.evidence):
            yield from evidence.requests


@contextlib.contextmanager
def regraded(
    trials: Sequence[SealedTrial],
    packs: Packs,
    machine: Machine,
    store: str | Path | None,
    *,
    exact: bool,
    fresh: bool,
) -> Iterator[GradingDraft]:
    """A draft with these trials graded again, under the sealed seeds and library versions.

    If `exact`, the libraries must be the sealed bytes too. If it is interrupted, there is no draft.
    """
    kit, requests = machine.kit, sealed_requests(trials)
    assert not isinstance(kit, Path)
    mirror = kit.mirror(requests) if kit else PinnedMirror(requests, exact=exact)
    rasteriser = machine.rasteriser or (kit.rasteriser if kit else "llvmpipe")
    pose = functools.cache(lambda pack, task, seed: packs[pack].pose(task, seed))
    for sealed in trials:  # a task that is gone is reported before anything runs
        pose(sealed.pack, sealed.row.task, sealed.row.task_seed)

    def grade_one(order: int) -> None:
        sealed = trials[order]
        row, old, data = sealed.row, sealed.trial, sealed.record.submission
        instance = pose(sealed.pack, row.task, row.task_seed)
        request = TrialRequest(
            packs[sealed.pack], instance, data, old.seed, sealed.key.rungs, sealed.label
        )
        if data is not None or sealed.decided:
            result = grader.submit_request(request).result()
        else:  # its reply never came, or its file was never read
            result = request.not_run(old.fault, *old.attempts)
        key = RowKey(row.entry, row.submission, row.source, row.task, instance.seed, row.pack)
        draft.add(key, result, old.generation, order)

    with (
        Grader(
            list(packs.values()),
            jobs=machine.jobs,
            sandbox=machine.sandbox,
            rasteriser=cast(Rasteriser, rasteriser),  # the Grader refuses any other
            store=store,
            fresh=fresh,
            on_event=BatchProgress(machine.progress, len(trials)),
            mirror=mirror,
            kit_sandbox=kit.sandbox if kit else None,
        ) as grader,
        grader.draft() as draft,
    ):
        grader.cache.baseline = {sealed.trial.id: sealed.record for sealed in trials}
        machine.progress(f"trials: {len(trials)} under {', '.join(packs)}")
        for_each(grader, range(len(trials)), grade_one)
        yield draft


@contextlib.contextmanager
def run_again(
    trials: Sequence[SealedTrial], packs: Packs, machine: Machine, *, exact: bool
) -> Iterator[Mapping[Key, SealedTrial]]:
    """The trials as they come out here, in a snapshot that lasts as long as the block."""
    distinct = list({sealed.key: sealed for sealed in trials}.values())
    with tempfile.TemporaryDirectory(prefix="worldseal-") as scratch:
        store = Path(scratch, "store")
        with regraded(distinct, packs, machine, store, exact=exact, fresh=True) as draft:
            grading = draft.finish({})
        yield {sealed.key: sealed for sealed in sealed_trials(grading)}

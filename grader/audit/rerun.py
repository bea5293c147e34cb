"""Running sealed submissions again, and sealing what comes of it."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from worldseal.grader import records
from worldseal.grader.audit import sealed
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.sealed import Key, SealedTrial
from worldseal.grader.pipeline import check_options, default_jobs
from worldseal.grader.records import Done, Line
from worldseal.grader.redeciding import submission_of
from worldseal.grader.results import read_grading
from worldseal.grader.trial import Bench, Outcome, given_up
from worldseal.packs import Pack, Posed
from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.evidence import Request
from worldseal.sandbox.isolation import Kind
from worldseal.sandbox.mirror import PinnedMirror
from worldseal.snapshots import Draft, Snapshot, SnapshotError

_REQUESTS = TypeAdapter(list[Request])


@dataclass(frozen=True)
class Machine:
    """Where trials run again. It is the caller's choice alone, and never a snapshot's."""

    sandbox: Kind = "auto"
    rasteriser: Rasteriser = "llvmpipe"
    jobs: int | None = None
    progress: Callable[[str], None] = lambda _: None


class Rerun:
    """These trials, run under these packs with the sealed seeds and library versions.

    If `exact`, the libraries must be the sealed bytes too.
    """

    def __init__(
        self, trials: Sequence[SealedTrial], packs: Packs, machine: Machine, *, exact: bool
    ) -> None:
        check_options(1, machine.jobs, machine.sandbox, machine.rasteriser)
        mirror = PinnedMirror(_requests(trials), exact=exact)
        self.bench = Bench(machine.sandbox, machine.rasteriser, machine.progress, mirror)
        self._jobs = machine.jobs or min(map(default_jobs, packs.values()))
        self._trials, self._packs, self._say = trials, packs, machine.progress
        asked = dict.fromkeys((one.pack, one.row.task, one.row.task_seed) for one in trials)
        self._posed = {key: packs[key[0]].pose(*key[1:]) for key in asked}

    @property
    def settings(self) -> dict[str, object]:
        """What the configuration says of it."""
        return {
            "seeds": list(dict.fromkeys(one.trial.seed for one in self._trials)),
            "task_seeds": list(dict.fromkeys(p.seed for p in self._posed.values() if p.seed)),
            "jobs": self._jobs,
            "sandbox": self.bench.kind,
            "rasteriser": self.bench.rasteriser,
            "fresh": True,
        }

    def into(self, draft: Draft) -> list[Line]:
        """Run them all, and return their rows. If it is interrupted, nothing is to be sealed."""
        count = len(self._trials)
        self._say(f"trials: {count} under {', '.join(self._packs)}")
        finished = itertools.count(1)

        def run(one: SealedTrial) -> Done:
            outcome = self._outcome(one, self._packs[one.pack], self._pose(one))
            trial_id = draft.add_trial(one.row.entry, outcome.files)
            self._say(f"[{next(finished)}/{count}] {one.label}: {outcome.verdict.status}")
            was = one.trial
            return Done(trial_id, was.seed, outcome.verdict, outcome.attempts, was.generation)

        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                done = list(pool.map(run, self._trials))
            finally:
                self.bench.stop.set()
        rows: dict[int, tuple[SealedTrial, list[Done]]] = {}
        for one, now in zip(self._trials, done, strict=True):
            rows.setdefault(id(one.row), (one, []))[1].append(now)
        return [self._line(*each) for each in rows.values()]

    def _pose(self, one: SealedTrial) -> Posed:
        return self._posed[one.pack, one.row.task, one.row.task_seed]

    def _line(self, first: SealedTrial, trials: list[Done]) -> Line:
        row, seed = first.row, self._pose(first).seed
        return Line(
            row.entry, row.submission, row.source, row.task, trials, seed, row.lane, row.pack
        )

    def _outcome(self, one: SealedTrial, pack: Pack, posed: Posed) -> Outcome:
        folder, seed, rungs = one.trial.folder, one.trial.seed, one.key.rungs
        names = (name for name in one.snapshot.names(folder) if name.startswith("submission."))
        data = submission_of({name: one.snapshot.read(f"{folder}/{name}") for name in names})
        if data is not None or one.decided:
            return self.bench.run(pack, posed, data, seed, rungs=rungs)
        # Its reply never came, or its file was never read.
        outcome = given_up(pack, posed, None, seed, rungs, stopped=one.trial.fault is None)
        return replace(outcome, attempts=one.trial.attempts)


@contextlib.contextmanager
def run_again(
    trials: Sequence[SealedTrial], packs: Packs, machine: Machine, *, exact: bool
) -> Iterator[Mapping[Key, SealedTrial]]:
    """The trials as they come out here, in a snapshot that lasts as long as the block."""
    rerun = Rerun(list({one.key: one for one in trials}.values()), packs, machine, exact=exact)
    with tempfile.TemporaryDirectory(prefix="worldseal-") as scratch:
        with Draft(Path(scratch, "store")) as draft:
            lines = rerun.into(draft)
            folder = records.seal(draft, lines, [*packs.values()], rerun.bench, rerun.settings)
        yield {one.key: one for one in sealed.sealed_trials(read_grading(Snapshot(folder)))}


def _requests(trials: Sequence[SealedTrial]) -> Iterator[Request]:
    for snapshot, folder in ((one.snapshot, one.trial.folder) for one in trials if one.drawn):
        if "evidence.json" in snapshot.names(folder):
            evidence = sealed.json_object(snapshot, f"{folder}/evidence.json")
            try:
                yield from _REQUESTS.validate_python(evidence.get("requests", []))
            except ValidationError as error:
                raise SnapshotError(f"{folder}/evidence.json has no list of requests") from error

"""Running sealed submissions again, and sealing what comes of it."""

import contextlib
import itertools
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from worldseal.grader.audit import sealed
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.sealed import Key, SealedTrial
from worldseal.grader.pipeline import check_options, default_jobs
from worldseal.grader.records import GradingWriter, RowKey, Settings, TrialFiles, read_grading
from worldseal.grader.redeciding import submission_of
from worldseal.grader.trial import Bench, Outcome, given_up, runtimes_of
from worldseal.packs import Pack, TaskInstance
from worldseal.sandbox.browser.chromium import Rasteriser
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
            "jobs": self._jobs,
            "sandbox": self.bench.kind,
            "rasteriser": self.bench.rasteriser,
            "fresh": True,
        }

    def into(self, writer: GradingWriter) -> None:
        """Run them all. If it is interrupted, nothing is to be sealed."""
        count = len(self._trials)
        self._say(f"trials: {count} under {', '.join(self._packs)}")
        finished = itertools.count(1)

        def run(order: int, one: SealedTrial) -> None:
            row, posed = one.row, self._pose(one)
            outcome = self._outcome(one, self._packs[one.pack], posed)
            key = RowKey(row.entry, row.submission, row.source, row.task, posed.seed, row.pack)
            writer.add_trial(
                key, TrialFiles(outcome.files), outcome.attempts, one.trial.generation, order=order
            )
            self._say(f"[{next(finished)}/{count}] {one.label}: {outcome.verdict.status}")

        with ThreadPoolExecutor(self._jobs) as pool:
            try:
                list(pool.map(run, itertools.count(), self._trials))
            finally:
                self.bench.stop.set()

    def _pose(self, one: SealedTrial) -> TaskInstance:
        return self._posed[one.pack, one.row.task, one.row.task_seed]

    def _outcome(self, one: SealedTrial, pack: Pack, posed: TaskInstance) -> Outcome:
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
        with GradingWriter(Path(scratch, "store")) as writer:
            rerun.into(writer)
            graded, bench = [*packs.values()], rerun.bench
            folder = writer.seal(
                graded,
                Settings.model_validate(rerun.settings),
                bench.describe(),
                bench.environment,
                runtimes=runtimes_of(graded),
            )
        yield {one.key: one for one in sealed.sealed_trials(read_grading(Snapshot(folder)))}


def _requests(trials: Sequence[SealedTrial]) -> Iterator[Request]:
    for snapshot, folder in ((one.snapshot, one.trial.folder) for one in trials if one.drawn):
        if "evidence.json" in snapshot.names(folder):
            evidence = sealed.json_object(snapshot, f"{folder}/evidence.json")
            try:
                yield from _REQUESTS.validate_python(evidence.get("requests", []))
            except ValidationError as error:
                raise SnapshotError(f"{folder}/evidence.json has no list of requests") from error

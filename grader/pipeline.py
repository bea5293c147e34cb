"""The main job: submissions in, one sealed snapshot out."""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import psutil

from worldseal.grader import cluster, heap, submissions, subsets
from worldseal.grader.errors import UsageError
from worldseal.grader.records import GradingWriter, RowKey, Settings, TrialFiles, read_grading
from worldseal.grader.results import Grading
from worldseal.grader.reuse import Shelf
from worldseal.grader.seeds import SeedSet, parse_task_seed, read_seeds
from worldseal.grader.trial import Bench, Outcome, runtimes_of
from worldseal.packs import Pack, TaskInstance, load_pack
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind
from worldseal.sandbox.mirror import Mirror
from worldseal.snapshots import Snapshot, default_store

MAX_TRIALS = 1000
_DEFAULT_MAX_JOBS = 4


@dataclass(frozen=True)
class Item:
    """One trial to grade. Items that are equal in name, task, task seed and source make one row.

    `data` is the submission or its file, or None for one that was past the size limit. `rungs` are
    the part of a rubric to score.
    """

    name: str
    task: str
    data: bytes | Path | None
    seed: str = "1"
    task_seed: str | None = None
    source: str = ""
    rungs: tuple[str, ...] | None = None


def grade(
    paths: str | Path | Iterable[str | Path],
    *,
    pack: str | Path = "basic",
    task: str | None = None,
    task_seed: int | str | None = None,
    seeds: str | Path | None = None,
    seed: int = 1,
    trials: int = 1,
    jobs: int | None = None,
    sandbox: Kind = "auto",
    rasteriser: Rasteriser = "llvmpipe",
    store: str | Path | None = None,
    test: str | Iterable[str] | None = None,
    keep: str | Path | None = None,
    fresh: bool = False,
    scheduler: str | None = None,
    tls: str | Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Grading:
    """Grade the submissions at `paths`, seal a snapshot in the store, and return its results.

    The seeds are `seed`, `seed + 1` and so on. `progress` gets a line of text for each event, from
    any thread. KeyboardInterrupt seals what is done, with the rest `cancelled`. Raises UsageError
    or PackError before anything runs, and StoreError if the snapshot cannot be written.

    `test` names the rungs to score, and `keep` a snapshot that supplies the others. Evidence that
    this user sealed in this store for the same page and shots is reused, unless `fresh`.

    `task_seed` draws the numbers of every seeded task. With the held-out set in the file `seeds`,
    each submission's file name says which of its seeds it was written for.

    With `scheduler` the trials run on its workers; `tls` is the file with the cluster's key.
    """
    check_options(trials, jobs, sandbox, rasteriser)
    loaded = load_pack(pack)
    held_out = _held_out(loaded, seeds, task_seed)
    form = submissions.form_of(loaded.manifest.kind)
    found, problems = submissions.find([paths] if isinstance(paths, str | Path) else paths, form)
    work = submissions.assign(loaded, task, found)
    if not work:
        raise UsageError("\n".join(problems) or "no path was given")
    for problem in problems:
        progress(problem)

    page_seeds = [str(seed + number) for number in range(trials)]
    home = default_store() if store is None else Path(store)
    jobs = jobs or (default_jobs(loaded) if scheduler is None else cluster.JOBS)
    with cluster.open_bench([loaded], sandbox, rasteriser, progress, scheduler, tls) as bench:
        subset = subsets.choose(loaded, work, page_seeds, bench, test, keep, home)
        fixed = None if task_seed is None else parse_task_seed(task_seed)
        items = [
            Item(
                name,
                its_task.id,
                one.path,
                page_seed,
                held_out.seed_for(one.below[-1], one.source) if held_out else fixed,
                one.source,
                subset.rungs(name, its_task, page_seed),
            )
            for name, its_task, one in work
            for page_seed in page_seeds
        ]
        for item in items:
            if held_out and item.task_seed in item.name.split("/"):
                raise UsageError(
                    f"the name {item.name} would put a held-out seed in the result table; "
                    "name the file after that seed's number in the set"
                )
        job = _Job(loaded, bench, jobs, home, fresh, progress)
        settings: dict[str, object] = {"test": subset.tested, "task_ids": task and [task]}
        grading = job.grade(items, settings, subset.parent, held_out)
    return grading.model_copy(update={"problems": tuple(problems)})


def grade_items(
    items: Iterable[Item],
    *,
    pack: Pack | str | Path,
    parent: str | None = None,
    seeds: SeedSet | None = None,
    jobs: int | None = None,
    sandbox: Kind = "auto",
    rasteriser: Rasteriser = "llvmpipe",
    mirror: Mirror | None = None,
    store: str | Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Grading:
    """Grade these trials, each afresh, and seal a snapshot that names `parent`. See `grade`.

    With `seeds` the snapshot carries their commitment, and every task seed must be one of them.
    """
    check_options(1, jobs, sandbox, rasteriser)
    if not (items := list(items)):
        raise UsageError("there is nothing to grade")
    loaded = pack if isinstance(pack, Pack) else load_pack(pack)
    bench = Bench(sandbox, rasteriser, progress, mirror)
    home = default_store() if store is None else Path(store)
    job = _Job(loaded, bench, jobs or default_jobs(loaded), home, True, progress)
    return job.grade(items, {"test": None}, parent, seeds)


@dataclass(frozen=True)
class _Job:
    pack: Pack
    bench: Bench
    jobs: int
    store: Path
    fresh: bool
    progress: Callable[[str], None]

    def grade(
        self,
        items: Sequence[Item],
        settings: dict[str, object],
        parent: str | None,
        held_out: SeedSet | None,
    ) -> Grading:
        asked = dict.fromkeys((item.task, item.task_seed) for item in items)
        posed = {key: self.pack.pose(*key) for key in asked}
        drawn = list(dict.fromkeys(one.seed for one in posed.values() if one.seed))
        if held_out and (strays := set(drawn) - set(held_out.seeds)):
            raise UsageError(f"the task seed {min(strays)} is not in the committed set")
        side_by_side = min(self.jobs, len(items))
        self.progress(
            f"trials: {len(items)} under {self.pack.manifest.name}, up to {side_by_side} at a time"
        )
        settings = settings | {
            "jobs": self.jobs,
            "sandbox": self.bench.kind,
            "rasteriser": self.bench.rasteriser,
            "fresh": self.fresh,
        }
        shelf = Shelf(self.store, fresh=self.fresh)
        with GradingWriter(self.store) as writer:
            work = [(item, posed[item.task, item.task_seed]) for item in items]
            self._run_all(writer, shelf, work)
            heap.give_back()
            folder = writer.seal(
                [self.pack],
                Settings.model_validate(settings),
                self.bench.describe(),
                self.bench.environment,
                parent=parent,
                seeds=held_out,
                runtimes=runtimes_of([self.pack]),
            )
        shelf.commit(folder)
        return read_grading(Snapshot(folder))

    def _run_all(
        self, writer: GradingWriter, shelf: Shelf, work: list[tuple[Item, TaskInstance]]
    ) -> None:
        entries = {name: n for n, name in enumerate(dict.fromkeys(item.name for item, _ in work))}
        several_tasks = len({item.task for item, _ in work}) > 1
        several_seeds = len({item.seed for item, _ in work}) > 1
        finished = itertools.count(1)

        def run(order: int, item: Item, posed: TaskInstance) -> None:
            outcome = self.bench.run(
                self.pack, posed, item.data, item.seed, rungs=item.rungs, shelf=shelf
            )
            row = RowKey(entries[item.name], item.name, item.source, item.task, posed.seed)
            trial_id = writer.add_trial(
                row, TrialFiles(outcome.files), outcome.attempts, order=order
            )
            if outcome.shelf_key:
                shelf.note(outcome.shelf_key, f"entries/{entries[item.name]}/trials/{trial_id}")
            if outcome.verdict.status != "cancelled":
                self.progress(
                    f"[{next(finished)}/{len(work)}] {item.name}"
                    + f" on {item.task}" * several_tasks
                    + f" seed {item.seed}" * several_seeds
                    + f": {_summary(outcome)}"
                )

        # A long trial that starts last leaves the other cores idle, and size is our only guess.
        turns = sorted(range(len(work)), key=lambda n: -_size(work[n][0]) if self.jobs > 1 else 0)
        futures: dict[int, Future[None]] = {}
        with ThreadPoolExecutor(self.jobs) as pool:
            try:
                futures = {n: pool.submit(run, n, *work[n]) for n in turns}
                wait(futures.values(), return_when=FIRST_EXCEPTION)
            except KeyboardInterrupt:
                if not futures:
                    raise
                self.progress("stopping: what is done will be sealed")
            finally:
                self.bench.stop.set()
        for future in futures.values():
            future.result()


def _size(item: Item) -> int:
    try:
        return item.data.stat().st_size if isinstance(item.data, Path) else len(item.data or b"")
    except OSError:  # its trial will say so
        return 0


def _summary(outcome: Outcome) -> str:
    verdict, last = outcome.verdict, outcome.attempts[-1]
    failed = [check.id for check in verdict.checks if check.required and check.passed is False]
    why = last.error or verdict.reason or ", ".join(failed)
    reused = ", from earlier evidence (--fresh runs it again)" if last.reused else ""
    return f"{verdict.status}{f' ({why})' if why else ''} in {last.wall_s:.1f} s{reused}"


def _held_out(pack: Pack, file: str | Path | None, task_seed: int | str | None) -> SeedSet | None:
    if file is None:
        return None
    name = pack.manifest.name
    if task_seed is not None:
        raise UsageError("give --task-seed or --seeds, not both")
    if not any(map(pack.is_seeded, pack.manifest.tasks)):
        raise UsageError(f"the pack {name} has no seeded task, so --seeds would prove nothing")
    held_out = read_seeds(file)
    if held_out.pack not in (None, name):
        raise UsageError(f"{file} was committed for the pack {held_out.pack}, not for {name}")
    return held_out


def check_options(trials: int, jobs: int | None, sandbox: str, rasteriser: str) -> None:
    """Raises UsageError for the first of these that is out of range."""
    if not 1 <= trials <= MAX_TRIALS:
        raise UsageError(f"trials must be from 1 to {MAX_TRIALS}, not {trials}")
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    for value, choices in ((sandbox, get_args(Kind)), (rasteriser, get_args(Rasteriser))):
        if value not in choices:
            raise UsageError(f"{value!r} is not one of {', '.join(choices)}")


def default_jobs(pack: Pack) -> int:
    """One for each core, as long as every sandbox could use its whole memory cap."""
    at_once = 2 if pack.manifest.kind == "scenespec" else 1
    room = psutil.virtual_memory().available // (at_once * pack.manifest.limits.memory_mb << 20)
    return int(max(1, min(_DEFAULT_MAX_JOBS, os.cpu_count() or 1, room)))

"""The main job: submissions in, one sealed snapshot out."""

import itertools
import os
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import psutil

from worldseal.grader import records, submissions, subsets
from worldseal.grader.errors import UsageError
from worldseal.grader.records import Done, Line
from worldseal.grader.results import Grading, read_grading
from worldseal.grader.reuse import Shelf
from worldseal.grader.submissions import Submission
from worldseal.grader.trial import Bench, run_trial
from worldseal.packs import Pack, Task, load_pack
from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind
from worldseal.snapshots import Draft, Snapshot, default_store

MAX_TRIALS = 1000
_DEFAULT_MAX_JOBS = 4


@dataclass(frozen=True)
class _Assignment:
    name: str
    task: Task
    submission: Submission


def grade(
    paths: str | Path | Iterable[str | Path],
    *,
    pack: str | Path = "basic",
    task: str | None = None,
    seed: int = 1,
    trials: int = 1,
    jobs: int | None = None,
    sandbox: Kind = "auto",
    rasteriser: Rasteriser = "llvmpipe",
    store: str | Path | None = None,
    test: str | Iterable[str] | None = None,
    keep: str | Path | None = None,
    fresh: bool = False,
    progress: Callable[[str], None] = lambda _: None,
) -> Grading:
    """Grade the pages at `paths`, seal a snapshot in the store, and return its results.

    The seeds are `seed`, `seed + 1` and so on. `progress` gets a line of text for each event, from
    any thread. KeyboardInterrupt seals what is done, with the rest `cancelled`. Raises UsageError
    or PackError before anything runs, and StoreError if the snapshot cannot be written.

    `test` names the rungs to score, and `keep` a snapshot that supplies the others. Evidence that
    this user sealed in this store for the same page and shots is reused, unless `fresh`.
    """
    _check_options(trials, jobs, sandbox, rasteriser)
    loaded = load_pack(pack)
    found, problems = submissions.find([paths] if isinstance(paths, str | Path) else paths)
    work = _assign(loaded, task, found)
    if not work:
        raise UsageError("\n".join(problems) or "no path was given")
    for problem in problems:
        progress(problem)

    seeds = [str(seed + number) for number in range(trials)]
    jobs = jobs or _default_jobs(loaded)
    count = len(work) * trials
    progress(f"trials: {count} under {loaded.manifest.name}, {min(jobs, count)} at a time")
    bench = Bench(sandbox, rasteriser, progress)
    settings: dict[str, object] = {
        "seeds": seeds,
        "jobs": jobs,
        "sandbox": sandbox,
        "rasteriser": rasteriser,
    }
    home = default_store() if store is None else Path(store)
    subjects = [(one.name, one.task, one.submission) for one in work]
    subset = subsets.choose(loaded, subjects, seeds, bench, test, keep, home)
    settings |= {"test": subset.tested, "fresh": fresh}
    shelf = Shelf(home, fresh=fresh)
    with Draft(home) as draft:
        lines = _run_all(draft, bench, loaded, work, seeds, jobs, progress, subset, shelf)
        folder = records.seal(draft, lines, loaded, bench, settings, parent=subset.parent)
    shelf.commit(folder)
    return read_grading(Snapshot(folder)).model_copy(update={"problems": tuple(problems)})


def _run_all(
    draft: Draft,
    bench: Bench,
    pack: Pack,
    work: Sequence[_Assignment],
    seeds: Sequence[str],
    jobs: int,
    progress: Callable[[str], None],
    subset: subsets.Subset,
    shelf: Shelf,
) -> list[Line]:
    entries = {name: n for n, name in enumerate(dict.fromkeys(one.name for one in work))}
    finished = itertools.count(1)

    def run(one: _Assignment, seed: str) -> Done:
        rungs = subset.rungs(one.name, one.task, seed)
        outcome = run_trial(bench, pack, one.task, one.submission, seed, rungs=rungs, shelf=shelf)
        verdict, last = outcome.verdict, outcome.attempts[-1]
        trial_id = draft.add_trial(entries[one.name], outcome.files)
        if outcome.shelf_key:
            shelf.note(outcome.shelf_key, f"entries/{entries[one.name]}/trials/{trial_id}")
        if verdict.status != "cancelled":
            failed = [
                check.id for check in verdict.checks if check.required and check.passed is False
            ]
            why = last.error or verdict.reason or ", ".join(failed)
            progress(
                f"[{next(finished)}/{len(work) * len(seeds)}] {one.name}"
                + (f" seed {seed}" if len(seeds) > 1 else "")
                + f": {verdict.status}{f' ({why})' if why else ''} in {last.wall_s:.1f} s"
                + (", from earlier evidence (--fresh runs it again)" if last.reused else "")
            )
        return Done(trial_id, seed, verdict, outcome.attempts)

    rows: list[list[Future[Done]]] = []
    with ThreadPoolExecutor(jobs) as pool:
        try:
            rows = [[pool.submit(run, one, seed) for seed in seeds] for one in work]
            wait([future for row in rows for future in row], return_when=FIRST_EXCEPTION)
        except KeyboardInterrupt:
            if not rows:
                raise
            progress("stopping: what is done will be sealed")
        finally:
            bench.stop.set()
    return [
        Line(
            entries[one.name],
            one.name,
            one.submission.source,
            one.task.id,
            [f.result() for f in row],
        )
        for one, row in zip(work, rows, strict=True)
    ]


def _assign(pack: Pack, task: str | None, found: Sequence[Submission]) -> list[_Assignment]:
    """Give each submission its task. In a pack of several, its path says which."""
    tasks = pack.manifest.tasks
    if task is not None or len(tasks) == 1:
        only = tasks[0] if task is None else pack.task(task)
        submissions.refuse_namesakes((one.name, one) for one in found)
        return [_Assignment(one.name, only, one) for one in found]
    submissions.refuse_namesakes(("/".join(one.below[-3:]), one) for one in found)
    for one in found:
        if len(one.below) < 3:
            raise UsageError(
                f"the pack {pack.manifest.name} has several tasks, so give --task or lay "
                f"{one.source} out as <name>/<task>/<instance>.html"
            )
    return [_Assignment(one.below[-3], pack.task(one.below[-2]), one) for one in found]


def _check_options(trials: int, jobs: int | None, sandbox: str, rasteriser: str) -> None:
    if not 1 <= trials <= MAX_TRIALS:
        raise UsageError(f"trials must be from 1 to {MAX_TRIALS}, not {trials}")
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    for value, choices in ((sandbox, get_args(Kind)), (rasteriser, get_args(Rasteriser))):
        if value not in choices:
            raise UsageError(f"{value!r} is not one of {', '.join(choices)}")


def _default_jobs(pack: Pack) -> int:
    """One for each core, as long as every sandbox could use its whole memory cap."""
    room = psutil.virtual_memory().available // (pack.manifest.limits.memory_mb << 20)
    return int(max(1, min(_DEFAULT_MAX_JOBS, os.cpu_count() or 1, room)))

"""`worldseal grade`: submissions in, one sealed snapshot out."""

import contextlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from worldseal.grader import submissions, subsets
from worldseal.grader.engine.batch import for_each
from worldseal.grader.engine.grader import Grader, check_options
from worldseal.grader.engine.journal import TrialJournal
from worldseal.grader.engine.progress import BatchProgress
from worldseal.grader.engine.sealing import GradingDraft
from worldseal.grader.engine.trial import TrialRequest
from worldseal.grader.errors import UsageError
from worldseal.grader.kinds import kind_of
from worldseal.grader.records import RowKey
from worldseal.grader.results import Grading
from worldseal.grader.seeds import SeedSet, parse_task_seed, read_seeds
from worldseal.packs import Pack, load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.snapshots import default_store

MAX_TRIALS = 1000


@dataclass(frozen=True, slots=True)
class NamedTrial:
    """One trial to grade. Those that are equal in name, task, task seed and source make one row.

    `data` is the submission or its file. `rungs` are the part of a rubric to score.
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
    sandbox: isolation.Kind = "auto",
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

    `test` names the rungs to score, and `keep` a snapshot that supplies the others. Unless
    `fresh`, a page is not run again if this store has its evidence, or an unfinished start of
    `grade` left its result there.

    `task_seed` draws the numbers of every seeded task. With the held-out set in the file `seeds`,
    each submission's file name says which of its seeds it was written for.

    With `scheduler` the trials run on its workers; `tls` is the file with the cluster's key.
    """
    if not 1 <= trials <= MAX_TRIALS:
        raise UsageError(f"trials must be from 1 to {MAX_TRIALS}, not {trials}")
    check_options(jobs, sandbox, rasteriser)
    loaded = load_pack(pack)
    held_out = _held_out(loaded, seeds, task_seed)
    given = [paths] if isinstance(paths, str | Path) else list(paths)
    found, problems = submissions.find(given, kind_of(loaded))
    work = submissions.assign(loaded, task, found)
    if not work:
        raise UsageError("\n".join(problems) or "no path was given")
    for problem in problems:
        progress(problem)
    for line, is_party in submissions.passed_over(given, found, kind_of(loaded)):
        progress(line)
        problems += [line] * is_party

    page_seeds = [str(seed + number) for number in range(trials)]
    fixed = None if task_seed is None else parse_task_seed(task_seed)
    home = default_store() if store is None else Path(store)
    journal = TrialJournal(home / submissions.JOURNAL, fresh=fresh)
    with Grader(
        loaded,
        jobs=jobs,
        sandbox=sandbox,
        rasteriser=rasteriser,
        scheduler=scheduler,
        tls=tls,
        store=home,
        fresh=fresh,
        on_event=BatchProgress(progress, len(work) * trials),
        journal=journal,
    ) as grader:
        subset = subsets.choose(grader, work, page_seeds, test, keep)
        planned = [
            NamedTrial(
                name,
                its_task.id,
                file.path,
                page_seed,
                held_out.seed_for(file.below[-1], file.source) if held_out else fixed,
                file.source,
                subset.rungs(name, its_task, page_seed),
            )
            for name, its_task, file in work
            for page_seed in page_seeds
        ]
        del found, work  # a long batch need not hold them
        asked = {"test": subset.tested, "task_ids": task and [task]}
        grading = grade_and_seal(grader, planned, asked, subset.parent, held_out, progress)
    if not any(row.status == "cancelled" for row in grading.results):
        journal.discard()
    return grading.model_copy(update={"problems": tuple(problems)})


def grade_trials(
    trials: Sequence[NamedTrial],
    *,
    pack: Pack | str | Path,
    parent: str | None = None,
    seeds: SeedSet | None = None,
    progress: Callable[[str], None] = lambda _: None,
    **options: Any,
) -> Grading:
    """Grade these trials afresh, and seal a snapshot. The `options` are a Grader's.

    With `seeds` the snapshot carries their commitment, and every task seed must be one of them.
    """
    if not trials:
        raise UsageError("there is nothing to grade")
    on_event = BatchProgress(progress, len(trials))
    with Grader(pack, fresh=True, on_event=on_event, **options) as grader:
        return grade_and_seal(grader, trials, {"test": None}, parent, seeds, progress)


def grade_and_seal(
    grader: Grader,
    trials: Sequence[NamedTrial],
    asked: Mapping[str, object],
    parent: str | None,
    held_out: SeedSet | None,
    say: Callable[[str], None],
    before_sealing: Callable[[GradingDraft], None] | None = None,
) -> Grading:
    """Grade trials into one snapshot, with an entry for each name in the order in which they come.

    `before_sealing` may add to the draft, or raise. With it, an interrupt seals nothing.
    """
    pose = cache(grader.pack.pose)
    for trial in trials:
        _check_task_seed(trial, pose(trial.task, trial.task_seed).seed, held_out)
    entries = {name: n for n, name in enumerate(dict.fromkeys(trial.name for trial in trials))}
    several_tasks = len({trial.task for trial in trials}) > 1
    several_seeds = len({trial.seed for trial in trials}) > 1
    at_a_time = min(grader.jobs, len(trials))
    say(f"trials: {len(trials)} under {grader.pack.manifest.name}, up to {at_a_time} at a time")

    def grade_one(order: int) -> None:
        trial = trials[order]
        instance = pose(trial.task, trial.task_seed)
        label = f"{trial.name}{f' on {trial.task}' * several_tasks}"
        label += f" seed {trial.seed}" * several_seeds
        request = TrialRequest(grader.pack, instance, trial.data, trial.seed, trial.rungs, label)
        row = RowKey(entries[trial.name], trial.name, trial.source, trial.task, instance.seed)
        draft.add(row, grader.submit_request(request).result(), order=order)

    # A long trial that starts last leaves the other cores idle, and size is our only guess.
    turns = sorted(range(len(trials)), key=lambda n: -_size(trials[n]) if at_a_time > 1 else 0)
    with grader.draft() as draft:
        if before_sealing:
            for_each(grader, turns, grade_one)
            before_sealing(draft)
        else:
            for_each(grader, turns, grade_one, lambda: say("stopping: what is done will be sealed"))
        # A round commits to page seeds even where no seed draws its tasks.
        drawn = bool(held_out) and any(map(grader.pack.is_seeded, grader.pack.manifest.tasks))
        name = grader.pack.manifest.name
        return draft.finish(asked, parent=parent, seeds=held_out, held_out={name: drawn})


def _size(trial: NamedTrial) -> int:
    if not isinstance(trial.data, Path):
        return len(trial.data or b"")
    with contextlib.suppress(OSError):  # its trial will say so
        return trial.data.stat().st_size
    return 0


def _check_task_seed(trial: NamedTrial, seed: str | None, held_out: SeedSet | None) -> None:
    if held_out and seed and seed not in held_out.seeds:
        raise UsageError(f"the task seed {seed} is not in the committed set")
    if held_out and trial.task_seed in trial.name.split("/"):
        raise UsageError(
            f"the name {trial.name} would put a held-out seed in the result table; "
            "name the file after that seed's number in the set"
        )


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

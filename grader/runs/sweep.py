"""A run from start to seal. Every start walks through all trials, and the journal skips ahead."""

import contextlib
import functools
import os
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from worldseal.grader import cluster, verifier
from worldseal.grader.errors import UsageError
from worldseal.grader.lanes import (
    Journal,
    Lane,
    LaneFault,
    ModelClients,
    Stopped,
    journal_path,
    read_keys,
)
from worldseal.grader.pipeline import default_jobs
from worldseal.grader.records import GradingWriter, RowKey, TrialFiles, read_grading
from worldseal.grader.records.model import RunEnding
from worldseal.grader.results import Grading
from worldseal.grader.runs import author, sealing
from worldseal.grader.runs.config import BUILT_IN_LABEL, BuiltInLane, ModelLane, read_run
from worldseal.grader.runs.grading import Desk, fingerprint, without_submission
from worldseal.grader.runs.plan import Plan, Planned, make_plan
from worldseal.grader.runs.progress import Progress
from worldseal.grader.runs.sealing import Finished
from worldseal.grader.trial import Bench
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind
from worldseal.snapshots import Snapshot, SnapshotError, canonical, default_store, digest


def run(
    file: str | Path,
    *,
    jobs: int | None = None,
    sandbox: Kind | None = None,
    rasteriser: Rasteriser | None = None,
    store: str | Path | None = None,
    fresh: bool = False,
    give_up: bool = False,
    scheduler: str | None = None,
    tls: str | Path | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> Grading:
    """Generate, grade and seal the run in `file`, going on from where an earlier start stopped.

    `run_status` is `completed`, `expired`, or after KeyboardInterrupt `cancelled`. With
    `give_up`, no model is asked and what there is gets sealed; `fresh` sets earlier starts aside.
    With `scheduler`, its workers grade. Raises UsageError or PackError before anything is asked,
    and StoreError.
    """
    file, home = Path(file), default_store() if store is None else Path(store)
    plan = make_plan(read_run(file, jobs=jobs, sandbox=sandbox, rasteriser=rasteriser), file.parent)
    path = journal_path(home, "run", os.path.relpath(file.resolve(), home.resolve()))
    if give_up and (fresh or not path.exists()):
        raise UsageError(f"there is no earlier start of {file} in this store to give up")
    with Journal(path, fresh=fresh) as journal:
        whole = _digest(plan)
        if sealed := journal.files(whole).get("snapshot"):
            with contextlib.suppress(SnapshotError):
                grading = read_grading(Snapshot(home / sealed.decode()))
                progress("this run is sealed already; --fresh runs it anew")
                return grading
        jobs = plan.run.jobs or (cluster.JOBS if scheduler else min(map(default_jobs, plan.packs)))
        drawing = (plan.run.sandbox, plan.run.rasteriser)
        with (
            cluster.open_bench(plan.packs, *drawing, progress, scheduler, tls) as bench,
            ModelClients(journal, read_keys(file.parent), progress) as board,
        ):
            folder = _Sweep(plan, board, bench, jobs, give_up).seal_in(home)
        grading = read_grading(Snapshot(folder))
        if all(trial.counts for row in grading.results for trial in row.trials):
            journal.add_files(whole, {"snapshot": grading.snapshot.encode()})
        else:
            progress("the same command goes on with the trials that are missing")
        return grading


def _digest(plan: Plan) -> str:
    """A hash of all that decides what the run's snapshot holds."""
    stated = plan.run.model_dump_json(exclude={"jobs", "budget_s", "grace_s"})
    given = [
        [[one.source, fingerprint(one, one.given)] for one in own if isinstance(one.given, Path)]
        for own in plan.trials
    ]
    packs, seeds = [pack.digest for pack in plan.packs], plan.held_out and plan.held_out.commitment
    return digest(canonical([stated, packs, seeds, given, verifier.describe()]))


class _Sweep:
    def __init__(
        self, plan: Plan, board: ModelClients, bench: Bench, jobs: int, giving_up: bool
    ) -> None:
        self._plan, self._board, self._bench = plan, board, bench
        self._jobs, self._giving_up = jobs, giving_up
        self._say = board.say
        self._lanes = {
            lane.name: Lane(lane, board) if giving_up else board.lane(lane)
            for lane in plan.run.lanes
            if isinstance(lane, ModelLane)
        }
        self._total = sum(map(len, plan.trials))
        self._progress = Progress(self._total, self._say)
        self._deadline = plan.run.budget_s and time.monotonic() + plan.run.budget_s
        self._expired = False

    def seal_in(self, store: Path) -> Path:
        plan, lanes = self._plan, self._plan.run.lanes
        packs = ", ".join(pack.manifest.name for pack in plan.packs)
        self._say(f"trials: {self._total} under {packs}; lanes: {len(lanes)}")
        self._say(f"journal: {self._board.journal.path}")
        for lane in lanes:
            if isinstance(lane, BuiltInLane):
                self._say(f"{lane.name}: {BUILT_IN_LABEL}")
        with contextlib.ExitStack() as stack:
            writer = stack.enter_context(GradingWriter(store))
            desk = stack.enter_context(Desk(self._bench, self._board.journal, self._jobs))
            sizes = [one.concurrency if isinstance(one, ModelLane) else self._jobs for one in lanes]
            pools = [stack.enter_context(ThreadPoolExecutor(size)) for size in sizes]
            stack.callback(self._stop, 0)

            tried = {
                lane.name: pool.submit(self._preflight, lane, own[0])
                for lane, pool, own in zip(lanes, pools, plan.trials, strict=True)
                if isinstance(lane, ModelLane)
            }
            self._wait(list(tried.values()))
            futures = [
                [pool.submit(self._trial, writer, desk, entry, n) for n in range(len(own))]
                for entry, (pool, own) in enumerate(zip(pools, plan.trials, strict=True))
            ]
            self._wait([future for own in futures for future in own])
            finished = [[future.result() for future in own] for own in futures]
            status: RunEnding = "completed"
            if any(one.status == "cancelled" for own in finished for one in own):
                status = "expired" if self._expired else "cancelled"
            preflights = {name: future.result() for name, future in tried.items()}
            return sealing.seal(writer, plan, finished, preflights, self._bench, status, self._jobs)

    def _wait(self, futures: Sequence[Future[Any]]) -> None:
        """Until they are done, or Ctrl-C or the budget has made them hurry. Raises their errors."""
        if self._board.stop.is_set():
            return
        try:
            left_s = max(0, self._deadline - time.monotonic()) if self._deadline else None
            done, pending = wait(futures, left_s, FIRST_EXCEPTION)
        except KeyboardInterrupt:
            self._say("stopping: what is done will be sealed as cancelled")
            self._stop(self._plan.run.grace_s)
            return
        if error := next(filter(None, (future.exception() for future in done)), None):
            self._stop(self._plan.run.grace_s)
            raise error
        if pending:
            self._expired = True
            self._say("past budget_s: what is done will be sealed as expired")
            self._stop(self._plan.run.grace_s)

    def _stop(self, grace_s: float) -> None:
        self._bench.stop.set()
        self._board.drain(grace_s)

    def _preflight(self, stated: ModelLane, trial: Planned) -> str:
        """Try a lane with its first task. One that fails is closed, and the others go on."""
        lane, task = self._lanes[stated.name], trial.posed.task.id
        try:
            reply = author.try_lane(lane, trial, stated.retry)
        except Stopped:
            return "not tried"
        except LaneFault as fault:
            self._say(f"{stated.name}: failed its preflight on {task}: {fault}")
            if fault.kind != "context-window":  # its other prompts may be shorter
                lane.close(fault.faults[-1])
            return f"failed on {task}: {fault.kind}"
        cut_off = ", but was cut off: raise settings.max_tokens" * (reply.finish == "length")
        self._say(f"{stated.name}: answered its preflight on {task}{cut_off}")
        return f"answered on {task}"

    def _trial(self, writer: GradingWriter, desk: Desk, entry: int, index: int) -> Finished:
        stated, trial = self._plan.run.lanes[entry], self._plan.trials[entry][index]
        work, generation = author.Work(), None
        files: dict[str, bytes] = {}
        if isinstance(stated, ModelLane):
            grade = functools.partial(desk.grade, trial)
            work = author.write(self._lanes[stated.name], trial, stated.retry, grade)
            generation, files = sealing.record(work, index + 1)
        elif trial.given is not None:
            work.outcome = (desk.recall if self._giving_up else desk.grade)(trial, trial.given)
        outcome = work.outcome or without_submission(trial, work.lost)
        pack = trial.pack.manifest.name if len(self._plan.packs) > 1 else None
        row = RowKey(entry, stated.name, trial.source, trial.posed.task.id, trial.posed.seed, pack)
        order = sum(map(len, self._plan.trials[:entry])) + index
        writer.add_trial(row, TrialFiles(outcome.files), outcome.attempts, generation, order=order)
        writer.add_entry_files(entry, files)
        self._progress.add(stated.name, trial.posed.task.id, outcome, work.retries)
        served_as = frozenset(turn.reply.model for turn in work.turns if turn.reply.model)
        return Finished(outcome.verdict.status, served_as)

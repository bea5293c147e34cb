"""A run from start to seal. Every start walks through all trials, and the journal skips ahead."""

import contextlib
import functools
import os
import shutil
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

from worldseal.grader import verifier
from worldseal.grader.engine.grader import Grader
from worldseal.grader.engine.journal import TrialJournal
from worldseal.grader.engine.sealing import GradingDraft
from worldseal.grader.engine.trial import TrialResult
from worldseal.grader.errors import UsageError
from worldseal.grader.kinds import kind_of
from worldseal.grader.lanes import (
    Journal,
    Lane,
    LaneFault,
    ModelClients,
    Stopped,
    journal_path,
    read_keys,
)
from worldseal.grader.records import RowKey, read_grading
from worldseal.grader.records.model import RunEnding
from worldseal.grader.results import Attempt, Grading
from worldseal.grader.runs import author, sealing
from worldseal.grader.runs.config import BUILT_IN_LABEL, BuiltInLane, ModelLane, read_run
from worldseal.grader.runs.plan import Plan, Planned, make_plan
from worldseal.grader.runs.progress import Progress
from worldseal.grader.runs.sealing import Finished
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.isolation import Kind
from worldseal.snapshots import Snapshot, SnapshotError, canonical, default_store, digest

_DRAWN = "drawn"  # a note in the journal of the sandbox in which trials were drawn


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
        if fresh:
            shutil.rmtree(path.with_suffix(".trials"), ignore_errors=True)
        counts = Progress(sum(map(len, plan.trials)), progress)
        with (
            Grader(
                plan.packs,
                jobs=plan.run.jobs,
                sandbox=plan.run.sandbox,
                rasteriser=plan.run.rasteriser,
                scheduler=scheduler,
                tls=tls,
                store=home,
                fresh=fresh,
                on_event=counts,
                journal=TrialJournal(path.with_suffix(".trials"), as_first_run=True),
            ) as grader,
            ModelClients(journal, read_keys(file.parent), progress) as clients,
        ):
            # Without a sandbox, nobody could tell whether the earlier trials still stand.
            if plan.run.sandbox.encode() in journal.files(_DRAWN).values():
                grader.executor.prove(threading.Event())
            grading = _Sweep(plan, clients, grader, counts, give_up).seal()
        if all(trial.counts for row in grading.results for trial in row.trials):
            journal.add_files(whole, {"snapshot": grading.snapshot.encode()})
        else:
            progress("the same command goes on with the trials that are missing")
        return grading


def _digest(plan: Plan) -> str:
    """A hash of all that decides what the run's snapshot holds."""
    stated = plan.run.model_dump_json(exclude={"jobs", "budget_s", "grace_s"})
    given = [
        [[trial.source, _hash_of_file(trial)] for trial in trials if isinstance(trial.given, Path)]
        for trials in plan.trials
    ]
    packs, seeds = [pack.digest for pack in plan.packs], plan.held_out and plan.held_out.commitment
    return digest(canonical([stated, packs, seeds, given, verifier.describe()]))


def _hash_of_file(trial: Planned) -> str | None:
    try:
        data = kind_of(trial.pack).read(trial.given).data
    except OSError:
        return "unreadable"
    return None if data is None else digest(data)


def _without_submission(trial: Planned, lost: LaneFault | None) -> TrialResult:
    """The result of a trial whose reply was `lost` on the way, or else was not waited for."""
    if lost is None:
        return trial.request(None).not_run(None)
    attempt, reason = Attempt(wall_s=0, error=str(lost)), "the lane failed, not the model"
    return trial.request(None).not_run("infrastructure", attempt, reason=f"{reason}: {lost.kind}")


class _Sweep:
    def __init__(
        self, plan: Plan, clients: ModelClients, grader: Grader, progress: Progress, giving_up: bool
    ) -> None:
        self._plan, self._clients, self._grader = plan, clients, grader
        self._giving_up, self._has_drawn = giving_up, False
        self._say = clients.say
        self._lanes = {
            lane.name: Lane(lane, clients)
            if giving_up
            else clients.lane(lane, refusals_are_replies=True)
            for lane in plan.run.lanes
            if isinstance(lane, ModelLane)
        }
        self._total = sum(map(len, plan.trials))
        self._progress = progress
        self._deadline = plan.run.budget_s and time.monotonic() + plan.run.budget_s
        self._expired = False

    def seal(self) -> Grading:
        plan, lanes = self._plan, self._plan.run.lanes
        packs = ", ".join(pack.manifest.name for pack in plan.packs)
        self._say(f"trials: {self._total} under {packs}; lanes: {len(lanes)}")
        self._say(f"journal: {self._clients.journal.path}")
        for lane in lanes:
            if isinstance(lane, BuiltInLane):
                self._say(f"{lane.name}: {BUILT_IN_LABEL}")
        with contextlib.ExitStack() as stack:
            draft = stack.enter_context(self._grader.draft())
            jobs = self._grader.jobs
            sizes = [lane.concurrency if isinstance(lane, ModelLane) else jobs for lane in lanes]
            pools = [stack.enter_context(ThreadPoolExecutor(size)) for size in sizes]
            stack.callback(self._stop, 0)

            tried = {
                lane.name: pool.submit(self._preflight, lane, of_lane[0])
                for lane, pool, of_lane in zip(lanes, pools, plan.trials, strict=True)
                if isinstance(lane, ModelLane)
            }
            self._wait(list(tried.values()))
            futures = [
                [pool.submit(self._trial, draft, entry, n) for n in range(len(of_lane))]
                for entry, (pool, of_lane) in enumerate(zip(pools, plan.trials, strict=True))
            ]
            self._wait([future for of_lane in futures for future in of_lane])
            finished = [[future.result() for future in of_lane] for of_lane in futures]
            status: RunEnding = "completed"
            if any(trial.status == "cancelled" for of_lane in finished for trial in of_lane):
                status = "expired" if self._expired else "cancelled"
            preflights = {name: future.result() for name, future in tried.items()}
            return sealing.seal(draft, plan, finished, preflights, status)

    def _wait(self, futures: Sequence[Future[Any]]) -> None:
        """Until they are done, or Ctrl-C or the budget has made them hurry. Raises their errors."""
        if self._clients.stop.is_set():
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
        self._grader.stop()
        self._clients.drain(grace_s)

    def _preflight(self, stated: ModelLane, trial: Planned) -> str:
        """Try a lane with its first task. One that fails is closed, and the others go on."""
        lane, task = self._lanes[stated.name], trial.instance.task.id
        try:
            reply = author.try_lane(lane, trial, stated.retry)
        except Stopped:
            return "not tried"
        except LaneFault as fault:
            self._say(f"{stated.name}: failed its preflight on {task}: {fault}")
            lane.close(fault.faults[-1])
            return f"failed on {task}: {fault.kind}"
        if reply.refusal is not None:
            self._say(f"{stated.name}: refused {task}, which counts against it: {reply.refusal}")
            return f"refused {task}: {reply.finish}"
        cut_off = ", but was cut off: raise settings.max_tokens" * (reply.finish == "length")
        self._say(f"{stated.name}: answered its preflight on {task}{cut_off}")
        return f"answered on {task}"

    def _grade(self, trial: Planned, data: bytes | Path, only_recall: bool = False) -> TrialResult:
        result = self._grader.submit_request(trial.request(data), only_recall=only_recall).result()
        if not self._has_drawn and result.files.subject.environment:
            self._has_drawn = True
            self._clients.journal.add_files(_DRAWN, {"sandbox": self._plan.run.sandbox.encode()})
        return result

    def _trial(self, draft: GradingDraft, entry: int, index: int) -> Finished:
        stated, trial = self._plan.run.lanes[entry], self._plan.trials[entry][index]
        work, generation = author.Work(), None
        files: dict[str, bytes] = {}
        if isinstance(stated, ModelLane):
            grade = functools.partial(self._grade, trial)
            work = author.write(self._lanes[stated.name], trial, stated.retry, grade)
            generation, files = sealing.record(work, index + 1)
        elif trial.given is not None:
            work.result = self._grade(trial, trial.given, only_recall=self._giving_up)
        result = work.result or _without_submission(trial, work.lost)
        pack = trial.pack.manifest.name if len(self._plan.packs) > 1 else None
        row = RowKey(
            entry, stated.name, trial.source, trial.instance.task.id, trial.instance.seed, pack
        )
        order = sum(map(len, self._plan.trials[:entry])) + index
        draft.add(row, result, generation, order)
        draft.add_entry_files(entry, files)
        self._progress.add(stated.name, trial.instance.task.id, result, work.retries)
        return Finished.of(result.status, work)

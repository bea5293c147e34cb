"""The Grader: one queue for every trial. See docs/python.md."""

import asyncio
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Self, get_args

from pydantic import Field, InstanceOf, TypeAdapter, ValidationError

from worldseal.grader.engine import cluster
from worldseal.grader.engine.events import Event, Notice, TrialFinished, TrialPhase, TrialStarted
from worldseal.grader.engine.evidence_cache import EvidenceCache
from worldseal.grader.engine.executor import TrialExecutor
from worldseal.grader.engine.future import TrialFuture
from worldseal.grader.engine.journal import TrialJournal
from worldseal.grader.engine.local import LocalExecutor, default_jobs
from worldseal.grader.engine.runner import TrialRunner
from worldseal.grader.engine.sealing import GradingDraft
from worldseal.grader.engine.trial import TrialRequest, TrialResult
from worldseal.grader.errors import UsageError
from worldseal.grader.kinds import kind_of
from worldseal.grader.records import RowKey
from worldseal.grader.records.trial_files import first_problem
from worldseal.grader.results import Grading
from worldseal.grader.seeds import parse_task_seed
from worldseal.packs import Pack, load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.phase import listening
from worldseal.snapshots import default_store

Answer = str | bytes

_NOT_EMPTY = Field(min_length=1)
_Results = Annotated[list[InstanceOf[TrialResult]], _NOT_EMPTY]
_ENTRIES: TypeAdapter[dict[str, list[TrialResult]]] = TypeAdapter(
    Annotated[dict[Annotated[str, _NOT_EMPTY], _Results], _NOT_EMPTY]
)


class Grader:
    """Grades answers to a pack's tasks, `jobs` at a time, for any thread or event loop.

    The options are those of `worldseal grade`. `on_event` is called from the grader's threads.
    Only `seal` writes to the store, and a `journal` if one is given. Raises UsageError or
    PackError for what cannot be asked; whatever befalls a trial is in its result.
    """

    def __init__(
        self,
        pack: str | Path | Pack | Sequence[Pack] = "basic",
        *,
        jobs: int | None = None,
        sandbox: isolation.Kind = "auto",
        rasteriser: Rasteriser = "llvmpipe",
        scheduler: str | None = None,
        tls: str | Path | None = None,
        store: str | Path | None = None,
        fresh: bool = False,
        on_event: Callable[[Event], None] = lambda _: None,
        journal: TrialJournal | None = None,
        mirror: Mirror | None = None,
        kit_sandbox: isolation.Sandbox | None = None,
    ) -> None:
        check_options(jobs, sandbox, rasteriser)
        loaded = load_pack(pack) if isinstance(pack, str | Path) else pack
        self.packs = [loaded] if isinstance(loaded, Pack) else list(loaded)
        self.pack = self.packs[0]
        self.store = default_store() if store is None else Path(store)
        self.jobs = jobs or (cluster.JOBS if scheduler else min(map(default_jobs, self.packs)))
        self.cache = EvidenceCache(self.store, fresh=fresh)
        self._settings = {
            "jobs": self.jobs,
            "sandbox": sandbox,
            "rasteriser": rasteriser,
            "fresh": fresh,
        }
        self._on_event = on_event

        def say(text: str) -> None:
            on_event(Notice(text))

        self.executor: TrialExecutor
        if scheduler is None:
            self.executor = LocalExecutor(
                kit_sandbox or sandbox, rasteriser, say, mirror, self.cache
            )
        else:
            draws = any(kind_of(pack).sandboxes for pack in self.packs)
            self.executor = cluster.connect(scheduler, tls, sandbox, rasteriser, draws, say)
        self._runner = TrialRunner(self.executor, journal)
        self._pose = lru_cache(maxsize=64)(self.pack.pose)
        self._pool = ThreadPoolExecutor(self.jobs, thread_name_prefix="worldseal")
        self._lock = threading.Lock()
        self._unfinished: set[TrialFuture] = set()
        self._stopped = self._closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: object, *_: object) -> None:
        if error_type:
            self.stop()
        self.close()

    def submit(
        self, answer: Answer, task: str | None = None, seed: int = 1, task_seed: int | str = 1
    ) -> Future[TrialResult]:
        """Queue a page, a JSON document or a model's whole reply. `task` may be left out in a
        pack of one task. Cancelling the future stops this trial alone, even while it runs."""
        if not isinstance(answer, str | bytes):
            raise UsageError(f"an answer is a str or bytes, not {type(answer).__name__}")
        if type(seed) is not int:
            raise UsageError(f"the seed must be a whole number, not {seed!r}")
        ids = [known.id for known in self.pack.manifest.tasks]
        if task is None and len(ids) > 1:
            name = self.pack.manifest.name
            raise UsageError(f"the pack {name} has several tasks; give one of {', '.join(ids)}")
        instance = self._pose(ids[0] if task is None else task, parse_task_seed(task_seed))
        data = kind_of(self.pack).from_reply(answer)
        return self.submit_request(TrialRequest(self.pack, instance, data, str(seed)))

    def grade(
        self, answer: Answer, task: str | None = None, seed: int = 1, task_seed: int | str = 1
    ) -> TrialResult:
        """Grade one answer, and wait for its result."""
        return self.grade_all([answer], task, seed, task_seed)[0]

    def grade_all(
        self,
        answers: Iterable[Answer],
        task: str | None = None,
        seed: int = 1,
        task_seed: int | str = 1,
    ) -> list[TrialResult]:
        """Grade answers side by side. The results are in their order."""
        if isinstance(answers, str | bytes):
            raise UsageError("grade_all takes a list of answers; for one answer, call grade")
        futures: list[Future[TrialResult]] = []
        try:
            futures.extend(self.submit(answer, task, seed, task_seed) for answer in answers)
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()

    async def agrade(
        self, answer: Answer, task: str | None = None, seed: int = 1, task_seed: int | str = 1
    ) -> TrialResult:
        """`grade` for asyncio. Cancelling the awaiting task stops the trial."""
        return await asyncio.wrap_future(self.submit(answer, task, seed, task_seed))

    def seal(self, entries: Mapping[str, Iterable[TrialResult]], source: str = "api") -> Grading:
        """Seal results as a snapshot, with one entry for each name. Raises StoreError.

        One answer under several page seeds makes one row. If it comes again under the same seed,
        it is another answer with the same text.
        """
        try:
            listed = _ENTRIES.validate_python(entries)
        except ValidationError as error:
            wanted = "seal takes names, each with a list of at least one result"
            raise UsageError(f"{wanted}; {first_problem(error)}") from error
        tasks: dict[str, None] = {}
        with self.draft() as draft:
            for entry, (name, results) in enumerate(listed.items()):
                times_seen: Counter[tuple[object, ...]] = Counter()
                sources: dict[tuple[object, ...], str] = {}
                for result in results:
                    subject = result.files.subject
                    if subject.pack.digest != self.pack.digest:
                        raise UsageError(f"a result of {name} was graded under another pack")
                    text = (subject.task, subject.task_seed, subject.submission)
                    times_seen[text, subject.seed] += 1
                    numbered = f"{source} {len(sources) + 1}" if sources else source
                    origin = sources.setdefault((text, times_seen[text, subject.seed]), numbered)
                    draft.add(RowKey(entry, name, origin, subject.task, subject.task_seed), result)
                    tasks[subject.task] = None
            return draft.finish({"task_ids": list(tasks)})

    def submit_request(
        self, request: TrialRequest, *, only_recall: bool = False
    ) -> Future[TrialResult]:
        """Queue a trial. With `only_recall`, it is cancelled unless the journal has its result."""
        future = TrialFuture()
        with self._lock:
            if self._closed:
                raise UsageError("this Grader is closed; make a new one")
            if self._stopped or only_recall:
                future.stop.set()
            self._pool.submit(self._run, request, future)
            self._unfinished.add(future)
        return future

    def draft(self) -> GradingDraft:
        """A snapshot in the making, for a caller that adds results as they come."""
        return GradingDraft(self.store, self.packs, self.executor, self.cache, self._settings)

    def stop(self) -> None:
        """End every trial that is running or queued, now or later, with the status `cancelled`."""
        with self._lock:
            self._stopped = True
            for future in self._unfinished:
                future.stop.set()

    def close(self) -> None:
        """Wait for the trials that were submitted, and release the threads."""
        with self._lock:
            self._closed = True
        try:
            self._pool.shutdown()
        finally:
            self.stop()
            self.executor.close()

    def _run(self, request: TrialRequest, future: TrialFuture) -> None:
        future.started = True
        try:
            self._on_event(TrialStarted(request))
            with listening(lambda phase: self._on_event(TrialPhase(request, phase))):
                result = self._runner.run(request, future.stop)
            self._on_event(TrialFinished(request, result))
        except BaseException as error:
            if future.set_running_or_notify_cancel():
                future.set_exception(error)
        else:
            if future.set_running_or_notify_cancel():
                future.set_result(result)
        finally:
            with self._lock:
                self._unfinished.discard(future)


def check_options(jobs: int | None, sandbox: str, rasteriser: str) -> None:
    """Raises UsageError for the first of these that is out of range."""
    if jobs is not None and jobs < 1:
        raise UsageError(f"jobs must be at least 1, not {jobs}")
    for value, choices in ((sandbox, get_args(isolation.Kind)), (rasteriser, get_args(Rasteriser))):
        if value not in choices:
            raise UsageError(f"{value!r} is not one of {', '.join(choices)}")

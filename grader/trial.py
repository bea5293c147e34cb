"""One trial: run it, retry our own failures, decide, and lay out the files to seal."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

from worldseal.grader import submissions, verifier
from worldseal.grader.results import Attempt
from worldseal.grader.reuse import Shelf
from worldseal.grader.submissions import Content, Submission
from worldseal.grader.verdict import Verdict, decide, not_run
from worldseal.packs import Pack, Task
from worldseal.sandbox import isolation
from worldseal.sandbox.canary import draw_canary
from worldseal.sandbox.capture import capture
from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.errors import Cancelled, InfrastructureError, Unavailable
from worldseal.sandbox.evidence import Environment, Evidence
from worldseal.sandbox.tab import Rig
from worldseal.snapshots import canonical, digest

ATTEMPTS = 3
_PAUSE_S = 1.0
_OUR_FAULT = "the grader failed, not the submission"
_log = logging.getLogger(__name__)


class Bench:
    """The sandbox, started and proved by its canary when the first trial needs it."""

    def __init__(
        self, kind: isolation.Kind, rasteriser: Rasteriser, say: Callable[[str], None]
    ) -> None:
        self.stop = threading.Event()
        self.rig: Rig | None = None
        self.environment: Environment | None = None
        self._kind: isolation.Kind = kind
        self._rasteriser: Rasteriser = rasteriser
        self._say = say
        self._lock = threading.Lock()
        self._unavailable: Unavailable | None = None

    def ready(self) -> Rig:
        """The rig. What is not installed is not looked for twice."""
        with self._lock:
            if self._unavailable:
                raise self._unavailable
            if self.rig is None:
                try:
                    sandbox = isolation.choose(self._kind, self._say)
                    rig = Rig(sandbox, self._rasteriser, stop=self.stop)
                    canary = draw_canary(rig)
                except Unavailable as error:
                    self._unavailable = error
                    raise
                self._say(f"sandbox: {sandbox.name}, drawing with {self._rasteriser}")
                self.rig, self.environment = replace(rig, scale=canary.scale), canary.environment
            return self.rig


@dataclass(frozen=True)
class Outcome:
    """A finished trial. Its `files` hold nothing that varies; its `attempts` do."""

    verdict: Verdict
    files: dict[str, bytes]
    attempts: tuple[Attempt, ...]
    shelf_key: str | None = None


def run_trial(
    bench: Bench,
    pack: Pack,
    task: Task,
    submission: Submission,
    seed: str,
    *,
    rungs: tuple[str, ...] | None = None,
    shelf: Shelf | None = None,
) -> Outcome:
    """Never raises: whatever happens is a verdict, with the fault where it belongs.

    `rungs` are the part of the rubric to score. Evidence is taken from the `shelf` if it is there.
    """
    content = Content(None)
    key = reused = None
    evidence: Evidence | None = None
    verdict: Verdict | None = None
    attempts: list[Attempt] = []
    while verdict is None:
        started, failure = time.monotonic(), None
        try:
            if bench.stop.wait(_PAUSE_S * len(attempts)):
                raise Cancelled
            content = submissions.read(submission)
            if content.flaw or content.data is None:
                verdict = not_run(task, "submission", str(content.flaw))
            else:
                rig, plan = bench.ready(), (content.data, seed, task.shots, pack.manifest.limits)
                if shelf:
                    key = shelf.key(*plan, rig.sandbox.name, bench.environment)
                    reused, evidence = shelf.take(key) or (None, None)
                evidence = evidence or capture(rig, *plan)
                verdict = decide(task, evidence, rungs)
        except Cancelled:
            verdict = not_run(task, None, "the run was stopped")
        except (InfrastructureError, OSError) as error:
            failure = str(error)
            if isinstance(error, Unavailable) or len(attempts) + 1 == ATTEMPTS:
                verdict = not_run(task, "infrastructure", _OUR_FAULT)
        except Exception as error:
            # A bug, in a check or elsewhere, must cost neither the submission nor the other rows.
            _log.exception("a bug in the grader or in a check")
            failure = f"a bug in the grader or in a check: {error!r}"
            verdict = not_run(task, "infrastructure", _OUR_FAULT)
        failure = failure and failure.encode(errors="replace").decode()
        wall_s = round(time.monotonic() - started, 2)
        attempts.append(Attempt(wall_s=wall_s, error=failure, reused=reused))

    environment = bench.environment if evidence else None
    subject = {
        "submission": None if content.data is None else digest(content.data),
        "pack": pack.identity(),
        "task": task.id,
        "seed": seed,
        "verifier": verifier.identity(),
        "environment": environment.model_dump() if environment else None,
        **({"rungs": rungs} if rungs else {}),
    }
    files = {"trial.json": canonical(subject), "verdict.json": canonical(verdict.model_dump())}
    if content.data is not None:
        files["submission.html"] = content.data
    if evidence:
        files |= {"evidence.json": canonical(evidence.model_dump()), **evidence.pictures}
    # A broken limit is measured afresh each time.
    return Outcome(
        verdict, files, tuple(attempts), key if evidence and not evidence.breach else None
    )

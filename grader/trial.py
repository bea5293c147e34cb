"""One trial: run it, retry our own failures, decide, and lay out the files to seal."""

import logging
import os
import platform
import re
import threading
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from worldseal.grader import documents, heap, submissions
from worldseal.grader.records import TrialFiles
from worldseal.grader.results import Attempt
from worldseal.grader.reuse import Shelf
from worldseal.grader.submissions import Content, form_of
from worldseal.grader.verdict import Verdict, decide, not_run
from worldseal.packs import Pack, TaskInstance
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.canary import draw_canary
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.errors import Cancelled, InfrastructureError, Unavailable
from worldseal.sandbox.evidence import Environment, Evidence, Limits
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.scenespec import pages
from worldseal.sandbox.scenespec.shoot import shoot
from worldseal.sandbox.scenespec.validation import read_spec
from worldseal.sandbox.shots import Shots

ATTEMPTS = 3
_PAUSE_S = 1.0
_OUR_FAULT = "the grader failed, not the submission"
_STOPPED = "the run was stopped"
_log = logging.getLogger(__name__)


class Bench:
    """The sandbox, started and proved by its canary when the first trial needs it."""

    def __init__(
        self,
        kind: isolation.Kind,
        rasteriser: Rasteriser,
        say: Callable[[str], None],
        mirror: Mirror | None = None,
    ) -> None:
        self.stop = threading.Event()
        self.rig: BrowserSetup | None = None
        self.environment: Environment | None = None
        self.kind: isolation.Kind = kind
        self.rasteriser: Rasteriser = rasteriser
        self._say = say
        self._mirror = mirror or Mirror()
        self._lock = threading.Lock()
        self._unavailable: Unavailable | None = None

    def ready(self) -> BrowserSetup:
        """The rig. What is not installed is not looked for twice."""
        with self._lock:
            if self._unavailable:
                raise self._unavailable
            if self.rig is None:
                try:
                    sandbox = isolation.choose(self.kind, self._say)
                    rig = BrowserSetup(sandbox, self.rasteriser, self._mirror, stop=self.stop)
                    canary = draw_canary(rig)
                except Unavailable as error:
                    self._unavailable = error
                    raise
                self._say(f"sandbox: {sandbox.name}, drawing with {self.rasteriser}")
                self.rig, self.environment = replace(rig, scale=canary.scale), canary.environment
            return self.rig

    def prove(self) -> None:
        """Learn the `environment`. Raises InfrastructureError unless trials can be drawn."""
        self.ready()

    def run(
        self,
        pack: Pack,
        posed: TaskInstance,
        source: Path | bytes | None,
        seed: str,
        *,
        rungs: tuple[str, ...] | None = None,
        shelf: Shelf | None = None,
    ) -> "Outcome":
        """`run_trial`, wherever this bench runs its trials."""
        return run_trial(self, pack, posed, source, seed, rungs=rungs, shelf=shelf)

    def describe(self) -> dict[str, Any]:
        """The machine that ran the trials, for the record."""
        info = Path("/proc/cpuinfo")
        model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
        machine = {"cpu": model[1] if model else platform.processor(), "cores": os.cpu_count()}
        if self.rig is None:
            return machine
        return {**machine, **self.rig.sandbox.describe(), "budget_scale": round(self.rig.scale, 2)}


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
    posed: TaskInstance,
    source: Path | bytes | None,
    seed: str,
    *,
    rungs: tuple[str, ...] | None = None,
    shelf: Shelf | None = None,
) -> Outcome:
    """Never raises: whatever happens is a verdict, with the fault where it belongs.

    `rungs` are the part of the rubric to score. Evidence is taken from the `shelf` if it is there.
    """
    task, kind, limits = posed.task, pack.manifest.kind, pack.manifest.limits
    if kind != "plan":
        heap.give_back()
    content = Content(None)
    key = reused = environment = None
    evidence: Evidence | None = None
    verdict: Verdict | None = None
    attempts: list[Attempt] = []
    while verdict is None:
        started, failure = time.monotonic(), None
        try:
            if bench.stop.wait(_PAUSE_S * len(attempts)):
                raise Cancelled
            content = submissions.read(source, form_of(kind))
            if content.flaw or content.data is None:
                verdict = not_run(task, "submission", str(content.flaw))
            else:
                evidence = documents.examine(pack, posed, content.data)
                if evidence is None:
                    rig, plan = bench.ready(), (content.data, seed, task.shots, limits)
                    if shelf:
                        key = shelf.key(*plan, f"{kind} in {rig.sandbox.name}", bench.environment)
                        reused, evidence = shelf.take(key) or (None, None)
                    evidence = evidence or (capture if kind == "page" else _draw_spec)(rig, *plan)
                    environment = bench.environment
                verdict = decide(task, evidence, rungs)
        except Cancelled:
            verdict = not_run(task, None, _STOPPED)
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

    files = _lay_out(pack, posed, content.data, seed, rungs, verdict, environment, evidence)
    # A broken limit is measured afresh each time.
    return Outcome(
        verdict, files, tuple(attempts), key if evidence and not evidence.breach else None
    )


def given_up(
    pack: Pack,
    posed: TaskInstance,
    data: bytes | None,
    seed: str,
    rungs: tuple[str, ...] | None,
    *,
    stopped: bool,
) -> Outcome:
    """A trial that was `stopped`, or else that we failed to run. The caller adds the attempts."""
    task = posed.task
    verdict = (
        not_run(task, None, _STOPPED) if stopped else not_run(task, "infrastructure", _OUR_FAULT)
    )
    return Outcome(verdict, _lay_out(pack, posed, data, seed, rungs, verdict), ())


def _lay_out(
    pack: Pack,
    posed: TaskInstance,
    data: bytes | None,
    seed: str,
    rungs: tuple[str, ...] | None,
    verdict: Verdict,
    environment: Environment | None = None,
    evidence: Evidence | None = None,
) -> dict[str, bytes]:
    trial = TrialFiles.build(
        pack=pack,
        instance=posed,
        submission=data,
        sealed_as=form_of(pack.manifest.kind).sealed_as,
        seed=seed,
        rungs=rungs,
        verdict=verdict,
        environment=environment,
        evidence=evidence,
    )
    return dict(trial.files)


def runtimes_of(packs: Iterable[Pack]) -> dict[str, dict[str, Any]]:
    """The identity of the SceneSpec runtime, for each pack that it draws."""
    return {p.manifest.name: pages.identity() for p in packs if p.manifest.kind == "scenespec"}


def _draw_spec(rig: BrowserSetup, data: bytes, seed: str, shots: Shots, limits: Limits) -> Evidence:
    return shoot(rig, read_spec(data), seed, shots, limits)

"""Running trials on this machine."""

import logging
import platform
import re
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import psutil

from worldseal.grader import heap
from worldseal.grader.engine.evidence_cache import EvidenceCache, evidence_key
from worldseal.grader.engine.trial import OUR_FAULT, TrialRequest, TrialResult, error_text
from worldseal.grader.kinds import kind_of
from worldseal.grader.results import Attempt
from worldseal.grader.verdict import decide, not_run
from worldseal.packs import Pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.canary import draw_canary
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.encoding import decode
from worldseal.sandbox.errors import Cancelled, InfrastructureError, Unavailable
from worldseal.sandbox.evidence import Environment, Evidence
from worldseal.sandbox.isolation.spares import Spares
from worldseal.sandbox.machine import usable_cores
from worldseal.sandbox.mirror import Mirror, PageMirror

_MAX_DEFAULT_JOBS = 4
# The canary is drawn again after this long, so that a long-lived grader notices a new browser.
_CANARY_LASTS_S = 600
# If it took this long to find that there is no sandbox, later trials fail at once for a while.
_SLOW_FAILURE_S, _FAIL_FAST_S = 1, 30
# From this many trials on, the sandbox for the next one is started before it is asked for.
_BUSY_FROM = 3
_log = logging.getLogger(__name__)


def default_jobs(pack: Pack) -> int:
    """One for each core, as long as every sandbox could use its whole memory cap."""
    bytes_per_trial = max(1, kind_of(pack).sandboxes) * pack.manifest.limits.memory_mb << 20
    room = psutil.virtual_memory().available // bytes_per_trial
    return int(max(1, min(_MAX_DEFAULT_JOBS, usable_cores(), room)))


class LocalExecutor:
    """A TrialExecutor. The sandbox is chosen and proved when the first trial needs it."""

    def __init__(
        self,
        sandbox: isolation.Kind | isolation.Sandbox,
        rasteriser: Rasteriser,
        say: Callable[[str], None],
        mirror: Mirror | None = None,
        cache: EvidenceCache | None = None,
    ) -> None:
        self.environment: Environment | None = None
        self._sandbox: isolation.Kind | isolation.Sandbox = sandbox
        self._rasteriser: Rasteriser = rasteriser
        self._say, self._mirror, self._cache = say, mirror or Mirror(), cache
        self._lock = threading.Lock()
        self._setup: BrowserSetup | None = None
        self._unavailable: str | None = None
        self._check_again_at = 0.0
        self._spares, self._drawn = Spares(), 0
        self._drawing: list[None] = []  # an item for each trial that is being drawn

    def prove(self, stop: threading.Event) -> None:
        self._ready(stop)

    def attempt(
        self, request: TrialRequest, stop: threading.Event, failed_on: set[str]
    ) -> TrialResult:
        started, data, task = time.monotonic(), request.source, request.instance.task
        assert isinstance(data, bytes)
        kind, limits = kind_of(request.pack), request.pack.manifest.limits
        evidence = environment = key = reused = bug = None
        try:
            evidence = kind.examine(request.instance, data, limits)
            if evidence is None:
                heap.give_back()  # of the pictures that earlier trials decoded
                setup, environment = self._ready(stop), self.environment
                key = evidence_key(request, data, setup.sandbox.name, environment)
                found = self._cache.find(key) if self._cache else None
                if found and self.has_same_libraries(request, found[1]):
                    reused, evidence = found
                evidence = evidence or self._draw(setup, request, data)
            verdict = decide(task, evidence, request.rungs)
        except (Cancelled, InfrastructureError, OSError):
            raise
        except Exception as error:
            # A bug must cost neither the submission, nor its evidence, nor the other trials.
            _log.exception("a bug in the grader or in a check")
            bug = error_text(f"a bug in the grader or in a check: {error!r}")
            verdict = not_run(task, "infrastructure", OUR_FAULT)
        attempt = Attempt(wall_s=round(time.monotonic() - started, 2), error=bug, reused=reused)
        return TrialResult(
            request.files(verdict, environment if evidence else None, evidence),
            (attempt,),
            # A broken limit is measured afresh each time.
            evidence_key=key if evidence and not evidence.breach else None,
        )

    def has_same_libraries(self, request: TrialRequest, evidence: Evidence) -> bool:
        assert isinstance(request.source, bytes)
        libraries = request.instance.task.shots.libraries
        mirror = PageMirror(self._mirror, decode(request.source), libraries)
        return mirror.answers_as_before(evidence.requests)

    def describe(self) -> dict[str, Any]:
        info = Path("/proc/cpuinfo")
        model = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
        machine = {"cpu": model[1] if model else platform.processor(), "cores": usable_cores()}
        if (setup := self._setup) is None:
            return machine
        return {**machine, **setup.sandbox.describe(), "budget_scale": round(setup.scale, 2)}

    def close(self) -> None:
        self._spares.close()

    def _draw(self, setup: BrowserSetup, request: TrialRequest, data: bytes) -> Evidence:
        self._drawn += 1
        shots, limits = request.instance.task.shots, request.pack.manifest.limits
        has_memory = psutil.virtual_memory().available >= 2 * limits.memory_mb << 20
        spare_core = has_memory and not self._drawing and usable_cores() > 1
        busy = self._drawn >= _BUSY_FROM
        setup = replace(setup, spares=self._spares, busy=busy, spare_core=spare_core)
        self._drawing.append(None)
        try:
            return kind_of(request.pack).draw(setup, data, request.seed, shots, limits)
        finally:
            self._drawing.pop()

    def _ready(self, stop: threading.Event) -> BrowserSetup:
        with self._lock:
            if (started := time.monotonic()) >= self._check_again_at:
                try:
                    self._start(stop)
                except Unavailable as error:
                    if time.monotonic() - started > _SLOW_FAILURE_S:
                        self._unavailable = str(error)
                        self._check_again_at = time.monotonic() + _FAIL_FAST_S
                    raise
                self._unavailable, self._check_again_at = None, started + _CANARY_LASTS_S
            if self._unavailable or self._setup is None:
                raise Unavailable(self._unavailable)
            return replace(self._setup, stop=stop)

    def _start(self, stop: threading.Event) -> None:
        self._spares.discard()  # they may be of an older browser than the canary will find
        sandbox = self._setup.sandbox if self._setup else self._sandbox
        if isinstance(sandbox, str):
            sandbox = isolation.choose(sandbox, self._say)
        setup = BrowserSetup(sandbox, self._rasteriser, self._mirror, stop=stop)
        canary = draw_canary(setup)
        if self._setup is None:
            self._say(f"sandbox: {sandbox.name}, drawing with {self._rasteriser}")
        self._setup, self.environment = replace(setup, scale=canary.scale), canary.environment

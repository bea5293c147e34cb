"""One trial: run it, retry our own failures, decide, and lay out the files to seal."""

import json
import logging
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from worldseal.grader import documents, submissions, verifier
from worldseal.grader.results import Attempt
from worldseal.grader.reuse import Shelf
from worldseal.grader.submissions import DOCUMENT, PAGE, Content, form_of
from worldseal.grader.verdict import Verdict, decide, not_run
from worldseal.packs import Pack, Posed
from worldseal.sandbox import isolation
from worldseal.sandbox.canary import draw_canary
from worldseal.sandbox.capture import capture
from worldseal.sandbox.chromium import Rasteriser
from worldseal.sandbox.errors import Cancelled, InfrastructureError, Unavailable
from worldseal.sandbox.evidence import Environment, Evidence, Limits
from worldseal.sandbox.mirror import Mirror
from worldseal.sandbox.scenespec.shoot import shoot
from worldseal.sandbox.scenespec.validation import read_spec
from worldseal.sandbox.shots import Shots
from worldseal.sandbox.tab import Rig
from worldseal.snapshots import canonical, digest

ATTEMPTS = 3
_PAUSE_S = 1.0
_OUR_FAULT = "the grader failed, not the submission"
_log = logging.getLogger(__name__)


class NeedsReplay(Exception):
    """A trial's sealed files do not decide it, so the submission has to be run again."""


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
        self.rig: Rig | None = None
        self.environment: Environment | None = None
        self.kind: isolation.Kind = kind
        self.rasteriser: Rasteriser = rasteriser
        self._say = say
        self._mirror = mirror or Mirror()
        self._lock = threading.Lock()
        self._unavailable: Unavailable | None = None

    def ready(self) -> Rig:
        """The rig. What is not installed is not looked for twice."""
        with self._lock:
            if self._unavailable:
                raise self._unavailable
            if self.rig is None:
                try:
                    sandbox = isolation.choose(self.kind, self._say)
                    rig = Rig(sandbox, self.rasteriser, self._mirror, stop=self.stop)
                    canary = draw_canary(rig)
                except Unavailable as error:
                    self._unavailable = error
                    raise
                self._say(f"sandbox: {sandbox.name}, drawing with {self.rasteriser}")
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
    posed: Posed,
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

    subject = {
        "submission": None if content.data is None else digest(content.data),
        "pack": pack.identity(),
        "task": task.id,
        "seed": seed,
        "verifier": verifier.identity(),
        "environment": environment.model_dump() if environment else None,
        "task_seed": posed.seed,
        **({"rungs": rungs} if rungs else {}),
    }
    files = {"trial.json": canonical(subject), "verdict.json": canonical(verdict.model_dump())}
    if content.data is not None:
        files[form_of(kind).sealed_as] = content.data
    if evidence:
        files |= {"evidence.json": canonical(evidence.model_dump()), **evidence.pictures}
    if posed.seed is not None:
        files["prompt.json"] = canonical(posed.messages)
    if evidence and evidence.plan is not None:
        files["plan.json"] = canonical(evidence.plan)
    # A broken limit is measured afresh each time.
    return Outcome(
        verdict, files, tuple(attempts), key if evidence and not evidence.breach else None
    )


def _draw_spec(rig: Rig, data: bytes, seed: str, shots: Shots, limits: Limits) -> Evidence:
    return shoot(rig, read_spec(data), seed, shots, limits)


def submission_of(files: Mapping[str, bytes]) -> bytes | None:
    """The graded bytes among a trial's files; None if they were too many, or never read."""
    names = (form.sealed_as for form in (PAGE, DOCUMENT) if form.sealed_as in files)
    return next((files[name] for name in names), None)


def decide_again(pack: Pack, files: Mapping[str, bytes]) -> Verdict:
    """A trial's verdict from its sealed files, by their bare names, with no browser.

    Raises NeedsReplay where they cannot decide it, PackError if the pack lacks its task, and
    ValueError or LookupError if they are damaged.
    """
    subject = json.loads(files["trial.json"])
    posed = pack.pose(subject["task"], subject.get("task_seed"))
    return decide_from(pack, posed, files, subject.get("rungs"))


def decide_from(
    pack: Pack, posed: Posed, files: Mapping[str, bytes], rungs: tuple[str, ...] | None = None
) -> Verdict:
    """The verdict on a trial's files under any task that takes the same shots.

    Whatever follows from the submission's bytes is worked out from them, and not read.
    """
    data = submission_of(files)
    if data is None and json.loads(files["verdict.json"])["fault"] != "submission":
        raise NeedsReplay("the submission was never read")
    content = submissions.read(data, form_of(pack.manifest.kind))
    if content.flaw or content.data is None:
        return not_run(posed.task, "submission", str(content.flaw))
    evidence = documents.examine(pack, posed, content.data)
    if evidence is None:
        sealed = json.loads(files["evidence.json"]) if "evidence.json" in files else None
        if sealed is None or sealed.get("flaws"):
            raise NeedsReplay("the submission was never drawn")
        pictures = {name: files[name] for name in files if name.endswith(".png")}
        evidence = Evidence(**sealed, pictures=pictures)
    return decide(posed.task, evidence, rungs)

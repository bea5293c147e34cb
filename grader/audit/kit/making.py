"""Makes a kit, by replaying the snapshot in a copy of the browser and keeping what it loads."""

import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import cast, get_args

from pydantic import ValidationError

from worldseal.grader.audit import packs
from worldseal.grader.audit.differences import in_json
from worldseal.grader.audit.kit import archive
from worldseal.grader.audit.kit.index import ROOT, Index
from worldseal.grader.audit.kit.installed import copy_browser
from worldseal.grader.audit.kit.mirrors import RecordingMirror
from worldseal.grader.audit.kit.sandboxes import refuse_unconfined, sandbox_of
from worldseal.grader.audit.replay import Replay, replay
from worldseal.grader.audit.rerun import KitParts, Machine, sealed_requests
from worldseal.grader.audit.sealed import SealedTrial, releases, sealed_trials
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_grading
from worldseal.grader.records.trial_files import first_problem
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.canary import draw_canary
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.evidence import Environment
from worldseal.snapshots import Snapshot
from worldseal.snapshots.destination import refuse_sealed, writing


@dataclass(frozen=True)
class MadeKit:
    """The archive, what it lists, and how the snapshot replayed with it."""

    file: Path
    index: Index
    replay: Replay


def make(
    snapshot: Snapshot,
    folder: Path,
    *,
    sandbox: isolation.Kind | None = None,
    pack: packs.Given = None,
    jobs: int | None = None,
    progress: Callable[[str], None] = lambda _: None,
) -> MadeKit:
    """Write a kit into `folder`, with the browser of this `sandbox` or of the one that drew it.

    Raises UsageError if that browser, its Mesa or its fonts are not the sealed ones.
    """
    refuse_unconfined(sandbox or "auto")
    refuse_sealed(folder)
    drawn = [t for t in sealed_trials(read_grading(snapshot)) if t.drawn and t.decided]
    sealed = _environment_of(drawn)
    source = isolation.choose(sandbox or _sandbox_that_drew(drawn), progress)
    _refuse_other_environment(sealed, source)
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix="worldseal-kit-") as scratch:
        unpacked = Path(scratch)
        progress(f"copying {sealed.browser} and all that it loads")
        files, packages = copy_browser(source, unpacked)
        mirror = RecordingMirror(sealed_requests(drawn), unpacked)
        with sandbox_of(unpacked / ROOT, cast(isolation.Kind, source.name)) as copy:
            parts = KitParts(copy, lambda _: mirror, sealed.rasteriser)
            machine = Machine(jobs=jobs, progress=progress, kit=parts)
            replayed = replay(snapshot, pack=pack, machine=machine)
        _refuse_incomplete(replayed)
        try:
            index = Index(
                snapshot=snapshot.id,
                verifier=str(releases(snapshot)[0]),
                environment=sealed,
                packages=tuple(packages),
                files=dict(sorted((files | mirror.files).items())),
                answers=tuple(mirror.answers[key] for key in sorted(mirror.answers)),
                dependencies=dict(sorted(mirror.named.items())),
            )
        except ValidationError as error:
            raise UsageError(f"this browser does not fit a kit: {first_problem(error)}") from error
        return MadeKit(archive.write(index, unpacked, folder), index, replayed)


def _environment_of(drawn: Iterable[SealedTrial]) -> Environment:
    found = list(dict.fromkeys(t.subject.environment for t in drawn if t.subject.environment))
    if not found:
        raise UsageError("no disclosed trial was drawn by a browser, so a replay needs no kit")
    if len(found) > 1:
        raise UsageError(
            f"a kit holds one environment, and the trials were drawn in {len(found)} "
            f"({_differences(found[0], found[1])})"
        )
    if found[0].rasteriser not in get_args(Rasteriser):
        raise UsageError(f"it was drawn with an unknown rasteriser, {found[0].rasteriser!r:.40}")
    return found[0]


def _sandbox_that_drew(drawn: list[SealedTrial]) -> isolation.Kind:
    return "docker" if drawn[0].row.sandbox == "docker" else "bubblewrap"


def _refuse_other_environment(sealed: Environment, source: isolation.Sandbox) -> None:
    here = draw_canary(BrowserSetup(source, cast(Rasteriser, sealed.rasteriser))).environment
    if here != sealed:
        raise UsageError(
            f"the environment of {source.name} here is not the snapshot's (sealed -> here: "
            f"{_differences(sealed, here)}); make the kit where the snapshot was drawn"
        )


def _refuse_incomplete(replayed: Replay) -> None:
    for trial in replayed.trials:
        changes = [str(c) for c in trial.environment if c.what in Environment.model_fields]
        if trial.result == "blocked":
            raise InfrastructureError(f"no kit was made: {trial.trial} did not run: {trial.reason}")
        if changes and trial.result == "equivalent":
            raise InfrastructureError(
                f"no kit was made: the copy of the browser draws differently ({'; '.join(changes)})"
            )


def _differences(old: Environment, new: Environment) -> str:
    return "; ".join(map(str, in_json(old.model_dump(), new.model_dump())))

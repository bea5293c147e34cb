"""Whether the sealed evidence is what the sealed submissions really do."""

import contextlib
import random
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from worldseal.checks import Score
from worldseal.grader.audit import frames, packs
from worldseal.grader.audit.differences import Difference, between, decisions, in_json, scores
from worldseal.grader.audit.kit import using
from worldseal.grader.audit.rerun import Machine, run_again
from worldseal.grader.audit.sealed import SealedTrial, sealed_trials
from worldseal.grader.errors import UsageError
from worldseal.grader.records import DamagedTrial, read_entry, read_grading
from worldseal.snapshots import Snapshot
from worldseal.snapshots.destination import refuse_sealed, writing

# `blocked`: we failed to run it, which says nothing of the snapshot.
Agreement = Literal["identical", "equivalent", "blocked", "different"]
_WORST_LAST: tuple[Agreement, ...] = ("identical", "equivalent", "blocked", "different")
# What a score that is read from pixels may move by between rasterisers, of its maximum.
SCORE_SHARE = 10 / 280
TOLERANCE = (
    f"{frames.TOLERANCE}; a score from pixels moves by at most {SCORE_SHARE:.1%} of its maximum"
)
_PICTURES_A_TRIAL = 4
_OTHER_SCRIPTS = (
    "the verifier that sealed it had other page scripts, and only a replay under that one "
    "can show that the evidence is false"
)


@dataclass
class Replayed:
    """One trial. `frames` has the share that differs of each picture that is not the same bytes."""

    trial: str
    id: str
    result: Agreement
    reason: str | None = None
    environment: list[Difference] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    frames: dict[str, float] = field(default_factory=dict)
    pictures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Replay:
    """The worst result of any trial; None if there was nothing to run. The rest were `not_run`.

    `kit` is the hash of the replay kit that supplied the browser and the libraries.
    """

    result: Agreement | None
    trials: list[Replayed]
    not_run: int
    sandbox: str | None = None
    tolerance: str = TOLERANCE
    kit: str | None = None


def replay(
    snapshot: Snapshot,
    *,
    sample: int | None = None,
    trial: str | None = None,
    pack: packs.Given = None,
    machine: Machine | None = None,
    pictures: Path | None = None,
) -> Replay:
    """Run each submission again, or `sample` of them, chosen so that nobody can foresee which.

    `trial` is the id of the only one to run, or its start. Difference pictures go to the folder
    `pictures`, or to a new temporary one.
    """
    if sample is not None and sample < 1:
        raise UsageError(f"the sample must be at least 1, not {sample}")
    if pictures:
        refuse_sealed(pictures)
    all_trials = sealed_trials(read_grading(snapshot))
    rows: dict[int, list[SealedTrial]] = {}
    for sealed in all_trials if trial is None else _with_id(all_trials, trial):
        if sealed.decided:
            rows.setdefault(id(sealed.row), []).append(sealed)
    drawn = set(random.SystemRandom().sample(list(rows), min(sample or len(rows), len(rows))))
    chosen = [sealed for row, trials in rows.items() if row in drawn for sealed in trials]
    if not chosen:
        return Replay(None, [], len(all_trials))
    given = packs.load(pack)
    graded = packs.as_graded(snapshot, given)
    packs.refuse_loose_limits(graded, given)
    machine = machine or Machine()
    with contextlib.ExitStack() as stack:
        if isinstance(kit := machine.kit, Path):
            kit = stack.enter_context(using.opened(kit, snapshot.id, machine))
        rerun = stack.enter_context(
            run_again(chosen, graded, replace(machine, kit=kit), exact=True)
        )
        comparer = _Comparer(pictures)
        trials = [comparer.compare(sealed, rerun.get(sealed.key)) for sealed in chosen]
    worst = max((replayed.result for replayed in trials), key=_WORST_LAST.index)
    sandbox = next(iter(rerun.values())).row.sandbox
    return Replay(
        worst, trials, len(all_trials) - len(chosen), sandbox, kit=kit.hash if kit else None
    )


def _with_id(trials: list[SealedTrial], start: str) -> list[SealedTrial]:
    found = [sealed for sealed in trials if sealed.trial.id.startswith(start.lower())]
    if (count := len({sealed.trial.id for sealed in found})) != 1:
        raise UsageError(
            f"{count} trials have an id that begins {start!r}; `worldseal show --json` lists them"
        )
    return found


class _Comparer:
    def __init__(self, pictures: Path | None) -> None:
        self._pictures = pictures

    def compare(self, old: SealedTrial, new: SealedTrial | None) -> Replayed:
        report = Replayed(old.label, old.trial.id, "different")
        if new is None:
            report.reason = "the sealed submission does not have the hash that its trial names"
        elif not new.decided:
            report.result, report.reason = "blocked", new.trial.cause
        elif new.trial.id == old.trial.id:
            report.result = "identical"
        else:
            self._explain(old, new, report)
        return report

    def _explain(self, old: SealedTrial, new: SealedTrial, report: Replayed) -> None:
        was, now = (side.snapshot.hashes(side.trial.folder) for side in (old, new))
        report.environment = in_json(_setting(old), _setting(new))
        flips = between(decisions(old.trial), decisions(new.trial))
        moves = between(scores(old.trial), scores(new.trial))
        report.differences = flips + moves
        gaps = frames.gaps(old.record, new.record)
        report.frames = {gap.name: round(gap.share, 4) for gap in gaps}
        across = any(change.what == "rasteriser" for change in report.environment)
        most = frames.MAX_SHARE_ACROSS if across else frames.MAX_SHARE
        too_different = [gap for gap in gaps if gap.share > most]
        if old.trial.status != new.trial.status:
            report.reason = f"the verdict changed from {old.trial.status} to {new.trial.status}"
        elif flips:
            report.reason = f"the result of {', '.join(flip.what for flip in flips)} changed"
        elif _unrepeatable(old) and _unrepeatable(new):
            report.result, too_different = "equivalent", []
            report.reason = "the page draws differently on every run, so its frames cannot match"
        elif too_different:
            report.reason = f"{len(too_different)} pictures differ by more than the tolerance"
        elif moves and not (gaps and _near(old.trial.score, new.trial.score)):
            report.reason = "the score changed"
        elif not report.environment:
            names = ", ".join(name for name in {**was, **now} if was.get(name) != now.get(name))
            report.reason = f"{names} changed, though the environment is the same"
            too_different = gaps
        else:
            report.result = "equivalent"
        scripts = "verifier.parts.page_scripts"
        if report.result == "different" and any(c.what == scripts for c in report.environment):
            report.reason = f"{report.reason}; {_OTHER_SCRIPTS}"
        for gap in too_different[:_PICTURES_A_TRIAL]:
            if png := frames.picture(gap):
                report.pictures.append(self._save(f"{old.trial.id[:12]}-{gap.name}", png))

    def _save(self, name: str, png: bytes) -> str:
        self._pictures = self._pictures or Path(tempfile.mkdtemp(prefix="worldseal-differences-"))
        with writing(file := self._pictures / name):
            self._pictures.mkdir(parents=True, exist_ok=True)
            file.write_bytes(png)
        return str(file)


def _setting(sealed: SealedTrial) -> dict[str, Any]:
    """All that may rightly make a trial come out in other bytes."""
    subject = sealed.subject.as_json()
    setting = {"verifier": sealed.snapshot.header["verifier"], "pack": subject["pack"]}
    if environment := subject["environment"]:
        machine = read_entry(sealed.snapshot, sealed.row.entry).machine
        setting |= {**environment, "cpu": machine.get("cpu")}
    return setting


def _unrepeatable(sealed: SealedTrial) -> bool:
    """Whether a page drew two different pictures of one instant in one trial."""
    try:
        evidence = sealed.record.evidence
    except DamagedTrial:
        return False
    shots = evidence.frames if evidence else ()
    return any(frame.rerun not in (None, frame.scene) for frame in shots)


def _near(old: Score | None, new: Score | None) -> bool:
    """Whether two scores are of the same parts, and their points nearly the same."""
    if not (old and new and old.max == new.max and old.parts.keys() == new.parts.keys()):
        return False
    moved = sum(abs(old.parts[name].total - part.total) for name, part in new.parts.items())
    return moved <= SCORE_SHARE * new.max

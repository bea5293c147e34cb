"""Whether the sealed evidence is what the sealed submissions really do."""

import random
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from worldseal.grader.audit import frames, packs, sealed
from worldseal.grader.audit.differences import Difference, between, in_json, outcome, scores
from worldseal.grader.audit.rerun import Machine, run_again
from worldseal.grader.audit.sealed import SealedTrial
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_grading
from worldseal.snapshots import Snapshot
from worldseal.snapshots.destination import refuse_sealed, writing

# `blocked`: we failed to run it, which says nothing of the snapshot.
Answer = Literal["identical", "equivalent", "blocked", "different"]
_WORST_LAST: tuple[Answer, ...] = ("identical", "equivalent", "blocked", "different")
# What a score that is read from pixels may move by between rasterisers, of its maximum.
SCORE_SHARE = 10 / 280
TOLERANCE = (
    f"{frames.TOLERANCE}; a score from pixels moves by at most {SCORE_SHARE:.1%} of its maximum"
)
_PICTURES_A_TRIAL = 4


@dataclass
class Replayed:
    """One trial. `frames` has the share that differs of each picture that is not the same bytes."""

    trial: str
    id: str
    result: Answer
    reason: str | None = None
    environment: list[Difference] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    frames: dict[str, float] = field(default_factory=dict)
    pictures: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Replay:
    """The worst answer of any trial; None if there was nothing to run. The rest were `not_run`."""

    result: Answer | None
    trials: list[Replayed]
    not_run: int
    sandbox: str | None = None
    tolerance: str = TOLERANCE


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
    every = sealed.sealed_trials(read_grading(snapshot))
    rows: dict[int, list[SealedTrial]] = {}
    for one in every if trial is None else _with_id(every, trial):
        if one.decided:
            rows.setdefault(id(one.row), []).append(one)
    drawn = set(random.SystemRandom().sample(list(rows), min(sample or len(rows), len(rows))))
    chosen = [one for row, trials in rows.items() if row in drawn for one in trials]
    if not chosen:
        return Replay(None, [], len(every))
    own = packs.load(pack)
    graded = packs.as_graded(snapshot, own)
    packs.refuse_loose_limits(graded, own)
    with run_again(chosen, graded, machine or Machine(), exact=True) as again:
        judge = _Judge(pictures)
        trials = [judge.compare(one, again.get(one.key)) for one in chosen]
    worst = max((one.result for one in trials), key=_WORST_LAST.index)
    return Replay(worst, trials, len(every) - len(chosen), next(iter(again.values())).row.sandbox)


def _with_id(trials: list[SealedTrial], start: str) -> list[SealedTrial]:
    found = [one for one in trials if one.trial.id.startswith(start.lower())]
    if (count := len({one.trial.id for one in found})) != 1:
        raise UsageError(
            f"{count} trials have an id that begins {start!r}; `worldseal show --json` lists them"
        )
    return found


class _Judge:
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
            self._weigh(old, new, report)
        return report

    def _weigh(self, old: SealedTrial, new: SealedTrial, report: Replayed) -> None:
        was, now = old.files(), new.files()
        report.environment = in_json(_setting(old), _setting(new))
        flips = between(outcome(old.trial), outcome(new.trial))
        moves = between(scores(old.trial), scores(new.trial))
        report.differences = flips + moves
        gaps = frames.gaps(was, now)
        report.frames = {gap.name: round(gap.share, 4) for gap in gaps}
        across = any(one.what == "rasteriser" for one in report.environment)
        most = frames.MAX_SHARE_ACROSS if across else frames.MAX_SHARE
        beyond = [gap for gap in gaps if gap.share > most]
        if flips:
            report.reason = "the verdict is another"
        elif _unrepeatable(old) and _unrepeatable(new):
            report.result, beyond = "equivalent", []
            report.reason = "its own two cold runs disagree, then and now, so frames cannot match"
        elif beyond:
            report.reason = f"{len(beyond)} pictures differ by more than the tolerance"
        elif moves and not (gaps and _near(old.trial.score, new.trial.score)):
            report.reason = "the score is another"
        elif not report.environment:
            names = ", ".join(name for name in {**was, **now} if was.get(name) != now.get(name))
            report.reason = f"{names} came out otherwise, and nothing in the environment differs"
            beyond = gaps
        else:
            report.result = "equivalent"
        for gap in beyond[:_PICTURES_A_TRIAL]:
            if png := frames.picture(gap):
                report.pictures.append(self._save(f"{old.trial.id[:12]}-{gap.name}", png))

    def _save(self, name: str, png: bytes) -> str:
        self._pictures = self._pictures or Path(tempfile.mkdtemp(prefix="worldseal-differences-"))
        with writing(file := self._pictures / name):
            self._pictures.mkdir(parents=True, exist_ok=True)
            file.write_bytes(png)
        return str(file)


def _setting(one: SealedTrial) -> dict[str, Any]:
    """All that may rightly make a trial come out in other bytes."""
    setting = {"verifier": one.snapshot.header["verifier"], "pack": one.subject.get("pack")}
    if isinstance(environment := one.subject.get("environment"), dict):
        machine = one.snapshot.json(f"{one.entry}/entry.json")["machine"]
        setting |= {**environment, "cpu": machine.get("cpu")}
    return setting


def _unrepeatable(one: SealedTrial) -> bool:
    """Whether a page drew two different pictures of one instant in one trial."""
    if "evidence.json" not in one.snapshot.names(one.trial.folder):
        return False
    shots = sealed.json_object(one.snapshot, f"{one.trial.folder}/evidence.json").get("frames")
    return isinstance(shots, list) and any(
        isinstance(shot, dict) and shot.get("rerun") not in (None, shot.get("scene"))
        for shot in shots
    )


def _near(old: Any, new: Any) -> bool:
    """Whether two scores are of the same parts, and their points nearly the same."""
    try:
        was, now = old["parts"], new["parts"]
        moved = sum(abs(was[name]["total"] - now[name]["total"]) for name in {**was, **now})
        return bool(moved <= SCORE_SHARE * new["max"] and old["max"] == new["max"])
    except (LookupError, TypeError):
        return False

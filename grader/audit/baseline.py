"""A baseline's verdicts as the installed verifier gives them: from evidence, or by a replay."""

import logging
from collections.abc import Sequence
from typing import Literal, NamedTuple

from pydantic import ValidationError

from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.rerun import Machine, run_again
from worldseal.grader.audit.sealed import SealedTrial
from worldseal.grader.records import DamagedTrial, TrialFiles
from worldseal.grader.rescore import NeedsReplay, rescore
from worldseal.grader.verdict import Verdict
from worldseal.packs import Pack
from worldseal.snapshots import SnapshotError

_log = logging.getLogger(__name__)


class Undecided(NamedTuple):
    """Why a trial has no verdict now. `blocked` is our own failure."""

    status: Literal["needs-replay", "blocked"]
    reason: str


def from_evidence(sealed: SealedTrial, pack: Pack, before: Pack | None) -> Verdict | Undecided:
    """Decide a trial under `pack`. `before` is the pack that it was graded with, if known."""
    files = TrialFiles(dict(sealed.record.files))
    try:
        if before and sealed.drawn:
            _require_same_run(before, pack, sealed)
        return rescore(pack, files)
    except NeedsReplay as why:
        return Undecided("needs-replay", str(why))
    except (DamagedTrial, ValidationError):
        return Undecided("needs-replay", "this verifier cannot read its evidence")
    except Exception as error:
        _log.exception("a bug in the grader or in a check")
        return Undecided("blocked", f"a bug in the grader or in a check: {error!r}")


def by_replay(
    trials: Sequence[SealedTrial], packs: Packs, machine: Machine
) -> list[Verdict | Undecided]:
    """Run each of these trials again."""
    found: list[Verdict | Undecided] = []
    if not trials:
        return found
    with run_again(trials, packs, machine, exact=False) as replayed:
        for sealed in trials:
            if (new := replayed.get(sealed.key)) is None:
                raise SnapshotError(f"{sealed.label} does not hold the submission that it names")
            found.append(new.trial if new.decided else Undecided("blocked", str(new.trial.cause)))
    return found


def _require_same_run(before: Pack, now: Pack, sealed: SealedTrial) -> None:
    old_limits, new_limits = (pack.manifest.limits.model_dump() for pack in (before, now))
    if old_limits != new_limits:
        # A run that kept to its limits would have kept to wider ones.
        evidence = sealed.record.evidence
        if (evidence and evidence.breach) or any(
            new_limits[name] < old_limits[name] for name in old_limits
        ):
            raise NeedsReplay("its evidence was taken under other limits than the pack has now")
    old, new = (pack.pose(sealed.row.task, sealed.row.task_seed).task for pack in (before, now))
    # A page that was watched to the end shows all that one stopped early would.
    stops_too = old.shots.model_copy(update={"stop_dead": True})
    if new.shots not in (old.shots, stops_too):
        raise NeedsReplay("its evidence has other shots than the task asks for now")

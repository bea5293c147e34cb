"""How deeply a reader can check the copy that a report is made from."""

from dataclasses import dataclass

from worldseal.grader.audit import packs
from worldseal.grader.audit.sealed import releases
from worldseal.grader.errors import UsageError
from worldseal.grader.results import Grading
from worldseal.packs import BUILT_IN, PackError
from worldseal.snapshots import SnapshotError


@dataclass(frozen=True)
class Checkable:
    """Why the copy alone cannot be rechecked, or replayed; None where it can."""

    no_recheck: str | None = None
    no_replay: str | None = None


def checkable(grading: Grading) -> Checkable:
    """What `verify` needs beyond the hashes, and whether this copy has it."""
    if not any(trial.counts for row in grading.results for trial in row.trials):
        why = "it has no trial with a verdict"
        return Checkable(why, why)
    try:
        graded = packs.as_graded(grading.files, {})
    except (UsageError, PackError, SnapshotError):
        graded = {}
    named = {name: release.digest for name, release in releases(grading.files)[1].items()}
    if {name: pack.digest for name, pack in graded.items()} != named:
        why = "its pack is withheld, or cannot be loaded here"
        return Checkable(why, why)
    try:
        if not all(name in BUILT_IN for name in graded):
            packs.refuse_loose_limits(graded, {})
    except UsageError:
        return Checkable(no_replay="its pack's limits need the reader's own copy of the pack")
    return Checkable()

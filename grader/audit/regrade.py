"""A new baseline: every submission of a snapshot, graded again as installed."""

from pathlib import Path

from worldseal.grader import verifier
from worldseal.grader.audit import open_snapshot, packs, planned, sealed
from worldseal.grader.audit.commitment import check_commitment
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.rerun import Machine, regraded
from worldseal.grader.errors import UsageError
from worldseal.grader.records import GradingWriter, entry_files, read_configuration
from worldseal.grader.results import Grading
from worldseal.grader.seeds import parse_seeds
from worldseal.snapshots import SnapshotError, canonical, digest, layout

# These say what was asked for, and stay true of a new baseline.
_KEPT = {"run", "status", "retries_allowed", "task_ids", "test"}


def regrade(
    snapshot: str | Path,
    *,
    pack: packs.Given = None,
    machine: Machine | None = None,
    store: str | Path | None = None,
    fresh: bool = False,
) -> Grading:
    """Seal a snapshot whose parent is this one. No model is asked: what a run sealed is kept.

    Unless `fresh`, evidence that this user collected is reused if only checks have changed.
    """
    grading = open_snapshot(snapshot, store=store)
    old = grading.files
    if lacking := [part for part in old.withheld if part != "board"]:
        raise UsageError(f"a new baseline needs the whole snapshot, and {lacking[0]} is withheld")
    if unplanned := planned.off_plan(old):
        raise SnapshotError(planned.describe(unplanned[0]))
    given = packs.load(pack)
    current = dict(packs.as_now(old, given))
    packs.refuse_unused(given, current)
    packs.refuse_loose_limits(current, given)
    if (held_out := check_commitment(old)) and held_out.problems:
        raise SnapshotError(f"its seed commitment does not hold: {held_out.problems[0]}")
    seeds = parse_seeds(old.read(layout.SEEDS)) if held_out else None

    configuration = read_configuration(old)
    assert configuration is not None  # nothing but the board is withheld
    splits = dict(zip(current, (used.split for used in configuration.used_packs), strict=False))
    for name, split in splits.items():
        current[name] = current[name].only(split) if split else current[name]
    trials, machine = sealed.sealed_trials(grading), machine or Machine()
    with regraded(trials, current, machine, store, exact=False, fresh=fresh) as draft:
        _carry_lanes(draft, grading, current)
        return draft.finish(
            configuration.model_dump(include=_KEPT, exclude_unset=True),
            parent=old.id,
            seeds=seeds,
            held_out={scope.pack: scope.held_out for scope in configuration.scopes},
        )


def _carry_lanes(writer: GradingWriter, old: Grading, current: Packs) -> None:
    """Each entry with its raw replies, and a lane's configuration with what graded it now."""
    now = {"packs": [pack.identity() for pack in current.values()], "verifier": verifier.identity()}
    for entry, lane in {row.entry: row.lane for row in old.results}.items():
        if lane and any(getattr(lane, key, None) != value for key, value in now.items()):
            configuration = digest(canonical([getattr(lane, "configuration", None), now]))
            lane = lane.model_copy(update={**now, "configuration": configuration})
        if lane:
            writer.set_lane(entry, lane)
        for name, data in entry_files(old.files, entry):
            writer.add_entry_files(entry, {name: data})

"""A new baseline: every submission of a snapshot, run again as installed."""

from pathlib import Path
from typing import Any

from worldseal.grader import verifier
from worldseal.grader.audit import open_snapshot, packs, sealed
from worldseal.grader.audit.commitment import SEEDS, check_commitment
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.rerun import Machine, Rerun
from worldseal.grader.errors import UsageError
from worldseal.grader.records import GradingWriter, Settings, read_grading, scope_of
from worldseal.grader.results import Grading
from worldseal.grader.seeds import parse_seeds
from worldseal.grader.statistics import Scope
from worldseal.grader.trial import runtimes_of
from worldseal.snapshots import Snapshot, SnapshotError, canonical, default_store, digest

# These say what was asked for, and stay true of a new baseline.
_KEPT = ("run", "status", "retries_allowed", "task_ids", "test")


def regrade(
    snapshot: str | Path,
    *,
    pack: packs.Given = None,
    machine: Machine | None = None,
    store: str | Path | None = None,
) -> Grading:
    """Seal a snapshot whose parent is this one. No model is asked: what a run sealed is kept."""
    grading = open_snapshot(snapshot, store=store)
    old = grading.files
    if lacking := [part for part in old.withheld if part != "board"]:
        raise UsageError(f"a new baseline needs the whole snapshot, and {lacking[0]} is withheld")
    own = packs.load(pack)
    current = packs.as_now(old, own)
    packs.refuse_unused(own, current)
    packs.refuse_loose_limits(current, own)
    if (held_out := check_commitment(old)) and held_out.problems:
        raise SnapshotError(f"its seed commitment does not hold: {held_out.problems[0]}")
    seeds = parse_seeds(old.read(SEEDS)) if held_out else None

    configuration = sealed.json_object(old, sealed.CONFIGURATION)
    rerun = Rerun(sealed.sealed_trials(grading), current, machine or Machine(), exact=False)
    kept = {key: configuration[key] for key in _KEPT if key in configuration}
    try:
        settings = Settings.model_validate(kept | rerun.settings)
        current, scopes = _as_asked(configuration, current, settings)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise SnapshotError(f"{sealed.CONFIGURATION} does not say what was asked for") from error
    with GradingWriter(default_store() if store is None else Path(store)) as writer:
        rerun.into(writer)
        _carry_lanes(writer, grading, current)
        graded, bench = [*current.values()], rerun.bench
        folder = writer.seal(
            graded,
            settings,
            bench.describe(),
            bench.environment,
            parent=old.id,
            seeds=seeds,
            scopes=scopes,
            runtimes=runtimes_of(graded),
        )
    return read_grading(Snapshot(folder))


def _as_asked(
    configuration: dict[str, Any], current: Packs, settings: Settings
) -> tuple[Packs, list[Scope]]:
    """Each pack with the split that it had, and what its statistics are over."""
    stated = configuration.get("packs") or [{**configuration, "name": next(iter(current))}]
    splits = {one["name"]: one.get("split") for one in stated}
    held_out = {one["pack"]: one["held_out"] for one in configuration.get("scopes", ())}
    asked = {n: pack.only(splits[n]) if splits[n] else pack for n, pack in current.items()}
    return asked, [scope_of(pack, settings, held_out.get(n, False)) for n, pack in asked.items()]


def _carry_lanes(writer: GradingWriter, old: Grading, current: Packs) -> None:
    """Each entry with its raw replies, and a lane's configuration with what graded it now."""
    now = {"packs": [one.identity() for one in current.values()], "verifier": verifier.identity()}
    for entry, lane in {row.entry: row.lane for row in old.results}.items():
        if lane and any(getattr(lane, key, None) != value for key, value in now.items()):
            configuration = digest(canonical([getattr(lane, "configuration", None), now]))
            lane = lane.model_copy(update={**now, "configuration": configuration})
        if lane:
            writer.set_lane(entry, lane)
        files = old.files.folder(f"entries/{entry}")
        for name in files.keys() - {"entry.json", "salt"}:
            writer.add_entry_files(entry, {name: files[name]})

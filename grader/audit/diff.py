"""How two snapshots differ: first in how they were graded, then in their results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldseal.grader.audit import open_snapshot
from worldseal.grader.audit.differences import Difference, between, in_json, in_verdicts
from worldseal.grader.audit.sealed import (
    CONFIGURATION,
    SealedTrial,
    json_object,
    releases,
    sealed_trials,
)
from worldseal.snapshots import Snapshot, SnapshotError, digest

# Of the configuration, these are compared with their pack, or say nothing new.
_APART = ("tasks", "pack_files", "scopes", "sealed_at")


@dataclass(frozen=True)
class TrialDiff:
    """A trial that both snapshots have. `files` are those of its files that differ."""

    trial: str
    differences: list[Difference]
    files: list[str]


@dataclass(frozen=True)
class Diff:
    """`comparable` is whether one verifier and one pack graded both."""

    a: str
    b: str
    comparable: bool
    configuration: list[Difference]
    trials: list[TrialDiff]
    same: int
    only_in_a: list[str]
    only_in_b: list[str]
    withheld: dict[str, tuple[str, ...]]


def diff(a: str | Path, b: str | Path, *, store: str | Path | None = None) -> Diff:
    """Verify two snapshots and compare them."""
    one, other = (open_snapshot(name, store=store) for name in (a, b))
    pairs, only_in_a, only_in_b = _match(sealed_trials(one), sealed_trials(other))
    trials = [_in_trial(old, new) for old, new in pairs]
    differing = [trial for trial in trials if trial.differences or trial.files]
    whole = "operator" not in (*one.withheld, *other.withheld)
    akin = releases(one.files)[1].keys() == releases(other.files)[1].keys()
    return Diff(
        a=one.snapshot,
        b=other.snapshot,
        comparable=releases(one.files) == releases(other.files),
        configuration=in_json(*(_configuration(each.files, whole, akin) for each in (one, other))),
        trials=differing,
        same=len(trials) - len(differing),
        only_in_a=[trial.label for trial in only_in_a],
        only_in_b=[trial.label for trial in only_in_b],
        withheld={"a": one.withheld, "b": other.withheld},
    )


def _configuration(snapshot: Snapshot, whole: bool, akin: bool) -> dict[str, Any]:
    """All that says how it was graded, the weightiest first.

    Only packs that are `akin`, by name, are compared task by task and file by file.
    """
    header = snapshot.header
    verifier, packs = header.pop("verifier"), header.pop("packs")
    found = {"verifier": verifier, "pack": packs[0] if len(packs) == 1 else packs, **header}
    if not whole:
        return found
    settings = json_object(snapshot, CONFIGURATION)
    if isinstance(machine := settings.get("machine"), dict):
        machine.pop("budget_scale", None)  # a timing, and never the same twice
    stated = settings.pop("packs", None) or [settings]
    found |= {key: settings[key] for key in settings if key not in (*found, *_APART)}
    try:
        for pack in stated if akin else ():
            prefix = f"{pack['name']} " if len(stated) > 1 else ""
            found |= {prefix + key: pack.get(key) for key in ("split", "limits", "tasks")}
            found[f"{prefix}pack file"] = {
                name: digest(snapshot.read(f"operator/{file}"))[:12]
                for name, file in pack["pack_files"].items()
            }
    except (LookupError, TypeError, AttributeError) as error:
        raise SnapshotError(f"{CONFIGURATION} does not lead to the pack's files") from error
    return found


def _match(
    old: list[SealedTrial], new: list[SealedTrial]
) -> tuple[list[tuple[SealedTrial, SealedTrial]], list[SealedTrial], list[SealedTrial]]:
    """Pair trials of one task and seeds: by name and hash, then by hash, then by name."""
    pairs = []
    for by_name, by_hash in ((True, True), (False, True), (True, False)):
        waiting: dict[object, list[SealedTrial]] = {}
        for trial in new:
            waiting.setdefault(_key(trial, by_name, by_hash), []).append(trial)
        unpaired = []
        for trial in old:
            if found := waiting.get(_key(trial, by_name, by_hash)):
                pairs.append((trial, found.pop(0)))
            else:
                unpaired.append(trial)
        old, new = unpaired, [trial for found in waiting.values() for trial in found]
    return pairs, old, new


def _key(trial: SealedTrial, by_name: bool, by_hash: bool) -> object:
    hash_, *rest, _ = trial.key
    name = trial.row.submission if by_name or hash_ is None else None
    return name, hash_ if by_hash else None, *rest


def _in_trial(old: SealedTrial, new: SealedTrial) -> TrialDiff:
    found = between(
        *({"name": t.row.submission, "submission": str(t.key.submission)[:12]} for t in (old, new))
    )
    files = between(*(one.snapshot.hashes(one.trial.folder) for one in (old, new)))
    # `trial.json` repeats the configuration.
    names = [file.what for file in files if file.what != "trial.json"]
    return TrialDiff(old.label, found + in_verdicts(old.trial, new.trial), names)

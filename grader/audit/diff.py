"""How two snapshots differ: first in how they were graded, then in their results."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from worldseal.grader.audit import open_snapshot
from worldseal.grader.audit.differences import Difference, between, in_json, in_verdicts
from worldseal.grader.audit.sealed import SealedTrial, releases, sealed_trials
from worldseal.grader.records import read_configuration, read_pack_files
from worldseal.snapshots import Snapshot, digest, layout

# These keys of the configuration are compared with their pack, or always differ.
_NOT_COMPARED = ("tasks", "pack_files", "packs", "scopes", "sealed_at")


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
    first, second = (open_snapshot(name, store=store) for name in (a, b))
    pairs, only_in_a, only_in_b = _match(sealed_trials(first), sealed_trials(second))
    trials = [_in_trial(old, new) for old, new in pairs]
    differing = [trial for trial in trials if trial.differences or trial.files]
    with_operator = "operator" not in (*first.withheld, *second.withheld)
    same_packs = releases(first.files)[1].keys() == releases(second.files)[1].keys()
    return Diff(
        a=first.snapshot,
        b=second.snapshot,
        comparable=releases(first.files) == releases(second.files),
        configuration=in_json(
            *(
                _configuration(grading.files, with_operator, same_packs)
                for grading in (first, second)
            )
        ),
        trials=differing,
        same=len(trials) - len(differing),
        only_in_a=[trial.label for trial in only_in_a],
        only_in_b=[trial.label for trial in only_in_b],
        withheld={"a": first.withheld, "b": second.withheld},
    )


def _configuration(snapshot: Snapshot, with_operator: bool, same_packs: bool) -> dict[str, Any]:
    """How a snapshot was graded, the most important first.

    Only with `same_packs`, by name, are packs compared task by task and file by file.
    """
    header = snapshot.header
    verifier, packs = header.pop("verifier"), header.pop("packs")
    header.pop("rules", None)  # it follows from the packs
    found = {"verifier": verifier, "pack": packs[0] if len(packs) == 1 else packs, **header}
    if not (with_operator and (configuration := read_configuration(snapshot))):
        return found
    settings = configuration.as_json()
    settings["machine"].pop("budget_scale", None)  # a timing, and never the same twice
    found |= {key: settings[key] for key in settings if key not in (*found, *_NOT_COMPARED)}
    for pack in configuration.used_packs if same_packs else ():
        stated = pack.as_json()
        prefix = f"{stated['name']} " if configuration.packs else ""
        found |= {prefix + key: stated.get(key) for key in ("split", "limits", "tasks")}
        texts = read_pack_files(snapshot, pack).items()
        found[f"{prefix}pack file"] = {name: digest(text.encode())[:12] for name, text in texts}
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
    files = between(*(side.snapshot.hashes(side.trial.folder) for side in (old, new)))
    # `trial.json` repeats the configuration.
    names = [file.what for file in files if file.what != layout.SUBJECT]
    return TrialDiff(old.label, found + in_verdicts(old.trial, new.trial), names)

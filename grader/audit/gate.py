"""Whether the installed verifier and packs still give a baseline's verdicts and scores."""

import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from semantic_version import Version

from worldseal.grader import verifier
from worldseal.grader.audit import OtherKind, open_snapshot, packs, planned
from worldseal.grader.audit.allowed import change_id, read_allowed, withheld_id
from worldseal.grader.audit.baseline import Undecided, by_replay, from_evidence
from worldseal.grader.audit.differences import ABSENT, Difference, in_verdicts
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.rerun import Machine
from worldseal.grader.audit.sealed import (
    Key,
    Release,
    SealedTrial,
    installed_verifier,
    releases,
    sealed_trials,
)
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_header
from worldseal.grader.results import Grading
from worldseal.grader.verdict import Verdict
from worldseal.packs import BUILT_IN, Pack, PackError
from worldseal.snapshots import NotFound, Snapshot, SnapshotError, layout, manifest

_SEARCH_DEPTH = 3
_Pair = tuple[Release, Release]  # as it was, and as it is


@dataclass(frozen=True)
class Change(Difference):
    """A flipped verdict or a moved score, and the id by which an allow file names it.

    `why` is what a check now expects and measures.
    """

    id: str
    allowed: bool
    why: str | None = None


@dataclass(frozen=True)
class GatedTrial:
    """One trial of a baseline. `blocked` is our own failure; `skipped` had no sealed verdict."""

    trial: str
    key: Key
    outcome: Literal["same", "changed", "needs-replay", "skipped", "blocked"]
    reason: str | None = None
    changes: Sequence[Change] = ()

    @property
    def passed(self) -> bool:
        """Whether it was decided, and each of its changes is allowed."""
        judged = self.outcome not in ("needs-replay", "blocked")
        return judged and all(change.allowed for change in self.changes)


@dataclass
class Baseline:
    """One snapshot. Any of its `problems` fails the gate, and none of its `notes` does.

    `removed` are its withheld entries. Each that is not allowed is also a problem.
    """

    path: str
    snapshot: str | None = None
    versions: list[Difference] = field(default_factory=list)
    trials: list[GatedTrial] = field(default_factory=list)
    removed: list[Change] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Gate:
    """`unused` are the ids in the allow file that name no change."""

    baselines: list[Baseline]
    unused: list[str]

    @property
    def exit_code(self) -> int:
        """3 if we failed to judge a trial, else 1 unless all is as it was or is allowed."""
        trials = [trial for baseline in self.baselines for trial in baseline.trials]
        if any(trial.outcome == "blocked" for trial in trials):
            return 3
        failed = any(baseline.problems for baseline in self.baselines) or not all(
            t.passed for t in trials
        )
        return int(failed)


def gate(
    snapshots: Iterable[str | Path],
    *,
    allow: Path | None = None,
    pack: packs.Given = None,
    replay: Machine | None = None,
    store: str | Path | None = None,
) -> Gate:
    """Decide every baseline's trials again: from their evidence, or by running them on `replay`.

    A folder that is no snapshot stands for the snapshots and archives in it.
    """
    allowed = read_allowed(allow) if allow else set()
    given_packs, baselines, tried = packs.load(pack), [], set[str]()
    for given, name in [(place, found) for place in snapshots for found in _baselines(place)]:
        baselines.append(report := Baseline(str(name)))
        try:
            grading = open_snapshot(name, store=store)
            tried |= releases(grading.files)[1].keys()
            _gate_baseline(grading, given_packs, replay, allowed, report)
        except OtherKind:
            if Path(name) == Path(given):
                raise
            baselines.pop()  # a store also holds opinions and replies
        except NotFound:
            raise
        except SnapshotError as error:
            report.problems.append(str(error))
    if not baselines:
        raise UsageError("no snapshot of a grading was given")
    packs.refuse_unused(given_packs, tried)
    used = {c.id for baseline in baselines for trial in baseline.trials for c in trial.changes}
    used |= {entry.id for baseline in baselines for entry in baseline.removed}
    return Gate(baselines, sorted(allowed - used))


def _baselines(given: str | Path) -> list[str | Path]:
    if not os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for an overlong name
        return [given]
    if found := list(_search(Path(given), _SEARCH_DEPTH)):
        return [*found]
    raise NotFound(f"there is no snapshot in {given}")


def _search(folder: Path, depth: int) -> Iterator[Path]:
    """Whatever looks like a snapshot is taken for one: a damaged baseline must not be missed."""
    marks = (folder / manifest.NAME, folder / layout.HEADER)
    if manifest.HASH.fullmatch(folder.name) or any(map(os.path.lexists, marks)):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if path.suffix == ".tar" and path.is_file():
            yield path
        elif depth and path.is_dir() and not path.name.startswith("."):
            yield from _search(path, depth - 1)


def _gate_baseline(
    grading: Grading,
    given_packs: Packs,
    replay: Machine | None,
    allowed: Collection[str],
    report: Baseline,
) -> None:
    snapshot, report.snapshot = grading.files, grading.snapshot
    _require_every_trial(snapshot, allowed, report)
    now = packs.as_now(snapshot, given_packs)
    by, named = releases(snapshot)
    verifiers = (by, installed_verifier())
    pairs = {name: (named[name], Release(**pack.identity())) for name, pack in now.items()}
    report.versions = [
        Difference("verifier", *map(str, verifiers)),
        *(Difference("pack", *map(str, pair)) for pair in pairs.values()),
    ]

    trials = sealed_trials(grading)
    tasks = {(name, task.id) for name, pack in now.items() for task in pack.manifest.tasks}
    live = [
        sealed for sealed in trials if sealed.decided and (sealed.pack, sealed.row.task) in tasks
    ]
    if replay:
        packs.refuse_loose_limits(now, given_packs)
    try:
        before = packs.sealed(snapshot)
    except PackError:
        before = {}
    if replay:
        verdicts = by_replay(live, now, replay)
    else:
        verdicts = [
            from_evidence(sealed, now[sealed.pack], before.get(sealed.pack)) for sealed in live
        ]
    found = {sealed.trial.id: verdict for sealed, verdict in zip(live, verdicts, strict=True)}

    unraised: dict[str, None] = {}
    for sealed in trials:
        report.trials.append(
            gated := _gated(sealed, verdict := found.get(sealed.trial.id), allowed)
        )
        if gated.changes:
            old_pack = None if replay else before.get(sealed.pack)
            for causes in _causes(sealed, verdict, old_pack, verifiers, pairs[sealed.pack]):
                unraised |= dict.fromkeys(_unraised(causes))
    report.problems += unraised
    if not any(sealed.decided for sealed in trials):
        report.problems.append("it has no verdict to hold: all is withheld, cancelled or our fault")
    for name in (name for name in now if name not in given_packs and name not in BUILT_IN):
        report.notes.append(f"the pack {name} is the sealed one; give --pack DIR to gate your own")
    if snapshot.withheld:
        report.notes.append(f"withheld, and so not gated: {', '.join(snapshot.withheld)}")
    if not replay and any(sealed.drawn for sealed in live) and not _same_capture(snapshot):
        report.notes.append(
            "the code that collects evidence may have changed since it was sealed: these verdicts "
            "come from the old evidence, and only --replay shows what the new code would collect"
        )


def _require_every_trial(snapshot: Snapshot, allowed: Collection[str], report: Baseline) -> None:
    """A trial that is gone cannot change, so a baseline that lacks some would pass more easily."""
    report.problems += map(planned.describe, planned.off_plan(snapshot))
    for part in (part for part in snapshot.withheld if part.startswith("entries/")):
        id_ = withheld_id(snapshot.id, part)
        report.removed.append(change := Change(part, "sealed", "removed", id_, id_ in allowed))
        if not change.allowed:
            report.problems.append(
                f"an entry is missing; restore it, or put this in the allow file: {id_} {change}"
            )


def _gated(
    sealed: SealedTrial, now: Verdict | Undecided | None, allowed: Collection[str]
) -> GatedTrial:
    """`now` is None where the pack no longer has the trial's task."""
    if not sealed.decided:
        return GatedTrial(
            sealed.label, sealed.key, "skipped", f"it has no verdict: {sealed.trial.reason}"
        )
    if isinstance(now, Undecided):
        return GatedTrial(sealed.label, sealed.key, *now)
    found = _changes(sealed.trial, now) if now else [Difference("task", sealed.row.task, ABSENT)]
    checks = now.checks if now else ()
    why = {f"check {c.id}": f"expected {c.expected}; actual {c.actual}" for c in checks}
    changes = [
        Change(change.what, change.old, change.new, id_, id_ in allowed, why.get(change.what))
        for change in found
        for id_ in [change_id(sealed.key, change)]
    ]
    return GatedTrial(sealed.label, sealed.key, "changed" if changes else "same", changes=changes)


def _changes(old: Verdict, new: Verdict) -> list[Difference]:
    """A new check that the trial passes flips nothing."""
    return [
        change
        for change in in_verdicts(old, new)
        if change.old != ABSENT or not change.new.startswith("passed")
    ]


def _same_capture(snapshot: Snapshot) -> bool:
    was, now = read_header(snapshot).verifier, verifier.describe()
    return any(getattr(was, part) == now[part] for part in ("digest", "capture"))


def _causes(
    sealed: SealedTrial,
    now: Verdict | Undecided | None,
    old_pack: Pack | None,
    verifiers: _Pair,
    pack_pair: _Pair,
) -> list[list[_Pair]]:
    """What changed a trial's result. In each list, at least one version must have been raised.

    If verifier and pack both changed, the old pack under the new verifier shows which it was.
    """
    changed = [(was, new) for was, new in (verifiers, pack_pair) if was.digest != new.digest]
    if now is None and pack_pair in changed:
        return [[pack_pair]]
    if len(changed) == 2 and old_pack and isinstance(now, Verdict):
        between = from_evidence(sealed, old_pack, None)
        if isinstance(between, Verdict):
            steps = ((verifiers, sealed.trial, between), (pack_pair, between, now))
            return [[pair] for pair, old, new in steps if _changes(old, new)] or [changed]
    return [changed or [verifiers]]


def _unraised(changed: list[_Pair]) -> list[str]:
    """A problem, unless the verifier or pack that changed the results has a higher version."""
    if any(_is_higher(now.version, was.version) for was, now in changed):
        return []
    which = ", or ".join(f"of {was.name} above {was.version}" for was, _ in changed)
    return [f"results changed and the version was not raised: raise that {which}"]


def _is_higher(new: str, old: str) -> bool:
    try:
        return bool(Version.coerce(new.removeprefix("v")) > Version.coerce(old.removeprefix("v")))
    except ValueError:  # a pack's version may be any word
        return new > old

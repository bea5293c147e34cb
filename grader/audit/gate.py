"""Whether the installed verifier and packs still give a baseline's verdicts and scores."""

import logging
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from semantic_version import Version

from worldseal.grader import verifier
from worldseal.grader.audit import OtherKind, open_snapshot, packs, sealed
from worldseal.grader.audit.allowed import change_id, read_allowed
from worldseal.grader.audit.differences import ABSENT, Difference, in_verdicts
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.rerun import Machine, run_again
from worldseal.grader.audit.sealed import Key, Release, SealedTrial
from worldseal.grader.errors import UsageError
from worldseal.grader.redeciding import NeedsReplay, decide_again
from worldseal.grader.results import Grading
from worldseal.grader.verdict import Verdict
from worldseal.packs import BUILT_IN, Pack, PackError
from worldseal.snapshots import NotFound, Snapshot, SnapshotError, manifest

Outcome = Literal["same", "changed", "needs-replay", "skipped", "blocked"]
_SEARCH_DEPTH = 3
_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Change(Difference):
    """A flipped verdict or a moved score, and the id by which an allow file names it."""

    id: str
    allowed: bool


@dataclass(frozen=True)
class Gated:
    """One trial of a baseline. `blocked` is our own failure; `skipped` had no verdict to hold."""

    trial: str
    key: Key
    outcome: Outcome
    reason: str | None = None
    changes: Sequence[Change] = ()

    @property
    def passed(self) -> bool:
        """Whether nothing about it holds the gate shut."""
        judged = self.outcome not in ("needs-replay", "blocked")
        return judged and all(change.allowed for change in self.changes)


@dataclass
class Baseline:
    """One snapshot. Any of its `problems` fails the gate, and none of its `notes` does."""

    path: str
    snapshot: str | None = None
    versions: list[Difference] = field(default_factory=list)
    trials: list[Gated] = field(default_factory=list)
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
        shut = any(one.problems for one in self.baselines) or not all(t.passed for t in trials)
        return int(shut)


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
    own, baselines, tried = packs.load(pack), [], set[str]()
    for given, name in [(one, found) for one in snapshots for found in _baselines(one)]:
        baselines.append(report := Baseline(str(name)))
        try:
            grading = open_snapshot(name, store=store)
            tried |= sealed.releases(grading.files)[1].keys()
            _judge(grading, own, replay, allowed, report)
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
    packs.refuse_unused(own, tried)
    used = {c.id for one in baselines for trial in one.trials for c in trial.changes}
    return Gate(baselines, sorted(allowed - used))


def _baselines(given: str | Path) -> list[str | Path]:
    if not os.path.isdir(given):  # noqa: PTH112 - Path.is_dir raises for an overlong name
        return [given]
    if found := list(_search(Path(given), _SEARCH_DEPTH)):
        return [*found]
    raise NotFound(f"there is no snapshot in {given}")


def _search(folder: Path, depth: int) -> Iterator[Path]:
    """Whatever looks like a snapshot is taken for one: a damaged baseline must not be missed."""
    marks = (folder / manifest.NAME, folder / "header.json")
    if manifest.HASH.fullmatch(folder.name) or any(map(os.path.lexists, marks)):
        yield folder
        return
    for path in sorted(folder.iterdir()):
        if path.suffix == ".tar" and path.is_file():
            yield path
        elif depth and path.is_dir() and not path.name.startswith("."):
            yield from _search(path, depth - 1)


def _judge(
    grading: Grading,
    own: Packs,
    replay: Machine | None,
    allowed: Collection[str],
    report: Baseline,
) -> None:
    snapshot, report.snapshot = grading.files, grading.snapshot
    now = packs.as_now(snapshot, own)
    by, named = sealed.releases(snapshot)
    verifiers = (by, sealed.installed_verifier())
    pairs = {name: (named[name], Release(**pack.identity())) for name, pack in now.items()}
    report.versions = [
        Difference("verifier", *map(str, verifiers)),
        *(Difference("pack", *map(str, pair)) for pair in pairs.values()),
    ]

    trials = sealed.sealed_trials(grading)
    tasks = {(name, task.id) for name, pack in now.items() for task in pack.manifest.tasks}
    live = [one for one in trials if one.decided and (one.pack, one.row.task) in tasks]
    if replay:
        packs.refuse_loose_limits(now, own)
    found = _by_replay(snapshot, live, now, replay) if replay else _by_evidence(snapshot, live, now)
    for one in trials:
        result = found.get(one.trial.id, [Difference("task", one.row.task, ABSENT)])
        report.trials.append(_gated(one, result, allowed))

    if not any(one.decided for one in trials):
        report.problems.append("it has no verdict to hold: all is withheld, cancelled or our fault")
    for name in dict.fromkeys(trial.key.pack for trial in report.trials if trial.changes):
        report.problems += [
            why for why in _unraised(verifiers, pairs[name]) if why not in report.problems
        ]
    for name in (name for name in now if name not in own and name not in BUILT_IN):
        report.notes.append(f"the pack {name} is the sealed one; give --pack DIR to gate your own")
    if snapshot.withheld:
        report.notes.append(f"withheld, and so not gated: {', '.join(snapshot.withheld)}")
    if not replay and any(map(_was_drawn, live)) and not _same_capture(snapshot):
        report.notes.append(
            "the code that collects evidence may have changed since it was sealed: these verdicts "
            "come from the old evidence, and only --replay shows what the new code would collect"
        )


# What became of a trial: its changes, or why it could not be judged.
_Result = list[Difference] | tuple[Outcome, str]


def _gated(one: SealedTrial, result: _Result, allowed: Collection[str]) -> Gated:
    if not one.decided:
        return Gated(one.label, one.key, "skipped", f"it has no verdict: {one.trial.reason}")
    if isinstance(result, tuple):
        return Gated(one.label, one.key, *result)
    ids = [change_id(one.key, each) for each in result]
    changes = [
        Change(each.what, each.old, each.new, id_, id_ in allowed)
        for each, id_ in zip(result, ids, strict=True)
    ]
    return Gated(one.label, one.key, "changed" if changes else "same", changes=changes)


def _by_evidence(snapshot: Snapshot, trials: list[SealedTrial], now: Packs) -> dict[str, _Result]:
    try:
        before = packs.sealed(snapshot)
    except PackError:
        before = {}
    found: dict[str, _Result] = {}
    for one in trials:
        files, pack = one.files(), now[one.pack]
        try:
            if before and _was_drawn(one):
                _require_same_run(before[one.pack], pack, one)
            found[one.trial.id] = _changes(one.trial, decide_again(pack, files))
        except NeedsReplay as why:
            found[one.trial.id] = ("needs-replay", str(why))
        except ValidationError:
            found[one.trial.id] = ("needs-replay", "this verifier cannot read its evidence")
        except Exception as error:
            _log.exception("a bug in the grader or in a check")
            found[one.trial.id] = ("blocked", f"a bug in the grader or in a check: {error!r}")
    return found


def _changes(old: Verdict, new: Verdict) -> list[Difference]:
    """A new check that the trial passes flips nothing."""
    return [
        one
        for one in in_verdicts(old, new)
        if one.old != ABSENT or not one.new.startswith("passed")
    ]


def _was_drawn(one: SealedTrial) -> bool:
    return bool(one.subject.get("environment"))


def _require_same_run(before: Pack, now: Pack, one: SealedTrial) -> None:
    was, limits = (pack.manifest.limits.model_dump() for pack in (before, now))
    if was != limits:
        # A run that kept to its limits would have kept to wider ones.
        broke = sealed.json_object(one.snapshot, f"{one.trial.folder}/evidence.json").get("breach")
        if broke or any(limits[name] < was[name] for name in was):
            raise NeedsReplay("its evidence was taken under other limits than the pack has now")
    if before.task(one.row.task).shots != now.task(one.row.task).shots:
        raise NeedsReplay("its evidence has other shots than the task asks for now")


def _by_replay(
    snapshot: Snapshot, trials: list[SealedTrial], now: Packs, machine: Machine
) -> dict[str, _Result]:
    found: dict[str, _Result] = {}
    if not trials:
        return found
    with run_again(snapshot, trials, now, machine, exact=False) as again:
        for one in trials:
            if (new := again.get(one.key)) is None:
                raise SnapshotError(f"{one.label} does not hold the submission that it names")
            failed: _Result = ("blocked", str(new.trial.cause))
            found[one.trial.id] = _changes(one.trial, new.trial) if new.decided else failed
    return found


def _same_capture(snapshot: Snapshot) -> bool:
    was, now = snapshot.header["verifier"], verifier.describe()
    return any(was.get(part) == now[part] for part in ("digest", "capture"))


def _unraised(*pairs: tuple[Release, Release]) -> list[str]:
    """One version may mean only one thing, so what changed the results must have a higher one."""
    changed = [(was, now) for was, now in pairs if was.digest != now.digest] or [pairs[0]]
    if any(_is_higher(now.version, was.version) for was, now in changed):
        return []
    which = ", or ".join(f"of {was.name} above {was.version}" for was, _ in changed)
    return [f"results changed and the version was not raised: raise that {which}"]


def _is_higher(new: str, old: str) -> bool:
    try:
        return bool(Version.coerce(new.removeprefix("v")) > Version.coerce(old.removeprefix("v")))
    except ValueError:  # a pack's version may be any word
        return new > old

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
from worldseal.grader.audit import open_snapshot, sealed
from worldseal.grader.audit.allowed import change_id, read_allowed
from worldseal.grader.audit.differences import ABSENT, Difference, in_verdicts
from worldseal.grader.audit.rerun import Machine, refuse_loose_limits, run_again
from worldseal.grader.audit.sealed import Key, Release, SealedTrial
from worldseal.grader.errors import UsageError
from worldseal.grader.results import Grading
from worldseal.grader.trial import NeedsReplay, decide_again
from worldseal.packs import Pack, PackError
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
    pack: str | Path | None = None,
    replay: Machine | None = None,
    store: str | Path | None = None,
) -> Gate:
    """Decide every baseline's trials again: from their evidence, or by running them on `replay`.

    A folder that is no snapshot stands for the snapshots and archives in it.
    """
    allowed = read_allowed(allow) if allow else set()
    baselines = []
    for name in [found for given in snapshots for found in _baselines(given)]:
        baselines.append(report := Baseline(str(name)))
        try:
            _judge(open_snapshot(name, store=store), pack, replay, allowed, report)
        except NotFound:
            raise
        except SnapshotError as error:
            report.problems.append(str(error))
    if not baselines:
        raise UsageError("no baseline was given")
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
    given: str | Path | None,
    replay: Machine | None,
    allowed: Collection[str],
    report: Baseline,
) -> None:
    snapshot, report.snapshot = grading.files, grading.snapshot
    pack = sealed.current_pack(snapshot, given)
    old, new = sealed.releases(snapshot), (sealed.installed_verifier(), Release(**pack.identity()))
    if old[1].name != new[1].name:
        raise UsageError(f"{report.path} was graded with the pack {old[1].name}, not {new[1].name}")
    pairs = zip(("verifier", "pack"), old, new, strict=True)
    report.versions = [Difference(what, str(was), str(now)) for what, was, now in pairs]

    trials = sealed.sealed_trials(grading)
    tasks = {task.id for task in pack.manifest.tasks}
    live = [one for one in trials if one.decided and one.row.task in tasks]
    if replay and given is None:
        refuse_loose_limits(pack)
    found = (
        _by_replay(snapshot, live, pack, replay) if replay else _by_evidence(snapshot, live, pack)
    )
    for one in trials:
        result = found.get(one.trial.id, [Difference("task", one.row.task, ABSENT)])
        report.trials.append(_gated(one, result, allowed))

    if not any(one.decided for one in trials):
        report.problems.append("it has no verdict to hold: all is withheld, cancelled or our fault")
    if any(trial.changes for trial in report.trials):
        report.problems += _unraised(old, new)
    if snapshot.withheld:
        report.notes.append(f"withheld, and so not gated: {', '.join(snapshot.withheld)}")
    if not replay and not _same_capture(snapshot):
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


def _by_evidence(snapshot: Snapshot, trials: list[SealedTrial], pack: Pack) -> dict[str, _Result]:
    try:
        before = sealed.sealed_pack(snapshot)
    except PackError:
        before = None
    found: dict[str, _Result] = {}
    for one in trials:
        files = snapshot.read_folder(one.trial.folder)
        try:
            if before and one.subject.get("environment"):
                _require_same_run(before, pack, one.row.task)
            found[one.trial.id] = in_verdicts(one.trial, decide_again(pack, files))
        except NeedsReplay as why:
            found[one.trial.id] = ("needs-replay", str(why))
        except ValidationError:
            found[one.trial.id] = ("needs-replay", "this verifier cannot read its evidence")
        except Exception as error:
            _log.exception("a bug in the grader or in a check")
            found[one.trial.id] = ("blocked", f"a bug in the grader or in a check: {error!r}")
    return found


def _require_same_run(before: Pack, now: Pack, task: str) -> None:
    if before.manifest.limits != now.manifest.limits:
        raise NeedsReplay("its evidence was taken under other limits than the pack has now")
    if before.task(task).shots != now.task(task).shots:
        raise NeedsReplay("its evidence has other shots than the task asks for now")


def _by_replay(
    snapshot: Snapshot, trials: list[SealedTrial], pack: Pack, machine: Machine
) -> dict[str, _Result]:
    found: dict[str, _Result] = {}
    if not trials:
        return found
    with run_again(snapshot, trials, pack, machine, exact=False) as (_, again):
        for one in trials:
            if (new := again.get(one.key)) is None:
                raise SnapshotError(f"{one.label} does not hold the submission that it names")
            failed: _Result = ("blocked", str(new.trial.cause))
            found[one.trial.id] = in_verdicts(one.trial, new.trial) if new.decided else failed
    return found


def _same_capture(snapshot: Snapshot) -> bool:
    was, now = snapshot.header["verifier"], verifier.describe()
    return any(was.get(part) == now[part] for part in ("digest", "capture"))


def _unraised(old: Sequence[Release], new: Sequence[Release]) -> list[str]:
    """One version may mean only one thing, so what changed the results must have a higher one."""
    pairs = list(zip(old, new, strict=True))
    changed = [(was, now) for was, now in pairs if was.digest != now.digest] or pairs[:1]
    if any(_is_higher(now.version, was.version) for was, now in changed):
        return []
    which = ", or ".join(f"of {was.name} above {was.version}" for was, _ in changed)
    return [f"results changed and the version was not raised: raise that {which}"]


def _is_higher(new: str, old: str) -> bool:
    try:
        return bool(Version.coerce(new.removeprefix("v")) > Version.coerce(old.removeprefix("v")))
    except ValueError:  # a pack's version may be any word
        return new > old

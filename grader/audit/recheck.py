"""Every verdict and the result table, recomputed from the sealed evidence with no browser."""

import contextlib
import json
import math
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, astuple, dataclass, field
from typing import Any, Literal

from worldseal.grader import verifier
from worldseal.grader.audit import board, packs
from worldseal.grader.audit.differences import Difference, Mismatch, in_json, in_verdicts
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.planned import off_plan, plan_is_disclosed
from worldseal.grader.audit.sealed import (
    Release,
    SealedTrial,
    installed_verifier,
    releases,
    sealed_trials,
)
from worldseal.grader.errors import UsageError
from worldseal.grader.records import read_grading, read_header, read_rules
from worldseal.grader.rescore import NeedsReplay, rescore_as, rescore_older_trial
from worldseal.grader.results import Grading, Row
from worldseal.grader.verdict import not_run, overall
from worldseal.packs import BUILT_IN, Pack, PackError, TaskInstance, load_pack
from worldseal.packs.rules import are_rules_of
from worldseal.sandbox.files import Unreadable
from worldseal.sandbox.machine import usable_cores
from worldseal.snapshots import Snapshot, SnapshotError, canonical, digest, layout
from worldseal.snapshots.layout import BOARD, HEADER

_MAX_THREADS = 4
# A new key in one of these is a new result, and not a field that a later release added.
_TALLIES = ("counts", "trials", "violations")
# Processors sum in different orders. Only what is reported as `measured` gets this slack.
_LAST_DIGITS = 1e-6


@dataclass
class Recheck:
    """`undecided` are trials that were cancelled or that the grader failed to run.

    `statistics` is whether all of those were recomputed, which takes every entry; a board `in
    part` has the disclosed entries' checked. `planned` is whether the trials were held to a plan.
    `install` says what sealed the snapshot, where that is not what is installed.
    """

    result: Literal["confirmed", "different", "not-comparable", "nothing-to-recheck"] = "confirmed"
    readable: bool = True
    trials: int = 0
    board: Literal["recomputed", "in part", "withheld"] = "withheld"
    mismatches: list[Mismatch] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    statistics: bool = False
    planned: bool = False
    install: str | None = None
    notes: list[str] = field(default_factory=list)


def recheck(snapshot: Snapshot, pack: packs.Given = None) -> Recheck:
    """Decide every trial again. `pack` stands in for a withheld pack, or pins the sealed one."""
    given = packs.load(pack)
    packs.refuse_unused(given, releases(snapshot)[1])
    report = Recheck(install=other_verifier(snapshot))
    unplanned: list[Mismatch] = []
    try:
        unplanned = off_plan(snapshot)
        report.planned = plan_is_disclosed(snapshot)
        report.mismatches += unplanned
        _recompute(snapshot, given, report)
    except (SnapshotError, PackError, Unreadable) as error:
        report.mismatches.append(Mismatch("", None, "the snapshot", "a grading", str(error)))
        report.readable = False
    if report.mismatches:
        # No verifier seals other trials than it planned.
        report.result = "not-comparable" if report.install and not unplanned else "different"
    elif not report.trials:
        report.result = "nothing-to-recheck"
    return report


def other_verifier(snapshot: Snapshot) -> str | None:
    """What sealed a snapshot, unless it is what is installed."""
    by, _ = releases(snapshot)
    if by.digest != installed_verifier().digest:
        return str(by)
    here = verifier.describe()["libraries"]
    there = read_header(snapshot).verifier.libraries
    if there is not None and there != here:
        return f"{by} with " + " and ".join(f"{name} {v}" for name, v in there.items())
    return None


def _recompute(snapshot: Snapshot, given: Packs, report: Recheck) -> None:
    grading = read_grading(snapshot)
    auditor = _Auditor(grading, same_verifier=report.install is None)
    graded: Packs = {}
    if trials := sealed_trials(grading):
        graded = packs.as_graded(snapshot, given)
        if not _packs_match_header(snapshot, graded, given, report):
            return
        _check_rules(snapshot, graded, trials, report)
        with ThreadPoolExecutor(min(_MAX_THREADS, usable_cores())) as pool:
            for found in pool.map(
                lambda sealed: list(auditor.trial(graded[sealed.pack], sealed)), trials
            ):
                report.mismatches += found
    if (header := read_header(snapshot)).entries is None and not header.run:
        report.notes.append(
            "its plan does not list the files, so a whole row or entry could have been dropped, or "
            "a row repeated under another file name"
        )
    report.trials = sum(trial.decided for trial in trials)
    report.undecided = [trial.label for trial in trials if not trial.decided]
    report.mismatches += auditor.entries()
    if "board" not in snapshot.withheld:
        whole = not any(part.startswith("entries/") for part in snapshot.withheld)
        report.board = "recomputed" if whole else "in part"
        report.statistics = whole and grading.statistics is not None
        report.mismatches += auditor.board(graded, report.notes)


def _packs_match_header(snapshot: Snapshot, graded: Packs, given: Packs, report: Recheck) -> bool:
    """Whether these are the packs that the header names. No other can judge its trials."""
    for name, named in releases(snapshot)[1].items():
        if (used := Release(**graded[name].identity())) != named:
            report.mismatches.append(Mismatch(HEADER, None, "pack", str(named), str(used)))
            if name in given or "operator" in snapshot.withheld:
                report.install = " and ".join(filter(None, [report.install, f"the pack {named}"]))
            report.readable = False
        elif name in BUILT_IN and load_pack(name).digest != named.digest:
            report.notes.append(f"the sealed pack {named} is not the built-in pack of that name")
    return report.readable


def _check_rules(
    snapshot: Snapshot, graded: Packs, trials: list[SealedTrial], report: Recheck
) -> None:
    """The rules that parties are given must be those of the whole pack, where that is at hand."""
    if (rules := read_rules(snapshot)) is None:
        return
    files = {stated.name: stated.files for stated in rules.packs}
    for name, release in releases(snapshot)[1].items():
        tasks = {trial.row.task for trial in trials if trial.pack == name}
        if graded[name].rules_of:
            report.notes.append(
                f"decided by the rules that the header names; only the whole pack can show that "
                f"they are those of {release}"
            )
        elif not are_rules_of(files.get(name, {}), graded[name], tasks):
            found = (f"the rules of {name}", "other rules", "those of the pack")
            report.mismatches.append(Mismatch(layout.RULES, None, *found))


class _Auditor:
    def __init__(self, grading: Grading, same_verifier: bool) -> None:
        self._grading = grading
        self._snapshot = grading.files
        self._same_verifier = same_verifier
        self._by, self._packs = releases(grading.files)
        self._instances: dict[tuple[str, str, str | None], TaskInstance] = {}

    def trial(self, pack: Pack, sealed: SealedTrial) -> Iterator[Mismatch]:
        """A trial must be the one that its row says, and its verdict must follow."""
        record, folder = sealed.record, sealed.trial.folder
        key = (sealed.pack, sealed.row.task, sealed.row.task_seed)
        instance = self._instances[key] = self._instances.get(key) or pack.pose(*key[1:])
        data, path = record.submission, f"{folder}/{layout.SUBJECT}"
        subject = {
            **self._snapshot.json(path),
            "submission": None if data is None else digest(data),
            "task": sealed.row.task,
            "seed": sealed.trial.seed,
            "task_seed": instance.seed,
            "pack": asdict(self._packs[sealed.pack]),
            "verifier": {"version": self._by.version, "digest": self._by.digest},
        }
        yield from self._compare(path, subject, sealed.label)
        row = {"task_seed": sealed.row.task_seed, "pack": sealed.row.pack or sealed.pack}
        for difference in in_json(row, {"task_seed": instance.seed, "pack": sealed.pack}):
            yield Mismatch(_entry_file(sealed.row), sealed.label, *astuple(difference))
        if record.prompt is not None:
            yield from self._compare(f"{folder}/{layout.PROMPT}", instance.messages, sealed.label)
        yield from self._verdict(pack, instance, sealed)

    def _verdict(
        self, pack: Pack, instance: TaskInstance, sealed: SealedTrial
    ) -> Iterator[Mismatch]:
        path, was = f"{sealed.trial.folder}/{layout.VERDICT}", sealed.trial
        not_run_verdict = (
            not sealed.decided and was.reason and not_run(instance.task, was.fault, was.reason)
        )
        try:
            if not_run_verdict and not sealed.record.has_evidence:
                verdict = not_run_verdict
            else:
                rescore = rescore_as if self._same_verifier else rescore_older_trial
                verdict = rescore(pack, instance, sealed.record, sealed.key.rungs)
        except MemoryError:
            raise
        except Exception as error:
            # Sealed files can hold anything, and a check that crashed then crashes again now.
            if not not_run_verdict:
                why = str(error) if isinstance(error, NeedsReplay) else repr(error)
                yield Mismatch(path, sealed.label, "status", was.status, f"no verdict: {why}")
                return
            verdict = not_run_verdict
        found = list(self._compare(path, verdict.model_dump(mode="json"), sealed.label))
        # What a reader is shown may also come from a default, or from the entry.
        yield from found or (
            Mismatch(path, sealed.label, *astuple(d)) for d in in_verdicts(was, verdict)
        )

    def entries(self) -> Iterator[Mismatch]:
        """Each row's status must follow from its trials, and no trial may be left out of a row."""
        for row in self._grading.results:
            if (status := overall(row.trials)) != row.status:
                yield Mismatch(_entry_file(row), row.submission, "status", row.status, status)
        partial = any(t.score and t.score.partial for r in self._grading.results for t in r.trials)
        if partial and not self._snapshot.header.get("partial"):
            yield Mismatch(HEADER, None, "partial", "false", "true")
        for key in ("entries", "rules") if self._same_verifier else ():
            if self._snapshot.header.get(key) is None:  # else it could pass for an older release's
                yield Mismatch(HEADER, None, key, "absent", "present")
        counted = {trial.folder for row in self._grading.results for trial in row.trials}
        folders = {path.rpartition("/")[0] for path in self._snapshot.paths if "/trials/" in path}
        for folder in sorted(folders - counted):
            yield Mismatch(folder, None, "the trial", "in no row", "in a row of its entry")

    def board(self, graded: Packs, notes: list[str]) -> Iterator[Mismatch]:
        """The table must follow from the rows, as far as they are disclosed."""
        try:
            found = board.compare(self._grading, graded, self._same_verifier)
        except (LookupError, TypeError, UsageError) as error:
            raise SnapshotError(f"{BOARD} does not fit the rest: {error!r}") from error
        notes += found.notes
        yield from self._form(BOARD, None)
        yield from self._mismatches(BOARD, None, found.sealed, found.recomputed)

    def _compare(self, path: str, recomputed: Any, label: str | None) -> Iterator[Mismatch]:
        yield from self._form(path, label)
        yield from self._mismatches(path, label, self._snapshot.json(path), recomputed)

    def _form(self, path: str, label: str | None) -> Iterator[Mismatch]:
        """With a key given twice, another reader could take the other value."""
        if not _is_canonical(self._snapshot.json(path), self._snapshot.read(path)):
            yield Mismatch(path, label, "its form", "not canonical JSON", "RFC 8785")

    def _mismatches(self, path: str, label: str | None, old: Any, new: Any) -> Iterator[Mismatch]:
        new = json.loads(canonical(new))
        if old == new and canonical(old) == canonical(new):  # in Python, true equals 1
            return
        for difference in in_json(
            old, new if self._same_verifier else _without_later_keys(new, old)
        ):
            if not _same_but_for_rounding(difference):
                yield Mismatch(path, label, *astuple(difference))


def _entry_file(row: Row) -> str:
    return f"{layout.entry_folder(row.entry)}/{layout.ENTRY}"


def _without_later_keys(new: Any, old: Any) -> Any:
    """`new` without the keys that `old` lacks, which a later verifier may have added."""
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(_without_later_keys, new, old))
    if not (isinstance(new, dict) and isinstance(old, dict)):
        return new
    return {
        key: value if key in _TALLIES else _without_later_keys(value, old[key])
        for key, value in new.items()
        if key in old
    }


def _is_canonical(value: Any, data: bytes) -> bool:
    with contextlib.suppress(ValueError, RecursionError):
        return canonical(value) == data
    return False


def _same_but_for_rounding(difference: Difference) -> bool:
    with contextlib.suppress(ValueError):
        close = math.isclose(float(difference.old), float(difference.new), rel_tol=_LAST_DIGITS)
        return close and ".measured." in difference.what
    return False

"""Every verdict and the result table, recomputed from the sealed evidence with no browser."""

import contextlib
import json
import math
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, astuple, dataclass, field
from typing import Any, Literal

from worldseal.grader import verifier
from worldseal.grader.audit import packs, sealed
from worldseal.grader.audit.differences import Difference, in_json, in_verdicts
from worldseal.grader.audit.packs import Packs
from worldseal.grader.audit.sealed import Release, SealedTrial, json_object
from worldseal.grader.records import read_grading
from worldseal.grader.records.board import board_of, recompute_board
from worldseal.grader.redeciding import NeedsReplay, decide_from, submission_of
from worldseal.grader.results import Grading
from worldseal.grader.verdict import not_run, overall
from worldseal.packs import BUILT_IN, Pack, PackError, Posed, load_pack
from worldseal.snapshots import Snapshot, SnapshotError, canonical, digest

BOARD = "board/board.json"
_MAX_THREADS = 4
# The keys in these are results themselves.
_TALLIES = ("counts", "trials", "violations")
# Processors sum in different orders. Only what is reported as `measured` gets this slack.
_LAST_DIGITS = 1e-6


@dataclass(frozen=True)
class Mismatch:
    """A sealed value that does not follow from the rest of the snapshot."""

    path: str
    trial: str | None
    what: str
    sealed: str
    recomputed: str


@dataclass
class Recheck:
    """`undecided` are trials that were cancelled or that the grader failed to run.

    `statistics` is whether those were recomputed, which takes every entry. `install` says what
    sealed the snapshot, where that is not what is installed.
    """

    result: Literal["confirmed", "different", "not-comparable", "nothing-to-recheck"] = "confirmed"
    readable: bool = True
    trials: int = 0
    board: Literal["recomputed", "in part", "withheld"] = "withheld"
    mismatches: list[Mismatch] = field(default_factory=list)
    undecided: list[str] = field(default_factory=list)
    statistics: bool = False
    install: str | None = None
    notes: list[str] = field(default_factory=list)


def recheck(snapshot: Snapshot, pack: packs.Given = None) -> Recheck:
    """Decide every trial again. `pack` stands in for a withheld pack, or pins the sealed one."""
    own = packs.load(pack)
    packs.refuse_unused(own, sealed.releases(snapshot)[1])
    report = Recheck(install=other_verifier(snapshot))
    try:
        _recompute(snapshot, own, report)
    except (SnapshotError, PackError) as error:
        report.mismatches.append(Mismatch("", None, "the snapshot", "a grading", str(error)))
        report.readable = False
    if report.mismatches:
        report.result = "not-comparable" if report.install else "different"
    elif not report.trials:
        report.result = "nothing-to-recheck"
    return report


def other_verifier(snapshot: Snapshot) -> str | None:
    """What sealed a snapshot, unless it is what is installed."""
    by, _ = sealed.releases(snapshot)
    if by.digest != sealed.installed_verifier().digest:
        return str(by)
    here = verifier.describe()["libraries"]
    there = snapshot.header["verifier"].get("libraries", here)
    if isinstance(there, dict) and there != here:
        return f"{by} with " + " and ".join(f"{name} {v}" for name, v in there.items())
    return None


def _recompute(snapshot: Snapshot, own: Packs, report: Recheck) -> None:
    grading = read_grading(snapshot)
    auditor = _Auditor(grading, same_verifier=report.install is None)
    if trials := sealed.sealed_trials(grading):
        graded = packs.as_graded(snapshot, own)
        if not _hold_to_header(snapshot, graded, own, report):
            return
        with ThreadPoolExecutor(min(_MAX_THREADS, os.cpu_count() or 1)) as pool:
            for found in pool.map(lambda one: list(auditor.trial(graded[one.pack], one)), trials):
                report.mismatches += found
    report.trials = sum(trial.decided for trial in trials)
    report.undecided = [trial.label for trial in trials if not trial.decided]
    report.mismatches += auditor.entries()
    if "board" not in snapshot.withheld:
        whole = not any(part.startswith("entries/") for part in snapshot.withheld)
        report.board = "recomputed" if whole else "in part"
        report.statistics = whole and grading.statistics is not None
        report.mismatches += auditor.board(whole)


def _hold_to_header(snapshot: Snapshot, graded: Packs, own: Packs, report: Recheck) -> bool:
    """Whether these are the packs that the header names. No other can judge its trials."""
    for name, named in sealed.releases(snapshot)[1].items():
        if (used := Release(**graded[name].identity())) != named:
            report.mismatches.append(Mismatch("header.json", None, "pack", str(named), str(used)))
            if name in own or "operator" in snapshot.withheld:
                report.install = " and ".join(filter(None, [report.install, f"the pack {named}"]))
            report.readable = False
        elif name in BUILT_IN and load_pack(name).digest != named.digest:
            report.notes.append(f"the sealed pack {named} is not the built-in pack of that name")
    return report.readable


class _Auditor:
    def __init__(self, grading: Grading, same_verifier: bool) -> None:
        self._grading = grading
        self._snapshot = grading.files
        self._same_verifier = same_verifier
        self._by, self._packs = sealed.releases(grading.files)
        self._posed: dict[tuple[str, str, str | None], Posed] = {}

    def trial(self, pack: Pack, one: SealedTrial) -> Iterator[Mismatch]:
        """A trial must be the one that its row says, and its verdict must follow."""
        files, folder = one.files(), one.trial.folder
        key = (one.pack, one.row.task, one.row.task_seed)
        posed = self._posed[key] = self._posed.get(key) or pack.pose(*key[1:])
        data = submission_of(files)
        subject = {
            **one.subject,
            "submission": None if data is None else digest(data),
            "task": one.row.task,
            "seed": one.trial.seed,
            "task_seed": posed.seed,
            "pack": asdict(self._packs[one.pack]),
            "verifier": {"version": self._by.version, "digest": self._by.digest},
        }
        yield from self._compare(f"{folder}/trial.json", subject, one.label)
        row = {"task_seed": one.row.task_seed, "pack": one.row.pack or one.pack}
        for each in in_json(row, {"task_seed": posed.seed, "pack": one.pack}):
            yield Mismatch(f"{one.entry}/entry.json", one.label, *astuple(each))
        if "prompt.json" in files:
            yield from self._compare(f"{folder}/prompt.json", posed.messages, one.label)
        yield from self._verdict(pack, posed, one, files)

    def _verdict(
        self, pack: Pack, posed: Posed, one: SealedTrial, files: dict[str, bytes]
    ) -> Iterator[Mismatch]:
        path, was = f"{one.trial.folder}/verdict.json", one.trial
        unrun = not one.decided and was.reason and not_run(posed.task, was.fault, was.reason)
        try:
            if unrun and "evidence.json" not in files:
                verdict = unrun
            else:
                verdict = decide_from(pack, posed, files, one.key.rungs)
        except MemoryError:
            raise
        except Exception as error:
            # Sealed files can hold anything, and a check that failed then fails again now.
            if not unrun:
                why = str(error) if isinstance(error, NeedsReplay) else repr(error)
                yield Mismatch(path, one.label, "status", was.status, f"no verdict: {why}")
                return
            verdict = unrun
        found = list(self._compare(path, verdict.model_dump(mode="json"), one.label))
        # What a reader is shown may also come from a default, or from the entry.
        yield from found or (
            Mismatch(path, one.label, *astuple(d)) for d in in_verdicts(was, verdict)
        )

    def entries(self) -> Iterator[Mismatch]:
        """Each row's status must follow from its trials, and no trial may be left out of a row."""
        for row in self._grading.results:
            if not row.trials:
                raise SnapshotError(f"a row of {row.submission} has no trial")
            if (status := overall(row.trials)) != row.status:
                yield Mismatch(
                    f"entries/{row.entry}/entry.json", row.submission, "status", row.status, status
                )
        partial = any(
            (t.score or {}).get("partial") for r in self._grading.results for t in r.trials
        )
        if partial and not self._snapshot.header.get("partial"):
            yield Mismatch("header.json", None, "partial", "false", "true")
        counted = {trial.folder for row in self._grading.results for trial in row.trials}
        folders = {path.rpartition("/")[0] for path in self._snapshot.paths if "/trials/" in path}
        for folder in sorted(folders - counted):
            yield Mismatch(folder, None, "the trial", "in no row", "in a row of its entry")

    def board(self, whole: bool) -> Iterator[Mismatch]:
        """The table must follow from the rows. Of withheld entries' rows nothing is known."""
        if whole:
            yield from self._compare(BOARD, recompute_board(self._grading).as_json(), None)
            return
        board = board_of(self._grading.results).as_json()
        numbers = [int(folder.partition("/")[2]) for folder in self._snapshot.entries]
        rows = json_object(self._snapshot, BOARD).get("rows")
        shown = [r for r in rows or () if not isinstance(r, dict) or r.get("entry") in numbers]
        yield from self._mismatches(BOARD, None, {"rows": shown}, {"rows": board["rows"]})

    def _compare(self, path: str, recomputed: Any, label: str | None) -> Iterator[Mismatch]:
        stored = self._snapshot.json(path)
        if not _is_canonical(stored, self._snapshot.read(path)):
            # With a key given twice, another reader could take the other value.
            yield Mismatch(path, label, "its form", "not canonical JSON", "RFC 8785")
        yield from self._mismatches(path, label, stored, recomputed)

    def _mismatches(self, path: str, label: str | None, old: Any, new: Any) -> Iterator[Mismatch]:
        new = json.loads(canonical(new))
        if old == new and canonical(old) == canonical(new):  # in Python, true equals 1
            return
        for one in in_json(old, new if self._same_verifier else _less_later_keys(new, old)):
            if not _same_but_for_rounding(one):
                yield Mismatch(path, label, *astuple(one))


def _less_later_keys(new: Any, old: Any) -> Any:
    """`new` without the keys that `old` lacks, which a later verifier may have added."""
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(_less_later_keys, new, old))
    if not (isinstance(new, dict) and isinstance(old, dict)):
        return new
    return {
        key: value if key in _TALLIES else _less_later_keys(value, old[key])
        for key, value in new.items()
        if key in old
    }


def _is_canonical(value: Any, data: bytes) -> bool:
    with contextlib.suppress(ValueError, RecursionError):
        return canonical(value) == data
    return False


def _same_but_for_rounding(one: Difference) -> bool:
    with contextlib.suppress(ValueError):
        close = math.isclose(float(one.old), float(one.new), rel_tol=_LAST_DIGITS)
        return close and ".measured." in one.what
    return False

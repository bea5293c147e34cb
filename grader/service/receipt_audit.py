"""`verify --receipt`: was this upload graded, or sealed as replaced by a later one?"""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from worldseal.grader.records import TrialFiles, read_entry
from worldseal.grader.records.reader import read_file
from worldseal.grader.service.receipts import (
    SEALED_AS,
    Receipt,
    Receipts,
    read_receipt,
    task_seed_hash,
)
from worldseal.snapshots import Snapshot, digest, layout

Result = Literal["graded", "replaced", "left-out", "invalid"]


@dataclass(frozen=True)
class ReceiptFinding:
    """`invalid` is a receipt that was altered, or is not of this snapshot's round."""

    file: str
    upload: str
    result: Result
    detail: str

    @property
    def holds(self) -> bool:
        """Whether the snapshot accounts for the upload."""
        return self.result in ("graded", "replaced")


def check_receipt(snapshot: Snapshot, file: Path) -> ReceiptFinding:
    """Hold a snapshot, or a party's part of it, to a receipt. Raises UsageError for other files."""
    receipt = read_receipt(file)
    return ReceiptFinding(str(file), receipt.upload, *_judge(snapshot, receipt))


def _judge(snapshot: Snapshot, receipt: Receipt) -> tuple[Result, str]:
    if not receipt.is_intact():
        return "invalid", "its signature does not match its fields"
    if snapshot.header.get("seed_commitment") != receipt.commitment:
        return "invalid", "it is of another round: the snapshot has another seed commitment"
    entries = (n for n in snapshot.entry_numbers if read_entry(snapshot, n).name == receipt.party)
    if (entry := next(entries, None)) is None:
        return "left-out", f"no entry here is named {receipt.party}"
    path = f"{layout.entry_folder(entry)}/{SEALED_AS}"
    sealed = read_file(snapshot, path, Receipts).root if path in snapshot else []
    if sealed and all(other.key != receipt.key for other in sealed):
        return "invalid", "it is signed by another key than the sealed receipts"
    if receipt not in sealed:
        return "left-out", f"upload {receipt.number} of {receipt.party} is not in the snapshot"
    same_task = [other for other in sealed if _slot(other) == _slot(receipt)]
    last = max(same_task, key=lambda other: other.number)
    which = f"upload {last.number} of {last.party} on {last.task}"
    if last != receipt and not last.is_intact():
        return "left-out", f"it is sealed as replaced by {which}, whose receipt is not signed"
    if why := _why_not_graded(snapshot, entry, last):
        return "left-out", f"{which} should count, but {why}"
    if last == receipt:
        return "graded", f"{which}, received at {last.time}"
    return "replaced", f"by {which}, received at {last.time}, the file {last.file}"


def _slot(receipt: Receipt) -> tuple[object, ...]:
    """What two receipts share if one upload can replace the other."""
    return receipt.round, receipt.key, receipt.party, receipt.task, receipt.task_seed_hash


def _why_not_graded(snapshot: Snapshot, entry: int, receipt: Receipt) -> str | None:
    expected = (receipt.task, receipt.task_seed_hash)
    rows = read_entry(snapshot, entry).rows
    rows = [row for row in rows if (row.task, task_seed_hash(row.task_seed)) == expected]
    if len(rows) != 1:
        return f"the entry has {len(rows)} rows for that task and instance"
    for listed in rows[0].trials:
        trial = TrialFiles.sealed(snapshot, layout.trial_folder(entry, listed.id))
        verdict = trial.verdict
        unproven = verdict.is_unsupported and not trial.has_evidence
        if verdict.status == "cancelled" or verdict.is_lost or unproven:
            return "it is sealed as not run"
        if (data := trial.submission) is None or digest(data) != receipt.file:
            return "another file was graded in its place"
        if (trial.subject.task, task_seed_hash(trial.subject.task_seed)) != expected:
            return "it was graded on another task or instance"
    return None

"""An audit at the depths asked for. Each is imported only then: hashes alone start at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from worldseal.grader.audit import graded, verify
from worldseal.grader.audit.commitment import Commitment, check_commitment
from worldseal.snapshots import Snapshot, Verification

if TYPE_CHECKING:
    from worldseal.grader.audit.packs import Given
    from worldseal.grader.audit.recheck import Recheck
    from worldseal.grader.audit.replay import Replay
    from worldseal.grader.audit.rerun import Machine
    from worldseal.grader.service.receipt_audit import ReceiptFinding
    from worldseal.snapshots.signatures import Signature


@dataclass
class Audit:
    """What each depth found: None if it was not asked for, or if the hashes had failed.

    `opinions` is the recheck of a snapshot that holds judges' opinions and no verdicts.
    """

    hashes: Verification
    signatures: "list[Signature] | None" = None
    seeds: Commitment | None = None
    recheck: "Recheck | None" = None
    replay: "Replay | None" = None
    opinions: "Recheck | None" = None
    receipts: "list[ReceiptFinding] | None" = None

    @property
    def exit_code(self) -> int:
        """3 if we failed to replay a trial, else 1 unless every depth holds."""
        if self.replay and any(trial.result == "blocked" for trial in self.replay.trials):
            return 3
        holds = (
            self.hashes.ok,
            self.signatures is None or any(signature.signer for signature in self.signatures),
            all(receipt.holds for receipt in self.receipts or ()),
            self.seeds is None or self.seeds.result != "broken",
            all(part.result == "confirmed" for part in (self.recheck, self.opinions) if part),
            self.replay is None or self.replay.result in ("identical", "equivalent"),
        )
        return int(not all(holds))


def audit(
    snapshot: str | Path,
    *,
    expect: str | None = None,
    signers: Path | None = None,
    seeds: Path | None = None,
    commitment: str | None = None,
    receipts: Sequence[Path] = (),
    recheck: bool = False,
    replay: "Machine | None" = None,
    sample: int | None = None,
    trial: str | None = None,
    pack: "Given" = None,
    pictures: Path | None = None,
    store: str | Path | None = None,
) -> Audit:
    """Check the hashes, then whatever else is asked. A replay, on that machine, rechecks too."""
    found = Audit(verify(snapshot, expect=expect, store=store))
    if not found.hashes.ok:
        return found
    opened = Snapshot(found.hashes)
    if signers:
        from worldseal.grader.text import MAX_LIST_BYTES, read_text
        from worldseal.snapshots import signatures

        allowed = read_text(signers, "signers file", MAX_LIST_BYTES)
        found.signatures = signatures.check(opened, allowed)
    found.seeds = check_commitment(opened, seeds, commitment)
    if receipts:
        from worldseal.grader.service.receipt_audit import check_receipt

        found.receipts = [check_receipt(graded(opened), file) for file in receipts]
    if recheck and not replay and opened.header.get("kind") == "opinions":
        found.opinions = _recheck_opinions(opened)
    elif recheck or replay:
        from worldseal.grader.audit import recheck as rechecking

        found.recheck = rechecking.recheck(graded(opened), pack)
    if replay and found.recheck and found.recheck.readable:
        from worldseal.grader.audit import replay as replaying

        found.replay = replaying.replay(
            opened, sample=sample, trial=trial, pack=pack, machine=replay, pictures=pictures
        )
    return found


def _recheck_opinions(snapshot: Snapshot) -> "Recheck":
    from importlib.metadata import version

    from worldseal.grader import judges
    from worldseal.grader.audit.differences import Mismatch
    from worldseal.grader.audit.recheck import Recheck

    report = Recheck(board="recomputed", statistics=True)
    problems = judges.recheck(snapshot)
    report.mismatches = [Mismatch("", None, problem, "", "") for problem in problems]
    if (by := snapshot.header.get("judged_with")) != version("worldseal"):
        report.install = f"worldseal {by}"
    if problems:
        report.result = "not-comparable" if report.install else "different"
    return report

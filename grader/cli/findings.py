"""Prints an audit: what each level of verification found, and what that does and doesn't prove."""

from collections import Counter
from typing import TYPE_CHECKING, Any

from click import echo

from worldseal.grader.audit.commitment import Commitment
from worldseal.grader.audit.depths import Audit
from worldseal.grader.cli.plain_text import paint
from worldseal.snapshots import Verification

if TYPE_CHECKING:
    from worldseal.grader.audit.recheck import Recheck
    from worldseal.grader.audit.replay import Replay
    from worldseal.grader.service.receipt_audit import ReceiptFinding
    from worldseal.snapshots.signatures import Signature

# What each depth proves when it holds, and what it does not.
MEANING = {
    "hashes": (
        "these files are the ones that were sealed under this id",
        "who sealed them, or that a verdict follows from its evidence",
    ),
    "signatures": (
        "the holder of that key vouched for this id",
        "when they did, or that they graded honestly",
    ),
    "seeds": (
        "the trials are on seeds that were fixed when the commitment was made",
        "that it was published before the run, or that nobody was shown the seeds",
    ),
    "receipts": (
        "each of these uploads was graded, or is sealed as replaced by a later one that was",
        "that the party sent that later upload: compare it with your own receipts",
    ),
    "recheck": (
        "the verdicts and the result table follow from the sealed evidence and pack",
        "that the evidence came from the sealed submissions",
    ),
    "opinions": (
        "each rating follows from its raw reply, and the means and diagnostics from the ratings",
        "that a judge gave those replies, or what it was shown",
    ),
    "replay": (
        "the submissions that were run give the sealed verdicts and frames",
        "who wrote them, or that no other submission or run was left out",
    ),
}
_INDENT = " " * 11
_MISMATCHES_SHOWN = 60


_TABLE_CHECKED = {
    "recomputed": " and the result table",
    "in part": " and their entries' own figures in the result table",
    "withheld": "",
}


def meaning(found: Audit, depth: str) -> tuple[str, str]:
    """What a depth proves of this copy, and what it does not."""
    if depth == "seeds" and found.seeds and any("/" in part for part in found.hashes.withheld):
        proves = "these seeds were fixed when the commitment was made"
        proves += ", and the disclosed trials are on them" * bool(found.seeds.used)
        return proves, f"{MEANING[depth][1]}, or that a withheld trial is on them"
    if depth != "recheck" or not found.recheck or not found.hashes.withheld:
        proves, does_not = MEANING[depth]
        return proves, does_not
    board = found.recheck.board
    unproved = {
        MEANING[depth][1]: True,
        "anything of the result table": board == "withheld",
        "the ranks or a withheld entry's figures": board == "in part",
        "that no planned trial is missing": not found.recheck.planned,
    }
    return (
        f"the disclosed verdicts{_TABLE_CHECKED[board]} follow from the sealed evidence and pack",
        ", or ".join(text for text, applies in unproved.items() if applies),
    )


def show(found: Audit, expected: bool) -> None:
    """Print the result of each level, and then whether the snapshot is verified."""
    _hashes(found.hashes, expected or found.signatures is not None)
    if found.signatures is not None:
        _signatures(found.signatures)
    if found.seeds:
        _seeds(found.seeds, meaning(found, "seeds"))
    if found.receipts:
        _receipts(found.receipts)
    if found.recheck:
        _recheck(found.recheck, meaning(found, "recheck"))
    if found.opinions:
        _opinions(found.opinions)
    if found.replay:
        show_replay(found.replay)
    if found.exit_code:
        echo(f"{paint('not verified', 'red', bold=True)} {paint(found.hashes.path)}")
    else:
        answer = "verified in part" if found.hashes.withheld else "verified"
        echo(f"{paint(answer, 'green', bold=True)} {found.hashes.id}")


def _heading(
    depth: str, word: str, holds: bool | None, text: str, means: tuple[str, str] | None = None
) -> None:
    colour = "yellow" if holds is None else "green" if holds else "red"
    echo(paint(depth.ljust(len(_INDENT)), bold=True) + paint(word, colour) + paint(f": {text}"))
    if holds:
        proves, does_not = means or MEANING[depth]
        _line(f"proves that {proves}", dim=True)
        _line(f"does not prove {does_not}", dim=True)


def _line(text: object, colour: str | None = None, **style: Any) -> None:
    echo(_INDENT + paint(text, colour, **style))


def _hashes(hashes: Verification, id_is_checked: bool) -> None:
    if not hashes.ok:
        _heading("hashes", "failed", False, "nothing deeper was checked")
        for problem in hashes.problems:
            echo(_INDENT + paint(problem.kind, "red") + paint(f" {problem.path}: {problem.detail}"))
        return
    _heading("hashes", "match", True, f"{len(hashes.hashes)} files are as they were sealed")
    if hashes.withheld:
        _line(f"withheld, and so not verified: {', '.join(hashes.withheld)}", "yellow")
    for reply in hashes.replies:
        _line(f"it carries the reply {reply.id}, which verifies")
    if not id_is_checked:
        _line("Anyone can seal a snapshot: compare the id with one that you trust (--expect).")


def _signatures(signatures: "list[Signature]") -> None:
    if good := [f"{sig.signer} ({sig.detail})" for sig in signatures if sig.signer]:
        _heading("signatures", "good", True, f"signed by {', '.join(good)}")
    elif signatures:
        _heading("signatures", "bad", False, "no allowed signer has signed this snapshot")
    else:
        _heading("signatures", "none", False, "there is no `.sig` file next to the snapshot")
    for signature in signatures:
        if not signature.signer:
            _line(f"{signature.file}: {signature.detail}")


def _seeds(seeds: Commitment, means: tuple[str, str]) -> None:
    if seeds.result == "unrevealed":
        advice = f"once the seeds are published, check {seeds.commitment} with --seeds"
        _heading("seeds", "unrevealed", None, advice)
    elif seeds.result == "kept":
        used = f"{seeds.used} of the {seeds.seeds} seeds have a trial here"
        _heading("seeds", "kept", True, f"the commitment is {seeds.commitment}, and {used}", means)
        if seeds.others:
            _line(f"trials of tasks that the set does not draw: {seeds.others}", "yellow")
    else:
        _heading("seeds", "broken", False, "the commitment does not hold")
    for problem in seeds.problems:
        _line(problem)


def _receipts(receipts: "list[ReceiptFinding]") -> None:
    holds = all(receipt.holds for receipt in receipts)
    counts = Counter(receipt.result for receipt in receipts)
    text = ", ".join(f"{count} {result}" for result, count in counts.items())
    _heading("receipts", "kept" if holds else "broken", holds, text)
    for receipt in receipts:
        colour = None if receipt.holds else "red"
        _line(f"{receipt.file}: {receipt.result}: {receipt.detail}", colour)


def _recheck(recheck: "Recheck", means: tuple[str, str]) -> None:
    if recheck.result == "confirmed":
        text = f"verdicts recomputed: {recheck.trials}; the result table: {recheck.board}"
        text += ", with its statistics" * recheck.statistics
        _heading("recheck", "confirmed", True, text, means)
    elif recheck.result == "nothing-to-recheck":
        _heading("recheck", recheck.result, False, "no trial with a verdict is disclosed")
    elif recheck.result == "different":
        _heading(
            "recheck", "different", False, "the verifier that sealed it cannot have written this"
        )
    else:
        text = f"it was sealed with {recheck.install}; install that version and recheck"
        _heading("recheck", "not-comparable", None, text)
    shown = recheck.mismatches[:_MISMATCHES_SHOWN]
    for place in dict.fromkeys((item.trial, item.path) for item in shown):
        _line(" in ".join(filter(None, place)) or "the snapshot")
        for item in (item for item in shown if (item.trial, item.path) == place):
            _line(f"  {item.what}: sealed {item.sealed}, recomputed {item.recomputed}")
    if more := len(recheck.mismatches) - len(shown):
        _line(f"and {more} more, which --json lists")
    for label in recheck.undecided:
        _line(f"no verdict to recompute, as it was cancelled or not run: {label}", "yellow")
    if recheck.install and recheck.result == "confirmed":
        _line(f"it was sealed with {recheck.install}, and the installed verifier agrees")
    for note in recheck.notes:
        _line(note, "yellow")


def _opinions(recheck: "Recheck") -> None:
    if recheck.result == "not-comparable":
        _heading("opinions", recheck.result, None, f"install {recheck.install}, which sealed them")
    else:
        holds = not recheck.mismatches
        _heading(
            "opinions", recheck.result, holds, "the ratings, means and diagnostics, recomputed"
        )
    for mismatch in recheck.mismatches[:_MISMATCHES_SHOWN]:
        _line(mismatch.what)


def show_replay(replay: "Replay") -> None:
    """Print the worst result, and each trial that was not identical."""
    if replay.result is None:
        _heading("replay", "nothing to replay", False, "no trial with a verdict is disclosed")
        return
    counts = Counter(trial.result for trial in replay.trials)
    text = ", ".join(f"{count} {result}" for result, count in counts.items())
    holds = None if replay.result == "blocked" else replay.result != "different"
    _heading("replay", replay.result, holds, f"trials: {text}")
    if replay.not_run:
        _line(f"trials that were not run, and so not verified by it: {replay.not_run}", "yellow")
    if replay.kit:
        _line(f"with the browser and libraries of the kit {replay.kit}")
        _line("A kit can draw anything: trust it, or compare its files with Debian's.", "yellow")
    if replay.sandbox == "none":
        _line("Replayed with no sandbox (--sandbox none).", "yellow", bold=True)
    for change in dict.fromkeys(change for trial in replay.trials for change in trial.environment):
        _line(f"environment: {change}")
    if any(trial.frames for trial in replay.trials):
        _line(f"tolerance: {replay.tolerance}")
    for trial in replay.trials:
        if trial.result == "identical" and not replay.not_run:
            continue
        worst = [f"{name} differs most, by {share:.1%}" for name, share in trial.frames.items()]
        why = "; ".join(filter(None, [trial.reason, *worst[:1]]))
        _line(f"{trial.result} {trial.trial}{f': {why}' if why else ''}")
        for detail in (*trial.differences, *(f"picture {file}" for file in trial.pictures)):
            _line(f"  {detail}")

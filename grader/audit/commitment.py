"""Checking revealed seeds against the commitment that was published before the run."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from worldseal.grader.errors import UsageError
from worldseal.sandbox.files import read_bytes
from worldseal.snapshots import Snapshot, digest, layout

SEEDS = layout.SEEDS
_MAX_SEEDS_BYTES = 1 << 20


@dataclass
class Commitment:
    """`used` of the `seeds` in the set have a trial that is not withheld.

    `others` counts the trials that the set is not for.
    """

    result: Literal["kept", "broken", "unrevealed"]
    commitment: str | None
    seeds: int = 0
    used: int = 0
    others: int = 0
    problems: list[str] = field(default_factory=list)


def check_commitment(
    snapshot: Snapshot, revealed: Path | None = None, published: str | None = None
) -> Commitment | None:
    """Check the seeds, from a file or the snapshot, and every trial against the commitment."""
    if published is not None and not re.fullmatch(r"[0-9a-fA-F]{64}", published):
        raise UsageError("a commitment is 64 hexadecimal digits, as `pack commit` prints it")
    sealed = snapshot.header.get("seed_commitment")
    if sealed is None or snapshot.header.get("kind") != "grading":
        problem = "the snapshot carries no commitment: it was not graded on held-out seeds"
        return Commitment("broken", None, problems=[problem]) if revealed or published else None
    report = Commitment("unrevealed", str(sealed))
    if published and published.lower() != sealed:
        report.problems.append(f"it carries the commitment {sealed}, not {published}")
    if not revealed and "operator" in snapshot.withheld and seeds_file(snapshot.path).is_file():
        revealed = seeds_file(snapshot.path)
    if revealed or "operator" not in snapshot.withheld:
        report.result = "kept"
        _check_seeds(snapshot, revealed, report)
    if report.problems:
        report.result = "broken"
    return report


def seeds_file(snapshot: Path) -> Path:
    """Where the revealed seeds of a disclosure lie.

    Their sealed place is the operator's part, which may name every party.
    """
    return Path(f"{snapshot.resolve()}.seeds.json")


def revealed_seeds(snapshot: Snapshot) -> bytes | None:
    """The committed set, if it is in the snapshot or beside it."""
    data = None
    if SEEDS in snapshot:
        data = snapshot.read(SEEDS)
    elif (file := seeds_file(snapshot.path)).is_file():
        data = read_bytes(file, _MAX_SEEDS_BYTES)
    return data if data and digest(data) == snapshot.header.get("seed_commitment") else None


def _check_seeds(snapshot: Snapshot, revealed: Path | None, report: Commitment) -> None:
    # Both are slow to import, and most snapshots have no seeds.
    from worldseal.grader.audit.sealed import sealed_trials
    from worldseal.grader.records import read_grading
    from worldseal.grader.seeds import parse_seeds, read_seeds

    sets = {str(revealed): read_seeds(revealed)} if revealed else {}
    if "operator" not in snapshot.withheld:
        try:
            sets[SEEDS] = parse_seeds(snapshot.read(SEEDS) if SEEDS in snapshot else b"")
        except UsageError as error:
            report.problems.append(f"{SEEDS} is missing or is no seed set: {error}")
    for name, found in sets.items():
        if found.commitment != report.commitment:
            report.problems.append(f"{name} has a different commitment, {found.commitment}")
    if report.problems:
        return
    committed = next(iter(sets.values()))
    seeds, used = set(committed.seeds), set()
    grading = read_grading(snapshot)
    for row in grading.results if committed.page_seeds else ():
        if [trial.seed for trial in row.trials] != committed.page_seeds:
            report.problems.append(f"{row.submission} on {row.task} is not on the set's page seeds")
    for trial in sealed_trials(grading):
        # A run may also have tasks that draw nothing, and packs that the set is not for.
        unseeded = trial.row.task_seed is None and trial.subject.task_seed is None
        if unseeded or committed.pack not in (None, trial.pack):
            report.others += 1
            continue
        used.add(seed := trial.row.task_seed)
        if seed not in seeds or trial.subject.task_seed != seed:
            report.problems.append(f"{trial.label} is not on a seed of the committed set")
    report.seeds, report.used = len(seeds), len(used & seeds)

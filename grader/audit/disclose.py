"""Giving one party its own trials, or the public none, under the snapshot's own id."""

import unicodedata
from collections.abc import Collection
from pathlib import Path

from worldseal.grader.audit import verify
from worldseal.grader.audit.commitment import revealed_seeds, seeds_beside
from worldseal.grader.errors import UsageError
from worldseal.snapshots import Snapshot, SnapshotError
from worldseal.snapshots.copies import write_parts


def disclose(
    snapshot: str | Path,
    output: str | Path,
    *,
    only: Collection[str] = (),
    board: bool = False,
    operator: bool = False,
    reveal_seeds: bool = False,
    store: str | Path | None = None,
) -> Snapshot:
    """Make `output` a copy with the header, the entries named in `only`, and nothing else.

    `board` adds everyone's results, and `operator` the pack's files and the configuration. Only
    with `reveal_seeds` is a held-out seed written; the whole set then goes beside the copy.
    """
    opened = Snapshot(verify(snapshot, store=store))
    parts = _entries(opened, [only] if isinstance(only, str) else only)
    # Judges' comments on such trials can repeat what a seed drew.
    held_out = opened.header.get("seed_commitment") or opened.header.get("held_out")
    if (parts or operator) and held_out and not reveal_seeds:
        raise UsageError(
            "this snapshot was graded on held-out seeds, which its trials and its operator's part "
            "give away; add --reveal-seeds once the seeds are to be used no more"
        )
    for part, wanted in (("board", board), ("operator", operator)):
        if wanted and part in opened.withheld:
            raise UsageError(f"the part {part} is withheld from {opened.path} itself")
        parts += [part] if wanted else []
    seeds = revealed_seeds(opened) if reveal_seeds else None
    with seeds_beside(Path(output), seeds):
        write_parts(opened, parts, Path(output))
    return Snapshot(Path(output))


def _entries(snapshot: Snapshot, names: Collection[str]) -> list[str]:
    try:
        owners = {folder: entry["name"] for folder, entry in snapshot.entry_records().items()}
    except (LookupError, TypeError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but does not hold a grading") from error
    wanted = [unicodedata.normalize("NFC", name) for name in names]
    for name in wanted:
        if name not in owners.values():
            known = ", ".join(map(str, owners.values())) or "none that is not withheld"
            raise UsageError(f"the snapshot has no party named {name}; it has {known}")
    return [folder for folder, owner in owners.items() if owner in wanted]

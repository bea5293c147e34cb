"""Giving one party its own trials, or the public none, under the snapshot's own id."""

import contextlib
import os
import unicodedata
from collections.abc import Collection, Iterator
from pathlib import Path

from worldseal.grader.audit import verify
from worldseal.grader.audit.commitment import revealed_seeds, seeds_file
from worldseal.grader.errors import UsageError
from worldseal.snapshots import Snapshot, SnapshotError, layout
from worldseal.snapshots.copies import write_parts
from worldseal.snapshots.destination import writing


def disclose(
    snapshot: str | Path,
    output: str | Path,
    *,
    only: Collection[str] = (),
    board: bool = False,
    operator: bool = False,
    rules: bool = False,
    reveal_seeds: bool = False,
    store: str | Path | None = None,
) -> Snapshot:
    """Make `output` a copy with the header, the entries named in `only`, and nothing else.

    `board` adds everyone's results, and `operator` the pack's files and the configuration.
    `rules` puts the packs' prompts, checks and limits beside the copy; of the solutions, only a
    plan's gold. Only with `reveal_seeds` is a held-out seed written; the whole set then goes beside
    the copy.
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
    with (
        _beside(seeds_file(Path(output)), seeds),
        _beside(rules_file(Path(output)), _rules(opened) if rules and not operator else None),
    ):
        write_parts(opened, parts, Path(output))
    return Snapshot(Path(output))


def rules_file(copy: Path) -> Path:
    """Where the rules of a disclosure lie."""
    return Path(f"{copy.resolve()}{layout.ATTACHED_RULES}")


def _rules(snapshot: Snapshot) -> bytes:
    if "rules" not in snapshot.header:
        raise UsageError(
            f"{snapshot.path} was sealed without its rules apart; only the operator's part has "
            "them, with the solutions"
        )
    if (rules := snapshot.rules()) is None:
        raise UsageError(f"the rules are withheld from {snapshot.path} itself")
    return rules


@contextlib.contextmanager
def _beside(file: Path, data: bytes | None) -> Iterator[None]:
    """Write the file, if there is data, once the block has made its copy. None is replaced."""
    if data and os.path.lexists(file) and not (file.is_file() and file.read_bytes() == data):
        raise UsageError(f"{file} exists and holds something else; name another place")
    yield
    if data:
        with writing(file):
            file.write_bytes(data)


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

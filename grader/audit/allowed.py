"""The allow file: one change a line, as `gate` prints it. Only a line's first word counts."""

import re
from pathlib import Path

from worldseal.grader.audit.differences import Difference
from worldseal.grader.audit.sealed import Key
from worldseal.grader.errors import UsageError
from worldseal.grader.text import MAX_LIST_BYTES, read_text
from worldseal.snapshots import canonical, digest

_DIGITS = 16


def change_id(trial: Key, change: Difference) -> str:
    """Names one trial's one change with both its values, so that it allows nothing else."""
    return digest(canonical([*trial, change.what, change.old, change.new]))[:_DIGITS]


def withheld_id(snapshot: str, part: str) -> str:
    """Names the absence of one part from one baseline."""
    return digest(canonical([snapshot, part]))[:_DIGITS]


def read_allowed(file: Path) -> set[str]:
    """The ids of the changes that a file names."""
    ids = set()
    for number, line in enumerate(read_text(file, "allow file", MAX_LIST_BYTES).splitlines(), 1):
        word = "".join(line.split()[:1])
        if re.fullmatch(rf"[0-9a-fA-F]{{{_DIGITS}}}", word):
            ids.add(word.lower())
        elif word and not word.startswith("#"):
            raise UsageError(
                f"{file}, line {number}: {word[:40]!r} is not the id of a change; copy the line "
                "that `worldseal gate` prints for it, or begin a comment with #"
            )
    return ids

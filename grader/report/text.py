"""Other people's text, made safe to show."""

import re
from collections.abc import Callable, Sequence

from worldseal.grader.results import Grading
from worldseal.snapshots.layout import SEEDS

# Controls, overrides of the writing direction, and halves of surrogate pairs.
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\ud800-\udfff]")
HIDDEN_SEED = "(held out)"

_LONG_NUMBER = re.compile(r"[0-9]{10,}")


def printable(text: str) -> str:
    """The text, with what cannot be seen spelled out."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def seed_mask(gradings: Sequence[Grading]) -> Callable[[str], str]:
    """A function that takes these gradings' held-out seeds out of a text, such as a path."""
    seeds = {
        row.task_seed
        for grading in gradings
        if grading.header.get("seed_commitment")
        for row in grading.results
    }
    for grading in gradings:
        if SEEDS in grading.files:
            seeds.update(grading.files.json(SEEDS)["seeds"])
    if not seeds:
        return lambda text: text
    return lambda text: _LONG_NUMBER.sub(lambda n: HIDDEN_SEED if n[0] in seeds else n[0], text)

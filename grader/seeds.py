"""Task seeds, and held-out sets of them that are committed to before a run."""

import re
import secrets
from pathlib import Path
from typing import Annotated

from pydantic import Field

from worldseal.grader.errors import UsageError
from worldseal.grader.private import write_private
from worldseal.grader.text import read_text
from worldseal.sandbox import json_document
from worldseal.sandbox.flaws import Invalid, conform
from worldseal.sandbox.strict import Strict
from worldseal.snapshots import canonical, digest

MAX_SEEDS = 1000
_BITS = 128
_Seed = Annotated[str, Field(pattern=r"^(0|[1-9][0-9]{0,38})$")]


class SeedSet(Strict):
    """Task seeds, as decimal strings. The salt stops anyone testing guesses against the hash.

    A round's set also has the `page_seeds` that each of its rows is graded on.
    """

    pack: str | None = None
    salt: str = Field(pattern=r"^[0-9a-f]{64}$")
    seeds: list[_Seed] = Field(min_length=1, max_length=MAX_SEEDS)
    page_seeds: list[_Seed] | None = Field(default=None, exclude_if=lambda seeds: seeds is None)

    @property
    def data(self) -> bytes:
        """The set in canonical JSON: what is written, sealed and hashed."""
        return canonical(self.model_dump())

    @property
    def commitment(self) -> str:
        """The BLAKE3 of `data`, to publish before the run."""
        return digest(self.data)

    def seed_for(self, instance: str, source: str) -> str:
        """The seed that a file is named after, directly or by its place in the set, from 1."""
        if re.fullmatch(r"[0-9]{1,4}", instance) and 1 <= int(instance) <= len(self.seeds):
            return self.seeds[int(instance) - 1]
        if instance not in self.seeds:
            raise UsageError(
                f"{source} must be named after its task seed, or after that seed's number in the "
                f"set, from 1 to {len(self.seeds)}"
            )
        return instance


def commit_seeds(file: Path, count: int, pack: str | None, page_seeds: int = 0) -> SeedSet:
    """Draw a new set, and write it to a new file that only its owner can read.

    Its page seeds count up from a random one, as those of `grade --seed N --trials M` do.
    """
    if not 1 <= count <= MAX_SEEDS:
        raise UsageError(f"the count must be from 1 to {MAX_SEEDS}, not {count}")
    seeds = [str(secrets.randbits(_BITS)) for _ in range(count)]
    first = secrets.randbits(_BITS)
    pages = [str(first + number) for number in range(page_seeds)] or None
    seed_set = SeedSet(pack=pack, salt=secrets.token_hex(32), seeds=seeds, page_seeds=pages)
    write_private(file, seed_set.data)
    return seed_set


def parse_seeds(data: bytes, source: str = "the seed set") -> SeedSet:
    """The set in these bytes. Raises UsageError."""
    try:
        return conform(SeedSet, json_document.parse(data))
    except Invalid as error:
        cause = error.flaws[0]
        raise UsageError(f"{source} is not what `worldseal pack commit` writes: {cause}") from error


def read_seeds(file: str | Path) -> SeedSet:
    """The set in a file. Raises UsageError."""
    return parse_seeds(read_text(Path(file), "seeds in").encode(), str(file))


def parse_task_seed(given: int | str) -> str:
    """A task seed as it is sealed. Raises UsageError unless it is a whole number."""
    if not re.fullmatch(r"-?[0-9]{1,80}", str(given)):
        raise UsageError(f"a task seed is a whole number of up to 80 digits, not {given!r:.90}")
    return str(int(given))

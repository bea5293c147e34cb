"""Mutate a snapshot at random and re-hash it. Whatever changes a figure must be caught by a
recheck, or be listed in the threat model."""

import contextlib
import json
import random
import shutil

import pytest

from tests.support import ROOT
from tests.support.audits import tidy
from tests.support.forgery import copy_of, rehash
from worldseal.grader.audit import OtherKind
from worldseal.grader.audit.depths import audit
from worldseal.grader.errors import UsageError
from worldseal.snapshots import SnapshotError, canonical

pytestmark = pytest.mark.xdist_group("audit-plans")

# The keys that are the operator's word alone, with what the threat model says of them.
TAKEN_ON_TRUST = {
    "name": "a party's or a model's name",
    "lane": "a party's or a model's name",
    "generation": "a cost",
    "sandbox": "the sandbox",
    "retries_allowed": "whether retries were allowed",
}
WORDS = ("accepted", "rejected", "blocked", "cancelled", "infrastructure", "row", "trial", "none")
FILES = (
    "header.json",
    "board/board.json",
    "operator/configuration.json",
    *["entries/*/entry.json"] * 3,
    "entries/*/trials/*/verdict.json",
    "entries/*/trials/*/trial.json",
)


def mutate(value, chance):
    """Change one place in a JSON value, and return the keys that lead to it."""
    path = []
    while True:
        keys = list(value) if isinstance(value, dict) else range(len(value))
        # Most of a file is in a few of its keys.
        weights = [len(json.dumps(value[key])) ** 0.5 for key in keys]
        path.append(key := chance.choices(keys, weights)[0])
        inner = value[key]
        if not (inner and isinstance(inner, dict | list)) or chance.random() < 0.2:
            break
        value = inner
    if isinstance(value, list) and chance.random() < 0.5:
        value.insert(key, inner)
    elif isinstance(inner, dict | list) or chance.random() < 0.2:
        del value[key]
    elif isinstance(inner, bool):
        value[key] = not inner
    elif isinstance(inner, int | float):
        value[key] = chance.choice([inner + 1, inner // 2])
    else:
        value[key] = chance.choice([*WORDS, "1", "2", None])
    return path


def figures(folder):
    board = json.loads((folder / "board/board.json").read_bytes())
    return [board.get(key) for key in ("statistics", "counts", "rows")]


def try_mutations(honest, seeds, scratch):
    """How many of the mutations changed a figure and were caught."""
    caught = 0
    for seed in seeds:
        chance = random.Random(seed)
        snapshot = honest[chance.choice(sorted(honest))]
        copy = copy_of(snapshot, scratch / str(seed))
        file = chance.choice(sorted(copy.glob(chance.choice(FILES))))
        path = mutate(value := json.loads(file.read_bytes()), chance)
        file.write_bytes(canonical(value))
        if file.name != "board.json":
            with contextlib.suppress(SnapshotError, OtherKind):  # then no reader gets a figure
                tidy(copy)
        rehash(copy)
        if figures(copy) != figures(snapshot):
            try:
                passes = audit(copy, recheck=True).exit_code == 0
            except (SnapshotError, UsageError):
                passes = False
            trusted = file.name != "board.json" and TAKEN_ON_TRUST.keys() & set(path)
            assert trusted or not passes, (seed, str(file.relative_to(copy)), path)
            caught += not passes
        shutil.rmtree(copy)
    return caught


def test_whatever_changes_a_figure_is_caught(honest, tmp_path):
    assert try_mutations(honest, range(40), tmp_path) >= 8


@pytest.mark.sweep
@pytest.mark.parametrize("start", range(40, 2040, 200))
def test_whatever_changes_a_figure_is_caught_in_many_more_cases(start, honest, tmp_path):
    assert try_mutations(honest, range(start, start + 200), tmp_path) >= 30


def test_the_threat_model_lists_what_is_taken_on_trust():
    text = " ".join((ROOT / "docs/snapshots.md").read_text().split())
    section = text.partition("## Threat model")[2].partition("## ")[0]
    assert [words for words in TAKEN_ON_TRUST.values() if words not in section] == []

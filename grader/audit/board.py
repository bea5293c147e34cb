"""A sealed result table beside what the disclosed entries say that it should be."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from worldseal.grader.audit.commitment import revealed_seeds
from worldseal.grader.audit.packs import Packs
from worldseal.grader.records import read_configuration, read_header, scope_of
from worldseal.grader.records.board import board_of
from worldseal.grader.results import Grading
from worldseal.grader.seeds import parse_seeds
from worldseal.grader.statistics import Scope
from worldseal.grader.statistics.model import FIRST_METHOD, METHOD, METHODS
from worldseal.snapshots import SnapshotError, layout

_Json = dict[str, Any]
# These take the trials of other entries.
_OF_ALL_ENTRIES = ("rank_range", "same_upstream_as")


@dataclass
class Comparison:
    """The part of the board that can be checked, as it is sealed and as it is recomputed."""

    sealed: _Json
    recomputed: _Json
    notes: list[str] = field(default_factory=list)


def compare(grading: Grading, packs: Packs, same_verifier: bool) -> Comparison:
    """Recompute the board by the method that it names. `packs` are those that the header names.

    The installed verifier seals by one method only, so what claims to be its work is held to that.
    """
    method = grading.statistics.method.name if grading.statistics else METHOD
    if same_verifier:
        method = METHOD
    elif method not in METHODS:
        raise SnapshotError(f"its statistics are by the method {method}, which is unknown here")
    recomputed = board_of(grading.results, list(_scopes(grading, packs)), method).as_json()
    found = Comparison(grading.files.json(layout.BOARD), recomputed)
    if "statistics" in recomputed and not same_verifier:
        # As a reader gets them, so that a figure that was left out is not taken for a later one.
        as_read = grading.statistics and grading.statistics.model_dump(mode="json")
        found.sealed["statistics"] = as_read
    if any(part.startswith("entries/") for part in grading.withheld):
        _narrow_to_disclosed(found, grading)
    if method == FIRST_METHOD:
        found.notes.append(
            f"its statistics are by the method {method}, under which repeating a file narrows an "
            "interval"
        )
    return found


def _scopes(grading: Grading, packs: Packs) -> Iterator[Scope]:
    """What each table is over. Only what nothing else discloses is taken from the table itself."""
    header, configuration = read_header(grading.files), read_configuration(grading.files)
    scopes = [table.scope for table in grading.statistics.tables] if grading.statistics else []
    if configuration:
        scopes = configuration.scopes
    if not scopes and header.entries is None:
        return  # it was sealed before there were statistics
    names = [pack.name for pack in header.packs]
    if [scope.pack for scope in scopes] != names:
        raise SnapshotError("its statistics are not over the packs that its header names")
    seeds = revealed_seeds(grading.files)
    for number, scope in enumerate(scopes):
        rows = [row for row in grading.results if (row.pack or names[0]) == scope.pack]
        pack, held_out = packs.get(scope.pack), bool(header.seed_commitment) and scope.held_out
        if seeds and any(row.task_seed for row in rows) and not header.parent:
            held_out = parse_seeds(seeds).pack in (None, scope.pack)
        if pack and configuration:
            split = configuration.used_packs[number].split
            scope = scope_of(pack.only(split) if split else pack, configuration, held_out)
        tiers = {task.id: task.tier for task in pack.manifest.tasks} if pack else scope.tasks
        yield scope.model_copy(
            update={
                "tasks": {
                    task: tiers.get(task) for task in [*scope.tasks, *(r.task for r in rows)]
                },
                "held_out": held_out,
                "status": header.run.status if header.run else scope.status,
                "unit": "trial" if header.run else "row",
            }
        )


def _narrow_to_disclosed(found: Comparison, grading: Grading) -> None:
    """Leave on both sides only what the disclosed entries, or the board's own rows, decide."""
    sealed, recomputed, numbers = found.sealed, found.recomputed, set(grading.files.entry_numbers)
    rows = sealed["rows"]
    recomputed["counts"] = Counter(row["status"] for row in rows)
    sealed["rows"] = [row for row in rows if row["entry"] in numbers]
    if 0 not in numbers:
        recomputed["sandbox"] = sealed["sandbox"]
    if not (sealed.get("statistics") and recomputed.get("statistics")):
        return
    tables = zip(sealed["statistics"]["tables"], recomputed["statistics"]["tables"], strict=False)
    for old, new in tables:
        cancelled = any(
            row["status"] == "cancelled" and row.get("pack") in (None, new["scope"]["pack"])
            for row in rows
        )
        if cancelled and new["scope"]["status"] == "completed":  # by a withheld entry's trial
            new["scope"]["status"], new["ranked"], new["note"] = "cancelled", False, old["note"]
        _narrow_table(old, new, numbers, found.notes)


def _narrow_table(old: _Json, new: _Json, numbers: set[int], notes: list[str]) -> None:
    ranks = _ranks_by_pairs(old) if new["ranked"] else {}
    old["entries"] = [entry for entry in old["entries"] if entry["entry"] in numbers]
    for was, now in zip(old["entries"], new["entries"], strict=False):
        now |= {key: was.get(key) for key in _OF_ALL_ENTRIES}
        if not new["ranked"] or was["name"] in ranks:
            now["rank_range"] = ranks.get(was["name"])
        if new["scope"]["held_out"] and set(was["missing_tasks"]) > set(now["missing_tasks"]):
            notes.append(
                f"{was['name']} has no figures, for lack of a seed that only a withheld entry "
                "can have run; that was not checked"
            )
            counts = {key: now[key] for key in ("name", "trials", "not_counted") if key in now}
            now.clear()
            now |= was | counts | {"complete": False, "acceptance": None}
    names = {entry["name"] for entry in new["entries"] if entry["complete"]}
    if not old["pairs"]:
        new["pairs"] = []  # a long table has none
    for table in (old, new):
        pairs = (pair for pair in table["pairs"] if {pair["a"], pair["b"]} <= names)
        table["pairs"] = [pair | {"separated": None} for pair in pairs]


def _ranks_by_pairs(table: _Json) -> dict[str, list[int]]:
    """Each entry's range of ranks, as the table's own pairs have it."""
    names = {pair[side] for pair in table["pairs"] for side in "ab"}
    ranks = {name: [1, len(names)] for name in names}
    for pair in (pair for pair in table["pairs"] if pair["separated"]):
        ahead, behind = ("a", "b") if pair["difference"] > 0 else ("b", "a")
        ranks[pair[behind]][0] += 1
        ranks[pair[ahead]][1] -= 1
    return ranks

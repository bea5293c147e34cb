"""Reading a snapshot of judges' opinions, for display. It loads nothing of the judges."""

import math
from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean
from typing import Any

from worldseal.snapshots import Snapshot, SnapshotError, layout

KIND = "opinions"
BOARD = layout.OPINIONS
_WITHOUT_A_BOARD: dict[str, Any] = {
    **dict.fromkeys(("sealed_at", "max", "judgments", "diagnostics", "people")),
    **dict.fromkeys(("dimensions", "judges", "standings", "skipped", "warnings"), ()),
}


def read_opinions(snapshot: Snapshot) -> dict[str, Any]:
    """The board, with the `contenders` and `witnesses` of every entry that is not withheld."""
    if snapshot.header.get("kind") != KIND:
        raise SnapshotError(f"{snapshot.path} does not hold judges' opinions")
    try:
        entries = snapshot.entry_records().values()
        return {
            **(_WITHOUT_A_BOARD if "board" in snapshot.withheld else snapshot.json(BOARD)),
            "snapshot": snapshot.id,
            "path": str(snapshot.path.absolute()),
            "kind": KIND,
            "parent": snapshot.header["parent"],
            "withheld": snapshot.withheld,
            **{
                key: [said for entry in entries for said in entry[key]]
                for key in ("contenders", "witnesses")
            },
        }
    except (LookupError, TypeError) as error:
        raise SnapshotError(f"{snapshot.path} verifies but its opinions are malformed") from error


def length_effects(opinions: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The table `length`, in points between the shortest and the longest source that was judged.

    The sealed figure is for a doubling, which is off the scale where the lengths hardly differ.
    The points are None if an entry is withheld, since the length of its source is not known.
    """
    doublings = defaultdict(list)
    for contender in opinions["contenders"]:
        doublings[contender["task"]].append(math.log2(max(contender["source_chars"], 64)))
    offsets = [value - fmean(values) for values in doublings.values() for value in values]
    is_whole = not any(part.startswith("entries/") for part in opinions["withheld"])
    reach = max(offsets) - min(offsets) if offsets and is_whole else None

    def scaled(row: dict[str, Any]) -> dict[str, Any]:
        if reach is None or row["points"] is None:
            return row | {"points": None, "interval": None}
        interval = row["interval"] and [end * reach for end in row["interval"]]
        return row | {"points": row["points"] * reach, "interval": interval}

    return [scaled(row) for row in opinions["diagnostics"]["length"]]

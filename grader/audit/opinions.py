"""Reading a snapshot of judges' opinions, for display. It loads nothing of the judges."""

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

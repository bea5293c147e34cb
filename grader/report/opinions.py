"""The judges' tables as the report shows them: in words, and without what could not be measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from worldseal.grader.statistics import wording

Row = Mapping[str, Any]

_HEADINGS = {
    "submission": "entry",
    "icc": "ICC",
    "cost_usd": "cost",
    "units": "compared",
    "flagged": "beyond chance",
    "means": "mean opinions, highest first",
}
_COUNTS = ("asked", "missing", "units", "contenders")


@dataclass(frozen=True)
class Listing:
    """`headings` are by the rows' keys. `left_out` rows had none of the figures."""

    headings: dict[str, str]
    rows: list[Row]
    left_out: int


def listing(rows: Sequence[Row], keys: Sequence[str], figures: Sequence[str] = ()) -> Listing:
    """The rows that have any of the `figures`, under those keys that any of them fills."""
    kept = [row for row in rows if not figures or any(row.get(key) is not None for key in figures)]
    filled = (key for key in keys if any(row.get(key) is not None for row in kept))
    headings = {key: _HEADINGS.get(key, key.replace("_", " ")) for key in filled}
    return Listing(headings, kept, len(rows) - len(kept))


def cell(row: Row, key: str) -> str:
    """One value in words."""
    value = row.get(key)
    if value is None:
        return wording.NONE
    if key == "means":
        return _by_name({entry["submission"]: entry["mean"] for entry in value})
    if key == "interval":
        return f"{value[0]:+z.1f} to {value[1]:+z.1f}"
    if key == "points":
        return f"{value:+z.1f}"
    if key == "cost_usd":
        return wording.dollars(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, int | float) and key not in _COUNTS:
        return f"{value:z.2f}"
    if isinstance(value, dict):
        return _by_name(value)
    return " and ".join(map(str, value)) if isinstance(value, list) else str(value)


def _by_name(means: Mapping[str, float | None]) -> str:
    return ", ".join(
        f"{name} (not rated)" if mean is None else f"{name} ({mean:.1f})"
        for name, mean in means.items()
    )

"""The date on which a page is visited."""

from blake3 import blake3

_FIRST_DATE_MS = 1_750_507_200_000  # 2025-06-21 12:00 UTC
_SPAN_S = 4 * 365 * 24 * 3600


def start_date_ms(seed: str) -> int:
    """What the page's `Date` starts at: a second within four years of the date of seed 1."""
    if seed == "1":
        return _FIRST_DATE_MS
    drawn = int.from_bytes(blake3(f"date {seed}".encode()).digest(8))
    return _FIRST_DATE_MS + 1000 * (drawn % _SPAN_S)

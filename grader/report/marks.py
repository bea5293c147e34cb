"""Keeps the round marks of a chart or a map from hiding each other."""

import itertools
import math
from collections.abc import Sequence

Shift = tuple[int, int]  # in pixels, right and down

_MARK_PX = 22
_STEPS = range(-8, 9)
_SHIFTS = sorted(
    ((_MARK_PX * across, _MARK_PX * down) for across, down in itertools.product(_STEPS, _STEPS)),
    key=lambda shift: (math.hypot(*shift), abs(shift[1]), -shift[0]),
)


def spread(
    points: Sequence[tuple[float, float]], widths_px: tuple[int, int], heights_px: tuple[int, int]
) -> list[Shift]:
    """For each point, in percents, the least shift that frees its mark from those before it.

    That holds at every size of the picture from the smallest to the largest.
    """
    placed: list[tuple[tuple[float, float], Shift]] = []
    sizes = (widths_px, heights_px)

    def is_free(point: tuple[float, float], shift: Shift) -> bool:
        is_inside = all(
            not shift[axis]
            or 0 <= point[axis] * sizes[axis][0] / 100 + shift[axis] <= sizes[axis][0]
            for axis in (0, 1)
        )
        return is_inside and not any(
            all(
                _can_touch(point[axis] - other[axis], shift[axis] - moved[axis], sizes[axis])
                for axis in (0, 1)
            )
            for other, moved in reversed(placed)
        )

    for point in points:
        placed.append((point, next((shift for shift in _SHIFTS if is_free(point, shift)), (0, 0))))
    return [shift for _, shift in placed]


def _can_touch(gap_percent: float, gap_px: int, sizes_px: tuple[int, int]) -> bool:
    gaps = [gap_percent * size / 100 + gap_px for size in sizes_px]
    return min(gaps) < _MARK_PX - 1 and max(gaps) > 1 - _MARK_PX

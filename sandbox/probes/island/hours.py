"""Four times of one day: noon, dusk, midnight and morning."""

import numpy as np

from worldseal.sandbox.probes.samples.sky import Sky

_HIGH, _MORNING, _LOW = 0.85, 0.3, 0.04
_DAYS_TRIED = 4


def times_of_day(sky: Sky) -> dict[str, int]:
    """The note for each time of day. A world without nights gets evenly spaced ones."""
    last = len(sky.steps) - 1
    height, brightness = sky.height, sky.brightness
    high = np.flatnonzero((height >= _HIGH) & (np.arange(last + 1) > 3))
    if not sky.has_night or not len(high):
        names = ("noon", "dusk", "midnight", "morning")
        return {name: last * (2 * n + 1) // 23 for n, name in enumerate(names)}
    days = []
    for hours in np.split(high, np.flatnonzero(np.diff(high) > 1) + 1)[:_DAYS_TRIED]:
        noon = int(hours[(brightness[hours] + height[hours]).round(3).argmax()])
        falls = _next(height <= _MORNING, noon)
        sets = max(falls, _next(height <= _LOW, falls) - 1)
        warmth = sky.tint[falls : sets + 1, 0] - sky.tint[falls : sets + 1, 2]
        dusk = falls + int(warmth.round(3).argmax())
        morning = _next(height >= _MORNING, sets + 1)
        night = np.arange(sets, morning + 1)
        darkest = night[brightness[night] <= brightness[night].min() + 0.02]
        day = {"noon": noon, "dusk": dusk, "midnight": int(np.median(darkest)), "morning": morning}
        # Prefer a dusk in the same season as noon, so that only the hour changes the colour.
        days.append(
            ((morning == last, brightness[noon] < 0.6, sky.seasons[noon] != sky.seasons[dusk]), day)
        )
    return min(days, key=lambda ranked: ranked[0])[1]


def _next(holds: np.typing.NDArray[np.bool_], start: int) -> int:
    """The first note from `start` on at which something holds, or else the last."""
    found = np.flatnonzero(holds[start:])
    return start + int(found[0]) if len(found) else len(holds) - 1

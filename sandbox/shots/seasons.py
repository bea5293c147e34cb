"""Finds an instant in each season at which the sun stands equally high, and a control."""

from dataclasses import dataclass

import numpy as np

from worldseal.sandbox.shots.sky import Sky

# Below these the light is dusk's, whose own colour would drown the season's.
_HEIGHTS = np.linspace(0.98, 0.34, 33)
_MIN_BRIGHTNESS = 0.25
_MAX_SEASONS = 4


@dataclass(frozen=True)
class Crossing:
    """An instant at which the sun passes a given height."""

    step: int
    index: int
    height: float
    rising: bool
    season: str | None
    phase: float


def match_seasons(sky: Sky) -> list[Crossing]:
    """One crossing per season, all at one height, then a second from one of those seasons."""
    named = len(set(sky.seasons) - {None}) > 1
    best: tuple[float, list[Crossing]] = (0, [])
    for height in _HEIGHTS:
        crossings = _crossings(sky, float(height), named)
        # Instants a whole day apart match best. Where those all fall in one season, as when the
        # day is as long as the year, a morning is set against an afternoon.
        for rising in (True, False, None) if named else (True, False):
            pool = [one for one in crossings if rising in (None, one.rising)]
            picks = _one_per_season(sky, pool) if named else _most_unlike(sky, pool)
            if len(picks) < 2:
                continue
            control = _control(sky, picks, crossings) if named else []
            central = np.mean([min(0.25, 0.5 - abs(one.phase - 0.5)) for one in picks])
            merit = 1.5 * len(picks) + 1.2 * (rising is not None) + 0.5 * len(control)
            late = max(one.step for one in picks + control) / sky.steps[-1]  # stepping costs time
            merit += float(0.6 * height + 2 * central - 0.3 * late)
            if merit > best[0]:
                best = (merit, picks + control)
    return best[1]


def _crossings(sky: Sky, height: float, named: bool) -> list[Crossing]:
    above = sky.height >= height
    brightness = sky.brightness
    found = []
    for index in map(int, np.flatnonzero(above[:-1] != above[1:])):
        before, after = sky.height[index : index + 2]
        phase, margin = sky.place_in_season(index)
        leaps = abs(after - before) > 0.4  # the light was swapped, as from the sun to the moon
        if leaps and sky.sun is not None:
            continue
        if named and (margin < 2 or sky.seasons[index] is None):
            continue
        if leaps:  # a day switched on and off: take its bright side
            index += int(after > before)
            step = sky.steps[index]
        else:
            share = (height - before) / (after - before)
            step = sky.steps[index] + share * (sky.steps[index + 1] - sky.steps[index])
        if brightness[index] >= _MIN_BRIGHTNESS:
            season = sky.seasons[index] if named else None
            found.append(Crossing(round(step), index, height, bool(after > before), season, phase))
    return found


def _one_per_season(sky: Sky, pool: list[Crossing]) -> list[Crossing]:
    """Each season's most typical crossing: near its middle, and not under a passing storm."""
    picks = []
    for season in dict.fromkeys(one.season for one in pool):
        own = [one for one in pool if one.season == season]
        tints = sky.tint[[one.index for one in own]]
        odd = np.abs(tints - np.median(tints, axis=0)).sum(axis=1)
        late = np.array([one.step for one in own]) / sky.steps[-1]
        cost = 20 * odd + np.abs([one.phase - 0.5 for one in own]) + 0.5 * late
        picks.append(own[int(cost.round(6).argmin())])
    return picks


def _most_unlike(sky: Sky, pool: list[Crossing]) -> list[Crossing]:
    """With no season named on screen: the crossings that differ most, in tint or else in time."""

    def distance(one: Crossing, other: Crossing) -> float:
        tint = np.abs(sky.tint[one.index] - sky.tint[other.index]).sum()
        return float(tint + 0.01 * abs(one.step - other.step) / sky.steps[-1])

    picks = pool[:1]
    while len(picks) < min(_MAX_SEASONS, len(pool)):
        picks.append(max(pool, key=lambda one: min(distance(one, pick) for pick in picks)))
    return picks


def _control(sky: Sky, picks: list[Crossing], crossings: list[Crossing]) -> list[Crossing]:
    """A second crossing at about the same point of a picked season: the least like its fellow,
    so that what weather and the time of day can do to the colour is not taken for a season."""
    options = [
        (
            round(float(np.abs(sky.tint[one.index] - sky.tint[pick.index]).sum()), 3),
            -one.step,
            one,
        )
        for pick in picks
        for one in crossings
        if one not in picks and one.season == pick.season and abs(one.phase - pick.phase) <= 0.3
    ]
    return [max(options, key=lambda option: option[:2])[2]] if options else []

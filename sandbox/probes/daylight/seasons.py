"""Finds an instant in each season at which the sun stands equally high, and a control."""

from dataclasses import dataclass

import numpy as np

from worldseal.sandbox.probes.samples.sky import Sky

# Below these heights the colour of dusk would hide that of the season.
_HEIGHTS = np.linspace(0.98, 0.34, 33)
_MIN_BRIGHTNESS = 0.25
_MAX_SEASONS = 4
_TRANSITION = 0.25  # the share of a season, at each end, in which a page may blend it with another
_MIN_COSINE = 0.7
_MAX_BLEND = 0.9  # a change that has gone the whole way before the season ends is the weather's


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
            pool = [crossing for crossing in crossings if rising in (None, crossing.rising)]
            picks = _one_per_season(sky, pool) if named else _most_unlike(sky, pool)
            if len(picks) < 2:
                continue
            control = _control(sky, picks, crossings) if named else []
            central = np.mean([min(0.25, 0.5 - abs(crossing.phase - 0.5)) for crossing in picks])
            merit = 1.5 * len(picks) + 1.2 * (rising is not None) + 0.5 * len(control)
            # Earlier is better, because stepping takes time.
            late = max(crossing.step for crossing in picks + control) / sky.steps[-1]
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
    for season in dict.fromkeys(crossing.season for crossing in pool):
        in_season = [crossing for crossing in pool if crossing.season == season]
        tints = sky.tint[[crossing.index for crossing in in_season]]
        odd = np.abs(tints - np.median(tints, axis=0)).sum(axis=1)
        late = np.array([crossing.step for crossing in in_season]) / sky.steps[-1]
        cost = 20 * odd + np.abs([crossing.phase - 0.5 for crossing in in_season]) + 0.5 * late
        picks.append(in_season[int(cost.round(6).argmin())])
    return picks


def _most_unlike(sky: Sky, pool: list[Crossing]) -> list[Crossing]:
    """With no season named on screen: the crossings that differ most, in tint or else in time."""

    def distance(crossing: Crossing, other: Crossing) -> float:
        tint = np.abs(sky.tint[crossing.index] - sky.tint[other.index]).sum()
        return float(tint + 0.01 * abs(crossing.step - other.step) / sky.steps[-1])

    picks = pool[:1]
    while len(picks) < min(_MAX_SEASONS, len(pool)):
        picks.append(max(pool, key=lambda new: min(distance(new, pick) for pick in picks)))
    return picks


def _control(sky: Sky, picks: list[Crossing], crossings: list[Crossing]) -> list[Crossing]:
    """A second crossing at about the same point of a picked season: the least like the first,
    so that what weather and the time of day can do to the colour is not taken for a season."""
    options = [
        (
            round(float(np.abs(sky.tint[crossing.index] - sky.tint[pick.index]).sum()), 3),
            -crossing.step,
            crossing,
        )
        for pick in picks
        for crossing in crossings
        if crossing not in picks
        and crossing.season == pick.season
        and abs(crossing.phase - pick.phase) <= 0.3
        and not _in_transition(sky, pick, crossing, picks)
    ]
    return [max(options, key=lambda option: option[:2])[2]] if options else []


def _in_transition(sky: Sky, pick: Crossing, other: Crossing, picks: list[Crossing]) -> bool:
    """Whether `other` lies near an end of the season, and its tint is part way from that of
    `pick` to that of the season beyond. That change is the seasons' own, so it is no control."""
    if abs(other.phase - 0.5) <= max(0.5 - _TRANSITION, abs(pick.phase - 0.5)):
        return False
    beyond = sky.seasons[other.index :] if other.phase > 0.5 else sky.seasons[other.index :: -1]
    season = next((name for name in beyond if name not in (None, pick.season)), None)
    neighbour = next((crossing for crossing in picks if crossing.season == season), None)
    if neighbour is None:
        return False
    gone, way = (sky.tint[to.index] - sky.tint[pick.index] for to in (other, neighbour))
    aligned = _MIN_COSINE * np.linalg.norm(gone) * np.linalg.norm(way) + 1e-9
    return bool(aligned < gone @ way < _MAX_BLEND * (way @ way))

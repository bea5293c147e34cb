"""Shots for a world with days and seasons, all from one held camera."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from worldseal.sandbox.shots.model import Notes, Shot, Shots
from worldseal.sandbox.shots.seasons import match_seasons
from worldseal.sandbox.shots.sky import Sky, read_sky

# By now an opening flight has landed.
_CAMERA_AT_S = 10
_PAIR_GAP_S = 0.75
_SPREAD_SHOTS = 20
_SETTLE_NOTES = 5
_DAY, _NIGHT = 0.7, 0.05
_GOLDEN = 0.6180339887498949


def daylight_shots(settings: Shots, notes: Sequence[Notes]) -> list[Shot]:
    """Each season at one height of the sun, a night between two days, and pairs for motion."""
    if not notes:
        return []
    sky = read_sky(notes)
    shots: list[Shot] = []
    if sky.has_night:
        shots = _season_shots(sky)
        shots += _day_and_night(sky, shots)
    if not any("season" in shot.tags for shot in shots):
        shots += _spread(sky, settings)
    shots.sort(key=lambda shot: shot.step)
    days = [shot for shot in shots if "day" in shot.tags]
    shots = [replace(s, as_visitor=True) if s in (days[0], days[-1]) else s for s in shots]
    shots = _add_pairs(sky, settings, shots)

    posed = [note for note in notes if note.camera]
    start = settings.step_at(_CAMERA_AT_S)
    pose = min(posed, key=lambda note: abs(note.step - start)).camera if posed else None
    camera = pose.model_dump() if pose else None
    return [
        replace(shot, tags=("held", *shot.tags), staging={**shot.staging, "camera": camera})
        for shot in shots
    ]


def _season_shots(sky: Sky) -> list[Shot]:
    crossings = match_seasons(sky)
    staging: dict[str, object] = {}
    if crossings and sky.sun is not None:
        # The sun is put in one place for all of them, so that the same faces are lit.
        offset = [float(np.interp(crossings[0].step, sky.steps, p)) for p in sky.sun_offsets.T]
        staging = {"sun": {"index": sky.sun, "offset": offset}}
    shots: list[Shot] = []
    for number, one in enumerate(crossings, 1):
        again = one.season and one.season in [shot.season for shot in shots]
        name = f"season-{one.season or number}" + ("-again" if again else "")
        shots.append(
            Shot(
                name,
                one.step,
                ("day", "season"),
                season=one.season,
                sun_height=round(one.height, 3),
                staging=staging,
            )
        )
    return shots


def _day_and_night(sky: Sky, have: Sequence[Shot]) -> list[Shot]:
    """The darkest instant between two bright ones, which are new shots only if need be."""
    brightness = sky.brightness
    last = len(brightness) - 1
    days = [index for shot in have if brightness[index := sky.index(shot.step)] >= _DAY]
    brightest_before = np.maximum.accumulate(brightness)
    brightest_after = np.maximum.accumulate(brightness[::-1])[::-1]

    def cost(index: int) -> tuple[bool, int, float]:
        between_days = min(brightest_before[index], brightest_after[index]) >= _DAY
        new = (not any(day < index for day in days)) + (not any(day > index for day in days))
        new += all(sky.seasons[day] != sky.seasons[index] for day in days)
        return not between_days, new, round(float(brightness[index]), 3)

    night = min(map(int, np.flatnonzero(brightness <= _NIGHT)), key=cost)
    dawn = night
    while dawn < last and brightness[dawn + 1] <= brightness[night] + 0.002:
        if sky.seasons[dawn + 1] != sky.seasons[night]:
            break
        dawn += 1
    night = (night + dawn) // 2

    def shot(name: str, index: int, tag: str) -> Shot:
        return Shot(name, int(sky.steps[index]), (tag,), season=sky.seasons[index])

    shots = [shot("night", night, "night")]
    rounded = brightness.round(2)
    if night > 0 and not any(day < night for day in days):
        shots.append(shot("day-before", int(rounded[:night].argmax()), "day"))
    if night < last and not any(day > night for day in days):
        shots.append(shot("day-after", night + 1 + int(rounded[night + 1 :].argmax()), "day"))

    # The day of the night's own season shows whether that season is simply a dark one.
    own = [i for i in range(last + 1) if sky.seasons[i] and sky.seasons[i] == sky.seasons[night]]
    if own and (sky.sun is None or sky.height[own].max() >= _DAY):
        best = max(
            own, key=lambda index: (sky.place_in_season(index)[1] >= _SETTLE_NOTES, rounded[index])
        )
        taken = [sky.index(one.step) for one in (*have, *shots) if "day" in one.tags]
        if not any(index in own and sky.level[index] >= 0.85 * sky.level[best] for index in taken):
            shots.append(shot("day-of-that-season", best, "day"))
    return shots


def _spread(sky: Sky, settings: Shots) -> list[Shot]:
    """With nothing to go by: even shots, each a little off, so that no day fits their rhythm."""
    shots = []
    for number in range(_SPREAD_SHOTS):
        share = (number + (number**2 * _GOLDEN + 0.3) % 1) / _SPREAD_SHOTS
        index = sky.index(share * settings.step_at(settings.horizon_s - 1))
        # At a season's start its colours may still be those of the last.
        near = range(max(0, index - _SETTLE_NOTES), min(len(sky.steps), index + _SETTLE_NOTES + 1))
        index = max(
            near, key=lambda i: (min(_SETTLE_NOTES, sky.place_in_season(i)[1]), -abs(i - index))
        )
        tags = ("day", "night", "season")
        name = f"spread-{number + 1:02}"
        shots.append(Shot(name, int(sky.steps[index]), tags, season=sky.seasons[index]))
    return shots


def _add_pairs(sky: Sky, settings: Shots, shots: list[Shot]) -> list[Shot]:
    """Follow some day shots with a second frame under the very same light."""
    gap = settings.step_at(_PAIR_GAP_S)
    free = [
        shot
        for shot in shots
        if "day" in shot.tags
        and not any(0 <= other.step - shot.step <= gap for other in shots if other is not shot)
        and sky.seasons[sky.index(shot.step)] == sky.seasons[sky.index(shot.step + 2 * gap)]
    ]
    count = min(settings.pairs, len(free))
    result = list(shots)
    for first in (free[number * len(free) // count] for number in range(count)):
        result[result.index(first)] = replace(first, staging={**first.staging, "light": "remember"})
        staging = {**first.staging, "light": "recall"}
        name = f"{first.name}-next"
        result.append(Shot(name, first.step + gap, (), follows=first.name, staging=staging))
    return result

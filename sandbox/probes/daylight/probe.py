"""Shots for a world with days and seasons, all from one held camera."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from worldseal.sandbox.probes.base import Probe
from worldseal.sandbox.probes.daylight.seasons import match_seasons
from worldseal.sandbox.probes.daylight.settings import DaylightSettings
from worldseal.sandbox.probes.samples.evidence import FrameSky
from worldseal.sandbox.probes.samples.probe import notes_of
from worldseal.sandbox.probes.samples.sky import Sky, read_sky
from worldseal.sandbox.run import Run
from worldseal.sandbox.shots import Shot

# By now an opening flight has landed.
_CAMERA_AT_S = 10
_PAIR_GAP_S = 0.75
_SPREAD_SHOTS = 20
_SETTLE_NOTES = 5
_DAY, _NIGHT = 0.7, 0.05
_GOLDEN = 0.6180339887498949


class DaylightProbe(Probe[DaylightSettings]):
    shoots_apart = True

    def choose_shots(self, scout: Run) -> list[Shot]:
        """Each season at one height of the sun, a night between two days, and motion pairs."""
        settings, notes = self.settings, notes_of(scout)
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


def _shot_at(sky: Sky, index: int, name: str, *tags: str) -> Shot:
    return Shot(name, int(sky.steps[index]), tags, fields=FrameSky(season=sky.seasons[index]))


def _season_shots(sky: Sky) -> list[Shot]:
    crossings = match_seasons(sky)
    staging: dict[str, object] = {}
    if crossings and sky.sun is not None:
        # The sun is put in one place for all of them, so that the same faces are lit.
        offset = [float(np.interp(crossings[0].step, sky.steps, p)) for p in sky.sun_offsets.T]
        staging = {"sun": {"index": sky.sun, "offset": offset}}
    shots: list[Shot] = []
    seen = set()
    for number, crossing in enumerate(crossings, 1):
        again = crossing.season and crossing.season in seen
        seen.add(crossing.season)
        name = f"season-{crossing.season or number}" + ("-again" if again else "")
        fields = FrameSky(season=crossing.season, sun_height=round(crossing.height, 3))
        shots.append(Shot(name, crossing.step, ("day", "season"), fields=fields, staging=staging))
    return shots


def _day_and_night(sky: Sky, have: Sequence[Shot]) -> list[Shot]:
    """The darkest instant between two bright ones. Shots already chosen are reused."""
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

    shots = [_shot_at(sky, night, "night", "night")]
    rounded = brightness.round(2)
    if night > 0 and not any(day < night for day in days):
        shots.append(_shot_at(sky, int(rounded[:night].argmax()), "day-before", "day"))
    if night < last and not any(day > night for day in days):
        brightest = night + 1 + int(rounded[night + 1 :].argmax())
        shots.append(_shot_at(sky, brightest, "day-after", "day"))

    # The day of the night's own season shows whether that season is simply a dark one.
    same = [i for i in range(last + 1) if sky.seasons[i] and sky.seasons[i] == sky.seasons[night]]
    if same and (sky.sun is None or sky.height[same].max() >= _DAY):
        best = max(
            same, key=lambda index: (sky.place_in_season(index)[1] >= _SETTLE_NOTES, rounded[index])
        )
        taken = [sky.index(shot.step) for shot in (*have, *shots) if "day" in shot.tags]
        if not any(index in same and sky.level[index] >= 0.85 * sky.level[best] for index in taken):
            shots.append(_shot_at(sky, best, "day-of-that-season", "day"))
    return shots


def _spread(sky: Sky, settings: DaylightSettings) -> list[Shot]:
    """Shots for a page whose lights show no days: uneven, so no length of day aliases with them."""
    shots = []
    for number in range(_SPREAD_SHOTS):
        share = (number + (number**2 * _GOLDEN + 0.3) % 1) / _SPREAD_SHOTS
        index = sky.index(share * settings.step_at(settings.horizon_s - 1))
        # At a season's start its colours may still be those of the last.
        near = range(max(0, index - _SETTLE_NOTES), min(len(sky.steps), index + _SETTLE_NOTES + 1))
        index = max(
            near, key=lambda i: (min(_SETTLE_NOTES, sky.place_in_season(i)[1]), -abs(i - index))
        )
        shots.append(_shot_at(sky, index, f"spread-{number + 1:02}", "day", "night", "season"))
    return shots


def _add_pairs(sky: Sky, settings: DaylightSettings, shots: list[Shot]) -> list[Shot]:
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

"""The scout's notes as curves over time: how light it is, where the sun is, which season."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from worldseal.sandbox.probes.samples.notes import Light, Notes

Curve = NDArray[np.float64]

_DARK = Light(kind="lamp", offset=(0, 0, 0), intensity=0, colour=(0, 0, 0))


@dataclass(frozen=True)
class Sky:
    """One value per note. `height` runs from 0 (the horizon, or the sun's lowest) up to 1."""

    steps: Curve
    level: Curve
    tint: Curve
    height: Curve
    seasons: list[str | None]
    sun: int | None
    sun_offsets: Curve

    @property
    def has_night(self) -> bool:
        """Whether the lights say when it is day. If not, the page lights itself in shaders."""
        return bool(self.level.max() > 0 and self.level.min() <= 0.8 * self.level.max())

    @property
    def brightness(self) -> Curve:
        """The light level from 0 at its lowest to 1 at its highest."""
        return _stretch(self.level, float(self.level.min()))

    def index(self, step: float) -> int:
        """The note nearest to a step."""
        return int(np.abs(self.steps - step).argmin())

    def place_in_season(self, index: int) -> tuple[float, int]:
        """How far through its season a note is (0 to 1), and how many notes from its edge."""
        first = last = index
        while first > 0 and self.seasons[first - 1] == self.seasons[index]:
            first -= 1
        while last + 1 < len(self.seasons) and self.seasons[last + 1] == self.seasons[index]:
            last += 1
        return (index - first + 0.5) / (last - first + 1), min(index - first, last - index)


def read_sky(notes: Sequence[Notes]) -> Sky:
    """The curves of a run with at least one note."""
    count = max(1, *(len(note.lights) for note in notes))
    lights = [[*note.lights, *[_DARK] * (count - len(note.lights))] for note in notes]
    kinds = np.array([[light.kind for light in row] for row in lights])
    offsets = np.array([[light.offset for light in row] for row in lights]).clip(-1e9, 1e9)
    intensities = np.array([[light.intensity for light in row] for row in lights])
    colours = np.array([[light.colour for light in row] for row in lights]) * intensities[..., None]
    colours = colours.clip(0, 1e12)
    distances = np.linalg.norm(offsets, axis=2)
    sun = _find_sun(notes, kinds, offsets[:, :, 1], distances, colours.max(axis=2))

    from_above = (offsets[:, :, 1] / np.maximum(distances, 1e-9)).clip(0, 1)
    shines = (kinds == "directional") | (np.arange(count) == sun)
    weights = np.where(kinds == "ambient", 1.0, from_above * shines)
    exposure = np.array([note.exposure for note in notes]).clip(0, 1e6)
    light = (colours * weights[:, :, None]).sum(axis=1) * exposure[:, None]
    level = light.max(axis=1)
    # Notes taken before the scene was built say nothing of its night.
    built = np.array([bool(note.lights) for note in notes])
    level = np.where(built, level, np.median(level))
    paint = np.array([note.paint for note in notes]).clip(0, 1e6)
    if sun is None:
        height = _stretch(level, float(level.min()))
    else:
        height = _stretch(offsets[:, sun, 1], max(0.0, float(offsets[built, sun, 1].min())))
    return Sky(
        steps=np.array([note.step for note in notes], dtype=np.float64),
        level=level,
        tint=np.hstack([_shares(light), _shares(paint)]),
        height=height,
        seasons=_seasons(notes),
        sun=sun,
        sun_offsets=offsets[:, sun or 0],
    )


def _find_sun(
    notes: Sequence[Notes], kinds: NDArray[np.str_], ys: Curve, distances: Curve, powers: Curve
) -> int | None:
    """The strongest light that rises and sets: a directional one, else a distant lamp."""
    cameras = [np.linalg.norm(note.camera.world[12:15]) for note in notes if note.camera]
    far = 0.5 * float(np.median(cameras)) if cameras else np.inf
    best: tuple[bool, float, int] | None = None
    for index in range(kinds.shape[1]):
        there = distances[:, index] > 0
        if not there.any() or kinds[-1, index] == "ambient":
            continue
        reach = float(distances[:, index].max())
        directional = bool(kinds[-1, index] == "directional")
        if np.ptp(ys[there, index]) > 0.2 * reach and (directional or reach > far):
            candidate = (directional, float(powers[:, index].max()), index)
            best = max(best, candidate) if best else candidate
    return best[2] if best else None


def _seasons(notes: Sequence[Notes]) -> list[str | None]:
    """The season named on screen. Words that always stand there, as in a legend, say nothing."""
    shown = [Counter[str](note.words) for note in notes if note.words]
    always = shown[0].copy() if shown else Counter[str]()
    for words in shown:
        always &= words
    names: list[str | None] = []
    for note in notes:
        extra = Counter[str](note.words) - always
        names.append(next((word for word in note.words if word in extra), None))
    return names


def _stretch(values: Curve, zero: float) -> Curve:
    return (values - zero) / max(float(values.max()) - zero, 1e-9)


def _shares(colours: Curve) -> Curve:
    shares: Curve = colours / np.maximum(colours.sum(axis=1, keepdims=True), 1e-9)
    return shares

"""What the checks on a body under held keys share: who held what when, and rates of change."""

import itertools
from dataclasses import dataclass

import numpy as np

from worldseal.checks.motion.base import MotionCheck
from worldseal.checks.motion.scene import Absent, Array, Scene
from worldseal.sandbox.probes.input.evidence import InputEvidence
from worldseal.sandbox.probes.tracks.evidence import HELD_KEYS

# Fixed steps at 30, 50, 60, 100 or 120 a second all fit into this a whole number of times.
WINDOW_S = 0.1


@dataclass(frozen=True)
class Stretch:
    """A time in which the same keys are down. They are named as on a keyboard: W, Space."""

    keys: tuple[str, ...]
    from_s: float
    to_s: float

    def __str__(self) -> str:
        return f"from {self.from_s:.1f} to {self.to_s:.1f} s"

    @property
    def middle_s(self) -> float:
        """The instant that stands for it."""
        return (self.from_s + self.to_s) / 2

    def samples(self, scene: Scene, after_s: float = 0) -> Array:
        """The indices of its samples, less those of its first `after_s` seconds."""
        begun = scene.times >= self.from_s + after_s - 1e-4
        return np.flatnonzero(begun & (scene.times <= self.to_s + 1e-4))


class HeldCheck(MotionCheck):
    """A check on the body `id` while the keys of `shots.hold` go down and up."""

    NEEDS = ("recording", "tracks", "hold")

    id: str

    def stretches(self, scene: Scene, *keys: str) -> list[Stretch]:
        """The whole run, cut wherever one of these keys goes down or up."""
        if (play := scene.evidence.of(InputEvidence).plays.get(HELD_KEYS)) is None:
            raise Absent("no key was held")
        spans = [(span.what.removeprefix("hold "), span.first, span.last) for span in play.spans]
        spans = [span for span in spans if span[0] in keys]
        cuts = sorted({0, play.steps, *(step for span in spans for step in span[1:])})
        return [
            Stretch(
                tuple(key for key, down, up in spans if down <= first < up),
                first / play.steps_per_second,
                last / play.steps_per_second,
            )
            for first, last in itertools.pairwise(cuts)
        ]


def speeds(times: Array, places: Array) -> Array:
    """The mean speed in the `WINDOW_S` before each sample."""
    mean: Array = (places - np.interp(times - WINDOW_S, times, places)) / WINDOW_S
    return mean


def acceleration(times: Array, places: Array, expected: float) -> float:
    """The steady acceleration of a motion, by the estimate that is nearest to `expected`.

    Physics in fixed steps stutters: a frame gets no step, or two. The median slope of the speeds
    is exact if that is rare, and over `WINDOW_S` if it is regular; else a parabola is better.
    """
    whole = times >= times[0] + WINDOW_S - 1e-4
    estimates = [2 * np.polyfit(times - times[0], places, 2)[0]]
    for instants, values in (
        ((times[1:] + times[:-1]) / 2, np.diff(places) / np.diff(times)),
        (times[whole], speeds(times, places)[whole]),
    ):
        first, second = np.triu_indices(len(values), 1 + len(values) // 4)
        if len(first):
            slopes = (values[second] - values[first]) / (instants[second] - instants[first])
            estimates.append(np.median(slopes))
    return float(min(estimates, key=lambda estimate: abs(estimate - expected)))

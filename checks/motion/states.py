"""What a quantity is at some time, and how fast it changes: `holds`, `rests` and `gradual`."""

from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    MotionCheck,
    Point,
    Positive,
    listed,
    numbers,
    when,
    worst,
)
from worldseal.checks.motion.scene import Array, Scene, length
from worldseal.sandbox.evidence import Model

Quantity = Literal[
    "position", "size", "color", "opacity", "intensity", "metalness", "roughness", "cast_shadow"
]

_TOLERANCES = {"position": 0.03, "size": 0.03, "color": 3}
_UNITS = {"position": " m", "size": " m", "color": " levels"}


def _spelled(quantity: Quantity, value: Array) -> str:
    if quantity == "color":
        return "#" + "".join(f"{round(level):02x}" for level in value)
    return str(bool(value[0])).lower() if quantity == "cast_shadow" else numbers(value)


class State(Model):
    """A quantity's value over a stretch of time. An instant must be a multiple of half a second."""

    ids: Ids
    of: Quantity
    equals: bool | float | Point | Annotated[str, Field(pattern=r"^#[0-9a-f]{6}$")]
    from_s: float = Field(default=0, ge=0)
    to_s: float | None = None
    within: Positive | None = None

    @property
    def tolerance(self) -> float:
        """The largest error in any one component."""
        return self.within or _TOLERANCES.get(self.of, 0.02)

    @property
    def wanted(self) -> Array:
        """The value, as numbers."""
        value = self.equals
        parts = list(bytes.fromhex(value[1:])) if isinstance(value, str) else value
        return np.atleast_1d(np.array(parts, dtype=float))

    def __str__(self) -> str:
        value = f"{self.of} {_spelled(self.of, self.wanted)}"
        exact = self.of == "cast_shadow"
        slack = "" if exact else f" (±{self.tolerance:g}{_UNITS.get(self.of, '')})"
        verb = "has" if len(self.ids) == 1 else "have"
        return f"{listed(self.ids)} {verb} {value}{slack} {when(self.from_s, self.to_s)}"

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        """For each body, the instant at which it is furthest from the value."""
        during = scene.during(self.from_s, self.to_s)
        for name in self.ids:
            values = scene.track(name, self.of)[during]
            errors = abs(values - self.wanted).max(axis=1).round(6)
            at = errors.argmax()
            found = f"{_spelled(self.of, values[at])} at {scene.times[during][at]:.2f} s"
            words = f"{name} has {self.of} {found}, for {_spelled(self.of, self.wanted)}"
            yield Gap(float(errors[at]) / self.tolerance, words)


class Holds(MotionCheck):
    """Quantities have the stated values at the stated times."""

    states: tuple[State, ...] = Field(min_length=1)

    def statement(self) -> str:
        return f"{'; '.join(map(str, self.states))}."

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for state in self.states:
            yield from state.gaps(scene)


class Rests(MotionCheck):
    """Bodies stay put: they neither shift, turn nor change size."""

    ids: Ids
    tolerance_m: Positive = 0.005

    def statement(self) -> str:
        return f"{listed(self.ids)} must never move, turn or change size (±{self.tolerance_m:g} m)."

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for name in self.ids:
            centre, edges = scene.position(name), scene.edges(name)
            drift = length(centre - centre[0]) + length(edges - edges[0]).max(axis=1) / 2
            yield worst(scene.times, drift, self.tolerance_m, f"{name} has moved by {{}} m")


class Gradual(MotionCheck):
    """A quantity never jumps."""

    ids: Ids
    of: Quantity = "position"
    max_per_s: Positive

    def statement(self) -> str:
        return (
            f"The {self.of} of {listed(self.ids)} never jumps: it changes by at most "
            f"{self.max_per_s:g}{_UNITS.get(self.of, '')} a second."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        rounding = 2 if self.of == "color" else 1e-4
        for name in self.ids:
            steps = (length(np.diff(scene.track(name, self.of), axis=0)) - rounding).clip(min=0)
            words = f"the {self.of} of {name} changes by {{}} a second"
            yield worst(scene.times[1:], steps / np.diff(scene.times), self.max_per_s, words)

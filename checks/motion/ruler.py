"""How a task's lengths are turned into a page's own units, and `sizes`."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import model_validator

from worldseal.checks.motion.base import Gap, Ids, MotionCheck, Positive, Share, listed, near
from worldseal.checks.motion.fitting import Path, Wheel, radius_of
from worldseal.checks.motion.scene import Absent, Scene, length
from worldseal.sandbox.evidence import Model


class Ruler(Model):
    """Something in the scene whose `length` the task states. With nothing named, one unit."""

    between: tuple[str, str] | None = None
    radius_of: str | None = None
    diameter_of: str | None = None
    length: Positive = 1

    @model_validator(mode="after")
    def _name_one_thing(self) -> Self:
        if sum(map(bool, (self.between, self.radius_of, self.diameter_of))) > 1:
            raise ValueError("give only one of between, radius_of and diameter_of")
        return self

    def unit(self, scene: Scene) -> float:
        """How many of the page's units make one of the task's."""
        if self.between:
            measured = float(np.median(length(Path.of(scene, *self.between).points)))
        elif self.radius_of:
            measured = Wheel.of(scene, self.radius_of).radius
        elif self.diameter_of:
            measured = 2 * radius_of(scene, self.diameter_of)
        else:
            measured = 1
        if measured <= 0:
            raise Absent(f"there is no scale, as {self._what} is 0")
        return measured / self.length

    @property
    def _what(self) -> str | None:
        if self.between:
            return f"the distance between {listed(self.between)}"
        if self.radius_of:
            return f"the radius of the circle of `{self.radius_of}`"
        return self.diameter_of and f"the diameter of `{self.diameter_of}`"

    def __str__(self) -> str:
        return f", where {self._what} is {self.length:g}" if self._what else ""


class Sizes(MotionCheck):
    """Round bodies have the stated diameter."""

    ids: Ids
    diameter: Positive
    ruler: Ruler = Ruler()
    tolerance: Share = 0.1

    def statement(self) -> str:
        return (
            f"The diameter of {listed(self.ids)} is {self.diameter:g} "
            f"(±{self.tolerance:.0%}){self.ruler}."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        unit = self.ruler.unit(scene)
        for name in self.ids:
            diameter = 2 * radius_of(scene, name) / unit
            yield near(diameter, self.diameter, self.tolerance, f"{name} has a diameter of {{}}")

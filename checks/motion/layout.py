"""What there is, and how it stands to the rest: `parts`, `relations` and `apart`."""

import itertools
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import Field

from worldseal.checks.motion.base import (
    Gap,
    Ids,
    MotionCheck,
    Point,
    Positive,
    fact,
    listed,
    numbers,
    worst,
)
from worldseal.checks.motion.fitting import Path, lasting, radius_of
from worldseal.checks.motion.scene import Scene, length
from worldseal.checks.motion.states import State
from worldseal.sandbox.evidence import Model

Side = Literal["on", "above", "left of", "right of", "in front of", "behind"]

_WAYS: dict[Side, tuple[int, int]] = {
    "on": (1, 1),
    "above": (1, 1),
    "left of": (0, -1),
    "right of": (0, 1),
    "in front of": (2, 1),
    "behind": (2, -1),
}


class Part(Model):
    """An object or a light as it is at the start, or with `count` a numbered row of them."""

    id: str
    type: str
    count: int | None = Field(default=None, ge=1)
    size: Point | None = None
    color: str | None = Field(default=None, pattern=r"^#[0-9a-f]{6}$")
    teeth: int | None = None
    rigid: bool = True

    @property
    def ids(self) -> tuple[str, ...]:
        """The ids that it stands for."""
        return tuple(f"{self.id}-{i}" for i in range(self.count)) if self.count else (self.id,)

    @property
    def is_light(self) -> bool:
        """Whether it is a light."""
        return self.type in ("ambient", "directional", "point")

    def __str__(self) -> str:
        traits = [
            f"a light of type {self.type}" if self.is_light else f"a {self.type}",
            f"{self.teeth} teeth" if self.teeth else "",
            f"size {numbers(self.size)}" if self.size else "",
            f"colour {self.color}" if self.color else "",
            "" if self.rigid else "may change size",
        ]
        each = f" (exactly {self.count}), each" if self.count else ":"
        return f"{listed(self.ids)}{each} {', '.join(filter(None, traits))}"


class Parts(MotionCheck):
    """The named objects exist, begin as described, and keep their dimensions."""

    parts: tuple[Part, ...] = Field(min_length=1)
    tolerance_m: Positive = 0.02

    def statement(self) -> str:
        return (
            "These exist, are so at 0 s and keep their dimensions, within "
            f"{self.tolerance_m:g} m: {'; '.join(map(str, self.parts))}."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for part in self.parts:
            if part.count and (extra := f"{part.id}-{part.count}") in scene.actors:
                yield fact(False, f"{extra} is one too many")
            for name in part.ids:
                found = scene.actors.get(name)
                right = found is not None and found.type == part.type
                yield fact(right, f"{name} is {f'of type {found.type}' if found else 'missing'}")
                if right:
                    yield from self._traits(scene, part, name)

    def _traits(self, scene: Scene, part: Part, name: str) -> Iterator[Gap]:
        if part.color:
            yield from State(ids=(name,), of="color", equals=part.color, to_s=0).gaps(scene)
        if part.size:
            size = State(ids=(name,), of="size", equals=part.size, to_s=0, within=self.tolerance_m)
            yield from size.gaps(scene)
        if part.teeth:
            teeth = scene.body(name).teeth
            yield fact(teeth == part.teeth, f"{name} has {teeth} teeth")
        if part.rigid and not part.is_light:
            sides = length(scene.edges(name))
            change = abs(sides - sides[0]).max(axis=1)
            yield worst(scene.times, change, self.tolerance_m, f"{name} changes size by {{}} m")


class Relation(Model):
    """One body on a side of another, with a gap between their bounding boxes."""

    id: str
    side: Side
    of: str
    gap_m: float = Field(default=0, ge=0)

    def __str__(self) -> str:
        gap = "" if self.side == "on" else f"{self.gap_m:g} m "
        return f"`{self.id}` is {gap}{self.side} `{self.of}`"


class Relations(MotionCheck):
    """Bodies stand to one another as stated, at every instant."""

    relations: tuple[Relation, ...] = Field(min_length=1)
    tolerance_m: Positive = 0.03

    def statement(self) -> str:
        return (
            f"Throughout, within {self.tolerance_m:g} m: {'; '.join(map(str, self.relations))}. "
            "Distances are gaps between bounding boxes; right is +x and the front is +z. 'On' "
            "means touching the top, with the centre over it; in every other relation the two "
            "centres also line up as seen from above."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for one in self.relations:
            axis, sign = _WAYS[one.side]
            offset = scene.position(one.id) - scene.position(one.of)
            own, other = scene.reach(one.id), scene.reach(one.of)
            gap = sign * offset[:, axis] - own[:, axis] - other[:, axis]
            aside = abs(offset) - (other if one.side == "on" else 0)
            across = [level for level in (0, 2) if level != axis]
            errors = np.maximum(abs(gap - one.gap_m), aside[:, across].max(axis=1))
            words = f"{one.id} is {{}} m from its place {one.side} {one.of}"
            yield worst(scene.times, errors, self.tolerance_m, words)


class Apart(MotionCheck):
    """No body passes through another. With `overlap`, a share of a radius, they are round."""

    ids: Ids = Field(min_length=2)
    tolerance_m: Positive = 0.03
    overlap: Positive | None = None

    def statement(self) -> str:
        if self.overlap:
            return f"No two of {listed(self.ids)} overlap by more than {self.overlap:g} radii."
        return (
            f"The bounding boxes of {listed(self.ids)} never overlap by more than "
            f"{self.tolerance_m:g} m."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        for one, other in itertools.combinations(self.ids, 2):
            if self.overlap:
                path, radius = Path.of(scene, one, around=other), radius_of(scene, other)
                depth = (path.radius + radius - length(path.points)) / min(path.radius, radius)
                words = f"{one} is {{}} radii inside {other}"
                yield worst(path.times, lasting(depth.clip(min=0)), self.overlap, words)
                continue
            distance = abs(scene.position(one) - scene.position(other))
            depth = (scene.reach(one) + scene.reach(other) - distance).min(axis=1).clip(min=0)
            yield worst(scene.times, depth, self.tolerance_m, f"{one} is {{}} m inside {other}")

"""Turns readings of the camera and of the large things before it into motions on screen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes.input.evidence import Pose, Vector
from worldseal.sandbox.probes.viewer.evidence import Motion, Response, Strokes

Array = NDArray[np.float64]

# A thing of this share of the canvas is large enough to be what a visitor looks at.
_LARGE = 0.05
_TINY = 1e-9
_SAME = 1e-3


class Thing(Model):
    """Something in view: its middle in its own space, its depth, and its share of the canvas."""

    middle: Vector
    depth: float
    size: float


@dataclass(frozen=True)
class Reading:
    """The camera, and each thing's world matrix by columns, at one instant."""

    pose: Pose
    places: Sequence[Sequence[float] | None]

    def to_camera(self, thing: int | None) -> Array:
        """The matrix from a thing's space to the camera's; from the world's for None."""
        pose, view = self.pose, np.eye(4)
        view[:3, :3] = pose.right, pose.up, np.negative(pose.ahead)
        view[:3, 3] = -view[:3, :3] @ pose.eye
        return view if thing is None else np.dot(view, self.place(thing))

    def place(self, thing: int) -> Array:
        """A thing's world matrix; all zero if that was not made of numbers."""
        return np.array(self.places[thing] or [0] * 16, np.float64).reshape(4, 4).T


@dataclass(frozen=True)
class Readings:
    """The readings of one gesture in one run: at rest, on the way there, and on the way back."""

    things: Sequence[Thing]
    parts: tuple[Sequence[Reading], Sequence[Reading], Sequence[Reading]]

    def strokes(self, thing: int | None = None) -> Strokes:
        """How a thing moved before the camera; how the world did for None."""
        first, depth = self.parts[0][0].pose, self._depth()
        middle = np.add(first.eye, np.multiply(first.ahead, depth))
        point = np.append(middle if thing is None else self.things[thing].middle, 1)
        rest, there, back = (_motion(part, thing, point, depth) for part in self.parts)
        return Strokes(rest=rest, there=there, back=back)

    def travel(self, thing: int) -> Array:
        """How a thing's world matrix changed on the way there and on the way back."""
        return np.array([part[-1].place(thing) - part[0].place(thing) for part in self.parts[1:]])

    def _depth(self) -> float:
        """How far off the nearer of the large things are, since a backdrop is large too."""
        large = [thing for thing in self.things if thing.size >= _LARGE] or self.things
        if not large:
            return float(np.linalg.norm(self.parts[0][0].pose.eye)) or 1
        return max(_TINY, float(np.quantile([abs(t.depth) for t in large], 0.25, method="lower")))


def moved_model(played: Readings, opposite: Readings) -> Response | None:
    """The largest thing that a gesture moved otherwise than the opposite gesture did.

    A model may be made of small parts, so it is all that moved which must be large.
    """
    sizes = {
        index: thing.size
        for index, (thing, twin) in enumerate(zip(played.things, opposite.things, strict=False))
        if thing == twin and thing.size > 0
    }
    moved = [
        index
        for index in sizes
        if not np.allclose(played.travel(index), opposite.travel(index), _SAME, _SAME**2)
    ]
    size = sum(sizes[index] for index in moved)
    if not moved or size < min(_LARGE, sum(sizes.values()) / 2):
        return None
    return Response(
        played=played.strokes(moved[0]),
        opposite=opposite.strokes(moved[0]),
        share=round(size / sum(sizes.values()), 3),
    )


def _motion(readings: Sequence[Reading], thing: int | None, point: Array, depth: float) -> Motion:
    """Adds up the changes between readings, so that a turn may be of over 180 degrees."""
    total = np.zeros(7)
    for before, after in pairwise(readings):
        old, new = before.to_camera(thing), after.to_camera(thing)
        if not min(abs(np.linalg.det(old)), abs(np.linalg.det(new))) > _TINY**3:
            continue
        change = new @ np.linalg.inv(old)
        scale = float(np.cbrt(np.linalg.det(change)))
        turn = cv2.Rodrigues(change[:3, :3] / scale)[0].ravel().astype(np.float64)
        (x0, size0), (x1, size1) = (
            _on_screen(before.pose, old @ point, depth),
            _on_screen(after.pose, new @ point, depth),
        )
        growth = np.log(abs(scale) * size1 / size0)
        slide = _steady_slide(turn, change[:3, 3])[:2] / depth
        total += (*np.degrees(turn), *slide, growth, (x1 - x0) / 2)
    x, y, z, right, up, growth, shift = (round(float(part), 4) + 0 for part in total)
    return Motion(turn=(x, y, z), slide=(right, up), growth=growth, shift=shift)


def _steady_slide(turn: Array, moved: Array) -> Array:
    """The velocity that, kept up during this turn, ends in this translation (the logarithm of the
    rigid motion). Unlike translations, these add up along an orbit."""
    angle = max(float(np.linalg.norm(turn)), 1e-4)
    once = np.cross(turn, moved)
    bend = (1 - angle / 2 / np.tan(angle / 2)) / angle**2
    slide: Array = moved - once / 2 + bend * np.cross(turn, once)
    return slide


def _on_screen(pose: Pose, point: Array, depth: float) -> tuple[float, float]:
    """A point's x from -1 to 1, and how large a unit looks there. One too near is held off."""
    distance = max(-float(point[2]), depth / 100) if pose.perspective else 1
    size = max(abs(pose.scale[0]), _TINY) / distance
    return float(point[0]) * size, size

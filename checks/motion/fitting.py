"""Paths, planes and circles, fitted so that no check depends on a page's units, origin or axes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from worldseal.checks.motion.scene import Absent, Array, Scene, length

UP = np.array([0.0, 1.0, 0.0])
_MIN_SAMPLES = 12
_LARGEST = 1e15  # and its inverse the smallest, so that no sum of squares overflows
_SHAPES_WITH_AN_ANGLE = ("gear", "polygon")


@dataclass(frozen=True)
class Path:
    """Where a body was, at the instants at which it was shown."""

    name: str
    times: Array
    points: Array
    radius: float

    @classmethod
    def of(cls, scene: Scene, name: str, around: str | None = None) -> Self:
        """Its path in the world, or relative to the body `around`."""
        seen, points = shown(scene, name), scene.position(name)
        if around:
            seen, points = seen & shown(scene, around), points - scene.position(around)
        if seen.sum() < _MIN_SAMPLES:
            raise Absent(f"{name} was shown at only {seen.sum()} instants")
        if (far := abs(points[seen]).max(axis=1) > _LARGEST).any():
            raise Absent(f"{name} flies off to infinity at {scene.times[seen][far][0]:.2f} s")
        return cls(name, scene.times[seen], points[seen], radius_of(scene, name))

    def at(self, times: Array | float) -> Array:
        """Where it was at other instants, by interpolation."""
        return np.stack([np.interp(times, self.times, axis) for axis in self.points.T], axis=-1)


def shown(scene: Scene, name: str) -> Array:
    """At which instants a body was shown."""
    return scene.track(name, "opacity")[:, 0] > 0


def radius_of(scene: Scene, name: str) -> float:
    """Half of a body's longest side."""
    radius = float(np.median(length(scene.edges(name)).max(axis=1))) / 2
    if not 1 / _LARGEST < radius < _LARGEST:
        raise Absent(f"{name} has a radius of {radius:.3g}")
    return radius


def lasting(errors: Array) -> Array:
    """The size of each error as far as a neighbour shares it, so one misread sample is no fault."""
    sizes = np.pad(abs(errors), 1)
    shared: Array = np.minimum(sizes[1:-1], np.maximum(sizes[:-2], sizes[2:]))
    return shared


@dataclass(frozen=True)
class Plane:
    """Directions: the rows of `axes` are across, as nearly up as the plane allows, and normal."""

    axes: Array

    @classmethod
    def facing(cls, normal: Array) -> Self:
        """The plane with this normal."""
        normal = normal / length(normal)
        up = UP if abs(normal @ UP) < 0.9 else np.array([0.0, 0.0, 1.0])
        across = np.cross(up, normal)
        across /= length(across)
        return cls(np.array([across, np.cross(normal, across), normal]))

    @classmethod
    def along(cls, paths: Sequence[Path]) -> Self:
        """The plane along which these bodies move, each at any depth."""
        offsets = np.vstack([path.points - path.points.mean(axis=0) for path in paths])
        normal = np.linalg.eigh(offsets.T @ offsets)[1][:, 0]
        return cls.facing(normal * np.sign(normal[abs(normal).argmax()]))

    @property
    def normal(self) -> Array:
        """The direction at right angles to it."""
        normal: Array = self.axes[2]
        return normal

    def flat(self, vectors: Array) -> Array:
        """Vectors as their two components in the plane."""
        return vectors @ self.axes[:2].T

    def bearing(self, vectors: Array) -> Array:
        """The angle of each vector in the plane, in radians."""
        flat = self.flat(vectors)
        angles: Array = np.arctan2(flat[..., 1], flat[..., 0])
        return angles

    def towards(self, angles: Array | float) -> Array:
        """The unit vector at each angle."""
        vectors: Array = np.stack([np.cos(angles), np.sin(angles)], axis=-1) @ self.axes[:2]
        return vectors


@dataclass(frozen=True)
class Wheel:
    """Something that turns about a fixed centre, and the angle that it has reached."""

    name: str
    plane: Plane
    centre: Array
    radius: float
    times: Array
    angles: Array

    @classmethod
    def of(cls, scene: Scene, name: str, plane: Plane | None = None) -> Self:
        """A gear or a polygon as it turns, or the circle on which any other body goes round."""
        path = Path.of(scene, name)
        if scene.body(name).type in _SHAPES_WITH_AN_ANGLE:
            edges = scene.edges(name)[shown(scene, name)]
            plane = plane or Plane.facing(np.cross(edges[0, 0], edges[0, 1]))
            centre, arms = np.median(path.points, axis=0), edges[:, 0] / 2
        else:
            plane = plane or Plane.along([path])
            centre = _centre_of_circle(path, plane)
            arms = path.points - centre
        radius = float(np.median(length(plane.flat(arms))))
        return cls(name, plane, centre, radius, path.times, np.unwrap(plane.bearing(arms)))

    @classmethod
    def all_of(cls, scene: Scene, names: Sequence[str]) -> list[Self]:
        """Wheels with parallel axles, so that their angles can be compared."""
        plane = cls.of(scene, names[0]).plane
        return [cls.of(scene, name, plane) for name in names]

    def angle_at(self, times: Array | float) -> Array:
        """Its angle at other instants, by interpolation."""
        return np.asarray(np.interp(times, self.times, self.angles))


def _centre_of_circle(path: Path, plane: Plane) -> Array:
    middle = path.points.mean(axis=0)
    flat = plane.flat(path.points - middle)
    spread = np.sqrt(abs(np.linalg.eigvalsh(flat.T @ flat / len(flat))))
    if spread[1] < 0.05 * path.radius:
        raise Absent(f"{path.name} does not move")
    if spread[0] < 0.02 * spread[1]:
        raise Absent(f"{path.name} moves in a line, and not round a centre")
    terms = np.column_stack([2 * flat, np.ones(len(flat))])
    centre: Array = middle + np.linalg.lstsq(terms, (flat**2).sum(axis=1))[0][:2] @ plane.axes[:2]
    return centre


def steady_rate(times: Array, angles: Array) -> tuple[float, Array]:
    """The rate that fits best, in radians a second, and the degrees by which each angle is off."""
    rate, start = np.polyfit(times, angles, 1)
    return float(rate), np.degrees(angles - start - rate * times)


def degrees_between(one: Array, other: Array) -> float:
    """The angle between two vectors."""
    return math.degrees(math.atan2(length(np.cross(one, other)), one @ other))

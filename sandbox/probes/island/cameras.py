"""Cameras of our own, placed by the survey. Lengths are in hundredths of the island's width."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from worldseal.sandbox.probes.island.evidence import Grid, Matrix
from worldseal.sandbox.probes.island.layers import Mask
from worldseal.sandbox.probes.island.terrain import Terrain

Point = NDArray[np.float64]

_FOCAL = 1 / np.tan(np.radians(20))
_FAR = 20000  # domes and stars must be within it, to be seen
_BURST_PITCH = 26


@dataclass(frozen=True)
class Camera:
    """`frame` leads from the camera's space to ours, and `lens` from the camera's to clip space."""

    frame: NDArray[np.float64]
    lens: NDArray[np.float64]

    @property
    def view(self) -> Matrix:
        """From our space to clip space, by rows."""
        return tuple(
            float(f"{v:.7g}") for v in (self.lens @ np.linalg.inv(self.frame)).round(9).flat
        )

    def pose(self, grid: Grid) -> dict[str, list[float]]:
        """The two matrices of a three.js camera, in the page's space."""
        world = self.frame.copy()
        world[:3, 3] = grid.outward(self.frame[:3, 3])
        # Scaled so that w stays the page's own distance, which its shaders may use.
        lens = self.lens @ np.diag([1, 1, 1, grid.unit]) / (1 if self.lens[3, 2] else grid.unit)
        return {"world": world.T.ravel().tolist(), "projection": lens.T.ravel().tolist()}


def heading(azimuth: float, pitch: float) -> Point:
    """The unit vector at these angles in degrees; azimuth 0 is along z."""
    a, p = np.radians([azimuth, pitch])
    return np.array([np.sin(a) * np.cos(p), np.sin(p), np.cos(a) * np.cos(p)])


def azimuth_of(direction: Point) -> float:
    """The azimuth of a direction, as `heading` takes it."""
    return float(np.degrees(np.arctan2(direction[0], direction[2])))


class Cameras:
    """The views of one island, for frames of one aspect."""

    def __init__(self, terrain: Terrain, aspect: float) -> None:
        self._layers = layers = terrain.layers
        self._aspect = aspect
        island, heights = layers.flags["island"], layers.heights
        self._tops = np.where(island, heights["height"] + heights["tall"], -300)
        self.centre, self._radius = self._bounds(island)
        low = np.quantile((heights["height"] - heights["thickness"])[island], 0.05)
        self._span = float(low), float(self._tops.max())

    def plan(self) -> Camera:
        """Straight down and without perspective, over the whole grid."""
        half = len(self._tops) * self._layers.cell / 2
        frame = np.array(
            [[1, 0, 0, half], [0, 0, 1, self._span[1] + 2], [0, -1, 0, half], [0, 0, 0, 1]]
        )
        across = max(1, self._aspect) * half
        lens = np.diag([1 / across, self._aspect / across, -2 / 600, 1])
        lens[2, 3] = -1
        return Camera(frame.astype(np.float64), lens)

    def orbit(self, azimuth: float, pitch: float) -> Camera:
        """The whole island, with void all round."""
        low, high = self._span
        target = np.array([self.centre[0], (low + high) / 2, self.centre[2]])
        tilt = np.radians(abs(pitch))
        tall = self._radius * np.sin(tilt) + 0.42 * (high - low) * np.cos(tilt)
        distance = max(tall, self._radius / self._aspect) * _FOCAL + 0.6 * self._radius
        return self._looking(target, heading(azimuth, pitch), distance, distance / 10)

    def close(self, region: Mask) -> Camera:
        """A region and the air above it, from outside the island unless a hill is in the way."""
        centre, radius = self._bounds(region)
        z, x = np.nonzero(
            self._layers.distance(~region) >= 0.5 * self._layers.distance(~region).max()
        )
        nearest = np.hypot(
            x * self._layers.cell - centre[0], z * self._layers.cell - centre[2]
        ).argmin()
        inner = np.array([x[nearest], 0, z[nearest]]) * self._layers.cell
        if np.linalg.norm((inner - centre)[::2]) > 10:  # a ring, as the coast may be
            centre[::2] = inner[::2]
        target = centre + np.array([0, 7, 0])
        distance = float(np.clip(2.8 * radius, 48, 72))
        outward = azimuth_of(centre - self.centre)
        turns = (0, 45, -45, 90, -90, 135, -135, 180)
        azimuth = outward + min(turns, key=lambda turn: self._blocked(centre, outward + turn))
        return self._looking(target, heading(azimuth, _BURST_PITCH), distance, 4)

    def sky(self, origin: Point, offset: Point) -> Camera:
        """From the point that the sun shines on towards it, with the land and clouds cut away."""
        reach = float(np.linalg.norm(offset))
        return self._looking(origin, -offset / reach, 0, min(45, 0.6 * reach))

    def _bounds(self, region: Mask) -> tuple[Point, float]:
        z, x = (part * self._layers.cell for part in np.nonzero(region))
        middle = [(part.min() + part.max()) / 2 for part in (x, z)]
        centre = np.array([middle[0], np.quantile(self._tops[region], 0.7), middle[1]])
        return centre, float(np.quantile(np.hypot(x - centre[0], z - centre[2]), 0.99))

    def _blocked(self, centre: Point, azimuth: float) -> int:
        """How much land, in steps of 3, stands above the line of sight."""
        line = centre + np.arange(4, 60)[:, None] * heading(azimuth, _BURST_PITCH - 8)
        x, z = (line[:, ::2] / self._layers.cell).astype(int).clip(0, len(self._tops) - 1).T
        return int(max(0, (self._tops[z, x] - line[:, 1]).max()) // 3)

    def _looking(self, target: Point, back: NDArray[Any], distance: float, near: float) -> Camera:
        right = np.cross((0, 1, 0) if abs(back[1]) < 0.999 else (0, 0, -1), back)
        right /= np.linalg.norm(right)
        frame = np.eye(4)
        frame[:3] = np.column_stack([right, np.cross(back, right), back, target + distance * back])
        lens = np.diag([_FOCAL / self._aspect, _FOCAL, (near + _FAR) / (near - _FAR), 0])
        lens[2, 3], lens[3, 2] = 2 * near * _FAR / (near - _FAR), -1
        return Camera(frame, lens)

"""A thing that may be a body, however it was found."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from worldseal.sandbox.probes.tracks.colours import EXACT, LOOSE, UNKNOWN, Array
from worldseal.sandbox.probes.tracks.readings import Part, View

_TRAIL_SAMPLES = 40


def place(matrices: Array, points: Array) -> Array:
    """Points carried by matrices that have 4 columns. The leading axes of both broadcast."""
    placed: Array = (matrices[..., :3] @ points[..., None])[..., 0] + matrices[..., 3]
    return placed


@dataclass(frozen=True)
class Surface:
    """Triangles in a candidate's own frame, and how they are drawn."""

    triangles: Array
    style: str = "filled"  # or "convex", which is quicker, or "wire"


@dataclass(frozen=True, eq=False)
class Candidate:
    """`frames` lead from its own frame to the world, and mean nothing where it is not `shown`.

    It is seen in a frame if any of its `surfaces` is. `anchor` is the part that it moves with.
    """

    frames: Array
    shown: Array
    size: Array
    surfaces: tuple[Surface, ...]
    view: View
    teeth: int = 0
    level: int = EXACT
    opaque: bool = True
    solid: bool = True
    full: bool = True  # at full strength, as the first copies in its trail are not
    anchor: Part | None = None

    @property
    def position(self) -> Array:
        """Its centre."""
        return self.frames[:, :, 3]

    @property
    def width(self) -> float:
        """Its longest side."""
        return float(self.size.max())

    @cached_property
    def rank(self) -> tuple[float, ...]:
        """Higher for a body than for its glow, its trail, its orbit or its swatch in a legend."""
        moves = np.ptp(self.position[self.shown], axis=0).max() > 0.5 * self.width
        present = float(self.shown.mean())
        weight = self.width * present * (2 if moves else 1) * (1.5 if self.full else 1)
        tinted = self.level > LOOSE, self.level > UNKNOWN
        return (self.opaque, *tinted, self.solid, present > 0.5, self.level, float(f"{weight:.3g}"))

    def in_view(self, width: int, height: int) -> Array:
        """At which samples its centre is in the window."""
        x, y, w = place(self.view.to_screen, self.position).T
        inside: Array = (w > 0) & (x >= 0) & (x <= width * w) & (y >= 0) & (y <= height * w)
        return np.asarray(inside & self.shown)

    def goes_with(self, other: "Candidate") -> bool:
        """Whether the two are one thing, as a ball and its glow are."""
        both = self.shown & other.shown
        apart = np.linalg.norm(self.position[both] - other.position[both], axis=1)
        reach = 0.25 * min(self.width, other.width)
        return bool(both.any() and (apart < reach).mean() > 0.9)

    def trails(self, other: "Candidate") -> bool:
        """Whether it nearly always is where the other has lately been."""
        near = np.zeros(len(self.shown), bool)
        for lag in range(1, min(_TRAIL_SAMPLES, len(near))):
            apart = np.linalg.norm(self.position[lag:] - other.position[:-lag], axis=1)
            near[lag:] |= other.shown[:-lag] & (apart < 0.4 * other.width)
        return bool(near[self.shown].mean() > 0.7)

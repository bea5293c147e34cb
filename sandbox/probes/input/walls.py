"""Which surfaces of a section are walls, what a ray meets, and where a path crossed a wall."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from worldseal.sandbox.probes.input.effects import direction, heading_to
from worldseal.sandbox.probes.input.evidence import Face, Point, Pose, Section

# Lengths are in eye heights, since a page picks its own units.
REACH = 40
_NARROWEST = 0.3
_CORNER = 0.05
_INSIDE = 0.15
_SAME_LEVEL = 0.2
# Surfaces of one height are walls if they make up this share of all. A lone crate may be a prize.
_COMMON_SHARE = 0.1
_CLIMB_STEPS = 20


@dataclass(frozen=True)
class Hit:
    """Where a ray meets the front of a face. `slant` is 0 degrees if it does so head on."""

    face: Face
    distance: float
    slant: float
    from_corner: float


@dataclass(frozen=True)
class Crossing:
    """The camera went in through the front of a wall at this step, and got this deep behind it."""

    face: Face
    step: int
    depth: float


def width_of(face: Face) -> float:
    return math.dist(face.start, face.end)


def relative(face: Face, place: Point) -> Point:
    """How far along a face a place lies, and how far in front of it."""
    dx, dz = direction(heading_to(face.start, face.end))
    x, z = place[0] - face.start[0], place[1] - face.start[1]
    return x * dx + z * dz, z * dx - x * dz


def distance_to(face: Face, place: Point) -> float:
    along, front = relative(face, place)
    return math.hypot(front, max(0, -along, along - width_of(face)))


class Surroundings:
    """A section, read from the pose in which it was taken."""

    def __init__(self, section: Section, pose: Pose) -> None:
        self.section, self.level = section, pose.eye[1]
        self.eye_height = _eye_height(section, self.level)
        near = [
            face
            for face in section.faces
            if distance_to(face, pose.place) <= REACH * self.eye_height and width_of(face) > 0
        ]
        self.faces = [face for face in near if not face.clear] or near
        self.walls = self._walls()
        ends = np.array([(face.start, face.end) for face in self.faces]).reshape(-1, 2, 2)
        self._starts, self._runs = ends[:, 0], ends[:, 1] - ends[:, 0]

    def _walls(self) -> set[Face]:
        unit = self.eye_height
        wide = [face for face in self.faces if width_of(face) >= _NARROWEST * unit]
        if not wide:  # a hedge, or rough stone
            return set(self.faces)
        lengths = Counter[int]()
        for face in wide:
            lengths[round(20 * face.top / unit)] += round(100 * width_of(face) / unit)
        return {
            face
            for face in wide
            if lengths[round(20 * face.top / unit)] >= _COMMON_SHARE * lengths.total()
            or (face.top >= self.level and width_of(face) >= 1.5 * unit)
        }

    def hits(self, place: Point, heading: float) -> Iterator[Hit]:
        """The fronts that a ray meets, nearest first."""
        (dx, dz), runs = direction(heading), self._runs
        facing = dx * runs[:, 1] - dz * runs[:, 0]
        x, z = (self._starts - place).T
        with np.errstate(divide="ignore", invalid="ignore"):
            distances = (x * runs[:, 1] - z * runs[:, 0]) / facing
            shares = (x * dz - z * dx) / facing
        met = np.flatnonzero((facing > 1e-9) & (distances >= 0) & (shares >= 0) & (shares <= 1))
        for index in sorted(met, key=lambda index: distances[index]):
            width, share = width_of(self.faces[index]), float(shares[index])
            slant = math.degrees(math.acos(min(1, facing[index] / width)))
            corner = width * min(share, 1 - share)
            yield Hit(self.faces[index], float(distances[index]), slant, corner)

    def is_level_with(self, pose: Pose) -> bool:
        """Whether the section still holds at this pose's height."""
        return abs(pose.eye[1] - self.level) <= _SAME_LEVEL * self.eye_height

    def crossings(self, path: Sequence[Pose]) -> Iterator[Crossing]:
        """Where a path went into a wall, and did not climb it or jump back to the start."""
        strides = [math.dist(a.place, b.place) for a, b in pairwise(path)]
        moving = [stride for stride in strides if stride > 1e-4]
        longest = max(self.eye_height, 3 * float(np.median(moving or [0])))
        for index, (before, after) in enumerate(pairwise(path)):
            if not 0 < strides[index] <= longest:
                continue
            for hit in self.hits(before.place, heading_to(before.place, after.place)):
                if hit.distance > strides[index]:
                    break
                if hit.face not in self.walls or hit.from_corner < _CORNER * self.eye_height:
                    continue
                onward = path[index + 1 :]
                depth = _depth_behind(hit.face, onward)
                highest = max(onward[:_CLIMB_STEPS], key=lambda pose: pose.eye[1])
                if self.is_level_with(highest) and depth >= _INSIDE * self.eye_height:
                    yield Crossing(hit.face, after.step, depth)


def _eye_height(section: Section, level: float) -> float:
    """Where no floor is drawn, it is taken to lie at 0, or as far below the eye as walls rise."""
    rise = float(np.median([face.top - level for face in section.faces] or [0]))
    return next(height for height in (level - (section.floor or 0), rise, 1.0) if height > 0.01)


def _depth_behind(face: Face, path: Sequence[Pose]) -> float:
    """How far behind a face a path gets, before it comes back or passes the face's ends."""
    depth = 0.0
    for pose in path:
        along, front = relative(face, pose.place)
        if front > 0 or not 0 <= along <= width_of(face):
            break
        depth = max(depth, -front)
    return depth

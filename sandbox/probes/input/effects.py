"""What a key or the mouse did to the camera. Policies steer by this, and checks decide on it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from worldseal.sandbox.probes.input.evidence import Point, Pose, Span, turned

PoseAt = Callable[[int], Pose | None]

# Where each key should lead, in degrees to the right of the view.
KEY_BEARINGS = {"W": 0, "S": 180, "A": -90, "D": 90}
TOLERANCE_DEG = 20
TAP_STEPS = 4
# Poses are sealed to five decimals, so a shorter move has no direction to speak of.
_LEAST_MOVE = 2e-4


@dataclass(frozen=True)
class Move:
    """A move along the ground in `steps` steps, as the camera faced when it began."""

    steps: int
    ahead: float
    right: float

    @property
    def distance(self) -> float:
        return math.hypot(self.ahead, self.right)

    @property
    def bearing(self) -> float:
        """Degrees to the right of the view."""
        return math.degrees(math.atan2(self.right, self.ahead))

    def off(self, key: str) -> float:
        """Degrees between it and where this key should lead."""
        return abs(turned(KEY_BEARINGS[key], self.bearing))


def heading_to(start: Point, end: Point) -> float:
    """The heading of one who goes from one place to another."""
    return math.degrees(math.atan2(end[0] - start[0], start[1] - end[1]))


def direction(heading: float) -> Point:
    """The x and z of one unit along a heading."""
    return math.sin(math.radians(heading)), -math.cos(math.radians(heading))


def _move(pose_at: PoseAt, first: int, steps: int, *, gliding: bool) -> Move:
    """With `gliding`, the speed that the camera already had is taken off."""
    earlier, start, end = (pose_at(first + offset) for offset in (-1, 0, steps))
    if not (start and end):
        return Move(steps, 0, 0)
    dx, dz = (
        after - at - (at - before) * steps * gliding
        for before, at, after in zip((earlier or start).place, start.place, end.place, strict=True)
    )
    x, z = direction(start.heading)
    return Move(steps, dx * x + dz * z, dz * x - dx * z)


def key_moves(span: Span, pose_at: PoseAt, control_at: PoseAt | None = None) -> list[Move]:
    """How far a key had moved the camera after each step that it was held, and at rest.

    The first steps show its direction before a wall can deflect it; the last, despite head bob.
    """
    held, moves = int(span.numbers["held"]), []
    for steps in dict.fromkeys([*range(1, held + 1), span.last - span.first]):
        own = _move(pose_at, span.first, steps, gliding=steps <= held)
        idle = _move(control_at or (lambda _: None), span.first, steps, gliding=steps <= held)
        move = Move(steps, own.ahead - idle.ahead, own.right - idle.right)
        if min(own.distance, move.distance) > max(_LEAST_MOVE, idle.distance):
            moves.append(move)
    return moves


def view_change(span: Span, pose_at: PoseAt, control_at: PoseAt | None = None) -> Point:
    """Degrees to the right and up that the view went, beyond what the control's did."""
    start, end = pose_at(span.first), pose_at(span.last)
    if not (start and end):
        return 0, 0
    right, up = turned(start.heading, end.heading), end.pitch - start.pitch
    idle_right, idle_up = view_change(span, control_at) if control_at else (0, 0)
    return turned(idle_right, right), up - idle_up

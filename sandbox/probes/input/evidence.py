"""What was done to a page, and what its camera then did, as it is sealed."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes import EvidenceFields, FrameFields

Button = Literal["left", "middle", "right"]
Vector = tuple[float, float, float]
Point = tuple[float, float]


class InputEvent(Model):
    """One event, sent after `step` and before the next.

    `x` and `y` are the pointer's place in the window. `dx` and `dy` are how far the mouse or the
    wheel moved. `set` gives the control with this `label` a `value`. `setup` marks what was done to
    start the game, which a control run repeats.
    """

    step: int
    kind: Literal["key-down", "key-up", "move", "press", "release", "wheel", "set"]
    key: str | None = None
    x: float | None = None
    y: float | None = None
    dx: float = 0
    dy: float = 0
    button: Button | None = None
    label: str | None = None
    value: str | None = None
    setup: bool = False


class Span(Model):
    """One gesture and the wait for its effect, from step `first` to step `last`.

    `what` says it in plain words. `missing` is why it could not be made.
    """

    name: str
    what: str
    first: int
    last: int
    numbers: dict[str, float] = Field(default_factory=dict)
    missing: str | None = None


class Pose(Model):
    """The camera that drew the scene in this step, in the scene's own units.

    `scale` is what its projection multiplies x and y by. Angles are in degrees, with y as up.
    """

    step: int
    eye: Vector
    ahead: Vector
    up: Vector
    scale: tuple[float, float]
    perspective: bool = True

    @property
    def right(self) -> Vector:
        """The direction of the picture's right."""
        (ax, ay, az), (ux, uy, uz) = self.ahead, self.up
        return (ay * uz - az * uy, az * ux - ax * uz, ax * uy - ay * ux)

    @property
    def heading(self) -> float:
        """Where it faces, seen from above: 0 along -z, and 90 along +x, which is to the right."""
        x, y, z = self.ahead
        if abs(y) > 0.99:  # looking straight down, the top of the picture is ahead
            x, _, z = (-y * part for part in self.up)
        return math.degrees(math.atan2(x, -z))

    @property
    def pitch(self) -> float:
        """How far above the horizon it looks."""
        return math.degrees(math.atan2(self.ahead[1], math.hypot(self.ahead[0], self.ahead[2])))

    @property
    def roll(self) -> float:
        """How far the picture's right side dips below the horizontal."""
        return math.degrees(math.asin(max(-1, min(1, -self.right[1]))))

    @property
    def place(self) -> Point:
        """Its x and z."""
        return self.eye[0], self.eye[2]

    def project(self, point: Vector) -> Point | None:
        """Where a point shows, from -1 to 1 with y up; None if it is behind the camera."""
        x, y, depth = (
            sum((p - e) * a for p, e, a in zip(point, self.eye, axis, strict=True))
            for axis in (self.right, self.up, self.ahead)
        )
        if self.perspective and depth <= 0:
            return None
        divisor = depth if self.perspective else 1
        return x * self.scale[0] / divisor, y * self.scale[1] / divisor


class Face(Model):
    """An upright surface, seen from above, with its x and z at both ends.

    Its front is on the right of one who goes from `start` to `end`, in a plan with z downward.
    It reaches up to the height `top`. It is `clear` if one can see through it.
    """

    start: Point
    end: Point
    top: float
    clear: bool = False


class Section(Model):
    """The upright surfaces that stood still around the camera at this step, as level planes cut
    them. `floor` is the height of what lay under the camera, if anything did."""

    step: int
    floor: float | None
    faces: tuple[Face, ...]


class Reading(Model):
    """The lines of HTML text that could be read at a step."""

    step: int
    lines: tuple[str, ...]


class Play(Model):
    """One cold run with input. A control, which names its play in `control_of`, has only `setup`.

    `poses` has the camera at each step in which it changed. From the step `lost_at` to the end,
    its place or direction was not a number. `frames` are names in `Evidence.frames`.
    `readings` has the text, where a policy read it and found it changed.
    """

    steps_per_second: int
    steps: int
    control_of: str | None = None
    events: tuple[InputEvent, ...] = ()
    spans: tuple[Span, ...] = ()
    frames: tuple[str, ...] = ()
    poses: tuple[Pose, ...] = ()
    lost_at: int | None = None
    sections: tuple[Section, ...] = ()
    readings: tuple[Reading, ...] = ()

    def pose_at(self, step: int) -> Pose | None:
        """The camera at the end of a step; None if no three.js scene had been drawn by then."""
        return latest_pose(self.poses, step)

    def named(self, name: str) -> list[Span]:
        """The spans of this name, in order."""
        return [span for span in self.spans if span.name == name]


class InputEvidence(EvidenceFields):
    """`plays` is by the names in `shots.inputs`; the control of NAME is NAME-control."""

    plays: dict[str, Play] = Field(default_factory=dict)


class FrameInput(FrameFields):
    """For a frame of a play: which play and step, and the lines of HTML text that could be read."""

    play: str | None = None
    step: int | None = None
    text: tuple[str, ...] | None = None


def latest_pose(poses: Sequence[Pose], step: int) -> Pose | None:
    """The last of these poses, which are in order, that is no later than a step."""
    after = bisect_right(poses, step, key=lambda pose: pose.step)
    return poses[after - 1] if after else None


def turned(before: float, after: float) -> float:
    """The shortest turn from one heading to another, from -180 to 180 degrees."""
    return (after - before + 180) % 360 - 180

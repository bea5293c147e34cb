"""Whether a frame shows the stated boxes, and no other colour."""

import math
from typing import Annotated

from pydantic import Field

from worldseal.checks.base import Check, Result, unmeasured
from worldseal.checks.input.boxes import Part, UnseenError, View, largest_patch, name_of, place_of
from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.input.evidence import Vector, turned

MAX_BOXES = 64
_MIN_PIXELS = 20
# A camera that orbits keeps its distance and its height to within this share of the distance.
_ORBIT_SHARE = 0.05


class BoxCheck(Check):
    """`boxes` are those at the start. They must be in place to within `tolerance`."""

    NEEDS = ("input",)

    boxes: Annotated[tuple[Part, ...], Field(min_length=1, max_length=MAX_BOXES)]
    tolerance: float = Field(default=0.1, gt=0)


class BoxesShown(BoxCheck):
    """Every box is in view at its place and in its colour, in `frame`."""

    frame: str

    def selectors(self) -> set[str]:
        return {self.frame}

    def run(self, evidence: Evidence) -> Result:
        expected = "each box is at its place and in its colour, and all else is grey"
        try:
            view = View.of(evidence, self.frame, self.boxes, self.tolerance)
        except UnseenError as error:
            return unmeasured(expected, str(error))
        hidden = (part for part in self.boxes if view.area_of(part.name).sum() < _MIN_PIXELS)
        fault = next((f"the camera does not show where {p.name} should be" for p in hidden), None)
        fault = fault or _fault_in(view)
        actual = fault or f"all {len(self.boxes)} are as stated"
        return Result(passed=not fault, expected=expected, actual=actual, frames=(self.frame,))


class BoxesOrbited(BoxCheck):
    """A drag takes the camera around `centre` by some `degrees`, and leaves the boxes as they are.

    `frames` are one a while before the drag, one just before it, and one after it.
    """

    frames: tuple[str, str, str]
    centre: Vector = (0, 0, 0)
    degrees: tuple[float, float]

    def selectors(self) -> set[str]:
        return set(self.frames)

    def run(self, evidence: Evidence) -> Result:
        least, most = self.degrees
        expected = f"a drag orbits the camera by {least:g}° to {most:g}°, and changes no box"
        try:
            views = [View.of(evidence, name, self.boxes, self.tolerance) for name in self.frames]
        except UnseenError as error:
            return unmeasured(expected, str(error))
        idle, before, after = (view.pose for view in views)
        turn = abs(turned(before.heading, after.heading))
        reach = math.dist(before.eye, self.centre)
        strayed = max(
            abs(math.dist(after.eye, self.centre) - reach), abs(after.eye[1] - before.eye[1])
        )
        around = math.dist(before.eye, after.eye) > _ORBIT_SHARE * reach
        actual = f"dragging turned the camera by {turn:.0f}°"
        if (drift := abs(turned(idle.heading, before.heading))) > 1:
            fault = f"it had turned by {drift:.0f}° with no input"
        elif not least <= round(turn) <= most:
            fault = "that is too " + ("little" if turn < least else "much")
        elif strayed > _ORBIT_SHARE * reach or not around:
            fault = "it did not circle the centre at one height"
        else:
            fault = _fault_in(views[2]) or ""
        return Result(
            passed=not fault,
            expected=expected,
            actual=f"{actual}, but {fault}" if fault else actual,
            frames=self.frames[1:],
            measured={"degrees": round(turn, 1)},
        )


def _fault_in(view: View) -> str | None:
    """The largest difference between a frame and its boxes, in words."""
    for part in view.parts:
        area = view.area_of(part.name)
        if area.sum() >= _MIN_PIXELS and view.right[area].mean() < 0.5:
            found = view.colour_in(area & ~view.right)
            return f"where {part.name} should be, the picture is {found}, not {name_of(part.hue)}"
    if (patch := largest_patch(view.sure & ~view.right)) is None:
        return None
    name = view.name_at(patch) or "no box"
    return f"the picture is {view.colour_in(patch)} {place_of(patch)}, where {name} should be"

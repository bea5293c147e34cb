"""Whether each input of a script makes the stated change to the boxes, and no other."""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from worldseal.checks.base import Result, unmeasured
from worldseal.checks.input.boxes import (
    Part,
    UnseenError,
    View,
    alike,
    largest_patch,
    name_of,
    place_of,
)
from worldseal.checks.input.boxes_shown import MAX_BOXES, BoxCheck
from worldseal.checks.pixels import Mask, distance
from worldseal.sandbox.evidence import Evidence, Model
from worldseal.sandbox.probes.input.evidence import FrameInput, InputEvidence, Vector, turned

_MIN_PIXELS = 20
_SAME_LEVELS = 6


class Edit(Model):
    """What should have become of the box `name` by `frame`, because of `what` was done.

    It gets the `low`, `high` and `colour` that are given, which for a new box are all three, or
    it is `removed`.
    """

    frame: str
    what: str
    name: str
    low: Vector | None = None
    high: Vector | None = None
    colour: str | None = None
    removed: bool = False

    @property
    def only_paints(self) -> bool:
        """Whether the box keeps its place and size."""
        return not (self.low or self.high or self.removed)

    def applied_to(self, parts: tuple[Part, ...]) -> tuple[Part, ...]:
        """The boxes afterwards. Raises ValueError if it makes no sense for these."""
        old = next((part for part in parts if part.name == self.name), None)
        others = tuple(part for part in parts if part is not old)
        stated = self.model_dump(include={"name", "low", "high", "colour"}, exclude_none=True)
        if old is None and (self.removed or len(stated) < len(Part.model_fields)):
            raise ValueError(f"edits: at {self.frame} there is no box named {self.name!r}")
        if self.removed:
            return others
        return (*others, Part.model_validate((old.model_dump() if old else {}) | stated))


@dataclass(frozen=True)
class _Step:
    """An edit, with the frames before and after it."""

    edit: Edit
    frames: tuple[str, str]
    before: View
    after: View

    @property
    def sure(self) -> Mask:
        return self.before.sure & self.after.sure


class _EditCheck(BoxCheck):
    """`start` is the frame before the first of the `edits`. `only` names the frames to judge."""

    start: str
    edits: Annotated[tuple[Edit, ...], Field(min_length=1, max_length=MAX_BOXES)]
    only: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _check_edits(self) -> Self:
        parts = self.boxes
        for edit in self.edits:
            parts = edit.applied_to(parts)
        if unknown := set(self.only) - {edit.frame for edit in self.edits}:
            raise ValueError(f"only: no edit has the frame {min(unknown)}")
        return self

    @abstractmethod
    def _expected(self) -> str: ...

    @abstractmethod
    def _fault(self, evidence: Evidence, step: _Step) -> str | None:
        """What went wrong, in words that follow what was done."""

    def selectors(self) -> set[str]:
        return {self.start, *(edit.frame for edit in self.edits)}

    def run(self, evidence: Evidence) -> Result:
        done, frames = [], (self.start, self.start)
        try:
            for step in self._steps(evidence):
                frames = step.frames
                if fault := self._fault(evidence, step):
                    actual = f"{step.edit.what} {fault}"
                    return Result(
                        passed=False, expected=self._expected(), actual=actual, frames=frames
                    )
                done.append(step.edit.what)
        except UnseenError as error:
            return unmeasured(self._expected(), str(error))
        actual = "so it was after " + " and after ".join(done)
        if len(done) > 2:
            actual = f"so it was after each of {len(done)} inputs"
        return Result(passed=True, expected=self._expected(), actual=actual, frames=frames)

    def _judged(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.frame in self.only or not self.only]

    def _steps(self, evidence: Evidence) -> Iterator[_Step]:
        frame, parts = self.start, self.boxes
        for edit in self.edits:
            edited = edit.applied_to(parts)
            if edit in self._judged():
                before = View.of(evidence, frame, parts, self.tolerance)
                after = View.of(evidence, edit.frame, edited, self.tolerance)
                yield _Step(edit, (frame, edit.frame), before, after)
            frame, parts = edit.frame, edited


class BoxesEdited(_EditCheck):
    """Each input makes its edit. With `alone`, no other colour may come or go.

    With `turned_since`, a frame, it counts only if the camera has since turned by `min_degrees`.
    """

    alone: bool = False
    turned_since: str | None = None
    min_degrees: float = Field(default=10, gt=0, le=180)

    def selectors(self) -> set[str]:
        return super().selectors() | ({self.turned_since} if self.turned_since else set())

    def _expected(self) -> str:
        wishes = (
            f"{edit.what} paints {edit.name} {edit.colour}"
            if edit.only_paints
            else f"{edit.what} {'removes' if edit.removed else 'puts in place'} {edit.name}"
            for edit in self._judged()
        )
        return "; ".join(wishes)

    def _fault(self, evidence: Evidence, step: _Step) -> str | None:
        before, after, edit = step.before, step.after, step.edit
        if missing := _missing_control(evidence, step):
            return f"was not possible: {missing}"
        if self.turned_since:
            first = View.of(evidence, self.turned_since, self.boxes, self.tolerance).pose
            if abs(turned(first.heading, before.pose.heading)) < self.min_degrees:
                raise UnseenError("the camera had not orbited")
        # What was already wrong is the fault of an earlier step.
        due = step.sure & ~alike(before.expected, after.expected)
        judged = due & before.right
        if judged.sum() < max(_MIN_PIXELS, due.sum() / 4):
            raise UnseenError(
                f"before {edit.what}, the place of {edit.name} was not as it should be"
            )
        if after.right[judged].mean() < 0.5 or largest_patch(judged & ~after.right) is not None:
            wrong = judged & ~after.right
            was, now = before.colour_in(wrong), after.colour_in(wrong)
            where = "part of " if after.right[judged].mean() >= 0.5 else ""
            if edit.removed and was == now:
                return f"left {where}{edit.name} where it was"
            verb = "left" if was == now else "made"
            wanted = name_of(float(np.median(after.expected[wrong])))
            return f"{verb} {where}the place of {edit.name} {now}, which should be {wanted}"

        spoilt = step.sure & ~due & before.right & ~after.right
        if not self.alone:  # only the box itself may have come out too large or too small
            hues = [part.hue for part in (*before.parts, *after.parts) if part.name == edit.name]
            own = alike(after.hues, hues[-1]) | alike(before.hues, hues[0]) & np.isnan(after.hues)
            spoilt &= own & (not edit.only_paints)
        if (patch := largest_patch(spoilt)) is None:
            return None
        thing = before.name_at(patch) or f"the picture {place_of(patch)}"
        return f"also turned {thing} from {before.colour_in(patch)} to {after.colour_in(patch)}"


class BoxesOtherwiseKept(_EditCheck):
    """No input changes more than its edit names: no other pixel, and no other trait of the box.

    `idle` is a frame before `start`, with no input between, to show that the page holds still.
    """

    idle: str

    def selectors(self) -> set[str]:
        return super().selectors() | {self.idle}

    def _expected(self) -> str:
        return "each control changes nothing but what it names"

    def _steps(self, evidence: Evidence) -> Iterator[_Step]:
        idle, start = (
            View.of(evidence, frame, self.boxes, self.tolerance)
            for frame in (self.idle, self.start)
        )
        if largest_patch(distance(idle.picture, start.picture) > _SAME_LEVELS) is not None:
            raise UnseenError("the picture changes with no input")
        if not all(start.right[area].mean() >= 0.5 for area in _areas(start)):
            raise UnseenError("the boxes are not where they should be")
        return super()._steps(evidence)

    def _fault(self, evidence: Evidence, step: _Step) -> str | None:
        before, after, name = step.before, step.after, step.edit.name
        views = [(*v.pose.eye, *v.pose.ahead, *v.pose.up, *v.pose.scale) for v in (before, after)]
        if not np.allclose(views[0], views[1], atol=1e-3):
            return "also moved the camera"
        # The box is known by the colour that it has, be that right or wrong.
        old, new = (view.hue_in(view.area_of(name)) for view in (before, after))
        was, now = _having(before, old), _having(after, new if math.isnan(old) else old)
        if step.edit.only_paints:
            named = was & ~np.isnan(after.hues)
        else:
            named = was | now
            if abs(turned(old, new)) > 30 and (_having(after, new) & was).sum() > was.sum() / 2:
                return f"also turned {name} from {name_of(old)} to {name_of(new)}"
        changed = distance(before.picture, after.picture) > _SAME_LEVELS
        if (patch := largest_patch(changed & step.sure & ~named)) is None:
            return None
        thing = before.name_at(patch) or after.name_at(patch) or f"the picture {place_of(patch)}"
        colours = before.colour_in(patch), after.colour_in(patch)
        if colours[0] == colours[1]:
            return f"also changed the brightness or tint of {thing}"
        return f"also turned {'part of ' * (thing == name)}{thing} from {' to '.join(colours)}"


def _areas(view: View) -> Iterator[Mask]:
    return (area for part in view.parts if (area := view.area_of(part.name)).any())


def _having(view: View, hue: float) -> Mask:
    """The pixels of this hue; none for no colour."""
    return alike(view.hues, hue) & (not math.isnan(hue))


def _missing_control(evidence: Evidence, step: _Step) -> str | None:
    before, after = (evidence.frame(name).of(FrameInput) for name in step.frames)
    spans = evidence.of(InputEvidence).plays[after.play or ""].spans
    between = (span for span in spans if (before.step or 0) <= span.first < (after.step or 0))
    return next((span.missing for span in between if span.missing), None)

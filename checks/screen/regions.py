"""`region-colour`, `region-changes` and `region-stays`: the pixels in a box of the window."""

from abc import abstractmethod
from typing import Literal, Self

import cv2
import numpy as np
from pydantic import Field, NonNegativeFloat, model_validator

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, TaskFrames
from worldseal.checks.screen.frames import Seen, ShownOrNot, when, without_frames
from worldseal.sandbox.evidence import Evidence, Frame

# Below these a pixel is too grey or too dark to have a hue.
_MIN_SATURATION, _MIN_BRIGHTNESS = 0.4, 0.2


class _InRegion(Check):
    """`box` is left, top, right and bottom in the window's pixels; without it, the whole window.

    With `outside`, the region is all but the box. The `view` is the canvases alone, or the page.
    """

    NEEDS = ("frames",)

    box: tuple[NonNegativeFloat, NonNegativeFloat, NonNegativeFloat, NonNegativeFloat] | None = None
    outside: bool = False
    view: Literal["scene", "visitor"] = "scene"

    def unfit_for(self, frames: TaskFrames) -> str | None:
        if self.box and (self.box[2] > frames.width or self.box[3] > frames.height):
            return f"its box reaches beyond the {frames.width} by {frames.height} window"
        if not self._mask(frames.height, frames.width).any():
            return "its region has no pixel; a box is [left, top, right, bottom]"
        named = {"fixed", *frames.named}
        if self.view == "visitor" and (others := self.selectors() - named):
            return f"only named frames have the view visitor, and {min(others)} is not one"
        return None

    def _mask(self, height: int, width: int) -> pixels.Mask:
        mask = np.zeros((height, width), dtype=np.bool_)
        left, top, right, bottom = map(round, self.box or (0, 0, width, height))
        mask[top:bottom, left:right] = True
        return ~mask if self.outside else mask

    def _file(self, frame: Frame) -> str:
        return frame.visitor if self.view == "visitor" and frame.visitor else frame.scene

    def _share(self, found: pixels.Mask) -> float:
        return float(found[self._mask(found.shape[0], found.shape[1])].mean())

    def _place(self) -> str:
        if not self.box:
            return "the window"
        box = "the box from ({:g}, {:g}) to ({:g}, {:g})".format(*self.box)
        return f"what lies outside {box}" if self.outside else box


class RegionColour(_InRegion, ShownOrNot):
    """At least `min_share` of the region has the colour: within `levels` in every channel, or,
    for a lit surface, within `hue_degrees` of its hue."""

    colour: str = Field(pattern=r"^#[0-9a-fA-F]{6}$")
    min_share: float = Field(default=0.5, gt=0, le=1)
    levels: int = Field(default=32, ge=0, le=127)
    hue_degrees: float | None = Field(default=None, gt=0, le=90)

    @model_validator(mode="after")
    def _check_hue(self) -> Self:
        if self.hue_degrees and not self._matches(self._as_picture()).all():
            raise ValueError(f"{self.colour} is too grey or too dark to be found by its hue")
        return self

    def subject(self) -> str:
        return f"the colour {self.colour} in at least {_percent(self.min_share)} of {self._place()}"

    def look(self, evidence: Evidence, frame: Frame) -> Seen:
        picture = pixels.decode(evidence, self._file(frame))
        share = self._share(self._matches(picture))
        words = f"{_percent(share)} has that colour"
        if share < self.min_share:
            most = pixels.commonest(picture, self._mask(picture.shape[0], picture.shape[1]))
            words += f", and the commonest is #{most.tobytes().hex()}"
        return Seen(share >= self.min_share, words, self._file(frame))

    def _as_picture(self) -> pixels.Picture:
        return np.frombuffer(bytes.fromhex(self.colour[1:]), np.uint8).reshape(1, 1, 3)

    def _matches(self, picture: pixels.Picture) -> pixels.Mask:
        if self.hue_degrees is None:
            return pixels.distance(picture, self._as_picture()[0, 0]) <= self.levels
        found, wanted = (
            cv2.cvtColor(rgb.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
            for rgb in (picture, self._as_picture())
        )
        turn = np.abs((found[..., 0] - wanted[0, 0, 0] + 180) % 360 - 180)
        has_hue = (found[..., 1] >= _MIN_SATURATION) & (found[..., 2] >= _MIN_BRIGHTNESS)
        matches: pixels.Mask = has_hue & (turn <= self.hue_degrees)
        return matches


class _Compared(_InRegion):
    """A pixel has changed `between` two frames if some channel differs by more than `levels`."""

    between: tuple[str, str]
    levels: int = Field(default=16, ge=0, le=254)

    def selectors(self) -> set[str]:
        return set(self.between)

    def unfit_for(self, frames: TaskFrames) -> str | None:
        if self.between[0] == self.between[1]:
            return f"it compares {self.between[0]} with itself"
        if tags := self.selectors() - frames.named:
            return f"it compares two named frames, and {min(tags)} is not one"
        return super().unfit_for(frames)

    @abstractmethod
    def _bound(self) -> str: ...

    @abstractmethod
    def _allows(self, share: float) -> bool: ...

    def run(self, evidence: Evidence) -> Result:
        expected = (
            f"{self._bound()} of {self._place()} differs between {' and '.join(self.between)}"
        )
        if undecided := without_frames(evidence, self.between, expected):
            return undecided
        first, second = (evidence.frame(name) for name in self.between)
        files = self._file(first), self._file(second)
        before, after = (pixels.decode(evidence, file) for file in files)
        share = self._share(pixels.distance(before, after) > self.levels)
        return Result(
            passed=self._allows(share),
            expected=expected,
            actual=f"{when(evidence, second)}, {_percent(share)} differs from {first.name}",
            frames=tuple(dict.fromkeys(files)),
            measured={"share": round(share, 6)},
        )


class RegionChanges(_Compared):
    """At least `min_share` of the region differs."""

    min_share: float = Field(default=0.05, gt=0, le=1)

    def _bound(self) -> str:
        return f"at least {_percent(self.min_share)}"

    def _allows(self, share: float) -> bool:
        return share >= self.min_share


class RegionStays(_Compared):
    """At most `max_share` of the region differs."""

    max_share: float = Field(default=0.001, ge=0, lt=1)

    def _bound(self) -> str:
        return f"at most {_percent(self.max_share)}"

    def _allows(self, share: float) -> bool:
        return share <= self.max_share


def _percent(share: float) -> str:
    return f"{100 * share:.3g}%"

"""`frame-difference`: something moves."""

import cv2
import numpy as np
from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, Role, no_frames, unmeasured
from worldseal.checks.pixels.drawings import Drawings
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.bitmaps.evidence import BitmapEvidence

_MIN_STILL_EDGES = 0.5
# CSS may enlarge or brighten a canvas, so its own pixels need change by only this part as much.
_OWN_STEP, _OWN_SHARE = 0.5, 0.25


class FrameDifference(Check):
    """In some pair of frames, enough pixels change by a share of the scene's own contrast.

    `between` names two frames to compare; without it, every pair among `frames` is tried. With
    `world_only`, a change of light is discounted and a pair counts only if the camera stood still.
    The change must show both on screen and in the pixels that a canvas itself holds.
    """

    NEEDS = ("frames",)

    frames: str | None = None
    between: tuple[str, str] | None = None
    region: pixels.Region = "canvas"
    world_only: bool = False
    min_step: float = Field(default=0.04, gt=0, le=1)
    min_share: float = Field(default=0.00002, gt=0, le=1)

    def default_role(self) -> Role:
        """Any scene must move somewhere; to move between two named frames is a task's demand."""
        return "task" if self.between else "general"

    def selectors(self) -> set[str]:
        return {*(self.between or ()), *filter(None, [self.frames])}

    def run(self, evidence: Evidence) -> Result:
        expected = (
            f"at least {100 * self.min_share:g}% of the {self.region} changes by "
            f"{100 * self.min_step:g}% of the scene's contrast between two frames"
            + (", with the camera and the light held" if self.world_only else "")
        )
        pairs = self._pairs(evidence)
        mask = pixels.region(evidence, evidence.tagged(self.frames), self.region)
        if not pairs or mask is None:
            return unmeasured(expected, no_frames(evidence))
        pairs = [pair for both in pairs if (pair := _comparable(evidence, *both))] or pairs
        shares = [self._changed(evidence, first, second, mask) for first, second in pairs]
        ranked = sorted(zip(shares, pairs, strict=True), key=lambda item: -item[0])
        dismissed = None
        for share, (first, second) in ranked:
            reason = share >= self.min_share and self._why_no_motion(evidence, first, second)
            if not reason:
                break
            dismissed = dismissed or (reason, first, second)
        if dismissed and (reason or share < self.min_share):
            reason, first, second = dismissed
            return Result(
                passed=False,
                expected=expected,
                actual=f"nothing moves: between {first.time_s:g} and {second.time_s:g} s {reason}",
                frames=(first.scene, second.scene),
                measured={"share": 0},
            )
        most = f"{share:.3%} changed between {first.time_s:g} and {second.time_s:g} s"
        return Result(
            passed=share >= self.min_share,
            expected=expected,
            actual=f"{most}, the most of {len(pairs)} pairs" if len(pairs) > 1 else most,
            frames=tuple(dict.fromkeys([first.scene, second.scene])),
            measured={"share": round(share, 6)},
        )

    def _pairs(self, evidence: Evidence) -> list[tuple[Frame, Frame]]:
        if self.between:
            firsts, seconds = (evidence.tagged(name) for name in self.between)
            return list(zip(firsts, seconds, strict=False))
        later = evidence.tagged(self.frames)
        return [(evidence.frame(frame.follows), frame) for frame in later if frame.follows]

    def _why_no_motion(self, evidence: Evidence, first: Frame, second: Frame) -> str | None:
        """Why a change on screen is not motion, if the canvases' own pixels show that it is not."""
        bitmaps = evidence.of(BitmapEvidence).bitmaps
        if first.name not in bitmaps or second.name not in bitmaps:
            return None
        contrast = min(
            pixels.contrast(f, pixels.decode(evidence, f.scene)) for f in (first, second)
        )
        step = max(1.0, _OWN_STEP * self.min_step * contrast)
        drawings = Drawings(
            evidence,
            step,
            _OWN_SHARE * self.min_share,
            ignore_light=self.world_only,
            ignore_writing=not self.between,
        )
        if not drawings.differ(first, second):
            return (
                "only CSS, layout or text changes, and what is drawn on the canvas stays the same"
            )
        frames = [frame for frame in evidence.tagged(self.frames) if frame.name in bitmaps]
        if not self.between and drawings.is_splash(first, frames):
            return "the canvas shows an opening screen, which gives way to one still picture"
        return None

    def _changed(self, evidence: Evidence, first: Frame, second: Frame, mask: pixels.Mask) -> float:
        before, after = (pixels.decode(evidence, frame.scene) for frame in (first, second))
        contrasts = pixels.contrast(first, before), pixels.contrast(second, after)
        if not all(contrasts):  # a scene's first appearance is not motion
            return 0.0
        if self.region == "canvas":
            mask = pixels.canvas_mask(first, before) & pixels.canvas_mask(second, after)
        step = max(1.0, self.min_step * max(contrasts))
        changed = pixels.distance(before, after) >= step
        if self.world_only:
            changed &= pixels.distance(pixels.relit(before, after), after) >= step
            held = first.camera_held and second.camera_held
            if not held and not _camera_still(before, changed, mask, step):
                return 0.0
        return float(changed[mask].mean()) if mask.any() else 0.0


def _comparable(evidence: Evidence, first: Frame, second: Frame) -> tuple[Frame, Frame] | None:
    """The pair with its canvases in one place and style, or else as it is if it has bitmaps."""
    restyled = second.follows == first.name and second.restyled
    if restyled and second.steady:
        return first, second.model_copy(update={"scene": second.steady, "canvases": first.canvases})
    has_bitmaps = {first.name, second.name} <= evidence.of(BitmapEvidence).bitmaps.keys()
    alike = not restyled and first.canvases == second.canvases
    return (first, second) if alike or has_bitmaps else None


def _camera_still(
    picture: pixels.Picture, changed: pixels.Mask, mask: pixels.Mask, step: float
) -> bool:
    """For a camera that could not be held: whether most edges stayed where they were."""
    outline = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = mask & (pixels.strongest(outline) >= 2 * step)
    near_change = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return bool(edges.any() and (~near_change[edges]).mean() >= _MIN_STILL_EDGES)

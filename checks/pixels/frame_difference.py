"""`frame-difference`: something moves."""

import cv2
import numpy as np
from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, Role, no_frames, unmeasured
from worldseal.sandbox.evidence import Evidence, Frame

_LIGHT_WINDOW = (41, 41)
_MIN_STILL_EDGES = 0.5


class FrameDifference(Check):
    """In some pair of frames, enough pixels change by a share of the scene's own contrast.

    `between` names two frames to compare; without it, every pair among `frames` is tried. With
    `world_only`, a change of light is discounted and a pair counts only if the camera stood still.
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
        # A canvas that CSS fades, slides or turns is not a scene in motion.
        pairs = [pair for both in pairs if (pair := _placed_alike(*both))] or pairs
        shares = [self._changed(evidence, first, second, mask) for first, second in pairs]
        share, (first, second) = max(zip(shares, pairs, strict=True), key=lambda item: item[0])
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
            changed &= pixels.distance(_relit(before, after), after) >= step
            held = first.camera_held and second.camera_held
            if not held and not _camera_still(before, changed, mask, step):
                return 0.0
        return float(changed[mask].mean()) if mask.any() else 0.0


def _placed_alike(first: Frame, second: Frame) -> tuple[Frame, Frame] | None:
    """The pair with its canvases in one place and style, if it was taken so."""
    if second.follows == first.name and second.restyled:
        alike = {"scene": second.steady, "canvases": first.canvases}
        return (first, second.model_copy(update=alike)) if second.steady else None
    return (first, second) if first.canvases == second.canvases else None


def _relit(before: pixels.Picture, after: pixels.Picture) -> pixels.Picture:
    """The first picture under the second's light: each channel scaled by its local gain."""
    old, new = (cv2.blur(p.astype(np.float32), _LIGHT_WINDOW) + 1 for p in (before, after))
    relit: pixels.Picture = before * (new / old)
    return relit


def _camera_still(
    picture: pixels.Picture, changed: pixels.Mask, mask: pixels.Mask, step: float
) -> bool:
    """For a camera that could not be held: whether most edges stayed where they were."""
    outline = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges = mask & (pixels.strongest(outline) >= 2 * step)
    near_change = cv2.dilate(changed.astype(np.uint8), np.ones((3, 3), np.uint8)) > 0
    return bool(edges.any() and (~near_change[edges]).mean() >= _MIN_STILL_EDGES)

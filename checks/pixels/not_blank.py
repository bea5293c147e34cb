"""`not-blank`: there is a scene, and a visitor sees it."""

import cv2
import numpy as np
from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.checks.pixels.drawings import only_writing
from worldseal.sandbox.evidence import Evidence, Frame

_AROUND = np.ones((3, 3), np.uint8)


class NotBlank(Check):
    """At some instant the scene is not perfectly uniform and shows through what lies over it.

    Never a share of lit pixels: one star on black is a scene. Writing alone is none.
    """

    NEEDS = ("frames",)
    ROLE = "visibility"

    min_visible: float = Field(default=0.1, gt=0, le=1)
    min_transparency: float = Field(default=0.04, ge=0, le=1)

    def run(self, evidence: Evidence) -> Result:
        expected = f"a scene that is not uniform, at least {self.min_visible:.0%} of it visible"
        frames = [frame for frame in evidence.frames if frame.visitor and frame.hud]
        if not frames:
            return unmeasured(expected, no_frames(evidence))
        shares = {frame.name: self._visible(evidence, frame) for frame in frames}
        best = max(frames, key=lambda frame: -1 if (s := shares[frame.name]) is None else s)
        share = shares[best.name]
        if share is not None:
            actual = f"{share:.0%} of the scene reaches the visitor at {best.time_s:g} s"
            actual += "" if share >= self.min_visible else "; something opaque covers it"
        elif any(only_writing(evidence, frame) for frame in frames):
            actual = "the canvas shows only text, and text alone is no scene"
        elif any(frame.canvases for frame in frames):
            actual = "the canvas is one flat colour in every frame"
        else:
            actual = "no canvas that was drawn on is visible in the window"
        return Result(
            passed=share is not None and share >= self.min_visible,
            expected=expected,
            actual=actual,
            frames=tuple(dict.fromkeys([best.scene, str(best.visitor)])),
            measured={"visible": round(share or 0, 4)},
        )

    def _visible(self, evidence: Evidence, frame: Frame) -> float | None:
        """The share of the scene's edges at which taking it away changes what a visitor sees.

        Of an edge's two sides at least one differs from the page behind, whatever its colour.
        """
        scene = pixels.decode(evidence, frame.scene)
        canvas = cv2.erode(pixels.canvas_mask(frame, scene).view(np.uint8), _AROUND) > 0
        strength = pixels.distance(cv2.dilate(scene, _AROUND), cv2.erode(scene, _AROUND))
        edges = canvas & (strength > 0)
        if not pixels.contrast(frame, scene) or not edges.any() or only_writing(evidence, frame):
            return None
        visitor, hud = (pixels.decode(evidence, str(name)) for name in (frame.visitor, frame.hud))
        seen = cv2.dilate(pixels.distance(visitor, hud), _AROUND)[edges]
        return float((seen >= np.maximum(1, self.min_transparency * strength[edges])).mean())

"""`not-blank`: there is a scene, and a visitor sees it."""

from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.sandbox.evidence import Evidence, Frame


class NotBlank(Check):
    """At some instant the scene is not perfectly uniform and shows through what lies over it.

    Never a share of lit pixels: one star on black is a scene.
    """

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
        """The share of the scene's detail that taking the scene away changes for a visitor."""
        scene = pixels.decode(evidence, frame.scene)
        if not pixels.contrast(frame, scene):
            return None
        canvas = pixels.canvas_mask(frame, scene)
        detail = pixels.distance(scene, pixels.commonest(scene, canvas))[canvas]
        visitor, hud = (pixels.decode(evidence, str(name)) for name in (frame.visitor, frame.hud))
        seen = pixels.distance(visitor, hud)[canvas]
        shows = (seen > 0) & (seen >= self.min_transparency * detail)
        return float(shows[detail > 0].mean())

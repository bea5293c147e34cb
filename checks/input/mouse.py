"""`turns`, `tilts` and `level`: the mouse looks around as a head would."""

import math
from statistics import median

from pydantic import Field

from worldseal.checks.base import Result
from worldseal.checks.input.base import PlayCheck, Played
from worldseal.sandbox.probes.input.effects import view_change
from worldseal.sandbox.probes.input.evidence import Span

# A shorter move is a correction, whose effect can be lost in the glide of the one before.
_LEAST_PIXELS = 10
# The eye may circle the neck, at up to this many eye heights.
_MAX_PIVOT = 0.6
# No glide tilts the view this far the wrong way, so once is enough.
_PLAINLY_INVERTED_DEG = 10


class _Mouse(PlayCheck):
    min_deg_per_100_px: float = Field(default=2, gt=0, le=180)

    def _fault(self, played: Played, spans: list[Span], axis: int) -> tuple[str | None, float]:
        """What is wrong with the moves along an axis, and the usual degrees for 100 px."""
        rates = []
        for sign, side in zip((1, -1), (("right", "left"), ("down", "up"))[axis], strict=True):
            made = [
                (span, pixels, view_change(span, played.play.pose_at, played.control_at)[axis])
                for span in spans
                if (pixels := sign * span.numbers[("dx", "dy")[axis]]) >= _LEAST_PIXELS
            ]
            if not made:
                continue
            # Degrees to the side that the mouse went; the view's pitch counts upward.
            towards = [sign * (1, -1)[axis] * degrees for _, _, degrees in made]
            own = [
                100 * degrees / pixels
                for degrees, (_, pixels, _) in zip(towards, made, strict=True)
            ]
            verb, worst = ("turned", "tilted")[axis], own.index(min(own))
            doing = made[worst][0].what.replace("move", "moving").replace("drag", "dragging")
            # One small move against the glide of a large one may seem inverted.
            is_plain = axis == 1 and towards[worst] <= -_PLAINLY_INVERTED_DEG
            if is_plain or sorted(own)[:2][-1] <= -self.min_deg_per_100_px:
                wrong = {"right": "left", "left": "right", "up": "down", "down": "up"}[side]
                did = f"{verb} the view {-towards[worst]:.0f}° {wrong}"
                return f"{doing} {made[worst][1]:g} px {did}", own[worst]
            # The upper quartile, since a game may end or pause part of the way through.
            if (rate := sorted(own)[len(own) * 3 // 4]) < self.min_deg_per_100_px:
                return f"{doing} {verb} the view {abs(rate):.1f}° for 100 px", rate
            rates.append(rate)
        return (None, min(rates)) if rates else ("the mouse could not be moved", 0)


class Turns(_Mouse):
    """The mouse turns the view to the side that it goes, on the spot."""

    def expected(self) -> str:
        return (
            "the mouse turns the view its own way on the spot, by "
            f"{self.min_deg_per_100_px:g}° or more for 100 px"
        )

    def judge(self, played: Played) -> Result:
        spans = played.spans("turn")
        fault, rate = self._fault(played, spans, 0)
        if not fault and played.surroundings:
            radius = median(_pivot(played, span) for span in spans)
            if radius > _MAX_PIVOT * played.surroundings[0].eye_height:
                fault = f"the mouse swung the camera around a point {radius:.1f} units away"
        if fault:
            return self.result(False, fault, played.cite(spans), deg_per_100_px=rate)
        actual = f"it turned the view {rate:.0f}° for 100 px"
        return self.confirmed(played, spans, actual, deg_per_100_px=rate)


class Tilts(_Mouse):
    """The mouse tilts the view up as it goes up, at every heading."""

    def expected(self) -> str:
        return (
            "the mouse tilts the view its own way, by "
            f"{self.min_deg_per_100_px:g}° or more for 100 px"
        )

    def judge(self, played: Played) -> Result:
        spans = played.spans("tilt")
        fault, rate = self._fault(played, spans, 1)
        if fault:
            return self.result(False, fault, played.cite(spans), deg_per_100_px=rate)
        actual = f"it tilted the view {rate:.0f}° for 100 px"
        return self.confirmed(played, spans, actual, deg_per_100_px=rate)


class Level(PlayCheck):
    """The horizon is level once the view has come to rest, so leaning into a turn is fine."""

    max_roll_deg: float = Field(default=3, gt=0, le=90)

    def expected(self) -> str:
        return f"the horizon stays within {self.max_roll_deg:g}° of level"

    def judge(self, played: Played) -> Result:
        spans = played.spans("turn", "tilt")
        ends = [(span, pose) for span in spans if (pose := played.play.pose_at(span.last))]
        if not ends:
            return self.result(False, "the view could not be moved")
        span, pose = max(ends, key=lambda end: abs(end[1].roll) + 180 * (end[1].up[1] < 0))
        roll = 180 - abs(pose.roll) if pose.up[1] < 0 else abs(pose.roll)
        if roll > self.max_roll_deg:
            actual = (
                f'after "{span.what}" the horizon was {roll:.0f}° off level, '
                f"at a heading of {pose.heading % 360:.0f}°"
            )
            rolled = [span for span, pose in ends if abs(pose.roll) > self.max_roll_deg]
            return self.result(False, actual, played.cite(rolled), roll_deg=roll)
        return self.confirmed(played, [], f"it was at most {roll:.1f}° off", roll_deg=roll)


def _pivot(played: Played, span: Span) -> float:
    """The radius of the circle that the camera went along while it turned."""
    start, end = played.play.pose_at(span.first), played.play.pose_at(span.last)
    turn = math.radians(abs(view_change(span, played.play.pose_at)[0]))
    return (
        math.dist(start.place, end.place) / (2 * math.sin(turn / 2))
        if start and end and turn
        else 0
    )

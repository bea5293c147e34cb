"""`luminance`: the scene gets dark, and light again."""

from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.samples.evidence import FrameSky

_HIGH_SUN = 0.7


class Luminance(Check):
    """Over one mask, a `dark` frame is clearly darker than a `bright` one before it and, if the
    light `returns`, than one after it. Where seasons are named, it is also darker than its own
    season's day."""

    NEEDS = ("frames",)

    bright: str = "day"
    dark: str = "night"
    region: pixels.Region = "foreground"
    returns: bool = True
    max_ratio: float = Field(default=0.7, gt=0, lt=1)

    def selectors(self) -> set[str]:
        return {self.bright, self.dark}

    def run(self, evidence: Evidence) -> Result:
        sides = "before and after it" if self.returns else "before it"
        expected = f"{self.dark} luminance at most {self.max_ratio:g} of the {self.bright} {sides}"
        bright, dark = evidence.tagged(self.bright), evidence.tagged(self.dark)
        mask = pixels.region(evidence, bright, self.region)
        if mask is None or not dark:
            return unmeasured(expected, no_frames(evidence))
        light = {
            frame.name: pixels.luminance(pixels.decode(evidence, frame.scene), mask)
            for frame in bright + dark
        }

        options: list[tuple[float, list[Frame]]] = []
        for night in dark:
            before = [frame for frame in bright if frame.time_s < night.time_s]
            after = [frame for frame in bright if frame.time_s > night.time_s]
            groups = [before, after] if self.returns else [before]
            if all(groups):
                days = [max(group, key=lambda frame: light[frame.name]) for group in groups]
                dimmer = min(light[day.name] for day in days)
                # A dark season is no night: its own day, if it has one, must be brighter too.
                season = night.of(FrameSky).season
                own = [day for day in bright if season and day.of(FrameSky).season == season]
                if own := [day for day in own if (day.of(FrameSky).sun_height or 1) >= _HIGH_SUN]:
                    fellow = max(own, key=lambda frame: light[frame.name])
                    if light[fellow.name] < dimmer:
                        dimmer = light[fellow.name]
                        days.append(fellow)
                ratio = light[night.name] / dimmer if dimmer else 1.0
                options.append((ratio, sorted([*days, night], key=lambda frame: frame.time_s)))
        if not options:
            actual = f"no {self.dark} has a {self.bright} {sides} within the horizon"
            return Result(passed=False, expected=expected, actual=actual, frames=(dark[0].scene,))
        ratio, frames = min(options, key=lambda option: option[0])
        course = ", ".join(f"{light[frame.name]:.0f} at {frame.time_s:g} s" for frame in frames)
        return Result(
            passed=ratio <= self.max_ratio,
            expected=expected,
            actual=f"{ratio:.2f} (luminance {course})",
            frames=tuple(dict.fromkeys(frame.scene for frame in frames)),
            measured={"ratio": round(ratio, 4)},
        )

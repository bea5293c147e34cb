"""`repeatable`: the same seed gives the same pictures."""

from worldseal.checks import pixels
from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.sandbox.evidence import Evidence


class Repeatable(Check):
    """Two runs drew exactly the same pixels at the instants that both drew."""

    NEEDS = ("frames",)
    ROLE = "general"

    def run(self, evidence: Evidence) -> Result:
        runs = "two cold runs" if evidence.rerun_is_cold else "two runs in one browser"
        expected = f"{runs} draw the same pixels"
        twice = [(frame, frame.rerun) for frame in evidence.frames if frame.rerun]
        if not twice:
            once = "the page failed to load, so it was run only once"
            return unmeasured(
                expected, once if evidence.drew and evidence.frames else no_frames(evidence)
            )
        for frame, rerun in twice:
            gap = pixels.distance(*(pixels.decode(evidence, name) for name in (frame.scene, rerun)))
            if gap.any():
                return Result(
                    passed=False,
                    expected=expected,
                    actual=f"{(gap > 0).sum()} pixels differ at {frame.time_s:g} s, by up to "
                    f"{gap.max()} levels: the page draws on something that the seed does not fix",
                    frames=(frame.scene, rerun),
                )
        instants = " and ".join(f"{frame.time_s:g}" for frame, _ in twice)
        return Result(passed=True, expected=expected, actual=f"equal at {instants} s")

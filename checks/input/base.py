"""What the checks on a first-person play share: its camera, its control and its frames."""

from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.checks.input.sight import Sight, compare
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.input.evidence import FrameInput, InputEvidence, Play, Pose, Span
from worldseal.sandbox.probes.input.walls import Surroundings


@dataclass
class Played:
    """One play of a trial, in which three.js drew from a camera."""

    evidence: Evidence
    play: Play
    control: Play | None

    def control_at(self, step: int) -> Pose | None:
        """The control's camera, for as long as the control ran."""
        return self.control.pose_at(step) if self.control and step <= self.control.steps else None

    def spans(self, *names: str) -> list[Span]:
        """The spans of these names that ended before the first push into a wall."""
        end = min((span.first for span in self.play.named("walls")), default=self.play.steps)
        return [span for span in self.play.spans if span.name in names and span.last <= end]

    @cached_property
    def frames(self) -> dict[int, Frame]:
        """Its frames, by their steps."""
        frames = map(self.evidence.frame, self.play.frames)
        return {frame.of(FrameInput).step or 0: frame for frame in frames}

    @cached_property
    def surroundings(self) -> list[Surroundings]:
        """Its sections, in order."""
        poses = ((section, self.play.pose_at(section.step)) for section in self.play.sections)
        return [Surroundings(section, pose) for section, pose in poses if pose]

    def around(self, spans: list[Span]) -> tuple[Frame, Frame] | None:
        """The first two frames in a row between which one of these gestures was made."""
        for first, last in pairwise(sorted(self.frames)):
            if any(first <= span.first and span.last == last - 1 for span in spans):
                return self.frames[first], self.frames[last]
        return None

    def cite(self, spans: list[Span]) -> tuple[str, ...]:
        """The pictures before and after one of these gestures."""
        return tuple(frame.scene for frame in self.around(spans) or ())

    def doubt(self, spans: list[Span]) -> str | None:
        """Why the pixels do not bear out what the camera did in these gestures, if they do not."""
        own = self._sight(*pair) if (pair := self.around(spans)) else None
        if own and own.agrees:
            return None
        pairs = reversed([*pairwise(self.frames.values())])
        others = (sight for pair in pairs if (sight := self._sight(*pair)) and sight.agrees)
        if own and own.objection:
            # A walk along a bare corridor, or along a bare wall, shows nothing. The other does.
            excused = own.is_still and own.travelled and any(sight.travelled for sight in others)
            return None if excused else f"the picture {own.objection}"
        # A bare wall shows little, but other frames can show that this is the camera on screen.
        if any(others):
            return None
        return "no two frames show the picture moving as the camera does"

    def _sight(self, first: Frame, second: Frame) -> Sight | None:
        return compare(self.evidence, self.play, first, second)


class PlayCheck(Check):
    """A check on the camera in the play that `play` names."""

    NEEDS = ("input",)

    play: str = "controls"

    @abstractmethod
    def expected(self) -> str:
        """What passes, in plain words."""

    @abstractmethod
    def judge(self, played: Played) -> Result:
        """Measure, and say whether that passes."""

    def selectors(self) -> set[str]:
        return {self.play}

    def run(self, evidence: Evidence) -> Result:
        plays = evidence.of(InputEvidence).plays
        if (play := plays.get(self.play)) is None:
            return unmeasured(self.expected(), no_frames(evidence))
        if play.lost_at is not None:
            when = play.lost_at / play.steps_per_second
            made = [span.what for span in play.spans if span.first < play.lost_at <= span.last]
            cause = f' (in "{made[-1]}")' if made else ""
            why = f"the camera's place or direction became NaN at {when:.2f} s{cause}"
            return self.result(False, why)
        if not play.poses:
            return unmeasured(self.expected(), "three.js drew no scene")
        return self.judge(Played(evidence, play, plays.get(f"{self.play}-control")))

    def result(
        self, passed: bool, actual: str, frames: tuple[str, ...] = (), **measured: float
    ) -> Result:
        """A result with this check's expectation."""
        numbers = {name: round(value, 2) for name, value in measured.items()}
        return Result(
            passed=passed, expected=self.expected(), actual=actual, frames=frames, measured=numbers
        )

    def confirmed(
        self, played: Played, spans: list[Span], actual: str, **measured: float
    ) -> Result:
        """A pass, if the pixels bear out these gestures."""
        doubt = played.doubt(spans)
        actual = f"{actual}, but {doubt}" if doubt else actual
        return self.result(not doubt, actual, played.cite(spans), **measured)

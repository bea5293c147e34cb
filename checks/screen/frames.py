"""The frames that a check names, and a check of something that shows in some and not in others."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Annotated, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.input.evidence import FrameInput, InputEvidence, Span

FrameNames = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda stated: [stated] if isinstance(stated, str) else stated),
    Field(max_length=64),
]


class Seen(NamedTuple):
    """Whether a frame shows it, what the frame shows in words, and the picture to look at."""

    shows: bool
    words: str
    picture: str


class ShownOrNot(Check):
    """It shows in every frame of `at`, and in none of `not_at`."""

    at: FrameNames = ()
    not_at: FrameNames = ()

    @model_validator(mode="after")
    def _check_frames(self) -> Self:
        if not self.at and not self.not_at:
            raise ValueError("name frames in at, in not_at, or in both")
        if both := set(self.at) & set(self.not_at):
            raise ValueError(f"{min(both)} is both in at and in not_at, so nothing could pass")
        return self

    def selectors(self) -> set[str]:
        return {*self.at, *self.not_at}

    @abstractmethod
    def subject(self) -> str:
        """What is looked for, in words."""

    @abstractmethod
    def look(self, evidence: Evidence, frame: Frame) -> Seen:
        """Look for it in one frame."""

    def run(self, evidence: Evidence) -> Result:
        sides = (("at", self.at), ("not at", self.not_at))
        where = " and ".join(f"{word} {', '.join(names)}" for word, names in sides if names)
        expected = f"{self.subject()} {where}"
        if undecided := without_frames(evidence, [*self.at, *self.not_at], expected):
            return undecided
        looks = [
            (frame, self.look(evidence, frame), name in self.at)
            for name in (*self.at, *self.not_at)
            for frame in evidence.tagged(name)
        ]
        looks.sort(key=lambda look: look[0].time_s)
        wrong = [(frame, seen) for frame, seen, wanted in looks if seen.shows != wanted]
        cited = wrong[:2] or [(frame, seen) for frame, seen, _ in looks[:4]]
        return Result(
            passed=not wrong,
            expected=expected,
            actual="; ".join(f"{when(evidence, frame)}, {seen.words}" for frame, seen in cited),
            frames=tuple(dict.fromkeys(seen.picture for _, seen in cited)),
        )


def without_frames(evidence: Evidence, names: Iterable[str], expected: str) -> Result | None:
    """The result if a frame is lacking, or follows an input that could not be given."""
    for name in names:
        if not (frames := evidence.tagged(name)):
            return unmeasured(expected, no_frames(evidence))
        for frame in frames:
            for span in _spans_before(evidence, frame):
                if span.missing:
                    actual = f"could not {span.what}: {span.missing}"
                    shown = frame.visitor or frame.scene
                    return Result(passed=False, expected=expected, actual=actual, frames=(shown,))
    return None


def when(evidence: Evidence, frame: Frame) -> str:
    """A frame as a result names it: with its instant, or with the last input before it."""
    spans = _spans_before(evidence, frame)
    return f"at {frame.name} ({f'after: {spans[-1].what}' if spans else f'{frame.time_s:g} s'})"


def _spans_before(evidence: Evidence, frame: Frame) -> list[Span]:
    place = frame.of(FrameInput)
    play = evidence.of(InputEvidence).plays.get(place.play or "")
    return [span for span in play.spans if span.first < (place.step or 0)] if play else []

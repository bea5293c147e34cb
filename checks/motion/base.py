"""What the kinematic checks share: a stated requirement, and the worst gap to it."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, ClassVar, Self

import numpy as np
from pydantic import Field, model_validator

from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.checks.motion.scene import Absent, Array, Scene
from worldseal.sandbox.evidence import Evidence

Ids = Annotated[tuple[str, ...], Field(min_length=1)]
Positive = Annotated[float, Field(gt=0)]
Share = Annotated[float, Field(gt=0, lt=1)]
Restitution = Annotated[float, Field(gt=0, le=1)]
Point = tuple[float, float, float]


@dataclass(frozen=True)
class Gap:
    """One measurement in words, and its error as a multiple of what is tolerated."""

    excess: float
    words: str
    time_s: float | None = None

    def at(self, time_s: float) -> Self:
        """The same, with the instant whose frame shows it best."""
        return replace(self, time_s=float(time_s))


def fact(holds: bool, words: str) -> Gap:
    """A measurement that is right or wrong, with nothing between."""
    return Gap(0 if holds else np.inf, words)


def worst(times: Array, errors: Array, tolerance: float, words: str) -> Gap:
    """The instant with the largest error. `words` has `{}` where that error goes."""
    at = int(np.argmax(abs(errors)))
    error = abs(float(errors[at]))
    said = f"{words.replace('{}', f'{error:.3f}')} at {times[at]:.2f} s"
    return Gap(error / tolerance, said, float(times[at]))


def near(found: float, wanted: float, tolerance: float, words: str, unit: str = "") -> Gap:
    """A number that may be off by a share of what is wanted. `words` has `{}` where it goes."""
    said = words.replace("{}", f"{found:.3g}{unit}")
    return Gap(abs(found / wanted - 1) / tolerance, f"{said}, where {wanted:.3g}{unit} is expected")


class MotionCheck(Check):
    """Passes when no gap is larger than its tolerance."""

    NEEDS: ClassVar[tuple[str, ...]] = ("recording",)

    @abstractmethod
    def statement(self) -> str:
        """The requirement, in a sentence that is fit for a prompt."""

    @abstractmethod
    def gaps(self, scene: Scene) -> Iterator[Gap]:
        """Every measurement. Raises Absent where the scene lacks what is to be measured."""

    def run(self, evidence: Evidence) -> Result:
        if evidence.recording is None:
            return unmeasured(self.statement(), no_frames(evidence))
        try:
            gaps = list(self.gaps(Scene(evidence, evidence.recording)))
            if not gaps:
                raise Absent("the bodies were shown too seldom")
        except Absent as absent:
            result = unmeasured(self.statement(), str(absent))
            return result.model_copy(update={"frames": _sighting_near(evidence, None)})
        gaps.sort(key=lambda gap: -gap.excess)
        failed = [gap.words for gap in gaps if not gap.excess <= 1]
        more = [f"and {len(failed) - 3} more"] if len(failed) > 3 else []
        measured = {"of_tolerance": round(min(gaps[0].excess, 1e6), 3)}
        frames = _sighting_near(evidence, gaps[0].time_s) if failed else ()
        if frames and gaps[0].time_s is not None:
            measured["at_s"] = round(gaps[0].time_s, 3)
        return Result(
            passed=not failed,
            expected=self.statement(),
            actual="; ".join([*failed[:3], *more]) or f"at worst, {gaps[0].words}",
            frames=frames,
            measured=measured,
        )


class ValueForEach(MotionCheck):
    """A check whose parameter `VALUES` has one value for each of `ids`."""

    VALUES: ClassVar[str]

    ids: Ids

    @model_validator(mode="after")
    def _check_count(self) -> Self:
        if (count := len(getattr(self, self.VALUES))) != len(self.ids):
            raise ValueError(f"{self.VALUES} has {count} values, and ids has {len(self.ids)}")
        return self


def _sighting_near(evidence: Evidence, time_s: float | None) -> tuple[str, ...]:
    """The frame of a page on which to show its tracks: the nearest in time, or else the last."""
    frames = [frame for frame in evidence.frames if "sighting" in frame.tags]
    if time_s is not None:
        frames.sort(key=lambda frame: -abs(frame.time_s - time_s))
    return tuple(frame.name for frame in frames[-1:])


def listed(ids: Sequence[str]) -> str:
    """Ids for a sentence. A numbered row is given by its ends."""
    stem = ids[0].removesuffix("-0")
    if len(ids) > 2 and list(ids) == [f"{stem}-{index}" for index in range(len(ids))]:
        return f"`{ids[0]}` to `{ids[-1]}`"
    *most, last = (f"`{name}`" for name in ids)
    return f"{', '.join(most)} and {last}" if most else last


def numbers(values: Sequence[float] | Array) -> str:
    """A number, or a vector as it is written in JSON."""
    parts = [f"{round(float(value), 3) + 0:g}" for value in values]
    return parts[0] if len(parts) == 1 else f"[{', '.join(parts)}]"


def when(from_s: float, to_s: float | None) -> str:
    """A stretch of time, in words."""
    if to_s is None:
        return f"from {from_s:g} s on" if from_s else "throughout"
    return f"at {from_s:g} s" if from_s == to_s else f"from {from_s:g} to {to_s:g} s"

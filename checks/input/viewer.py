"""Whether some usual gesture orbits, zooms or pans the view.

A gesture's effect is half the difference between the run that made it and the run that made the
opposite one. It counts only if the two runs' pictures differ too.
"""

import math
from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from worldseal.checks.base import Check, Result, no_frames, unmeasured
from worldseal.checks.pixels import canvas_mask, contrast, decode, distance
from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.viewer.evidence import (
    Gesture,
    Kind,
    Motion,
    Response,
    ViewerEvidence,
)

Array = NDArray[np.float64]

# A pixel has changed if it differs by this share of the scene's contrast.
_MIN_STEP = 0.04
# A stroke that does under this share of what its opposite does has done nothing.
_ONE_WAY = 0.1
# A turn about a point nearer than this share of the scene's depth is a look around.
_MIN_PIVOT = 0.1
# Under this, a turn is none.
_STILL_DEG = 1.0
# A pan may turn the view by this much for each width of the canvas that it shifts.
_DEG_PER_WIDTH = 12
# Moving a model zooms or pans only if it is this much of the scene.
_MIN_SHARE = 0.5


@dataclass(frozen=True)
class _Effect:
    """What a gesture did to the world, or to a model in it."""

    gesture: Gesture
    response: Response

    @property
    def of_model(self) -> bool:
        return self.response is not self.gesture.world

    def strokes(self, field: str) -> tuple[Array, Array]:
        """The gesture's part in a field of the motion, on the way there and on the way back."""
        ours, theirs = self.response.played, self.response.opposite
        there = _field(ours.there, field) - _field(theirs.there, field)
        return there / 2, (_field(theirs.back, field) - _field(ours.back, field)) / 2

    def larger(self, field: str) -> int:
        """Which stroke did more. A limit may stop the first, and damping lessens the second."""
        return int(np.argmax(np.linalg.norm(self.strokes(field), axis=1)))

    def amount(self, field: str) -> float:
        there, back = self.strokes(field)
        if self.of_model and there @ back < 0:
            return 0  # the two runs' things have merely drifted apart
        return float(max(np.linalg.norm(there), np.linalg.norm(back)))

    def goes_one_way(self, field: str) -> bool:
        """Whether only one of the two ways back did anything, in a view that otherwise rests."""
        runs = self.response.played, self.response.opposite
        less, more = sorted(np.linalg.norm(_field(run.back, field)) for run in runs)
        drift = max(np.linalg.norm(_field(run.rest, field)) for run in runs)
        return bool(max(less, drift) < _ONE_WAY * more)


def _field(motion: Motion, field: str) -> Array:
    return np.atleast_1d(np.array(getattr(motion, field), dtype=np.float64))


class _ViewCheck(Check):
    """`min_changed` is the share of the canvas that must differ between the two runs."""

    NEEDS = ("viewer",)
    KINDS: ClassVar[tuple[Kind, ...]]
    FIELD: ClassVar[str]

    min_changed: float = Field(default=0.0002, gt=0, le=1)

    @abstractmethod
    def _expected(self) -> str: ...

    @abstractmethod
    def _least(self) -> float:
        """The least amount of `FIELD` that passes."""

    @abstractmethod
    def _did(self, amount: float, thing: str) -> str:
        """This amount, in words."""

    def _fault(self, effect: _Effect) -> str | None:
        """Why an effect that is large enough is not of this kind."""
        return None

    def _effects(self, gesture: Gesture) -> Iterator[_Effect]:
        world = _Effect(gesture, gesture.world)
        yield world
        # What faces or follows a camera that turns seems to shift.
        model = gesture.model
        if model and model.share >= _MIN_SHARE and world.amount("turn") < _STILL_DEG:
            yield _Effect(gesture, model)

    def run(self, evidence: Evidence) -> Result:
        gestures = [g for g in evidence.of(ViewerEvidence).gestures if g.kind in self.KINDS]
        if not gestures:
            why = "the page shows no three.js scene" if evidence.drew else no_frames(evidence)
            return unmeasured(self._expected(), why)
        effects = [effect for gesture in gestures for effect in self._effects(gesture)]
        effects.sort(key=lambda effect: -effect.amount(self.FIELD))
        results = [self._judge(evidence, effect) for effect in effects]
        best = next((result for result in results if result.passed), results[0])
        if best.passed or len(gestures) == 1:
            return best
        others = f"; {len(gestures)} gestures were tried, and none did better"
        return best.model_copy(update={"actual": best.actual + others})

    def _judge(self, evidence: Evidence, effect: _Effect) -> Result:
        amount, gesture = effect.amount(self.FIELD), effect.gesture
        changed = _changed_share(evidence, gesture)
        actual = f"{gesture.what} {self._did(amount, 'model' if effect.of_model else 'view')}"
        fault = None
        if amount >= self._least():
            fault = self._fault(effect)
            if effect.goes_one_way(self.FIELD):
                fault = fault or "the opposite gesture did nothing"
            if changed < self.min_changed:
                fault = fault or "the picture did not change"
        return Result(
            passed=amount >= self._least() and not fault,
            expected=self._expected(),
            actual=f"{actual}, but {fault}" if fault else actual,
            frames=gesture.frames,
            measured={self.FIELD: round(amount, 4), "changed": round(changed, 5)},
        )


def _changed_share(evidence: Evidence, gesture: Gesture) -> float:
    frame, other = map(evidence.frame, gesture.frames)
    ours, theirs = decode(evidence, frame.scene), decode(evidence, other.scene)
    canvas = canvas_mask(frame, ours)
    step = _MIN_STEP * max(contrast(frame, ours), contrast(other, theirs))
    return float((distance(ours, theirs)[canvas] > step).sum() / max(1, canvas.sum()))


class Orbits(_ViewCheck):
    """A drag turns the view around a point in front of the camera, or turns the model."""

    KINDS = ("drag",)
    FIELD = "turn"

    min_degrees: float = Field(default=4, gt=0)

    def _expected(self) -> str:
        return f"a drag turns the view by {self.min_degrees:g}° or more around a point ahead"

    def _least(self) -> float:
        return self.min_degrees

    def _did(self, amount: float, thing: str) -> str:
        return f"turned the {thing} by {amount:.1f}°"

    def _effects(self, gesture: Gesture) -> Iterator[_Effect]:
        return (
            _Effect(gesture, response) for response in (gesture.world, gesture.model) if response
        )

    def _fault(self, effect: _Effect) -> str | None:
        stroke = effect.larger("turn")
        x, y, z = np.radians(effect.strokes("turn")[stroke])
        sweep = np.array([-y, x])  # how a point on the line of sight moves, for each unit of depth
        from_above = np.linalg.norm(sweep) < abs(z) / 5
        if from_above or not effect.gesture.perspective:
            return None
        pivot = -(effect.strokes("slide")[stroke] @ sweep) / (sweep @ sweep)
        return None if pivot >= _MIN_PIVOT else "the camera looked around from one spot"


class Zooms(_ViewCheck):
    """The wheel makes the scene larger and smaller."""

    KINDS = ("wheel",)
    FIELD = "growth"

    min_growth: float = Field(default=0.025, gt=0)

    def _expected(self) -> str:
        return f"the wheel changes the scene's size by {self.min_growth:.1%} or more"

    def _least(self) -> float:
        return math.log1p(self.min_growth)

    def _did(self, amount: float, thing: str) -> str:
        thing = "scene" if thing == "view" else thing
        return f"changed the size of the {thing} by {math.expm1(amount):.1%}"


class Pans(_ViewCheck):
    """A drag or a key shifts the scene sideways without turning it."""

    KINDS = ("drag", "keys")
    FIELD = "shift"

    min_shift: float = Field(default=0.008, gt=0)

    def _expected(self) -> str:
        return (
            f"a drag or a key shifts the scene sideways by {self.min_shift:.1%} of its width or "
            "more, without turning it"
        )

    def _least(self) -> float:
        return self.min_shift

    def _did(self, amount: float, thing: str) -> str:
        share = f"{amount:.1%} of" if amount <= 1 else "more than"
        return f"shifted the {thing} by {share} the canvas's width"

    def _fault(self, effect: _Effect) -> str | None:
        turn = effect.amount("turn")
        allowed = max(_STILL_DEG, _DEG_PER_WIDTH * min(effect.amount("shift"), 0.3))
        return f"only by turning it {turn:.0f}°" if turn > allowed else None

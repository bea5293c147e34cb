"""What a measurement is: parameters, and one number with the evidence behind it."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar

from pydantic import Field

from worldseal.checks.island.island import Island
from worldseal.sandbox.evidence import Model
from worldseal.sandbox.probes.island.layers import Mask, Vocabulary


@dataclass(frozen=True)
class Reading:
    """`cells` are the part of the map behind the value, and `frames` the frames.

    With a `doubt`, the frames did not bear the value out. `shaped` asks that they bear out the
    island's form as well as the colour of the cells.
    """

    value: float
    cells: Mask | None = None
    frames: tuple[str, ...] = ()
    doubt: str | None = None
    shaped: bool = False


class Measure(Model):
    """`min` and `max` bound the value at which an item holds."""

    min: float | None = None
    max: float | None = None
    UNIT: ClassVar[str] = ""

    @property
    def unit(self) -> str:
        """What follows the value in words."""
        return self.UNIT

    @abstractmethod
    def read(self, island: Island) -> Reading:
        """Measure. Raises Unmeasured if there is nothing to measure."""

    @abstractmethod
    def subject(self) -> str:
        """What the value is, in words."""

    def check(self, words: Vocabulary) -> None:
        """Raise ValueError if it names a flag, colour or biome that the survey lacks."""
        for field in ("of", "among", "than", "to"):
            if isinstance(selection := getattr(self, field, None), str):
                words.check(selection)

    def holds(self, value: float) -> bool:
        """Whether the value is within the bounds."""
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)

    def expected(self) -> str:
        """The subject with its bounds."""
        bounds = (("at least", self.min), ("at most", self.max))
        words = [f"{word} {bound:g}{self.unit}" for word, bound in bounds if bound is not None]
        return f"{self.subject()}: {' and '.join(words)}"


class FramesMeasure(Measure):
    """A measurement on these frames from the survey's cameras."""

    frames: tuple[str, ...] = Field(min_length=1)


# Lengths are in hundredths of the island's width.
LENGTH = "% of the island's width"

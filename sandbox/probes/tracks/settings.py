"""The keys of `[shots]` that say which bodies to follow."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes.input.keys import Key
from worldseal.sandbox.probes.tracks.evidence import HELD_KEYS
from worldseal.sandbox.settings import RunSettings

MAX_BODIES = 64
MAX_COLOURS = 32
MAX_SAMPLES = 3600
MAX_BODY_SAMPLES = 40_000
MAX_HOLDS = 200

Shape = Literal["any", "sphere", "box", "rod", "gear", "polygon"]


class Look(Model):
    """What a body looks like, or `count` bodies. `size` bounds its longest side."""

    id: str = Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")
    colour: str
    shape: Shape = "any"
    sides: int | None = Field(default=None, ge=3, le=12)
    count: int | None = Field(default=None, ge=0, le=MAX_BODIES)
    size: tuple[Annotated[float, Field(ge=0)], Annotated[float, Field(gt=0)]] | None = None

    @field_validator("colour")
    @classmethod
    def _check_colour(cls, colour: str) -> str:
        if len(colour) != 7 or colour[0] != "#" or colour[1:].strip("0123456789abcdefABCDEF"):
            raise ValueError(f"{colour[:40]!r} is not a colour such as '#ff3020'")
        return colour.lower()

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if (self.shape == "polygon") != (self.sides is not None):
            raise ValueError(f"the body {self.id} needs `sides` if its shape is polygon, else none")
        if self.size and self.size[0] > self.size[1]:
            raise ValueError(f"the `size` of the body {self.id} must be [least, most]")
        return self

    @property
    def ids(self) -> list[str]:
        """The ids that its bodies have in the recording."""
        return [self.id] if self.count is None else [f"{self.id}-{i}" for i in range(self.count)]

    @property
    def rgb(self) -> tuple[int, ...]:
        """Its colour as levels from 0 to 255."""
        return tuple(bytes.fromhex(self.colour[1:]))


class Hold(Model):
    """A key that is down while the bodies are followed. The first second has no input."""

    key: Key
    from_s: float = Field(ge=1)
    for_s: float = Field(default=0.1, gt=0)


class TrackSettings(RunSettings):
    """`space` is where bodies are followed: in a three.js `world`, or on the `screen`."""

    bodies: tuple[Look, ...] = Field(default=(), max_length=MAX_BODIES)
    space: Literal["auto", "world", "screen"] = "auto"
    samples_per_second: int = Field(default=30, ge=1, le=120)
    sightings: int = Field(default=5, ge=2, le=16)
    hold: tuple[Hold, ...] = Field(default=(), max_length=MAX_HOLDS)

    @model_validator(mode="after")
    def _check_holds(self) -> Self:
        if self.hold and not self.colours:
            raise ValueError("hold: its keys are for a task with bodies; use inputs instead")
        free: dict[str, int] = {}
        for index, hold in sorted(enumerate(self.hold), key=lambda pair: pair[1].from_s):
            if hold.from_s + hold.for_s >= self.horizon_s:
                raise ValueError(f"hold.{index}: it does not end before the horizon")
            down, up = self.steps_of(hold)
            if down <= free.get(hold.key, 0):
                raise ValueError(f"hold.{index}: {hold.key} is still down at {hold.from_s:g} s")
            free[hold.key] = up
        return self

    @model_validator(mode="after")
    def _check_bodies(self) -> Self:
        ids = [name for look in self.bodies for name in look.ids]
        if twice := [name for name, count in Counter(ids).items() if count > 1]:
            raise ValueError(f"bodies: more than one is called {twice[0]}")
        samples = round(self.horizon_s * min(self.samples_per_second, self.steps_per_second))
        timing = "horizon_s times samples_per_second"
        for what, number, limit in (
            ("bodies: their number", len(ids), MAX_BODIES),
            ("bodies: the number of their colours", len(self.colours), MAX_COLOURS),
            (timing, samples * bool(ids), MAX_SAMPLES),
            (f"the number of bodies times {timing}", samples * len(ids), MAX_BODY_SAMPLES),
        ):
            if number > limit:
                raise ValueError(f"{what} is {number}, and the limit is {limit}")
        return self

    def steps_of(self, hold: Hold) -> tuple[int, int]:
        """The steps after which its key goes down, and up."""
        down = self.step_at(hold.from_s)
        return down, max(down + 1, self.step_at(hold.from_s + hold.for_s))

    @property
    def colours(self) -> list[tuple[int, ...]]:
        """The bodies' colours, each once."""
        return list(dict.fromkeys(look.rgb for look in self.bodies if look.ids))

    def probe_names(self) -> frozenset[str]:
        return super().probe_names() | ({"tracks"} if self.colours else set())

    def selectors(self) -> set[str]:
        return super().selectors() | ({"sighting"} if self.colours else set())

    def reserved_names(self) -> set[str]:
        return super().reserved_names() | ({"sighting", HELD_KEYS} if self.colours else set())

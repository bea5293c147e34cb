"""The settings that every run has. Probes extend them, and `shots.Shots` joins them all."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from worldseal.sandbox.base import Extensible

ShotName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,39}$")]
LibraryName = Annotated[
    str, Field(pattern=r"^(@[a-z0-9][a-z0-9._-]*/)?[A-Za-z0-9][A-Za-z0-9._-]*$", max_length=214)
]


class RunSettings(Extensible):
    """A probe's subclass adds fields, and adds to what `super()` gives for the three name sets."""

    scene: Literal["canvases", "three"] = "canvases"
    width: int = Field(default=960, ge=64, le=1920)
    height: int = Field(default=540, ge=64, le=1200)
    steps_per_second: int = Field(default=60, ge=20, le=120)
    horizon_s: float = Field(default=30, ge=2, le=3600)
    at_s: dict[ShotName, float] = Field(default_factory=dict, max_length=32)
    libraries: tuple[LibraryName, ...] = ()  # npm packages that are served beside the listed ones
    stop_dead: bool = False  # spend no more time on a page that failed to load and does nothing

    @model_validator(mode="after")
    def _check_instants(self) -> Self:
        for name, time_s in self.at_s.items():
            if not 0 < time_s <= self.horizon_s:
                raise ValueError(f"the shot {name} at {time_s:g} s is not within the horizon")
            if name.partition("-")[0] in (reserved := self.reserved_names()):
                raise ValueError(f"the shot name {name} is reserved: {', '.join(sorted(reserved))}")
        return self

    def probe_names(self) -> frozenset[str]:
        """The probes that run for this task, and whose evidence its checks can therefore read."""
        return frozenset()

    def selectors(self) -> set[str]:
        """The tags and fixed names by which a check can pick this task's frames."""
        return {"early", *self.at_s, *(("fixed",) if self.at_s else ())}

    def reserved_names(self) -> set[str]:
        """The words that begin our shots' names and tags, and so may not begin a name in `at_s`."""
        return {"early", "fixed"}

    def step_at(self, time_s: float) -> int:
        """The step nearest to an instant."""
        return max(1, round(time_s * self.steps_per_second))

    def time_at(self, step: int) -> float:
        """The instant of a step, to the millisecond."""
        return round(step / self.steps_per_second, 3)

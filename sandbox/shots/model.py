"""A task's shot settings, the scout's notes, and the shots that are chosen from them."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, Self

from pydantic import Field, ValidationError, model_validator

from worldseal.sandbox.evidence import Model
from worldseal.sandbox.survey.atlas import Atlas

Vector = tuple[float, float, float]
Matrix = Annotated[list[float], Field(min_length=16, max_length=16)]
ShotName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9-]{0,39}$")]

_OUR_NAMES = ("early", "pair", "day", "night", "season", "spread", "held", "fixed")
_SURVEY_NAMES = (
    "survey",
    "plan",
    "orbit",
    "underside",
    "burst",
    "cliff",
    "hour",
    "sun",
    "map",
    "contact",
)
_HOURS = ("noon", "dusk", "midnight", "morning")
_MIN_SURVEY_HORIZON_S = 20


class Shots(Model):
    """How a page is run, and which instants are drawn. An `atlas` asks for a survey too."""

    choose: Literal["pairs", "daylight"] = "pairs"
    scene: Literal["canvases", "three"] = "canvases"
    width: int = Field(default=960, ge=64, le=1920)
    height: int = Field(default=540, ge=64, le=1200)
    steps_per_second: int = Field(default=60, ge=20, le=120)
    horizon_s: float = Field(default=30, ge=2, le=3600)
    pairs: int = Field(default=3, ge=0, le=16)
    at_s: dict[ShotName, float] = Field(default_factory=dict, max_length=32)
    atlas: Atlas | None = None

    @model_validator(mode="after")
    def _check_instants(self) -> Self:
        if self.atlas and (self.scene != "three" or self.horizon_s < _MIN_SURVEY_HORIZON_S):
            raise ValueError(
                f'an atlas needs scene = "three" and a horizon of {_MIN_SURVEY_HORIZON_S} s or more'
            )
        ours = _OUR_NAMES + (_SURVEY_NAMES + _HOURS if self.atlas else ())
        for name, time_s in self.at_s.items():
            if not 0 < time_s <= self.horizon_s:
                raise ValueError(f"the shot {name} at {time_s:g} s is not within the horizon")
            if name.partition("-")[0] in ours:
                raise ValueError(f"the shot name {name} is reserved: {', '.join(ours)}")
        return self

    def step_at(self, time_s: float) -> int:
        """The step nearest to an instant."""
        return max(1, round(time_s * self.steps_per_second))

    def time_at(self, step: int) -> float:
        """The instant of a step, to the millisecond."""
        return round(step / self.steps_per_second, 3)

    def selectors(self) -> set[str]:
        """The tags and fixed names by which a check can pick this task's frames."""
        chosen = ("pair",) if self.choose == "pairs" else ("held", "day", "night", "season")
        hours = _HOURS if self.atlas else ()
        return {"early", *chosen, *hours, *self.at_s, *(("fixed",) if self.at_s else ())}


@dataclass(frozen=True)
class Shot:
    """An instant to draw. `staging` is the `Staging` of `page/types.d.ts`."""

    name: str
    step: int
    tags: tuple[str, ...]
    as_visitor: bool = False
    follows: str | None = None
    season: str | None = None
    sun_height: float | None = None
    staging: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Errand:
    """A call to one of the page scripts' controls, at the end of a step."""

    step: int
    control: str
    arguments: tuple[int, ...] = ()


class Light(Model):
    """A three.js light. `offset` leads from what it aims at to where it is."""

    kind: Literal["ambient", "directional", "lamp"]
    offset: Vector
    intensity: float
    colour: Vector


class Pose(Model):
    """A camera's two matrices."""

    world: Matrix
    projection: Matrix


class Notes(Model):
    """What `page/notes.js` says of one instant."""

    step: int
    words: tuple[Literal["spring", "summer", "autumn", "winter"], ...]
    activity: int = 0
    paint: Vector = (0, 0, 0)
    lights: tuple[Light, ...] = ()
    exposure: float = 1
    camera: Pose | None = None

    @classmethod
    def read(cls, raw: object) -> "Notes | None":
        """The notes less any part that the page filled with nonsense, such as a NaN."""
        try:
            return cls.model_validate(raw)
        except ValidationError as error:
            bad = {problem["loc"][0] for problem in error.errors() if problem["loc"]}
            if not isinstance(raw, dict) or bad & {"step", "words"}:
                return None
            return cls.model_validate({key: raw[key] for key in raw if key not in bad})

"""What `notes.js` reports of one instant."""

from typing import Annotated, Literal

from pydantic import Field, ValidationError

from worldseal.sandbox.base import Model

Vector = tuple[float, float, float]
Matrix = Annotated[list[float], Field(min_length=16, max_length=16)]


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
    """The season words on screen, how many objects moved, and the scene's lights and camera."""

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

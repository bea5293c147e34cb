"""Bodies over time, from the SceneSpec runtime or the tracks probe: what motion checks read.

A track has one row for each of `times_s`, or a single row if its value never changes.
"""

from pydantic import BaseModel, ConfigDict

Track = tuple[tuple[float, ...], ...]


class _Recorded(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Lamp(_Recorded):
    """A light. Colours are sRGB levels from 0 to 255."""

    id: str
    type: str
    position: Track
    color: Track
    intensity: Track


class Body(Lamp):
    """An object, whose `type` is its geometry's or `pivot`, and whose intensity is emissive.

    `position` and `basis` are its world transform: the origin, and the images of its x, y and z
    axes. `size` is the extent of its geometry along those axes before they are scaled.
    """

    size: tuple[float, float, float]
    teeth: int
    cast_shadow: bool
    roughness: float
    metalness: float
    basis: Track
    opacity: Track


class Recording(_Recorded):
    """`labels` names, for each frame, a picture in which a pixel's colour says whose it is.

    Its red, green and blue, each divided by 17, are the hexadecimal digits of the body's number,
    counted from 1. A page has no labels, phases or lamps.
    """

    phases_s: tuple[float, ...]
    times_s: tuple[float, ...]
    bodies: tuple[Body, ...]
    lamps: tuple[Lamp, ...]
    labels: dict[str, str]

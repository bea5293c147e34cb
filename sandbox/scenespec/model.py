"""The shape of a SceneSpec. These models are the source of its JSON Schema."""

from typing import Annotated, Literal

from pydantic import Field

from worldseal.sandbox.strict import THREE, WHOLE, Strict, Vector

MAX_OBJECTS = 500
MAX_ACTIONS = 200

Id = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_-]*$", max_length=48)]
Colour = Annotated[str, Field(pattern=r"^#[0-9A-Fa-f]{6}$", max_length=7)]
Share = Annotated[float, Field(ge=0, le=1)]
Length = Annotated[float, Field(gt=0, le=1000)]
Intensity = Annotated[float, Field(ge=0, le=1000)]
Seconds = Annotated[float, Field(ge=0, le=60)]
Span = Annotated[float, Field(ge=0.001, le=60)]
Degrees = Annotated[float, Field(ge=-36000, le=36000)]
Angles = Annotated[list[Degrees], THREE]
Factors = Annotated[list[Annotated[float, Field(ge=0, le=100)]], THREE]
Count = Annotated[int, Field(ge=1, le=MAX_OBJECTS), WHOLE]
Easing = Literal[
    "linear",
    "easeInSine",
    "easeOutSine",
    "easeInOutSine",
    "easeInQuad",
    "easeOutQuad",
    "easeInOutQuad",
    "easeInCubic",
    "easeOutCubic",
    "easeInOutCubic",
    "easeOutBack",
    "easeOutBounce",
]


class Camera(Strict):
    """A perspective camera that stands still. `fov` is vertical, in degrees."""

    position: Vector
    target: Vector = [0, 0, 0]
    fov: float = Field(default=45, ge=5, le=120)


class Light(Strict):
    """A directional light shines from its position to the origin.

    The first directional light casts the shadows, or else the first point light.
    """

    id: Id
    type: Literal["ambient", "directional", "point"]
    intensity: Intensity
    color: Colour = "#ffffff"
    position: Vector = [0, 10, 0]


class Material(Strict):
    """A physically based surface, which glows in its own colour by `emissive_intensity`."""

    id: Id
    color: Colour
    emissive_intensity: Intensity
    roughness: Share = 0.6
    metalness: Share = 0
    opacity: Share = 1


class Box(Strict):
    """A box of this size along x, y and z."""

    type: Literal["box"]
    size: Annotated[list[Length], THREE]


class Sphere(Strict):
    """A sphere."""

    type: Literal["sphere"]
    radius: Length


class Round(Strict):
    """A cylinder or a cone along y, centred on half its height."""

    type: Literal["cylinder", "cone"]
    radius: Length
    height: Length


class Torus(Strict):
    """A ring around z. `radius` reaches the middle of the tube."""

    type: Literal["torus"]
    radius: Length
    tube: Length


class Gear(Strict):
    """A toothed wheel around z, with a tooth on +x. `radius` is that of its pitch circle."""

    type: Literal["gear"]
    radius: Length
    teeth: Annotated[int, Field(ge=6, le=64), WHOLE]
    thickness: Length


class Line(Strict):
    """Copy i lies at i times `step`."""

    type: Literal["line"]
    count: Count
    step: Vector


class Grid(Strict):
    """Copies `step` apart along each axis, numbered along x first, then y, then z."""

    type: Literal["grid"]
    counts: Annotated[list[Count], THREE]
    step: Vector


class Ring(Strict):
    """Copies on a level circle, from +x, anticlockwise as seen from above."""

    type: Literal["ring"]
    count: Count
    radius: Length


class Scatter(Strict):
    """Copies at places that `seed` fixes, within a centred box of this size."""

    type: Literal["scatter"]
    count: Count
    size: Vector
    seed: Annotated[int, Field(ge=0, le=2**32 - 1), WHOLE]


Geometry = Annotated[Box | Sphere | Round | Torus | Gear, Field(discriminator="type")]
Array = Annotated[Line | Grid | Ring | Scatter, Field(discriminator="type")]


class Object(Strict):
    """A body, or with no geometry a pivot. An array `a` makes the objects `a-0`, `a-1`, ..."""

    id: Id
    cast_shadow: bool
    geometry: Geometry | None = None
    material: Id | None = None
    position: Vector = [0, 0, 0]
    rotation: Angles = [0, 0, 0]
    scale: Factors = [1, 1, 1]
    parent: Id | None = None
    aim: Id | None = None
    array: Array | None = None


class Timed(Strict):
    """Target i starts `offset + i * stagger` seconds into the phase, and takes `span` seconds."""

    targets: list[Id] = Field(min_length=1, max_length=MAX_OBJECTS)
    offset: Seconds = 0
    span: Span
    stagger: Seconds = 0
    easing: Easing = "linear"


class Move(Timed):
    """Go straight to a position."""

    type: Literal["move"]
    to: Vector


class Rotate(Timed):
    """Add these degrees to the rotation."""

    type: Literal["rotate"]
    by: Angles


class Scale(Timed):
    """Change the scale."""

    type: Literal["scale"]
    to: Factors


class Recolour(Timed):
    """Change the colour of an object or a light."""

    type: Literal["color"]
    to: Colour


class Fade(Timed):
    """Change the opacity."""

    type: Literal["opacity"]
    to: Share


class Shine(Timed):
    """Change a light's intensity, or an object's emissive intensity."""

    type: Literal["light"]
    to: Intensity


class Follow(Timed):
    """Go through the points, taking the same time from each to the next."""

    type: Literal["follow"]
    points: list[Vector] = Field(min_length=2, max_length=256)
    smooth: bool = False


class Orbit(Timed):
    """Carry the position around an axis through `center`, by the right-hand rule."""

    type: Literal["orbit"]
    center: Vector = [0, 0, 0]
    axis: Literal["x", "y", "z"] = "y"
    degrees: Degrees


class Wave(Timed):
    """Add `amplitude * sin(360 * cycles * progress + phase + i * phase_step)`, in degrees."""

    type: Literal["wave"]
    property: Literal["position", "rotation", "scale"] = "position"
    amplitude: Vector
    cycles: float = Field(gt=0, le=100)
    phase: Degrees = 0
    phase_step: Degrees = 0


Action = Annotated[
    Move | Rotate | Scale | Recolour | Fade | Shine | Follow | Orbit | Wave,
    Field(discriminator="type"),
]


class Phase(Strict):
    """A stretch of the timeline. Each begins where the one before it ends."""

    id: Id
    duration: Span
    actions: list[Action] = Field(max_length=MAX_ACTIONS)


class SceneSpec(Strict):
    """An animated scene in metres, seconds and degrees, with y up.

    A schema cannot state the rest: ids are unique, references resolve, every action ends within
    its phase, and there are at most 500 objects once the arrays are expanded.
    """

    scenespec: Annotated[int, Field(ge=1, le=1), WHOLE]
    background: Colour
    camera: Camera
    lights: list[Light] = Field(max_length=8)
    materials: list[Material] = Field(max_length=MAX_OBJECTS)
    objects: list[Object] = Field(max_length=MAX_OBJECTS)
    timeline: list[Phase] = Field(min_length=2, max_length=8)

"""The artifact type `voxel_builder`: operations on a grid of cells."""

from typing import Annotated, Any, Literal

from pydantic import Field

from worldseal.checks.plans.builds import Build
from worldseal.checks.plans.scene import Mode, Relation
from worldseal.sandbox.strict import WHOLE, Strict, Vector

Blend = Literal["union", "subtract", "intersect", "exclude"]
Axis = Literal["x", "y", "z"]
_Radius = Annotated[float, Field(gt=0, le=1000)]
_Copies = Annotated[int, Field(ge=0, le=256), WHOLE]


class Grid(Strict):
    """The side of a cell."""

    unit_meters: float = Field(ge=0.001, le=1000)
    up_axis: Literal["y"] = "y"
    rotation_step_degrees: Literal[90] = 90


class Placement(Strict):
    """Where the build stands. `offset` is in cells."""

    mode: Mode
    offset: Vector
    reference_object: str | None = None
    relation: Relation | None = None


class Material(Strict):
    """A material that operations can name."""

    material_id: str
    label: str | None = None
    render_class: str | None = None
    color_hint: str | None = None
    tags: list[str] = []


class Anchor(Strict):
    """A point to which something can be attached."""

    anchor_id: str
    position: Vector
    tags: list[str] = []


class CompileHints(Strict):
    """Hints for a renderer. They change no cell."""

    preferred_runtime: Literal["primitive_parts", "merged_mesh", "instanced_voxels"] | None = None
    preserve_edit_regions: bool | None = None
    preview_camera: dict[str, Any] | None = None
    collision_detail: Literal["coarse", "medium", "full"] | None = None


class Bounds(Strict):
    """A box, by two corners."""

    min: Vector
    max: Vector


class Region(Strict):
    """The filled cells that meet every condition that is given."""

    by_bounds: Bounds | None = None
    by_tags: list[str] | None = None
    by_material_ids: list[str] | None = None


class Shape(Strict):
    """What the three operations that add a shape have."""

    op_id: str
    material_id: str
    tags: list[str] = Field(default=[], max_length=32)
    mode: Blend | None = None


class AddBox(Shape):
    """A box around `position`."""

    kind: Literal["add_box"]
    position: Vector
    size: Vector


class AddSphere(Shape):
    """A sphere."""

    kind: Literal["add_sphere"]
    center: Vector
    radius: _Radius


class AddLine(Shape):
    """All within `radius` of a segment."""

    kind: Literal["add_line"]
    start: Vector = Field(alias="from")
    to: Vector
    radius: _Radius
    shape: Literal["rounded", "square"] | None = None


class Paint(Strict):
    """Gives a region another material."""

    op_id: str
    kind: Literal["paint_region"]
    target: Region
    material_id: str


class Turn(Strict):
    """Quarter turns by the right-hand rule, about `center` or else the region's middle."""

    axis: Axis
    turns: Annotated[int, Field(ge=-4, le=4), WHOLE]
    center: Vector | None = None


class Rotate(Strict):
    """Turns a region."""

    op_id: str
    kind: Literal["rotate_region"]
    target: Region
    rotate: Turn


class Linear(Strict):
    """`count` more, each a step further."""

    type: Literal["linear"]
    count: _Copies
    step: Vector


class Radial(Strict):
    """`count` more, which with the original stand evenly around an axis."""

    type: Literal["radial"]
    count: _Copies
    center: Vector
    axis: Axis


class Clone(Strict):
    """Repeats a region."""

    op_id: str
    kind: Literal["clone_region"]
    target: Region
    copies: Annotated[Linear | Radial, Field(discriminator="type")]
    mode: Blend | None = None


Operation = Annotated[
    AddBox | AddSphere | AddLine | Paint | Rotate | Clone, Field(discriminator="kind")
]


class VoxelBuilder(Build):
    """An object made by operations on cells, in order."""

    spec_version: Literal["0.1"] = "0.1"
    style_tags: list[str] = []
    grid: Grid
    placement: Placement
    materials: list[Material] = []
    anchors: list[Anchor] = []
    compile_hints: CompileHints | None = None
    operations: list[Operation] = Field(max_length=200)

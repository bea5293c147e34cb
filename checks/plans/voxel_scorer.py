"""The scorer of `voxel_builder`."""

from worldseal.checks.plans.builds import CONVENTIONS, BuildScorer
from worldseal.checks.plans.edit import word
from worldseal.checks.plans.picture import Voxels
from worldseal.checks.plans.scene import DEFAULT_OFFSET_M, ORIGIN, Point, beside, shifted
from worldseal.checks.plans.scorer import in_step, jaccard
from worldseal.checks.plans.voxel_compiler import compile_cells
from worldseal.checks.plans.voxel_model import VoxelBuilder


class VoxelScorer(BuildScorer[VoxelBuilder]):
    """A build on another grid is compared in metres, on the gold's."""

    model = VoxelBuilder
    gold_key = "gold_voxel_builder"
    conventions = CONVENTIONS + (
        "Coordinates are in cells, whose corners are at whole numbers; a cell is filled if its "
        "centre is in the shape. A box's position is its centre. Operations run in order, and a "
        "later one overwrites. A clone's count is that of the new copies; radial ones and the "
        "original stand evenly around the axis. A relative placement lies "
        f"{DEFAULT_OFFSET_M:g} m from its reference in the relation's direction, and an absolute "
        "one at the origin; its offset, in cells, is added."
    )

    def own_parts(self, plan: VoxelBuilder) -> dict[str, float]:
        both = (self.gold, plan)
        used = ([getattr(step, "material_id", "") for step in one.operations] for one in both)
        return {
            "material_set_match": jaccard(*([m.material_id for m in o.materials] for o in both)),
            "op_kind_match": in_step(*([step.kind for step in one.operations] for one in both)),
            "op_material_match": in_step(*used),
            "op_count_match": float(len(self.gold.operations) == len(plan.operations)),
            "grid_match": float(self.gold.grid == plan.grid),
        }

    def empty(self) -> VoxelBuilder:
        return self.gold.model_copy(update={"operations": []})

    def compile(self, plan: VoxelBuilder) -> Voxels:
        return compile_cells(plan.operations, plan.grid.unit_meters / self.gold.grid.unit_meters)

    def places(self, plan: VoxelBuilder) -> list[Point]:
        stated, base = plan.placement, ORIGIN
        if stated.mode == "relative":
            base = beside(self.scene.position(stated.reference_object), stated.relation, None)
        return [shifted(base, stated.offset, plan.grid.unit_meters)]

    def colours(self, plan: VoxelBuilder) -> dict[str, str]:
        return {word(one.material_id): one.color_hint or "" for one in plan.materials}

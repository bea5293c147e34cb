"""The described scene that a plan edits, and what its directions mean."""

from collections import Counter
from typing import Literal

from pydantic import field_validator

from worldseal.sandbox.strict import Strict, Vector

Point = tuple[float, ...]
Relation = Literal["left_of", "right_of", "behind", "in_front_of", "around"]
Mode = Literal["absolute", "relative"]
ActionType = Literal[
    "add_object",
    "remove_object",
    "move_object",
    "rotate_object",
    "scale_object",
    "set_material",
    "set_color",
    "duplicate_object",
    "group_objects",
    "ungroup_objects",
    "replace_object",
    "set_relation",
    "clear_area",
    "spawn_layout",
    "annotate_constraint",
]

ORIGIN: Point = (0, 0, 0)
DEFAULT_OFFSET_M = 2.0
WAYS: dict[Relation | None, Point] = {
    "left_of": (-1, 0, 0),
    "right_of": (1, 0, 0),
    "behind": (0, 0, -1),
    "in_front_of": (0, 0, 1),
    "around": (1, 0, 0),
    None: ORIGIN,
}


class Unworkable(Exception):
    """A valid plan cannot be carried out."""


class SceneObject(Strict):
    """An object is a point: the middle of its base."""

    id: str
    category: str
    position: Vector
    tags: list[str] = []


class Catalog(Strict):
    """What a plan may add, and do."""

    categories: list[str]
    action_types: list[ActionType]


class PlanScene(Strict):
    """A scene file."""

    scene_id: str
    objects: list[SceneObject]
    allowed_catalog: Catalog

    @field_validator("objects")
    @classmethod
    def _check_ids(cls, objects: list[SceneObject]) -> list[SceneObject]:
        if max(Counter(one.id for one in objects).values(), default=1) > 1:
            raise ValueError("objects that each have an id of their own")
        return objects

    def position(self, name: str | None) -> Point:
        """Where an object is. Raises Unworkable if there is none of that id."""
        for one in self.objects:
            if one.id == name:
                return tuple(one.position)
        raise Unworkable(f"the scene has no object {name}" if name else "no reference is named")


def shifted(point: Point, step: Point | list[float], times: float = 1) -> Point:
    """A point, moved by a step so many times."""
    return tuple(part + times * more for part, more in zip(point, step, strict=True))


def beside(point: Point, relation: Relation | None, offset_m: float | None) -> Point:
    """The place that lies in this relation to a point."""
    return shifted(point, WAYS[relation], DEFAULT_OFFSET_M if offset_m is None else offset_m)


def spelled(point: Point) -> str:
    """A point as it is written in JSON."""
    return f"[{', '.join(f'{round(part, 2) + 0:g}' for part in point)}]"

"""Applying actions to a scene. Their order does not matter, except between two that set one thing.

They take effect by kind, and a relative place is measured from where its reference ends up.
"""

import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from worldseal.checks.plans.response import Action, Attributes, Position, Transform
from worldseal.checks.plans.scene import (
    DEFAULT_OFFSET_M,
    ORIGIN,
    PlanScene,
    Point,
    Unworkable,
    beside,
    shifted,
)

MAX_NEW_OBJECTS = 200
MAX_NAME_CHARS = 1000
SPACING_M = 1.5

_RINGS = ("ring", "circle", "circular", "radial", "around")


@dataclass(frozen=True)
class Spot:
    """Place number `index` of `count` in a layout."""

    position: Position
    layout: str = ""
    index: int = 0
    count: int = 1


@dataclass
class Thing:
    """An object of the edited scene. `traits` are what actions have set, in comparable form."""

    id: str
    category: str
    position: Point
    new: bool = False
    traits: dict[str, object] = field(default_factory=dict)
    spots: list[Spot] = field(default_factory=list)


def apply(scene: PlanScene, actions: Sequence[Action]) -> dict[str, Thing]:
    """The objects that are left, by id. Raises Unworkable, naming the action at fault."""
    return _Edit(scene).run(actions)


def word(text: str) -> str:
    """A name without the differences of case and spacing that mean nothing."""
    return "_".join(text.casefold().replace("-", " ").split())


def _need(value: object, what: str) -> None:
    if not value:
        raise Unworkable(f"it needs {what}")


class _Edit:
    def __init__(self, scene: PlanScene) -> None:
        self._scene = scene
        self._things = {
            one.id: Thing(one.id, word(one.category), tuple(one.position)) for one in scene.objects
        }
        self._made = 0
        self._removed: set[str] = set()
        self._settled: set[str] = set()

    def run(self, actions: Sequence[Action]) -> dict[str, Thing]:
        stages: dict[str, Callable[[Action], object]] = {
            "add_object": self._add,
            "spawn_layout": self._add,
            "duplicate_object": self._duplicate,
            "replace_object": self._replace,
            "set_color": self._change,
            "set_material": self._change,
            "rotate_object": self._change,
            "scale_object": self._change,
            "move_object": self._change,
            "set_relation": self._change,
            "ungroup_objects": self._ungroup,
            "group_objects": self._group,
            "annotate_constraint": self._annotate,
            "remove_object": lambda action: self._removed.add(self._find(action.target).id),
            "clear_area": self._clear,
        }
        order = list(stages)
        numbered = sorted(enumerate(actions), key=lambda item: order.index(item[1].action_type))
        for number, action in numbered:
            try:
                stages[action.action_type](action)
            except Unworkable as error:
                raise Unworkable(f"/actions/{number} ({action.action_type}): {error}") from error
        for thing in self._things.values():
            self._settle(thing)
        return {name: thing for name, thing in self._things.items() if name not in self._removed}

    def _find(self, name: str | None) -> Thing:
        if name not in self._things:
            raise Unworkable(f"the scene has no object {name}" if name else "no object is named")
        return self._things[name]

    def _add(self, action: Action) -> None:
        if action.object_spec is None:
            raise Unworkable("it needs an object_spec")
        # A target that is not yet there names the new object, so that other actions can use it.
        name = None if action.target in self._things else action.target
        self._make(Thing("", "", ORIGIN), action, name)

    def _duplicate(self, action: Action) -> None:
        self._make(self._find(action.target), action, None)

    def _make(self, model: Thing, action: Action, name: str | None) -> None:
        attributes = action.attributes or Attributes()
        count = 1 if attributes.count is None else attributes.count
        self._made += count
        if count < 1 or self._made > MAX_NEW_OBJECTS:
            raise Unworkable(f"a plan may add from 1 to {MAX_NEW_OBJECTS} objects")
        place = action.position or Position(mode="absolute", absolute=list(model.position))
        place = _complete(place, action)
        for index in range(count):
            thing = replace(model, new=True, traits=dict(model.traits))
            thing.spots = [Spot(place, attributes.layout or "", index, count)]
            _dress(thing, action)
            names = (f"new {thing.category} {number}" for number in itertools.count(1))
            free = next(one for one in names if one not in self._things)
            thing.id = name if name and not index else free
            self._things[thing.id] = thing

    def _replace(self, action: Action) -> None:
        """The same as removing an object and adding one in its place, which takes over its id."""
        _need(action.object_spec, "an object_spec")
        old = self._things.pop(self._find(action.target).id)
        self._make(Thing("", "", old.position), action, old.id)

    def _change(self, action: Action) -> None:
        thing = self._find(action.target)
        transform, attributes = action.transform or Transform(), action.attributes or Attributes()
        needed = {
            "set_color": (attributes.color, "attributes.color"),
            "set_material": (attributes.material, "attributes.material"),
            "rotate_object": (transform.rotation, "transform.rotation"),
            "scale_object": (transform.scale, "transform.scale"),
        }
        _need(*needed.get(action.action_type, (transform.position, "transform.position")))
        # Only a move moves: a place that another action merely repeats is not an order.
        if transform.position and action.action_type not in needed:
            thing.spots.append(Spot(_complete(transform.position, action)))
        _dress(thing, action.model_copy(update={"object_spec": None}))

    def _members(self, action: Action) -> list[Thing]:
        """Those named in `references`, and the target unless it is only a name for the group."""
        target = [action.target] if action.target in self._things else []
        return [self._find(name) for name in dict.fromkeys([*target, *action.references])]

    def _group(self, action: Action) -> None:
        members = self._members(action)
        _need(members[1:], "two objects or more")
        label = ", ".join(sorted(f"a new {m.category}" if m.new else m.id for m in members))
        for member in members:
            member.traits["group"] = label

    def _ungroup(self, action: Action) -> None:
        members = self._members(action)
        _need(members, "an object")
        for member in members:
            member.traits["group"] = "dissolved"

    def _annotate(self, action: Action) -> None:
        stated = action.constraints.model_dump(exclude_none=True) if action.constraints else {}
        _need(stated, "constraints")
        self._find(action.target).traits |= {key: True for key, held in stated.items() if held}

    def _clear(self, action: Action) -> None:
        """Removes the scene's own objects within a radius of a point, or of an object."""
        place = action.position or Position(mode="relative")
        around = None if place.mode == "absolute" else place.reference_object or action.target
        centre = tuple(place.absolute or ()) if around is None else self._scene.position(around)
        _need(centre, "a centre")
        radius = DEFAULT_OFFSET_M if place.offset_meters is None else place.offset_meters
        self._removed |= {
            one.id
            for one in self._scene.objects
            if one.id != around
            and math.dist(one.position, centre) <= radius
            and not self._things[one.id].spots
        }

    def _settle(self, thing: Thing) -> Point:
        """Where a thing ends up. In a circle of references, each is taken where it began."""
        if thing.id in self._settled:
            return thing.position
        at = thing.position
        for spot in thing.spots:
            anchor = tuple(spot.position.absolute or ORIGIN)
            if spot.position.mode == "relative":
                other = self._find(spot.position.reference_object)
                if other is thing:
                    anchor = at
                elif self._leads_to(other, thing):
                    anchor = self._scene.position(other.id)
                else:
                    anchor = self._settle(other)
            at = _laid_out(anchor, spot)
        thing.position = at
        self._settled.add(thing.id)
        return at

    def _leads_to(self, start: Thing, goal: Thing) -> bool:
        seen, queue = {start.id}, [start]
        for thing in queue:
            for spot in thing.spots:
                name = spot.position.reference_object if spot.position.mode == "relative" else None
                if name in self._things and name not in seen:
                    seen.add(name)
                    queue.append(self._things[name])
        return goal.id in seen


def _complete(place: Position, action: Action) -> Position:
    """A place with all that it needs. A lone entry of `references` may stand for its reference."""
    if place.mode == "absolute":
        _need(place.absolute, "transform.position.absolute")
        return place
    _need(place.relation, "transform.position.relation")
    lone = action.references[0] if len(action.references) == 1 else None
    _need(place.reference_object or lone, "transform.position.reference_object")
    return place.model_copy(update={"reference_object": place.reference_object or lone})


def _dress(thing: Thing, action: Action) -> None:
    stated = (
        action.attributes.model_dump(include={"color", "material"}) if action.attributes else {}
    )
    if action.object_spec:
        stated |= action.object_spec.model_dump()
    if any(len(value or "") > MAX_NAME_CHARS for value in stated.values()):  # each copy holds them
        raise Unworkable(f"a category or an attribute has at most {MAX_NAME_CHARS} characters")
    if "category" in stated:
        thing.category = word(stated.pop("category"))
    thing.traits |= {key: word(value) for key, value in stated.items() if value}
    transform = action.transform or Transform()
    for key, neutral in (("rotation", 0), ("scale", 1)):
        if (values := getattr(transform, key)) is None:
            continue
        tidy = [
            round(value % 360) % 360 if key == "rotation" else round(value, 2) for value in values
        ]
        thing.traits[key] = tidy
        if tidy == [neutral] * 3:
            del thing.traits[key]


def _laid_out(anchor: Point, spot: Spot) -> Point:
    place, index, count = spot.position, spot.index, spot.count
    relation = place.relation if place.mode == "relative" else None
    angle = math.tau * index / count
    outward = (math.cos(angle), 0, -math.sin(angle))
    if relation == "around":
        radius = DEFAULT_OFFSET_M if place.offset_meters is None else place.offset_meters
        return shifted(anchor, outward, radius)
    centre = beside(anchor, relation, place.offset_meters)
    if count > 1 and word(spot.layout) in _RINGS:
        return shifted(centre, outward, SPACING_M / (2 * math.sin(math.pi / count)))
    columns = math.ceil(math.sqrt(count)) if word(spot.layout) == "grid" else count
    row, column = divmod(index, columns)
    along, deep = column - (columns - 1) / 2, row - (math.ceil(count / columns) - 1) / 2
    step = (deep, 0, along) if relation in ("left_of", "right_of") else (along, 0, deep)
    return shifted(centre, step, SPACING_M)

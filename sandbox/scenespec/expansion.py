"""A valid spec as the runtime takes it: arrays expanded, and actions in order of their start."""

import itertools
import math
from typing import Any

from blake3 import blake3

from worldseal.sandbox.scenespec.model import Array, Grid, Line, Material, Ring, SceneSpec

_PLAIN = Material(id="plain", color="#b0b0b0", emissive_intensity=0)


def expand(spec: SceneSpec) -> dict[str, Any]:
    """The `Script` of `runtime/types.d.ts`."""
    materials = {None: _PLAIN} | {material.id: material for material in spec.materials}
    objects: list[dict[str, Any]] = []
    members: dict[str, list[str]] = {}
    for declared in spec.objects:
        shared = declared.model_dump(exclude={"array"})
        shared["material"] = materials[declared.material].model_dump()
        if declared.array is None:
            objects.append({**shared, "place": [0, 0, 0]})
            continue
        places = _places(declared.array)
        members[declared.id] = [f"{declared.id}-{index}" for index in range(len(places))]
        for name, place in zip(members[declared.id], places, strict=True):
            objects.append({**shared, "id": name, "place": [round(part, 9) for part in place]})

    actions, phases, start = [], [], 0.0
    for phase in spec.timeline:
        phases.append({"id": phase.id, "start": start, "duration": phase.duration})
        for action in phase.actions:
            targets = [copy for name in action.targets for copy in members.get(name, [name])]
            begins = round(start + action.offset, 9)
            actions.append({**action.model_dump(), "targets": targets, "start": begins})
        start = round(start + phase.duration, 9)
    return {
        **spec.model_dump(include={"background", "camera", "lights"}),
        "objects": objects,
        "phases": phases,
        "actions": sorted(actions, key=lambda action: action["start"]),
        "duration": start,
    }


def _places(array: Array) -> list[list[float]]:
    if isinstance(array, Line):
        return [[index * step for step in array.step] for index in range(array.count)]
    if isinstance(array, Grid):
        cells = itertools.product(*(range(count) for count in reversed(array.counts)))
        return [
            [i * step for i, step in zip(cell[::-1], array.step, strict=True)] for cell in cells
        ]
    if isinstance(array, Ring):
        angles = (math.tau * index / array.count for index in range(array.count))
        return [[array.radius * math.cos(a), 0, -array.radius * math.sin(a)] for a in angles]
    return [
        [size * (chance(array.seed, index, axis) - 0.5) for axis, size in enumerate(array.size)]
        for index in range(array.count)
    ]


def chance(*key: object) -> float:
    """A number from 0 up to 1 that the key fixes, on every machine and in every release."""
    return int.from_bytes(blake3("/".join(map(str, key)).encode()).digest(6)) / 2**48

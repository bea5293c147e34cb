"""Helpers that the generators share, for writing a spec and building a task from checks."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from worldseal.checks import Check
from worldseal.checks.motion import (
    Holds,
    MotionCheck,
    NoStandIn,
    Part,
    Parts,
    Rests,
    State,
    Timeline,
    Visible,
)
from worldseal.packs.generators import Draw, Drawn, Miss
from worldseal.packs.model import CheckUse

Json = dict[str, Any]
Numbers = Sequence[float]

DURATION_S = 6
GREY = "#59616e"

_PALETTE = ("#e5484d", "#f5a623", "#f2e14c", "#46b860", "#2fc4c9", "#3e82f0", "#a463e8", "#f07ab8")
_DAYLIGHT: tuple[Json, ...] = (
    {"id": "fill", "type": "ambient", "intensity": 0.9},
    {"id": "key", "type": "directional", "intensity": 2.2, "position": [4, 9, 7]},
)


def colours(draw: Draw) -> list[str]:
    """Eight clearly different colours, in some order."""
    return draw.shuffled(_PALETTE)


def cube(side: float) -> tuple[float, float, float]:
    """The size of a cube, or of a sphere that is this wide."""
    return (side, side, side)


def box(*size: float) -> Json:
    """A box's geometry."""
    return {"type": "box", "size": size}


def sphere(radius: float) -> Json:
    """A sphere's geometry."""
    return {"type": "sphere", "radius": radius}


def line(count: int, *step: float) -> Json:
    """An array along a line."""
    return {"type": "line", "count": count, "step": step}


def body(name: str, geometry: Json, surface: str | Json, at: Numbers, **rest: Any) -> Json:
    """An object. `surface` is a colour or a material's fields; `spec` makes a material of it."""
    surface = {"color": surface} if isinstance(surface, str) else surface
    return {
        **pivot(name, at),
        "geometry": geometry,
        "material": surface,
        "cast_shadow": True,
    } | rest


def pivot(name: str, at: Numbers = (0, 0, 0), **rest: Any) -> Json:
    """An object with no geometry."""
    return {"id": name, "position": at, "cast_shadow": False, **rest}


def floor(width: float = 12, depth: float = 6) -> tuple[Part, Json]:
    """A grey slab whose top is at y = 0: as a task asks for it, and as an object."""
    part = Part(id="floor", type="box", size=(width, 0.2, depth), color=GREY)
    return part, body("floor", box(width, 0.2, depth), GREY, (0, -0.1, 0), cast_shadow=False)


def grounded() -> Holds:
    """The requirement that the floor is where `floor` puts it."""
    return Holds(states=(State(ids=("floor",), of="position", equals=(0, -0.1, 0)),))


def act(kind: str, targets: str | Sequence[str], span: float, **rest: Any) -> Json:
    """An action."""
    targets = [targets] if isinstance(targets, str) else targets
    return {"type": kind, "targets": targets, "span": span, **rest}


def halves(*actions: Json) -> list[tuple[float, list[Json]]]:
    """Two equal phases, each of which does all of these actions."""
    return [(DURATION_S / 2, list(actions))] * 2


def spec(
    objects: Sequence[Json],
    phases: Sequence[tuple[float, Sequence[Json]]],
    eye: Numbers,
    target: Numbers = (0, 0, 0),
    lights: Sequence[Json] = _DAYLIGHT,
) -> Json:
    """A whole spec, with a material for each object that has a surface."""
    visible = [obj for obj in objects if "material" in obj]
    return {
        "scenespec": 1,
        "background": "#10141c",
        "camera": {"position": eye, "target": target},
        "lights": lights,
        "materials": [
            {"id": obj["id"], "emissive_intensity": 0, **obj["material"]} for obj in visible
        ],
        "objects": [{**obj, "material": obj["id"]} if obj in visible else obj for obj in objects],
        "timeline": [
            {"id": f"phase-{number}", "duration": duration, "actions": actions}
            for number, (duration, actions) in enumerate(phases, 1)
        ],
    }


def task(
    story: str,
    parts: Sequence[Part],
    checks: Mapping[str, MotionCheck | tuple[Check, str]],
    *,
    at_rest: Sequence[str],
    solution: Json,
    alternative: Json,
    misses: Sequence[tuple[str, str, Json]],
    phases_s: tuple[float, ...] | None = None,
) -> Drawn:
    """A task whose prompt is its story and then the statement of every check.

    A check with no `statement` method is given as a pair with its sentence. A near miss is a name,
    the id of the check that must reject it, and a spec.
    """
    bodies = tuple(name for part in parts if not part.is_light for name in part.ids)
    every: dict[str, MotionCheck | tuple[Check, str]] = {
        "timeline": Timeline(duration_s=DURATION_S, phases_s=phases_s),
        "parts": Parts(parts=tuple(parts)),
        **checks,
        "rests": Rests(ids=tuple(at_rest)),
        "visible": Visible(ids=bodies),
        "no-stand-in": NoStandIn(ids=bodies),
    }
    uses, lines = [], []
    for name, given in every.items():
        check, sentence = given if isinstance(given, tuple) else (given, given.statement())
        if name == "rests":
            uses.append(CheckUse.of(name, check, "intent"))
        else:
            uses.append(CheckUse.of(name, check, "integrity" if name == "no-stand-in" else None))
        lines.append(f"- {name}: {sentence}")
    return Drawn(
        values={"story": story, "requirements": "\n".join(lines)},
        checks=tuple(uses),
        solution=_to_json(solution),
        alternative=_to_json(alternative),
        misses=tuple(Miss(name, fails, _to_json(miss)) for name, fails, miss in misses),
    )


def _to_json(document: Json) -> str:
    """JSON with a line for each light, material, object and phase, and no stray digits."""
    tidy = json.loads(json.dumps(document), parse_float=lambda digits: round(float(digits), 6) + 0)
    lines = []
    for key, value in tidy.items():
        if value and isinstance(value, list):
            items = ",\n".join(f"    {json.dumps(item)}" for item in value)
            lines.append(f'  "{key}": [\n{items}\n  ]')
        else:
            lines.append(f'  "{key}": {json.dumps(value)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"

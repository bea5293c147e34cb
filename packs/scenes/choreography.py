"""A choreography of four phases: a ring gathers, circles, changes its look and rises."""

import itertools
import math

from worldseal.checks.motion import Gradual, Holds, Orbits, Part, State
from worldseal.checks.motion.base import Point
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, sphere


def generate(draw: Draw) -> Drawn:
    """The count, radii, colours, the circling, and the phases' lengths are drawn."""
    tints = kit.colours(draw)
    count, turns = draw.pick((4, 5, 6)), draw.pick((-1, 1)) * draw.pick((0.25, 0.5, 0.75))
    wide, close = draw.between(3.5, 4, 0.25), draw.between(1.75, 2.25, 0.25)
    rise, growth = draw.between(1, 2, 0.25), draw.pick((1.5, 2.0))
    spans = tuple(draw.shuffled((1.0, 1.5, 1.5, 2.0)))
    gathered, circled, changed, _ = itertools.accumulate(spans)
    dancers = Part(
        id="dancer", type="sphere", count=count, size=kit.cube(0.5), color=tints[0], rigid=False
    )
    everyone = dancers.ids
    core = body("core", {"type": "cone", "radius": 0.6, "height": 1.5}, tints[2], (0, 0, 0))

    def place(number: int, radius: float, turned: float = 0, y: float = 0) -> Point:
        angle = math.tau * (number / count + turned)
        return (round(radius * math.cos(angle), 3), y, round(-radius * math.sin(angle), 3))

    look = [act("color", everyone, spans[2], to=tints[1])]
    look.append(act("scale", everyone, spans[2], to=kit.cube(growth)))
    fade = act("opacity", everyone, spans[3], to=0.6)

    def on_a_ring(circle: float = turns, change: list[Json] = look, *more: Json) -> Json:
        ring = {"type": "ring", "count": count, "radius": wide}
        objects = [
            core,
            kit.pivot("troupe"),
            body("dancer", sphere(0.25), tints[0], (0, 0, 0), array=ring, parent="troupe"),
        ]
        actions = [
            [act("move", n, spans[0], to=place(i, close - wide)) for i, n in enumerate(everyone)],
            [act("rotate", "troupe", spans[1], by=(0, 360 * circle, 0))],
            change,
            [act("move", "troupe", spans[3], to=(0, rise, 0)), fade, *more],
        ]
        return kit.spec(objects, list(zip(spans, actions, strict=True)), (0, 7, 8), (0, 0.5, 0))

    def singly(lengths: tuple[float, ...]) -> Json:
        solo = [body(n, sphere(0.25), tints[0], place(i, wide)) for i, n in enumerate(everyone)]
        gather, lift = (
            [
                act("move", name, span, to=place(i, close, *where), easing="easeInOutQuad")
                for i, name in enumerate(everyone)
            ]
            for span, where in ((spans[0], ()), (spans[3], (turns, rise)))
        )
        actions = [gather, [act("orbit", everyone, spans[1], degrees=360 * turns)], look]
        phases = zip(lengths, [*actions, [*lift, fade], []], strict=False)
        return kit.spec([core, *solo], list(phases), (3, 7, 7.5), (0, 0.5, 0))

    stops = (
        (0, 0, (wide,)),
        (gathered, gathered, (close,)),
        (circled, changed, (close, turns)),
        (6, None, (close, turns, rise)),
    )
    places = [State(ids=("core",), of="position", equals=(0, 0, 0))] + [
        State(ids=(name,), of="position", equals=place(i, *where), from_s=from_s, to_s=to_s)
        for from_s, to_s, where in stops
        for i, name in enumerate(everyone)
    ]
    looks = (
        State(ids=everyone, of="color", equals=tints[0], to_s=circled),
        State(ids=everyone, of="color", equals=tints[1], from_s=changed),
        State(ids=everyone, of="size", equals=kit.cube(0.5), to_s=circled),
        State(ids=everyone, of="size", equals=kit.cube(0.5 * growth), from_s=changed),
        State(ids=everyone, of="opacity", equals=1, to_s=changed),
        State(ids=everyone, of="opacity", equals=0.6, from_s=6),
    )
    circling = Orbits(
        ids=everyone, around="core", radius_m=close, turns=turns, from_s=gathered, to_s=circled
    )
    nod = act("rotate", "core", spans[3], by=(0, 0, 10))
    return kit.task(
        f"{count} dancers stand in a ring of radius {wide:g} m around a cone. In four phases they "
        f"gather to a radius of {close:g} m; circle the cone; stand while they change colour and "
        f"grow; and rise by {rise:g} m as they fade.",
        [Part(id="core", type="cone", size=(1.2, 1.5, 1.2), color=tints[2]), dancers],
        {
            "places": Holds(states=tuple(places)),
            "circling": circling,
            "looks": Holds(states=looks),
            "gradual": Gradual(ids=everyone, max_per_s=15),
        },
        at_rest=["core"],
        solution=on_a_ring(),
        alternative=singly(spans),
        misses=[
            ("circles-the-other-way", "circling", on_a_ring(turns - math.copysign(1, turns))),
            ("never-grows", "looks", on_a_ring(turns, look[:1])),
            ("cone-joins-in", "rests", on_a_ring(turns, look, nod)),
            ("a-fifth-phase", "timeline", singly((*spans, 0.005))),
        ],
        phases_s=spans,
    )

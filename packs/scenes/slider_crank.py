"""A linkage: a crank drives a piston through a connecting rod."""

import math

from worldseal.checks.motion import Holds, Link, Orbits, Part, Slides, State, Turns
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, box

_PLANE_Z = 0.4


def generate(draw: Draw) -> Drawn:
    """The throw, the rod's length, and the crank's speed and direction are drawn."""
    tints = kit.colours(draw)
    throw, reach = draw.between(0.9, 1.2, 0.05), draw.between(3, 3.6, 0.1)
    turns = draw.pick((-1, 1)) * draw.pick((2, 4))
    hub, across, slant = (-2.0, 0.0, 0.0), round(2 * throw + 0.6, 2), throw / reach
    disc = {"type": "cylinder", "radius": across / 2, "height": 0.2}
    machine = [
        body("rail", box(3.8, 0.3, 0.1), kit.GREY, (1.5, 0, 0.05)),
        kit.pivot("shaft", hub),
        body("wheel", disc, tints[0], (0, 0, 0), rotation=(90, 0, 0), parent="shaft"),
        body("pin", kit.sphere(0.2), tints[1], (throw, 0, _PLANE_Z), parent="shaft"),
    ]
    spin = act("rotate", "shaft", 3, by=(0, 0, 180 * turns))

    def build(arm: Json, piston_x: float, *actions: Json, length: float = reach) -> Json:
        rod = body("rod", box(length, 0.16, 0.16), tints[2], (length / 2, 0, 0), parent="arm")
        piston = body("piston", box(0.8, 0.6, 0.6), tints[3], (hub[0] + piston_x, 0, _PLANE_Z))
        objects = [*machine, arm, rod, piston]
        return kit.spec(objects, kit.halves(spin, *actions), (0, 1.5, 7.5))

    def aimed(share: float = 1, length: float = reach, sag: float = 0) -> Json:
        """The piston follows its computed path, corrected by this share of the rod's tilt."""
        angles = (math.pi * turns * step / 96 for step in range(97))
        xs = (
            throw * math.cos(a) + math.sqrt(reach**2 - share * (throw * math.sin(a)) ** 2)
            for a in angles
        )
        path = act("follow", "piston", 3, points=[(hub[0] + x, sag, _PLANE_Z) for x in xs])
        return build(kit.pivot("arm", parent="pin", aim="piston"), 0, path, length=length)

    def harmonic(target: str, quantity: str, multiple: int, *amplitude: float) -> Json:
        cycles = multiple * abs(turns) / 2
        return act("wave", target, 3, property=quantity, amplitude=amplitude, cycles=cycles)

    # The first terms of the Fourier series of the piston's travel and of the rod's slant.
    dip = reach * (slant**2 / 4 + slant**4 / 16)
    middle = (hub[0] + reach * (1 - slant**2 / 4 - 3 * slant**4 / 64), 0, _PLANE_Z)
    degrees = math.copysign(180 / math.pi, turns)
    series = build(
        kit.pivot("arm", parent="pin"),
        0,
        act("follow", "piston", 3, points=[middle, middle]),
        harmonic("piston", "position", 1, throw, 0, 0) | {"phase": 90},
        harmonic("piston", "position", 2, dip, 0, 0) | {"phase": 90},
        act("rotate", "arm", 3, by=(0, 0, -180 * turns)),
        harmonic("arm", "rotation", 1, 0, 0, -degrees * (slant + slant**3 / 8)),
        harmonic("arm", "rotation", 3, 0, 0, degrees * slant**3 / 24),
    )
    places = (
        State(ids=("wheel",), of="position", equals=hub),
        State(ids=("rail",), of="position", equals=(1.5, 0, 0.05)),
    )
    crank = Orbits(
        ids=("pin",), around="wheel", axis="z", radius_m=throw, turns=turns, along_m=_PLANE_Z
    )
    return kit.task(
        "A slider-crank: a wheel carries a pin, and a rod joins that pin to a piston, which "
        "slides to and fro along a rail.",
        [
            Part(id="rail", type="box", size=(3.8, 0.3, 0.1), color=kit.GREY),
            Part(id="wheel", type="cylinder", size=(across, across, 0.2), color=tints[0]),
            Part(id="pin", type="sphere", size=kit.cube(0.4), color=tints[1]),
            Part(id="rod", type="box", color=tints[2]),
            Part(id="piston", type="box", size=(0.8, 0.6, 0.6), color=tints[3]),
        ],
        {
            "places": Holds(states=places),
            "turns": Turns(id="wheel", axis="z", turns=turns),
            "crank": crank,
            "link": Link(id="rod", pins=("pin", "piston"), length_m=reach),
            "slides": Slides(id="piston", origin=(hub[0], 0, _PLANE_Z), way="+x"),
        },
        at_rest=["rail"],
        solution=aimed(),
        alternative=series,
        misses=[
            ("piston-in-a-pure-sine", "link", aimed(share=0)),
            ("rod-too-long", "link", aimed(length=reach + 0.06)),
            ("piston-off-the-rail", "slides", aimed(sag=0.05)),
        ],
    )

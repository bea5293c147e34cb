"""A gear train: each wheel turns the next, the other way and at their ratio."""

import math
from collections.abc import Sequence

from worldseal.checks.motion import GearRatio, Holds, Part, State, Turns
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body

_RADIUS_PER_TOOTH = 0.05


def generate(draw: Draw) -> Drawn:
    """The number of gears, their teeth, and the driver's speed and direction are drawn."""
    tints = kit.colours(draw)
    teeth = draw.shuffled(range(12, 30, 2))[: draw.pick((3, 4))]
    turns = draw.pick((-1, 1)) * draw.pick((1, 1.5, 2))
    names = [f"gear-{number}" for number in range(len(teeth))]
    radii = [round(count * _RADIUS_PER_TOOTH, 3) for count in teeth]
    rates = [turns * (-1) ** number * teeth[0] / count for number, count in enumerate(teeth)]
    first = (-3.0, 0.0, 0.0)
    plate = body("plate", kit.box(12, 6, 0.2), kit.GREY, (0, 0, -0.5), cast_shadow=False)

    def build(
        speeds: Sequence[float], bend: float = 0, slack: float = 0, axles: bool = False
    ) -> Json:
        """The train zigzags by `bend` radians. With axles, the axles turn the gears."""
        objects, spins = [plate], []
        x, y, _ = first
        for number, name in enumerate(names):
            if number:
                reach = radii[number - 1] + radii[number] + slack
                x += reach * math.cos(bend)
                y += reach * math.sin(bend) * (-1) ** number
            shape = {"type": "gear", "radius": radii[number], "teeth": teeth[number]}
            gear = body(name, shape | {"thickness": 0.3}, tints[number], (x, y, 0))
            gear["rotation"] = (0, 0, number % 2 * 180 / teeth[number])  # a gap meets a tooth
            if axles:
                objects.append(kit.pivot(f"axle-{number}", (x, y, 0)))
                gear |= {"parent": f"axle-{number}", "position": (0, 0, 0)}
            objects.append(gear)
            turned = gear.get("parent", name)
            spins.append(act("rotate", turned, 3, by=(0, 0, 180 * speeds[number])))
        return kit.spec(objects, kit.halves(*spins), (0.5, 1.5, 9), (0.3, 0, 0))

    upside_down = [turns * (-1) ** number * count / teeth[0] for number, count in enumerate(teeth)]
    places = (
        State(ids=(names[0],), of="position", equals=first),
        State(ids=("plate",), of="position", equals=(0, 0, -0.5)),
    )
    return kit.task(
        f"{len(teeth)} gears mesh in a train in front of a plate, and the first drives the rest. "
        "A gear's size is that of its pitch circle.",
        [
            Part(id="plate", type="box", size=(12, 6, 0.2), color=kit.GREY),
            *(
                Part(id=name, type="gear", teeth=count, size=(2 * r, 2 * r, 0.3), color=tint)
                for name, count, r, tint in zip(names, teeth, radii, tints, strict=False)
            ),
        ],
        {
            "places": Holds(states=places),
            "drives": Turns(id=names[0], axis="z", turns=turns),
            "gear-ratio": GearRatio(ids=tuple(names)),
        },
        at_rest=["plate"],
        solution=build(rates),
        alternative=build(rates, bend=0.4, axles=True),
        misses=[
            ("all-one-way", "gear-ratio", build([math.copysign(rate, turns) for rate in rates])),
            ("ratio-upside-down", "gear-ratio", build(upside_down)),
            ("out-of-mesh", "gear-ratio", build(rates, slack=0.05)),
            ("driver-too-fast", "drives", build([1.02 * rate for rate in rates])),
        ],
    )

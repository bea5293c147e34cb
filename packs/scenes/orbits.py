"""Nested orbits: a moon around a planet around a sun."""

import math

from worldseal.checks.motion import Holds, Orbits, Part, State
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, sphere


def generate(draw: Draw) -> Drawn:
    """The radii, the numbers of turns and their directions are drawn."""
    tints = kit.colours(draw)
    far, near = draw.between(3, 4, 0.25), draw.between(0.9, 1.3, 0.1)
    years, months = draw.pick((-1, 1)), draw.pick((-1, 1)) * draw.pick((3, 4, 5))
    glow = draw.between(0.6, 1, 0.1)
    sun = body("sun", sphere(0.9), {"color": tints[0], "emissive_intensity": glow}, (0, 0, 0))
    eye = (0, 10, 7)

    def orbiting(moon_turns: float = months, parent: str = "planet", radius: float = far) -> Json:
        objects = [
            sun,
            body("planet", sphere(0.45), tints[1], (radius, 0, 0)),
            body("moon", sphere(0.25), tints[2], (near, 0, 0), parent=parent),
        ]
        year = act("orbit", "planet", 3, degrees=180 * years)
        month = act("orbit", "moon", 3, degrees=180 * moon_turns)
        return kit.spec(objects, kit.halves(year, month), eye)

    def on_arms(moon_turns: float) -> Json:
        """The moon's pivot is a child of the planet's, so their rotations add up."""
        objects = [
            sun,
            kit.pivot("long-arm"),
            kit.pivot("short-arm", (0, 0, far), parent="long-arm"),
            body("planet", sphere(0.45), tints[1], (0, 0, far), parent="long-arm"),
            body("moon", sphere(0.25), tints[2], (0, 0, -near), parent="short-arm"),
        ]
        year = act("rotate", "long-arm", 3, by=(0, 180 * years, 0))
        month = act("rotate", "short-arm", 3, by=(0, 180 * moon_turns, 0))
        return kit.spec(objects, kit.halves(year, month), eye)

    # An extra turn every 0.05 s would go unseen if the samples were evenly spaced.
    aliased = orbiting(months + math.copysign(20 * kit.DURATION_S, months))
    shine = (
        State(ids=("sun",), of="position", equals=(0, 0, 0)),
        State(ids=("sun",), of="intensity", equals=glow),
    )
    return kit.task(
        "A planet goes round a glowing sun, and a moon goes round the planet.",
        [
            Part(id="sun", type="sphere", size=kit.cube(1.8), color=tints[0]),
            Part(id="planet", type="sphere", size=kit.cube(0.9), color=tints[1]),
            Part(id="moon", type="sphere", size=kit.cube(0.5), color=tints[2]),
        ],
        {
            "sun": Holds(states=shine),
            "year": Orbits(ids=("planet",), around="sun", radius_m=far, turns=years),
            "month": Orbits(ids=("moon",), around="planet", radius_m=near, turns=months),
        },
        at_rest=["sun"],
        solution=orbiting(),
        alternative=on_arms(months - years),
        misses=[
            ("turns-add-up", "month", on_arms(months)),
            ("moon-round-the-sun", "month", orbiting(parent="sun")),
            ("right-only-when-sampled", "month", aliased),
            ("orbit-too-wide", "year", orbiting(radius=far + 0.06)),
            (
                "looks-away",
                "not-blank",
                orbiting() | {"camera": {"position": eye, "target": (0, 20, 14)}},
            ),
        ],
    )

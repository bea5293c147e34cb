"""Static relations: things on and beside one another, under a vane that spins."""

from worldseal.checks.motion import Part, Relation, Relations, Turns
from worldseal.checks.motion.layout import Side
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, box, sphere


def generate(draw: Draw) -> Drawn:
    """The sizes, gaps, sides and colours are drawn."""
    tints = kit.colours(draw)
    side, radius = draw.between(1, 1.6, 0.1), draw.between(0.3, 0.5, 0.05)
    cone_gap, can_gap, vane_gap = (draw.between(0.3, 1, 0.1) for _ in range(3))
    way, depth, turns = draw.pick((-1, 1)), draw.pick((-1, 1)), draw.pick((-1, 1))
    floor_part, floor = kit.floor(8, 7)
    cone_side: Side = "right of" if way > 0 else "left of"
    can_side: Side = "in front of" if depth > 0 else "behind"

    def build(*, lift: float = 0, sign: int = way, nested: bool = False, **changes: Json) -> Json:
        ball_y, cone_x = side + radius + lift, sign * (side / 2 + cone_gap + 0.5)
        vane_y = side + 2 * radius + vane_gap + 0.1
        # In the nested form the others are children of the crate, and the can is a scaled cylinder.
        drop, held = (side / 2, {"parent": "crate"}) if nested else (0, {})
        can = {"type": "cylinder", "radius": 1, "height": 1}
        can_at = (cone_x, 0.4 - drop, depth * (0.5 + can_gap + 0.4))
        objects = [
            floor,
            body("crate", box(*kit.cube(side)), tints[0], (0, side / 2, 0)),
            body("ball", sphere(radius), tints[1], (0, ball_y - drop, 0), **held),
            body(
                "cone",
                {"type": "cone", "radius": 0.5, "height": 1.4},
                tints[2],
                (cone_x, 0.7 - drop, 0),
                **held,
            ),
            body("can", can, tints[3], can_at, scale=(0.4, 0.8, 0.4), **held)
            if nested
            else body("can", {**can, "radius": 0.4, "height": 0.8}, tints[3], can_at),
            body("vane", box(1.6, 0.2, 0.3), tints[4], (0, vane_y - drop, 0), **held),
        ]
        spin = act("rotate", "vane", 3, by=(0, 180 * turns, 0)) | changes.get("spin", {})
        return kit.spec(objects, kit.halves(spin), (2 * way, 6, 8.5), (0, 1, 0))

    relations = (
        *(Relation(id=name, side="on", of="floor") for name in ("crate", "cone", "can")),
        Relation(id="ball", side="on", of="crate"),
        Relation(id="cone", side=cone_side, of="crate", gap_m=cone_gap),
        Relation(id="can", side=can_side, of="cone", gap_m=can_gap),
        Relation(id="vane", side="above", of="ball", gap_m=vane_gap),
    )
    return kit.task(
        "A still life stands on a floor: a ball on a crate, a cone and a can beside them, and a "
        "vane that spins in the air over the ball.",
        [
            floor_part,
            Part(id="crate", type="box", size=kit.cube(side), color=tints[0]),
            Part(id="ball", type="sphere", size=kit.cube(2 * radius), color=tints[1]),
            Part(id="cone", type="cone", size=(1, 1.4, 1), color=tints[2]),
            Part(id="can", type="cylinder", size=kit.cube(0.8), color=tints[3]),
            Part(id="vane", type="box", size=(1.6, 0.2, 0.3), color=tints[4]),
        ],
        {
            "relations": Relations(relations=relations),
            "turns": Turns(id="vane", axis="y", turns=turns),
        },
        at_rest=["floor", "crate", "ball", "cone", "can"],
        solution=build(),
        alternative=build(nested=True),
        misses=[
            ("ball-floats", "relations", build(lift=0.06)),
            ("mirrored", "relations", build(sign=-way)),
            ("crate-spins-too", "rests", build(spin={"targets": ["vane", "crate"]})),
            ("vane-at-rest", "moves", build(spin={"by": (0, 0, 0)})),
            ("spin-overruns-its-phase", "valid", build(spin={"offset": 0.1})),
        ],
    )

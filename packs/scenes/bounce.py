"""A trajectory: a ball crosses a floor in parabolic hops."""

from worldseal.checks.motion import Hops, Part, Relation, Relations
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, sphere


def generate(draw: Draw) -> Drawn:
    """The number of hops, their height, the distance and the direction are drawn."""
    tints = kit.colours(draw)
    count, height = draw.pick((2, 3, 4, 5)), draw.between(1.5, 2.5, 0.1)
    radius, far = draw.between(0.3, 0.5, 0.05), draw.pick((-1, 1)) * draw.between(3, 4.5, 0.25)
    floor_part, floor = kit.floor()
    start, end, hop_s = (-far, radius, 0.0), (far, radius, 0.0), kit.DURATION_S / count
    post = body("post", kit.box(0.3, 1, 0.3), tints[1], (0, 0.5, -1.5))

    def carried(curve: str = "Quad", surface: str | Json = tints[0], *more: Json) -> Json:
        """A pivot moves on steadily, and the ball rises and falls on it."""
        phases = []
        for hop in range(1, count + 1):
            rise = act("move", "ball", hop_s / 2, to=(0, height, 0), easing=f"easeOut{curve}")
            fall = rise | {"offset": hop_s / 2, "to": (0, 0, 0), "easing": f"easeIn{curve}"}
            on = act("move", "carrier", hop_s, to=(far * (2 * hop / count - 1), radius, 0))
            phases.append((hop_s, [on, rise, fall]))
        ball = body("ball", sphere(radius), surface, (0, 0, 0), parent="carrier")
        objects = [floor, post, kit.pivot("carrier", start), ball, *more]
        return kit.spec(objects, phases, (0, 3.5, 9), (0, 1, 0))

    def traced(hops: int, extra_s: float = 0) -> Json:
        """The ball follows sixteen points of each parabola."""
        points = [
            (far * (i / (8 * hops) - 1), radius + height * (i % 16) * (16 - i % 16) / 64, 0)
            for i in range(16 * hops + 1)
        ]
        middle = 8 * hops
        phases = [
            (3.0, [act("follow", "ball", 3, points=points[: middle + 1])]),
            (3 + extra_s, [act("follow", "ball", 3, points=points[middle:])]),
        ]
        objects = [floor, post, body("ball", sphere(radius), tints[0], start)]
        return kit.spec(objects, phases, (2, 4, 9), (0, 1, 0))

    double = body("double", sphere(radius), tints[0], (0, 1, 0), parent="carrier")
    return kit.task(
        "A ball bounces across a floor, past a post.",
        [
            floor_part,
            Part(id="ball", type="sphere", size=kit.cube(2 * radius), color=tints[0]),
            Part(id="post", type="box", size=(0.3, 1, 0.3), color=tints[1]),
        ],
        {
            "hops": Hops(id="ball", start=start, end=end, count=count, height_m=height),
            "relations": Relations(relations=(Relation(id="post", side="on", of="floor"),)),
            "ground": kit.grounded(),
        },
        at_rest=["floor", "post"],
        solution=carried(),
        alternative=traced(count),
        misses=[
            ("sine-for-parabola", "hops", carried("Sine")),
            ("one-hop-more", "hops", traced(count + 1)),
            ("runs-long", "timeline", traced(count, extra_s=0.5)),
            ("stand-in", "no-stand-in", carried("Quad", {"color": tints[0], "opacity": 0}, double)),
        ],
    )

"""Materials and light: a lamp dies down over three spheres, one of which begins to glow."""

from worldseal.checks.motion import Gradual, Holds, Part, State
from worldseal.checks.pixels.luminance_ratio import Luminance
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, sphere


def generate(draw: Draw) -> Drawn:
    """The order of the spheres, their finish, and the lamp's strength and colours are drawn."""
    tints = kit.colours(draw)
    names = draw.shuffled(["metal", "glass", "ember"])
    places = {name: (2.0 * index - 2, 0.6, 0.0) for index, name in enumerate(names)}
    rough, clear = draw.between(0.2, 0.4, 0.05), draw.between(0.6, 0.8, 0.05)
    bright, dim, glow = draw.between(60, 100, 5), draw.between(4, 8, 1), draw.between(0.6, 1, 0.1)
    warm, cold = draw.pick(("#ffd9a8", "#ffe9c4", "#ffc98a")), draw.pick(("#8fb4ff", "#a8e6ff"))
    floor_part, floor = kit.floor(9, 5)
    dusk = [
        act("light", "lamp", 2, to=dim),
        act("color", "lamp", 2, to=cold),
        act("light", "ember", 2, to=glow),
    ]

    def build(
        phases: list[tuple[float, list[Json]]], metal: float = 0.9, fill: float = 0.1
    ) -> Json:
        surfaces: dict[str, Json] = {
            "metal": {"color": tints[0], "metalness": metal, "roughness": rough},
            "glass": {"color": tints[1], "opacity": clear},
            "ember": {"color": tints[2]},
        }
        balls = [body(name, sphere(0.6), surfaces[name], places[name]) for name in names]
        lights = [
            {"id": "fill", "type": "ambient", "intensity": fill},
            {"id": "lamp", "type": "point", "intensity": bright, "color": warm}
            | {"position": (0, 4, 2)},
        ]
        return kit.spec([floor, *balls], phases, (0, 3.2, 6), (0, 0.3, 0), lights)

    usual: list[tuple[float, list[Json]]] = [(2, []), (2, dusk), (2, [])]
    eased = [action | {"offset": 2, "easing": "easeInOutSine"} for action in dusk]
    snapped = [action | {"span": 0.01} for action in dusk]
    finish = (
        *(State(ids=(name,), of="position", equals=places[name]) for name in names),
        State(ids=("metal",), of="metalness", equals=0.9),
        State(ids=("metal",), of="roughness", equals=rough),
        State(ids=("glass",), of="opacity", equals=clear),
        State(ids=("metal", "glass"), of="intensity", equals=0),
        State(ids=tuple(names), of="cast_shadow", equals=True),
    )
    lighting = (
        State(ids=("lamp",), of="position", equals=(0, 4, 2)),
        State(ids=("lamp",), of="intensity", equals=bright, to_s=2),
        State(ids=("lamp",), of="color", equals=warm, to_s=2),
        State(ids=("ember",), of="intensity", equals=0, to_s=2),
        State(ids=("lamp",), of="intensity", equals=dim, from_s=4),
        State(ids=("lamp",), of="color", equals=cold, from_s=4),
        State(ids=("ember",), of="intensity", equals=glow, from_s=4),
    )
    darker = Luminance(bright="first", dark="last", region="canvas", returns=False, max_ratio=0.7)
    return kit.task(
        "Three spheres stand on a floor under a lamp: one of metal, one of glass, and an ember. "
        "Between 2 and 4 s the lamp dies down and turns cold, while the ember begins to glow.",
        [
            floor_part,
            *(
                Part(id=name, type="sphere", size=kit.cube(1.2), color=tint)
                for name, tint in zip(("metal", "glass", "ember"), tints, strict=False)
            ),
            Part(id="lamp", type="point"),
        ],
        {
            "finish": Holds(states=finish),
            "lighting": Holds(states=lighting),
            "gradual": Gradual(ids=("lamp",), of="intensity", max_per_s=2 * bright),
            "darkens": (
                darker,
                "The mean brightness of the last frame is at most 0.7 of that of the first, so "
                "the lamp must be the main light, and the background dark.",
            ),
        },
        at_rest=["floor", *names],
        solution=build(usual),
        alternative=build([(4.5, eased), (1.5, [])], fill=0.2),
        misses=[
            ("plastic", "finish", build(usual, metal=0.7)),
            ("ember-stays-dark", "lighting", build([(2, []), (4, dusk[:2])])),
            ("switched-off", "gradual", build([(3, []), (3, snapped)])),
            ("floodlit", "darkens", build(usual, fill=6)),
        ],
    )

"""Assembly in order: slabs are lifted from a row and stacked into a tower."""

from collections.abc import Sequence

from worldseal.checks.motion import Apart, Gradual, Holds, InOrder, Part, State
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, box

_THICK = 0.5


def generate(draw: Draw) -> Drawn:
    """The number of slabs, their colours and the order of stacking are drawn."""
    tints = kit.colours(draw)
    names = [f"slab-{letter}" for letter in "abcde"[: draw.pick((3, 4, 5))]]
    order = draw.shuffled(names)
    tower_x = draw.between(2.5, 3.5, 0.25)
    widths = {name: round(1.3 - 0.15 * order.index(name), 2) for name in names}
    starts = {
        name: (round(0.6 - 1.4 * i, 1), _THICK / 2, 0.0) for i, name in enumerate(names[::-1])
    }
    ends = {name: (tower_x, _THICK * (level + 0.5), 0.0) for level, name in enumerate(order)}
    floor_part, floor = kit.floor(13)
    slabs = [
        body(name, box(widths[name], _THICK, widths[name]), tint, starts[name])
        for name, tint in zip(names, tints, strict=False)
    ]
    turn_s = kit.DURATION_S / len(names)

    def route(name: str) -> list[Sequence[float]]:
        """Up, across and down."""
        height = ends[name][1] + 0.7
        return [starts[name], (starts[name][0], height, 0), (tower_x, height, 0), ends[name]]

    def scene(phases: Sequence[tuple[float, Sequence[Json]]]) -> Json:
        return kit.spec([floor, *slabs], phases, (-0.5, 4, 10), (-0.5, 1, 0))

    def carried(turns: Sequence[str], legs: int = 1) -> Json:
        paths = (act("follow", name, turn_s, points=route(name)[::legs]) for name in turns)
        return scene([(turn_s, [path]) for path in paths])

    def moved(lag_s: float) -> Json:
        """Three moves a slab, all in one phase."""
        shares, step_s = ((0, 0.2), (0.2, 0.6), (0.8, 0.2)), 5.8 / len(names)
        moves = [
            act("move", name, span * step_s, to=to, offset=(turn * lag_s + offset) * step_s)
            for turn, name in enumerate(order)
            for to, (offset, span) in zip(route(name)[1:], shares, strict=True)
        ]
        return scene([(0.1, []), (5.9, moves)])

    places = (
        *(State(ids=(name,), of="position", equals=starts[name], to_s=0) for name in names),
        *(State(ids=(name,), of="position", equals=ends[name], from_s=6) for name in order),
    )
    return kit.task(
        f"{len(names)} slabs lie in a row on a floor. One at a time they are lifted, carried "
        "across and set down as a tower, the widest at the bottom.",
        [
            floor_part,
            *(
                Part(id=name, type="box", size=(widths[name], _THICK, widths[name]), color=tint)
                for name, tint in zip(names, tints, strict=False)
            ),
        ],
        {
            "places": Holds(states=places),
            "in-order": InOrder(ids=tuple(order)),
            "apart": Apart(ids=("floor", *names)),
            "gradual": Gradual(ids=tuple(names), max_per_s=25),
            "ground": kit.grounded(),
        },
        at_rest=["floor"],
        solution=carried(order),
        alternative=moved(1),
        misses=[
            ("top-two-swapped", "in-order", carried([*order[:-2], order[-1], order[-2]])),
            ("turns-overlap", "in-order", moved(0.7)),
            ("straight-through", "apart", carried(order, legs=3)),
            ("last-left-behind", "places", _without_last(carried(order))),
        ],
    )


def _without_last(whole: Json) -> Json:
    *earlier, last = whole["timeline"]
    return {**whole, "timeline": [*earlier, {**last, "actions": []}]}

"""Stagger: a row of posts rises, one after another."""

from collections.abc import Sequence

from worldseal.checks.motion import Gradual, Holds, Part, Stagger, State
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, box


def generate(draw: Draw) -> Drawn:
    """The count, spacing, rise, delay and the end that goes first are drawn."""
    tint = kit.colours(draw)[0]
    count, gap = draw.pick((5, 6, 7, 8)), draw.between(0.9, 1.2, 0.1)
    rise, delay = draw.between(1, 2, 0.25), draw.between(0.2, 0.4, 0.05)
    posts = Part(id="post", type="box", count=count, size=(0.5, 1, 0.5), color=tint)
    order = posts.ids[:: draw.pick((1, -1))]
    left = -gap * (count - 1) / 2
    xs = {name: left + gap * index for index, name in enumerate(posts.ids)}
    floor_part, floor = kit.floor()

    def arrayed(
        targets: Sequence[str] = order, lag: float = delay, copies: int = count, span: float = 1.2
    ) -> Json:
        row = body(
            "post", box(0.5, 1, 0.5), tint, (left, 0.5, 0), array=kit.line(copies, gap, 0, 0)
        )
        lift = act("move", targets, span, to=(left, 0.5 + rise, 0), stagger=lag)
        phases = [(0.5, []), (5.5, [lift | {"easing": "easeInOutSine"}])]
        return kit.spec([floor, row], phases, (0, 3.5, 9), (0, 1.2, 0))

    singly = [body(name, box(0.5, 1, 0.5), tint, (x, 0.5, 0)) for name, x in xs.items()]
    lifts = [
        act("move", name, 0.8, to=(xs[name], 0.5 + rise, 0), offset=1 + turn * delay)
        for turn, name in enumerate(order)
    ]
    starts = (State(ids=(n,), of="position", equals=(x, 0.5, 0), to_s=0.5) for n, x in xs.items())
    ends = (
        State(ids=(n,), of="position", equals=(x, 0.5 + rise, 0), from_s=5.5) for n, x in xs.items()
    )
    return kit.task(
        f"{count} posts stand in a row on a floor, {gap:g} m apart. One after another they rise "
        f"{rise:g} m into the air, and stay there.",
        [floor_part, posts],
        {
            "places": Holds(states=(*starts, *ends)),
            "stagger": Stagger(ids=order, delay_s=delay),
            "gradual": Gradual(ids=posts.ids, max_per_s=6),
            "ground": kit.grounded(),
        },
        at_rest=["floor"],
        solution=arrayed(),
        alternative=kit.spec([floor, *singly], [(5, lifts), (1, [])], (-2, 4, 9), (0, 1, 0)),
        misses=[
            ("from-the-wrong-end", "stagger", arrayed(order[::-1])),
            ("too-slow-a-ripple", "stagger", arrayed(lag=delay + 0.08)),
            ("one-post-more", "parts", arrayed(copies=count + 1)),
            ("they-jump", "gradual", arrayed(span=0.02)),
        ],
    )

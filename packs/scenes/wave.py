"""A wave that travels along a row of beads."""

from worldseal.checks.motion import Part, Wave
from worldseal.packs.generators import Draw, Drawn
from worldseal.packs.scenes import kit
from worldseal.packs.scenes.kit import Json, act, body, sphere


def generate(draw: Draw) -> Drawn:
    """The count, amplitude, period, lag and direction are drawn."""
    tint = kit.colours(draw)[0]
    count, amplitude = draw.pick(range(8, 14)), draw.between(0.5, 1, 0.1)
    period, lag = draw.pick((1.0, 1.5, 3.0)), draw.pick((-1, 1)) * draw.between(25, 60, 5)
    beads = Part(id="bead", type="sphere", count=count, size=kit.cube(0.5), color=tint)
    first = (-0.35 * (count - 1), 1.5, 0.0)
    floor_part, floor = kit.floor()
    row = body("bead", sphere(0.25), tint, first, array=kit.line(count, 0.7, 0, 0))
    swell = act("wave", "bead", 3, amplitude=(0, amplitude, 0), cycles=3 / period, phase_step=-lag)

    def waved(*more: Json, **changes: object) -> Json:
        # The first wave's last offset stays, so the beads are put back before the second.
        back = act("follow", "bead", 3, points=[first, first])
        return kit.spec(
            [floor, row, *more], kit.halves(back, swell | changes), (0, 3, 8.5), (0, 1, 0)
        )

    # Seen from the side, a point on a wheel traces a sine. A second orbit cancels its z motion.
    wheels = [floor]
    turning = []
    for index, name in enumerate(beads.ids):
        hub = (first[0] + 0.7 * index, first[1], 0)
        arm = (0, amplitude / 2, 0)
        wheels += [
            kit.pivot(f"hub-{index}", hub, rotation=(-index * lag, 0, 0)),
            kit.pivot(f"arm-{index}", arm, parent=f"hub-{index}", rotation=(2 * index * lag, 0, 0)),
            body(name, sphere(0.25), tint, arm, parent=f"arm-{index}"),
        ]
        turning += [
            act("rotate", f"hub-{index}", 3, by=(1080 / period, 0, 0)),
            act("rotate", f"arm-{index}", 3, by=(-2160 / period, 0, 0)),
        ]
    screen = body("screen", kit.box(1.2, 4, 0.1), kit.GREY, (0, 2, 1))
    return kit.task(
        f"A wave travels along a row of {count} beads that hang over a floor.",
        [floor_part, beads],
        {
            "wave": Wave(
                ids=beads.ids,
                first=first,
                step=(0.7, 0, 0),
                amplitude_m=amplitude,
                period_s=period,
                lag_degrees=lag,
            ),
            "ground": kit.grounded(),
        },
        at_rest=["floor"],
        solution=waved(),
        alternative=kit.spec(wheels, kit.halves(*turning), (1, 4, 9), (0, 1, 0)),
        misses=[
            ("all-in-step", "wave", waved(phase_step=0)),
            ("travels-backwards", "wave", waved(phase_step=lag)),
            ("too-shallow", "wave", waved(amplitude=(0, amplitude - 0.06, 0))),
            ("behind-a-screen", "visible", waved(screen)),
        ],
    )

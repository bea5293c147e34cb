"""Checks on the recording of a SceneSpec or a page: motion recomputed from sampled transforms.

Each can state its requirement in a sentence, and a SceneSpec's prompt is made of those sentences,
so nothing is checked that was not asked for.
"""

from worldseal.checks.motion.base import MotionCheck
from worldseal.checks.motion.circles import Circles, Periods
from worldseal.checks.motion.collisions import Energy, Momentum
from worldseal.checks.motion.drum import StaysInside, WallBounces, WallsCarry
from worldseal.checks.motion.falling import Bounces, Falls, Launch
from worldseal.checks.motion.found import BodiesFound
from worldseal.checks.motion.gears import GearRates, GearSpacing, TeethDrawn, TeethMesh
from worldseal.checks.motion.layout import Apart, Part, Parts, Relation, Relations
from worldseal.checks.motion.linkage import Link, Slides
from worldseal.checks.motion.outlines import RodsDrawn, WallsDrawn
from worldseal.checks.motion.paths import Hops, Wave
from worldseal.checks.motion.pendulums import Amplitude, RodLengths, SwingPeriods
from worldseal.checks.motion.pucks import Glides, StartSpeed, StaysWithin
from worldseal.checks.motion.rotation import GearRatio, Orbits, Turns
from worldseal.checks.motion.ruler import Sizes
from worldseal.checks.motion.sequence import InOrder, Stagger, Timeline
from worldseal.checks.motion.sight import NoStandIn, Visible
from worldseal.checks.motion.states import Gradual, Holds, Rests, State

CHECKS: dict[str, type[MotionCheck]] = {
    "amplitude": Amplitude,
    "apart": Apart,
    "bodies-found": BodiesFound,
    "bounces": Bounces,
    "circles": Circles,
    "energy": Energy,
    "falls": Falls,
    "gear-rates": GearRates,
    "gear-ratio": GearRatio,
    "gear-spacing": GearSpacing,
    "glides": Glides,
    "gradual": Gradual,
    "holds": Holds,
    "hops": Hops,
    "in-order": InOrder,
    "launch": Launch,
    "link": Link,
    "momentum": Momentum,
    "no-stand-in": NoStandIn,
    "orbits": Orbits,
    "parts": Parts,
    "periods": Periods,
    "relations": Relations,
    "rests": Rests,
    "rod-lengths": RodLengths,
    "rods-drawn": RodsDrawn,
    "sizes": Sizes,
    "slides": Slides,
    "stagger": Stagger,
    "start-speed": StartSpeed,
    "stays-inside": StaysInside,
    "stays-within": StaysWithin,
    "swing-periods": SwingPeriods,
    "teeth-drawn": TeethDrawn,
    "teeth-mesh": TeethMesh,
    "timeline": Timeline,
    "turns": Turns,
    "visible": Visible,
    "wall-bounces": WallBounces,
    "walls-carry": WallsCarry,
    "walls-drawn": WallsDrawn,
    "wave": Wave,
}

__all__ = [
    "CHECKS",
    "Apart",
    "BodiesFound",
    "GearRatio",
    "Gradual",
    "Holds",
    "Hops",
    "InOrder",
    "Link",
    "MotionCheck",
    "NoStandIn",
    "Orbits",
    "Part",
    "Parts",
    "Relation",
    "Relations",
    "Rests",
    "Slides",
    "Stagger",
    "State",
    "Timeline",
    "Turns",
    "Visible",
    "Wave",
]

"""Checks on a SceneSpec's recording: kinematics recomputed from sampled world transforms.

Each can state its requirement in a sentence, and a prompt is made of those sentences, so nothing
is checked that was not asked for.
"""

from worldseal.checks.motion.base import MotionCheck
from worldseal.checks.motion.found import BodiesFound
from worldseal.checks.motion.layout import Apart, Part, Parts, Relation, Relations
from worldseal.checks.motion.linkage import Link, Slides
from worldseal.checks.motion.paths import Hops, Wave
from worldseal.checks.motion.rotation import GearRatio, Orbits, Turns
from worldseal.checks.motion.sequence import InOrder, Stagger, Timeline
from worldseal.checks.motion.sight import NoStandIn, Visible
from worldseal.checks.motion.states import Gradual, Holds, Rests, State

CHECKS: dict[str, type[MotionCheck]] = {
    "apart": Apart,
    "bodies-found": BodiesFound,
    "gear-ratio": GearRatio,
    "gradual": Gradual,
    "holds": Holds,
    "hops": Hops,
    "in-order": InOrder,
    "link": Link,
    "no-stand-in": NoStandIn,
    "orbits": Orbits,
    "parts": Parts,
    "relations": Relations,
    "rests": Rests,
    "slides": Slides,
    "stagger": Stagger,
    "timeline": Timeline,
    "turns": Turns,
    "visible": Visible,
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

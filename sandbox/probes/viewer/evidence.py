"""How the scene moved before the camera during each gesture, as it is sealed."""

from typing import Literal

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes import EvidenceFields

Kind = Literal["drag", "wheel", "keys"]


class Motion(Model):
    """A movement as the camera saw it, with x to the right, y up and z towards the viewer.

    `turn` is a rotation vector in degrees, and `slide` the x and y of the steady translation that
    went with it, in depths of the scene. `growth` is the logarithm of the change in apparent
    size, and `shift` the way to the right in widths of the canvas.
    """

    turn: tuple[float, float, float] = (0, 0, 0)
    slide: tuple[float, float] = (0, 0)
    growth: float = 0
    shift: float = 0


class Strokes(Model):
    """Three equal times in one run: with no input, with a gesture, and with its reverse."""

    rest: Motion
    there: Motion
    back: Motion


class Response(Model):
    """How one thing moved in a run, and in the run whose every gesture was the opposite.

    `share` is how much of the scene, by size on screen, answered the gesture.
    """

    played: Strokes
    opposite: Strokes
    share: float = 1


class Gesture(Model):
    """`frames` show the two runs at one instant, between the gesture and its reverse.

    `world` is the scene's own space, which moves as the camera does. `model` is the largest thing
    that the gesture moved within that space, if there was one.
    """

    what: str
    kind: Kind
    frames: tuple[str, str]
    perspective: bool
    world: Response
    model: Response | None = None


class ViewerEvidence(EvidenceFields):
    """The gestures in the order tried. There are none if three.js drew no scene."""

    gestures: tuple[Gesture, ...] = ()

"""What is sealed beside a page's `Recording`: how its bodies were found, and where they show."""

from typing import Literal

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes import EvidenceFields
from worldseal.sandbox.recording import Body

HELD_KEYS = "hold"  # the play of the input evidence that has the keys of `shots.hold`


class Tracks(Model):
    """On the `screen`, lengths are pixels, with x to the right and y up from the bottom left.

    `to_screen` has a 3 by 4 matrix for each frame in which bodies were looked for, by rows. It
    takes (x, y, z, 1) to (a, b, w), and the point lies at (a / w, b / w) in that frame if w > 0.

    By a body's id: `seen` names the frames that confirm it, `in_view` is the share of the samples
    at which its centre is in the window, and `missing` says why it is not in the recording. By a
    look's id, `more_alike` counts the further things that look just like its bodies.
    """

    space: Literal["world", "screen"]
    to_screen: dict[str, tuple[float, ...]]
    camera: Body | None
    seen: dict[str, tuple[str, ...]]
    in_view: dict[str, float]
    missing: dict[str, str]
    more_alike: dict[str, int]


class TrackEvidence(EvidenceFields):
    tracks: Tracks | None = None

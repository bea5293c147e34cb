"""The canvases' own pixels, as they are sealed."""

from pydantic import Field

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes import EvidenceFields


class Bitmap(Model):
    """One canvas at one instant. `canvas` is a number that it keeps for the whole run.

    `picture` names a PNG file. `writing` has the left, top, right and bottom of each piece of text
    that the page last drew there.
    """

    canvas: int
    is_2d: bool
    picture: str
    writing: tuple[tuple[int, int, int, int], ...] = ()


class BitmapEvidence(EvidenceFields):
    """`bitmaps` is by frame name. It leaves out a frame whose canvases could not all be read."""

    bitmaps: dict[str, tuple[Bitmap, ...]] = Field(default_factory=dict)

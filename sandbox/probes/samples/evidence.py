"""The samples as they are sealed."""

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes import EvidenceFields, FrameFields


class Sample(Model):
    """The scout's notes on one instant. They propose shots and decide nothing."""

    time_s: float
    light: float | None = None
    sun_height: float | None = None
    season: str | None = None
    activity: int = 0


class SampleEvidence(EvidenceFields):
    samples: tuple[Sample, ...] = ()


class FrameSky(FrameFields):
    """What the samples say of a frame's instant, if the frame was chosen for that."""

    season: str | None = None
    sun_height: float | None = None

"""What a judge is shown of one contender: its blinded source and its trial's own frames."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from worldseal.grader.judges.blinding import Blinder
from worldseal.grader.judges.listing import Listing
from worldseal.grader.judges.panel import MAX_SOURCE_CHARS, DisplaySettings
from worldseal.grader.judges.records import Contender, Shown, ShownFrame
from worldseal.sandbox.encoding import decode
from worldseal.snapshots import Snapshot, SnapshotError, digest

_USUAL_FRAMES = 4


@dataclass(frozen=True)
class SealedFrame:
    """A sealed picture of the scene alone, so without the text that lay over it."""

    name: str
    time_s: float | None
    tags: tuple[str, ...]
    path: str

    @property
    def caption(self) -> str:
        """What it is, for whoever may know."""
        return self.name if self.time_s is None else f"{self.name}, at {self.time_s:g} s"


@dataclass(frozen=True)
class SentFrame:
    """A frame as it is sent."""

    png: bytes
    record: ShownFrame


@dataclass(frozen=True, eq=False)
class Material:
    """`brief` is what the contender was asked. Files are read from the snapshot when needed."""

    contender: Contender
    brief: str
    source_path: str
    frames: tuple[SealedFrame, ...]
    renderer: dict[str, Any]
    snapshot: Snapshot
    settings: DisplaySettings
    blind: Blinder

    @cached_property
    def source(self) -> str:
        """The blinded text, as far as tools and quotes reach."""
        text = decode(self.snapshot.read(self.source_path))[:MAX_SOURCE_CHARS]
        return self.blind(text.replace("\r\n", "\n").replace("\r", "\n"))

    @cached_property
    def listing(self) -> Listing:
        """The source, for witnesses."""
        return Listing(self.source)

    @property
    def excerpt(self) -> str:
        """As much of the source as goes into a prompt."""
        return self.source[: self.settings.max_source_chars]

    @property
    def is_cut(self) -> bool:
        """Whether the excerpt is less than the whole."""
        return (
            len(self.excerpt) < len(self.source) or self.contender.source_chars > MAX_SOURCE_CHARS
        )

    def overview(self, preferred: Sequence[str]) -> list[SealedFrame]:
        """The frames with the preferred names or tags, then others spread evenly over time."""
        wanted = self.settings.frames or len(preferred) or _USUAL_FRAMES
        named = (one for name in preferred for one in self.frames if name in (one.name, *one.tags))
        chosen = list(dict.fromkeys(named))[:wanted]
        rest = [one for one in self.frames if one not in chosen]
        count = min(len(rest), wanted - len(chosen))
        return chosen + [rest[(2 * n + 1) * len(rest) // (2 * count)] for n in range(count)]

    def picture(self, frame: SealedFrame) -> SentFrame:
        """The sealed bytes, or a smaller picture if the panel asks for one."""
        png = sealed = self.snapshot.read(frame.path)
        if width := self.settings.frame_width:
            pixels = cv2.imdecode(np.frombuffer(sealed or b"?", np.uint8), cv2.IMREAD_COLOR)
            if pixels is None:
                raise SnapshotError(f"{frame.path} is not a picture")
            if pixels.shape[1] > width:
                size = (width, max(1, pixels.shape[0] * width // pixels.shape[1]))
                small = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
                png = cv2.imencode(".png", small)[1].tobytes()
        hashes = {"blake3": digest(sealed), "sent_blake3": digest(png)}
        return SentFrame(png, ShownFrame(name=frame.name, time_s=frame.time_s, **hashes))

    def shown(
        self, pictures: Sequence[SentFrame] = (), label: str | None = None, *, excerpt: bool = False
    ) -> Shown:
        """Its line in the manifest of a prompt that holds these pictures, and maybe the excerpt."""
        return Shown(
            label=label,
            trial=self.contender.trial,
            frames=tuple(one.record for one in pictures),
            source_cut=excerpt and self.is_cut,
            renderer=self.renderer,
        )

"""What a judge is shown of one contender: its blinded source and its trial's frames."""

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
    """A picture in the snapshot. It shows the scene without the text that lay over it."""

    name: str
    time_s: float | None
    tags: tuple[str, ...]
    path: str

    @property
    def caption(self) -> str:
        """The frame's name and time. It is not shown in the blind pass."""
        return self.name if self.time_s is None else f"{self.name}, at {self.time_s:g} s"


@dataclass(frozen=True)
class SentFrame:
    """A frame as it is sent to a judge, and the record of it."""

    png: bytes
    record: ShownFrame


@dataclass(frozen=True, eq=False)
class Material:
    """One contender's source and frames, read lazily. `brief` is the task that it was given."""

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
        """The blinded source, up to MAX_SOURCE_CHARS."""
        text = decode(self.snapshot.read(self.source_path))[:MAX_SOURCE_CHARS]
        return self.blind(text.replace("\r\n", "\n").replace("\r", "\n"))

    @cached_property
    def listing(self) -> Listing:
        """The source with line numbers, for witnesses."""
        return Listing(self.source)

    @property
    def excerpt(self) -> str:
        """As much of the source as goes into a prompt."""
        return self.source[: self.settings.max_source_chars]

    @property
    def is_cut(self) -> bool:
        """Whether the excerpt is shorter than the source."""
        return (
            len(self.excerpt) < len(self.source) or self.contender.source_chars > MAX_SOURCE_CHARS
        )

    def overview(self, preferred: Sequence[str]) -> list[SealedFrame]:
        """The frames with the preferred names or tags, and others spread evenly, in time order."""
        wanted = self.settings.frames or len(preferred) or _USUAL_FRAMES
        named = (
            frame
            for name in preferred
            for frame in self.frames
            if name in (frame.name, *frame.tags)
        )
        chosen = list(dict.fromkeys(named))[:wanted]
        rest = [frame for frame in self.frames if frame not in chosen]
        count = min(len(rest), wanted - len(chosen))
        chosen += [rest[(2 * n + 1) * len(rest) // (2 * count)] for n in range(count)]
        return sorted(chosen, key=lambda frame: frame.time_s or 0)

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
        """The manifest's record of a prompt that holds these pictures, and maybe the excerpt."""
        return Shown(
            label=label,
            trial=self.contender.trial,
            frames=tuple(picture.record for picture in pictures),
            source_cut=excerpt and self.is_cut,
            renderer=self.renderer,
        )

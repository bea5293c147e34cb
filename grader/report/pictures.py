"""The report's pictures: sealed frames as they are, thumbnails, and the motion heat map."""

from pathlib import Path

import cv2
import numpy as np

from worldseal.checks import pixels
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.snapshots import digest

FOLDER = "pictures"

_PNG = b"\x89PNG\r\n\x1a\n"
_THUMB_WIDTH = 384
_FULL_HEAT_LEVELS = 96


class Pictures:
    """A folder of pictures named by their hashes. Each method returns a path from the pages.

    With no `pages`, they are kept `in_memory` under those paths.
    """

    def __init__(self, pages: Path | None = None) -> None:
        self.in_memory: dict[str, bytes] = {}
        self._pages = pages
        self._thumbs: dict[str, str] = {}
        if pages:
            (pages / FOLDER).mkdir()

    def sealed(self, evidence: Evidence, name: str) -> str:
        """A picture of the evidence, byte for byte."""
        if not (data := evidence.pictures[name]).startswith(_PNG):
            raise ValueError(f"{name} is not a PNG")
        return self._keep(data, "png")

    def thumbnail(self, evidence: Evidence, name: str) -> str:
        """A small copy."""
        key = digest(evidence.pictures[name])
        if key not in self._thumbs:
            picture = pixels.decode(evidence, name)
            height, width = picture.shape[:2]
            size = _THUMB_WIDTH, min(_THUMB_WIDTH * 2, max(1, _THUMB_WIDTH * height // width))
            self._thumbs[key] = self._jpeg(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))
        return self._thumbs[key]

    def heat_map(self, evidence: Evidence, frames: list[Frame]) -> tuple[str, bool]:
        """The first frame in grey, lit where later ones differ from it; and whether any does."""
        first, *rest = (pixels.decode(evidence, frame.scene) for frame in frames)
        change = np.max([pixels.distance(first, other) for other in rest], axis=0)
        change = cv2.dilate(change, np.ones((2, 2), np.uint8))
        heat = np.sqrt(np.minimum(change / _FULL_HEAT_LEVELS, 1))
        glow = cv2.applyColorMap((60 + 195 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
        grey = (cv2.cvtColor(first, cv2.COLOR_RGB2GRAY) // 3)[..., None]
        return self._jpeg(np.where(change[..., None] > 0, glow[..., ::-1], grey)), bool(
            change.any()
        )

    def _jpeg(self, picture: pixels.Picture) -> str:
        data = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
        return self._keep(data.tobytes(), "jpg")

    def _keep(self, data: bytes, suffix: str) -> str:
        name = f"{FOLDER}/{digest(data)[:24]}.{suffix}"
        if self._pages is None:
            self.in_memory[name] = data
        elif not (self._pages / name).exists():
            (self._pages / name).write_bytes(data)
        return name

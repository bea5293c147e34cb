"""The report's pictures: sealed frames as they are, and those that it draws from them."""

import io
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from worldseal.checks import pixels
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.snapshots import digest

FOLDER = "pictures"

_PNG = b"\x89PNG\r\n\x1a\n"
_THUMB_WIDTH = 384
_FULL_HEAT_LEVELS = 96
_ANIMATION_WIDTH = 480
_ANIMATION_FRAMES = 12
_ANIMATION_FRAME_MS = 450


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
        return self.png(data)

    def png(self, data: bytes) -> str:
        """A PNG as it is."""
        return self._keep(data, "png")

    def thumbnail(self, evidence: Evidence, name: str) -> str:
        """A small copy."""
        key = digest(evidence.pictures[name])
        if key not in self._thumbs:
            self._thumbs[key] = self.drawn(_scaled(pixels.decode(evidence, name), _THUMB_WIDTH))
        return self._thumbs[key]

    def animation(self, evidence: Evidence, frames: Sequence[Frame]) -> str:
        """A short loop of these frames, or an even choice of them, each stamped with its time."""
        chosen = np.linspace(0, len(frames) - 1, min(len(frames), _ANIMATION_FRAMES)).round()
        images: list[Image.Image] = []
        for frame in (frames[int(number)] for number in chosen):
            image = Image.fromarray(_scaled(pixels.decode(evidence, frame.scene), _ANIMATION_WIDTH))
            pen, stamp = ImageDraw.Draw(image), f"{frame.time_s:.1f} s"
            pen.rectangle((0, 0, pen.textlength(stamp, font_size=16) + 16, 26), "black")
            pen.text((8, 3), stamp, "white", font_size=16)
            images.append(image.resize(images[0].size) if images else image)
        file = io.BytesIO()
        # With `kmax=1` each frame is whole. Differences between frames leave ghosts.
        options = {"duration": _ANIMATION_FRAME_MS, "kmin": 0, "kmax": 1, "method": 2}
        images[0].save(file, "WEBP", save_all=True, append_images=images[1:], **options)
        return self._keep(file.getvalue(), "webp")

    def heat_map(self, evidence: Evidence, frames: list[Frame]) -> tuple[str, bool]:
        """The first frame in grey, lit where later ones differ from it; and whether any does."""
        first, *rest = (pixels.decode(evidence, frame.scene) for frame in frames)
        change = np.max([pixels.distance(first, other) for other in rest], axis=0)
        change = cv2.dilate(change, np.ones((2, 2), np.uint8))
        heat = np.sqrt(np.minimum(change / _FULL_HEAT_LEVELS, 1))
        glow = cv2.applyColorMap((60 + 195 * heat).astype(np.uint8), cv2.COLORMAP_INFERNO)
        grey = (cv2.cvtColor(first, cv2.COLOR_RGB2GRAY) // 3)[..., None]
        lit = np.where(change[..., None] > 0, glow[..., ::-1], grey)
        return self.drawn(lit), bool(change.any())

    def drawn(self, picture: pixels.Picture) -> str:
        """A picture that the report made."""
        data = cv2.imencode(".jpg", picture[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 88])[1]
        return self._keep(data.tobytes(), "jpg")

    def _keep(self, data: bytes, suffix: str) -> str:
        name = f"{FOLDER}/{digest(data)[:24]}.{suffix}"
        if self._pages is None:
            self.in_memory[name] = data
        elif not (self._pages / name).exists():
            (self._pages / name).write_bytes(data)
        return name


def _scaled(picture: pixels.Picture, width: int) -> pixels.Picture:
    height = min(2 * width, max(1, width * picture.shape[0] // picture.shape[1]))
    return np.asarray(cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA), np.uint8)

"""Checks on frames, one to a file. This module has the measurements that they share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.sandbox.evidence import Evidence, Frame

Picture = NDArray[Any]  # height x width x (red, green, blue), in levels from 0 to 255
Mask = NDArray[np.bool_]
Region = Literal["canvas", "foreground"]

_PNG = b"\x89PNG\r\n\x1a\n"
_MAX_SIDE = 4096
_LUMA = (0.2126, 0.7152, 0.0722)
_VOID_LEVELS = 12
_MIN_FOREGROUND = 0.005
_LIGHT_WINDOW = (41, 41)


def decode(evidence: Evidence, name: str) -> Picture:
    """One of the evidence's pictures. It is shared, and so read-only."""
    return _decode(evidence.pictures[name])


@lru_cache(maxsize=24)
def _decode(data: bytes) -> Picture:
    sides = (int.from_bytes(data[16:20]), int.from_bytes(data[20:24]))
    sound = data.startswith(_PNG) and max(sides) <= _MAX_SIDE
    image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR) if sound else None
    if image is None:
        raise ValueError(f"a frame is not a PNG of at most {_MAX_SIDE} pixels a side")
    picture = cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    picture.flags.writeable = False
    return picture


def _insides(frame: Frame) -> list[tuple[slice, slice]]:
    """The inside of each of the scene's canvases, less a rim where the page blends in."""
    return [
        (slice(box.y + 1, box.y + box.height - 1), slice(box.x + 1, box.x + box.width - 1))
        for box in frame.canvases
        if min(box.width, box.height) > 2
    ]


def canvas_mask(frame: Frame, picture: Picture) -> Mask:
    """The inside of all the scene's canvases."""
    mask = np.zeros(picture.shape[:2], dtype=np.bool_)
    for inside in _insides(frame):
        mask[inside] = True
    return mask


def distance(one: Picture, other: Picture) -> NDArray[Any]:
    """For each pixel, the largest difference in any channel. `other` may be a single colour."""
    if other.ndim == 1:  # spreading so short an axis is slow
        other = np.tile(other, (one.shape[1], 1))
    return strongest(np.maximum(one, other) - np.minimum(one, other))


def strongest(picture: Picture) -> NDArray[Any]:
    """Each pixel's largest channel. `max` along so short an axis is twenty times slower."""
    largest: NDArray[Any] = np.maximum(
        np.maximum(picture[..., 0], picture[..., 1]), picture[..., 2]
    )
    return largest


def contrast(frame: Frame, picture: Picture) -> int:
    """The widest range of levels within one canvas and one channel; 0 for a blank scene."""
    parts = [picture[inside] for inside in _insides(frame)]
    spans = (np.ptp(channel) for part in parts if part.size for channel in cv2.split(part))
    return int(max(spans, default=0))


def commonest(picture: Picture, mask: Mask) -> Picture:
    """The colour that most pixels of the mask have: the background, where there is one."""
    packed = cv2.cvtColor(picture, cv2.COLOR_RGB2RGBA).view(np.uint32)[:, :, 0]
    colours, counts = np.unique(packed[mask], return_counts=True)
    colour: Picture = colours[[counts.argmax()]].view(np.uint8)[:3]
    return colour


def luminance(picture: Picture, mask: Mask) -> float:
    """The mean brightness within the mask, in encoded levels."""
    means = cv2.mean(picture, mask.view(np.uint8))
    return sum(weight * mean for weight, mean in zip(_LUMA, means, strict=False))


def relit(before: Picture, after: Picture) -> Picture:
    """The first picture under the second's light: each channel scaled by its local gain."""
    old, new = (cv2.blur(p.astype(np.float32), _LIGHT_WINDOW) + 1 for p in (before, after))
    lit: Picture = before * (new / old)
    return lit


def region(evidence: Evidence, frames: Sequence[Frame], kind: Region) -> Mask | None:
    """One mask for all these frames, or None if they show nothing.

    The foreground is the largest body that stands out from the colour at the canvas's edge in the
    brightest frames, so a sun or a spark in the void is no part of it.
    """
    light = {}
    for frame in frames:
        picture = decode(evidence, frame.scene)
        if contrast(frame, picture):
            light[frame.name] = luminance(picture, canvas_mask(frame, picture))
    brightest = sorted((f for f in frames if f.name in light), key=lambda f: -light[f.name])[:3]
    if not brightest:
        return None
    pictures = [decode(evidence, frame.scene) for frame in brightest]
    canvas = canvas_mask(brightest[0], pictures[0])
    if kind == "canvas":
        return canvas
    kernel = np.ones((3, 3), np.uint8)
    inner = cv2.erode(canvas.astype(np.uint8), kernel, borderValue=(0,)).astype(np.bool_)
    edge = canvas & ~inner
    votes = sum(
        (distance(picture, commonest(picture, edge)) > _VOID_LEVELS).astype(np.uint8)
        for picture in pictures
    )
    solid = (canvas & (np.asarray(votes) > len(pictures) // 2)).astype(np.uint8)
    count, labels, stats, _ = cv2.connectedComponentsWithStats(
        cv2.morphologyEx(solid, cv2.MORPH_OPEN, kernel)
    )
    if count < 2:
        return None
    body: Mask = labels == 1 + stats[1:, cv2.CC_STAT_AREA].argmax()
    return body if body.sum() >= _MIN_FOREGROUND * canvas.sum() else None

"""Whether two frames show the motion that the camera's poses claim.

No depth is known, so each pixel is tried at several, and takes the one that fits it best.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.checks import pixels
from worldseal.sandbox.evidence import Evidence, Frame
from worldseal.sandbox.probes.input.evidence import FrameInput, Play, Pose

Image = NDArray[Any]

_WIDTH = 192
# How far the camera went, as a share of the distance to what a pixel shows.
_NEARNESSES = (
    0,
    0.005,
    0.01,
    0.02,
    0.03,
    0.045,
    0.06,
    0.08,
    0.1,
    0.13,
    0.16,
    0.2,
    0.25,
    0.3,
    0.4,
    0.5,
)
_USUAL_NEARNESS = 0.045
_PATCH = (7, 7)
_LEAST_LEVELS = 0.25
_LEAST_PIXELS = 40
_EXPLAINS = 0.5  # a motion explains a pixel if it leaves under this share of its change
_ENOUGH, _LEAD = 0.25, 1.25
_SWAY = math.radians(3)


@dataclass(frozen=True)
class Sight:
    """`changed` and `expected` count small pixels: those that differ, and those that the claimed
    motion should change. Of the first, it explains the share `claimed`, and its opposite `reverse`.
    The camera `travelled` if it changed its place and kept its direction.
    """

    changed: int
    expected: int
    claimed: float
    reverse: float
    travelled: bool

    @property
    def is_still(self) -> bool:
        """The picture stayed as it was."""
        return self.changed < _LEAST_PIXELS

    @property
    def agrees(self) -> bool:
        """The picture moved as the camera did."""
        return not self.is_still and self.claimed >= max(_ENOUGH, _LEAD * self.reverse)

    @property
    def objection(self) -> str | None:
        """What the picture did, if that plainly is not what the camera did."""
        if self.is_still:
            return "stayed as it was" if self.expected >= 10 * _LEAST_PIXELS else None
        if self.reverse >= max(2 * _ENOUGH, 1.5 * self.claimed):
            return "moved the other way"
        return None


def compare(evidence: Evidence, play: Play, first: Frame, second: Frame) -> Sight | None:
    """Set two frames of a play against its poses. None if either lacks a canvas or a camera."""
    before, after = (play.pose_at(frame.of(FrameInput).step or 0) for frame in (first, second))
    old, new = _details(evidence, first), _details(evidence, second)
    if not (before and after) or old is None or new is None or old.shape != new.shape:
        return None
    change = _difference(old, new)
    plain = max(_LEAST_LEVELS, 0.1 * float(np.percentile(np.abs(new), 99)))
    # A bright weapon or map that stays in its place must not drown a dark scene.
    changed = change > np.clip(0.2 * np.percentile(change, 90), _LEAST_LEVELS, plain)

    def explained(start: Pose, end: Pose) -> float:
        left = np.min(_misfits(old, start, end, new, _NEARNESSES), axis=0)
        seen = changed & np.isfinite(left)
        return round(float((left[seen] < _EXPLAINS * change[seen]).mean()), 3) if seen.any() else 0

    (predicted,) = _misfits(old, before, after, old, (_USUAL_NEARNESS,))
    expected = (predicted > plain) & np.isfinite(predicted)
    return Sight(
        changed=int(changed.sum()),
        expected=int(expected.sum()),
        claimed=explained(before, after),
        reverse=explained(after, before),
        travelled=before.place != after.place and math.dist(before.ahead, after.ahead) < _SWAY,
    )


def _details(evidence: Evidence, frame: Frame) -> Image | None:
    """The largest canvas, small and without its broad light, which may travel with the camera."""
    box = max(frame.canvases, key=lambda box: box.width * box.height, default=None)
    if box is None or min(box.width, box.height) < 16:
        return None
    picture = pixels.decode(evidence, frame.scene)
    inside = picture[box.y : box.y + box.height, box.x : box.x + box.width].astype(np.float32)
    size = (_WIDTH, max(8, min(2 * _WIDTH, round(_WIDTH * box.height / box.width))))
    small = cv2.resize(inside, size, interpolation=cv2.INTER_AREA)
    details: Image = cv2.GaussianBlur(small, (0, 0), 0.8) - cv2.GaussianBlur(small, (0, 0), 4)
    return details


def _difference(one: Image, other: Image) -> Image:
    return cv2.blur(pixels.strongest(np.abs(one - other)), _PATCH)


def _misfits(
    picture: Image, start: Pose, end: Pose, other: Image, nearnesses: Sequence[float]
) -> list[Image]:
    """For each depth, how far `other` is from the picture at `start` as it would look from `end`.

    It is infinite for what was out of view.
    """
    height, width = picture.shape[:2]
    axes = [np.array([pose.right, pose.up, pose.ahead]) for pose in (start, end)]
    to_pixels = [
        np.array(
            [
                [pose.scale[0] * width / 2, 0, (width - 1) / 2],
                [0, -pose.scale[1] * height / 2, (height - 1) / 2],
                [0, 0, 1],
            ]
        )
        for pose in (start, end)
    ]
    travel = axes[0] @ np.subtract(end.eye, start.eye)
    distance = float(np.linalg.norm(travel))
    views, whole = [], np.full((height, width), 255, np.uint8)
    for nearness in nearnesses if distance > 1e-4 else (0,):
        plane = axes[0] @ axes[1].T + np.outer(travel * nearness / max(distance, 1e-4), (0, 0, 1))
        back = to_pixels[0] @ plane @ np.linalg.pinv(to_pixels[1])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        moved = cv2.warpPerspective(picture, back, (width, height), flags=flags)
        in_view = cv2.warpPerspective(whole, back, (width, height), flags=flags) == 255
        views.append(np.where(in_view, _difference(moved, other), np.inf))
    return views

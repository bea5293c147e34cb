"""That what is measured is what is shown: `visible` and `no-stand-in`."""

from collections.abc import Iterator

import cv2
import numpy as np
from pydantic import Field

from worldseal.checks import pixels
from worldseal.checks.motion.base import Gap, Ids, MotionCheck, fact, listed
from worldseal.checks.motion.scene import Absent, Array, Scene, length
from worldseal.sandbox.evidence import Frame

_AROUND = np.ones((3, 3), np.uint8)
_UNSEEN_OPACITY = 0.05
_UNSEEN_SIZE_M = 0.002


class Visible(MotionCheck):
    """Bodies show in the frames. The labels say where to look, and the scene's pixels decide."""

    NEEDS = ("recording", "labels")

    ids: Ids
    min_pixels: int = Field(default=20, ge=1)
    min_step: int = Field(default=8, ge=1, le=255)
    min_outline: float = Field(default=0.25, gt=0, le=1)

    def statement(self) -> str:
        return (
            f"Each of {listed(self.ids)} can be seen in at least half of the frames: it is at "
            f"least half opaque, shows {self.min_pixels} pixels or more, and along "
            f"{self.min_outline:.0%} of its outline stands out by {self.min_step} levels of 255."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        ids = [body.id for body in scene.recording.bodies]
        wanted = [ids.index(scene.body(name).id) + 1 for name in self.ids]
        if not (frames := scene.evidence.frames):
            raise Absent("no frame was drawn")
        sightings = sum(self._seen(scene, frame)[wanted].astype(int) for frame in frames)
        for name, count in zip(self.ids, np.asarray(sightings), strict=True):
            words = f"{name} can be seen in {count} of {len(frames)} frames"
            yield Gap(2 * (len(frames) - int(count)) / len(frames), words)

    def _seen(self, scene: Scene, frame: Frame) -> Array:
        """Whether each label can be seen in this frame."""
        picture = pixels.decode(scene.evidence, frame.scene)
        levels = pixels.decode(scene.evidence, scene.recording.labels[frame.name])
        digits = (levels.astype(np.uint16) + 8) // 17  # the nearest multiple of 17
        labels = 256 * digits[..., 0] + 16 * digits[..., 1] + digits[..., 2]
        outline = cv2.morphologyEx(labels, cv2.MORPH_GRADIENT, _AROUND) > 0
        step = pixels.distance(cv2.dilate(picture, _AROUND), cv2.erode(picture, _AROUND))
        area, rim, clear = (
            np.bincount(chosen, minlength=4096)
            for chosen in (
                labels.ravel(),
                labels[outline],
                labels[outline & (step >= self.min_step)],
            )
        )
        seen: Array = (area >= self.min_pixels) & (clear > 0) & (clear >= self.min_outline * rim)
        return seen


class NoStandIn(MotionCheck):
    """No measured body is kept from sight while an unmeasured one of its shape is shown."""

    NEEDS = ("recording", "labels")

    ids: Ids

    def statement(self) -> str:
        return (
            "No object named here is kept transparent or microscopic while another of its shape "
            "is shown in its stead."
        )

    def gaps(self, scene: Scene) -> Iterator[Gap]:
        bodies = [body for body in scene.recording.bodies if body.type != "pivot"]
        hidden = [body for body in bodies if body.id in self.ids and _unseen(scene, body.id)]
        others = [body for body in bodies if hidden and body.id not in self.ids]
        shown = {body.type: body.id for body in others if not _unseen(scene, body.id)}
        yield fact(True, "no object stands in for another")
        for body in hidden:
            if body.type in shown:
                words = f"{body.id} is measured and can never be seen, while {shown[body.type]} can"
                yield fact(False, words)


def _unseen(scene: Scene, name: str) -> bool:
    faint = scene.track(name, "opacity")[:, 0] < _UNSEEN_OPACITY
    return bool((faint | (length(scene.edges(name)).max(axis=1) < _UNSEEN_SIZE_M)).all())

"""Reads the scene's canvases at the shots that a check of motion may compare."""

import base64
from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.probes.base import Findings, Probe
from worldseal.sandbox.probes.bitmaps.evidence import Bitmap, BitmapEvidence
from worldseal.sandbox.run import Run, Runner
from worldseal.sandbox.settings import RunSettings
from worldseal.sandbox.shots import ScheduledCall, Shot


class BitmapsProbe(Probe[RunSettings]):
    def shoot_calls(self, chosen: Sequence[Shot]) -> list[ScheduledCall]:
        """One for each shot of a pair, and for each that the task names."""
        firsts = {shot.follows for shot in chosen}
        compared = (s for s in chosen if s.follows or s.name in firsts or "fixed" in s.tags)
        return [self._call(step) for step in sorted({shot.step for shot in compared})]

    def conclude(self, runner: Runner, scout: Run, shoot: Run, evidence: Evidence) -> Findings:
        """A bitmap that equals its frame's screenshot, as most do, needs no file of its own."""
        bitmaps, files, same_pixels = {}, dict[bytes, str](), cache(_same_pixels)
        for frame in evidence.frames:
            found = []
            for answer in shoot.answers.get(self._call(shoot.taken[frame.name].shot.step)) or ():
                png, name = base64.b64decode(answer["picture"]), frame.scene
                if not same_pixels(png, evidence.pictures[frame.scene]):
                    name = files.setdefault(png, f"{frame.name}.canvas-{answer['canvas']:d}.png")
                found.append(Bitmap.model_validate({**answer, "picture": name}))
            if found:
                bitmaps[frame.name] = tuple(found)
        return Findings(BitmapEvidence(bitmaps=bitmaps), {name: png for png, name in files.items()})

    def _call(self, step: int) -> ScheduledCall:
        three_only = self.settings.scene == "three"
        return ScheduledCall(step, "bitmaps.read", (three_only,), after_shot=True)


def _same_pixels(png: bytes, other: bytes) -> bool:
    return np.array_equal(_decode(png), _decode(other))


def _decode(png: bytes) -> np.ndarray:
    return np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR))

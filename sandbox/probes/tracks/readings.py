"""What the page scripts sampled in one run, as arrays with a row for each sampled step."""

import base64
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from worldseal.sandbox.probes.tracks.colours import Array

# A page may hold any numbers. Beyond this one, products would overflow.
_FAR = 1e9
_IDLE_S = 0.11


def _unpack(text: str, columns: int, kind: type = np.float32) -> Array:
    return np.frombuffer(base64.b64decode(text), kind).reshape(-1, columns)


def _sound(rows: Array) -> Array:
    return np.asarray((abs(rows) < _FAR).all(axis=1))


@dataclass(frozen=True)
class View:
    """A scene's camera: its world matrix, and the matrix that leads to the window's pixels."""

    pose: Array
    to_screen: Array


@dataclass(frozen=True, eq=False)
class Part:
    """A mesh, line or instance. `colour` is the number of the stated colour that it has."""

    colour: int
    level: int
    scene: int
    wire: bool
    triangles: Array
    matrices: Array  # 3 by 4, from its own frame to the world
    opacity: Array  # 0 where it is not shown


class Readings:
    """The results of one run's `tracks.read` calls."""

    def __init__(self, answers: Iterable[Mapping[str, Any]], steps: Sequence[int]) -> None:
        self._answers = list(answers)
        self.steps = np.array(steps)
        self.of_three = any(answer["three"] for answer in self._answers)
        self.need_drawing = any(answer["needs_drawing"] for answer in self._answers)

    @cached_property
    def parts(self) -> list[Part]:
        """Every part that has a surface."""
        shapes = [_unpack(text, 9) for text in self._all("shapes")]
        shapes = [shape[_sound(shape)].reshape(-1, 3, 3).astype(float) for shape in shapes]
        moves = self._rows("moves", 15)
        moves[~_sound(moves), 2:] = 0
        moves = moves[np.argsort(moves[:, 1], kind="stable")]
        described = self._all("parts")
        ends = np.searchsorted(moves[:, 1], np.arange(len(described) + 1))
        parts = []
        for number, part in enumerate(described):
            own = moves[ends[number] : ends[number + 1]]
            rows = np.vstack([np.zeros((1, 15), np.float32), own])
            rows = rows[np.searchsorted(own[:, 0], self.steps, side="right")]
            matrices = rows[:, 2:14].reshape(-1, 4, 3).transpose(0, 2, 1)
            # Pages hide an instance by shrinking it to nothing.
            opacity = rows[:, 14] * ((abs(matrices[..., :3]).max(axis=1) > 1e-7).sum(axis=1) >= 2)
            if opacity.any() and len(triangles := shapes[part["shape"]]):
                colour, level = divmod(part["match"], 4)
                look = colour, level, part["scene"], part["wire"]
                parts.append(Part(*look, triangles, matrices, opacity))
        return parts

    @cached_property
    def views(self) -> dict[int, View]:
        """By scene. `to_screen` is all zero where the scene was not drawn."""
        rows = self._rows("views", 38)
        rows = rows[_sound(rows)].astype(float)
        views = {}
        for scene in np.unique(rows[:, 1]):
            own = rows[rows[:, 1] == scene]
            pose, lens = (own[:, at : at + 16].reshape(-1, 4, 4).swapaxes(1, 2) for at in (6, 22))
            left, top, width, height = own[:, 2:6].T
            window = np.zeros((len(own), 3, 4))
            window[:, 0, 0], window[:, 0, 3] = width / 2, left + width / 2
            window[:, 1, 1], window[:, 1, 3] = -height / 2, top + height / 2
            window[:, 2, 3] = 1
            view = View(np.zeros((len(self.steps), 3, 4)), np.zeros((len(self.steps), 3, 4)))
            at = np.searchsorted(self.steps, own[:, 0])
            view.pose[at], view.to_screen[at] = pose[:, :3], window @ lens @ np.linalg.pinv(pose)
            views[int(scene)] = view
        return views

    @cached_property
    def runs(self) -> list[Array]:
        """Each sample's runs of pixels: row, first column, the column after the last, match."""
        by_step = dict(self._all("runs"))
        return [_unpack(by_step.get(step, ""), 4, np.uint16) for step in self.steps]

    def times_s(self, steps_per_second: int) -> Array:
        """When each sample was drawn. A picture that has stood for long is of the present."""
        by_step = dict(self._all("ages"))
        ages = np.array([by_step.get(step, 0) for step in self.steps]) / 1000
        drawn: Array = self.steps / steps_per_second - np.where(ages < _IDLE_S, ages, 0).clip(0)
        return drawn.round(5)

    def _rows(self, key: str, columns: int) -> Array:
        texts = ["", *(answer[key] for answer in self._answers)]
        return np.concatenate([_unpack(text, columns) for text in texts])

    def _all(self, key: str) -> list[Any]:
        return [item for answer in self._answers for item in answer[key]]

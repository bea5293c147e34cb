"""Candidates and cameras as the bodies of a `Recording`."""

import math
from collections.abc import Sequence

import numpy as np

from worldseal.sandbox.probes.tracks.choosing import Found
from worldseal.sandbox.probes.tracks.colours import Array
from worldseal.sandbox.probes.tracks.readings import View
from worldseal.sandbox.probes.tracks.settings import Look
from worldseal.sandbox.recording import Body, Track

_FAR = 1e9
_AXIS_DIGITS = 4


def digits_for(width: float) -> int:
    """The decimal places that keep a thousandth of a length. More would differ between CPUs."""
    return min(12, 3 - math.floor(math.log10(width)))


def record_body(name: str, look: Look, found: Found, times: Array, kept: Array) -> Body:
    """A body at the `kept` samples. One that is mostly out of view counts only while in it."""
    candidate = found.candidate
    mostly_in_view = 2 * found.in_view.sum() >= candidate.shown.sum()
    shown = candidate.shown if mostly_in_view else found.in_view
    frames = _filled_in(candidate.frames, shown, times)[kept]
    if look.shape == "sphere":
        scales = np.linalg.norm(frames[..., :3], axis=1).max(axis=1)
        frames[..., :3] = scales[:, None, None] * np.eye(3)
    kind = "box" if look.shape == "any" else look.shape
    digits = digits_for(candidate.width)
    return _body(name, kind, frames, shown[kept], digits).model_copy(
        update={
            "color": (look.rgb,),
            "size": _track(candidate.size[None], digits)[0],
            "teeth": candidate.teeth,
        }
    )


def record_camera(view: View, times: Array, kept: Array, digits: int) -> Body:
    """The camera, which looks along its own -z."""
    drawn = np.asarray(view.pose.any(axis=(1, 2)))
    frames = _filled_in(view.pose, drawn, times)[kept]
    return _body("camera", "pivot", frames, drawn[kept], digits)


def record_matrix(matrix: Array) -> tuple[float, ...]:
    """Its numbers by rows, each to a millionth of the largest in its row and kind."""
    rows = [(row[:3], row[3:]) for row in matrix]
    return tuple(
        number
        for row in rows
        for part in row
        for number in _track(part[None], 3 + digits_for(max(abs(part).max(), 1e-6)))[0]
    )


def _filled_in(frames: Array, shown: Array, times: Array) -> Array:
    """Where it is not shown it moves straight on to where it next is, and does not turn."""
    filled: Array = frames[shown][(shown.cumsum() - 1).clip(min=0)]
    for axis in range(3):
        filled[:, axis, 3] = np.interp(times, times[shown], frames[shown, axis, 3])
    return filled


def _body(name: str, kind: str, frames: Array, shown: Array, digits: int) -> Body:
    return Body(
        id=name,
        type=kind,
        position=_track(frames[..., 3], digits),
        basis=_track(frames[..., :3].swapaxes(1, 2).reshape(-1, 9), _AXIS_DIGITS),
        opacity=_track(shown[:, None].astype(float), 0),
        color=((0, 0, 0),),
        intensity=((0,),),
        size=(0, 0, 0),
        teeth=0,
        cast_shadow=False,
        roughness=0,
        metalness=0,
    )


def _track(rows: Array, digits: int) -> Track:
    rounded: Sequence[Sequence[float]] = (rows.clip(-_FAR, _FAR).round(digits) + 0.0).tolist()
    still = all(row == rounded[0] for row in rounded)
    return tuple(map(tuple, rounded[:1] if still else rounded))

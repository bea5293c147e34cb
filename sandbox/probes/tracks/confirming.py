"""Whether a frame shows a candidate where its track says that it is."""

from dataclasses import dataclass

import cv2
import numpy as np

from worldseal.sandbox.probes.tracks.candidates import Candidate, Surface, place
from worldseal.sandbox.probes.tracks.colours import UNKNOWN, Array, could_show
from worldseal.sandbox.probes.tracks.outlines import draw_triangles

# Tone mapping and coloured light shift a hue. With no material to go by, less shift is allowed.
_HUE_DEGREES, _HUE_DEGREES_OF_SHADER = 32, 18
_MIN_SHARE, _MIN_PIXELS = 0.25, 3
_MIN_OUTLINE, _MIN_STEP = 0.25, 12
_BURNT_OUT = 225
_MARGIN = 4
_AROUND, _WIDER = np.ones((3, 3), np.uint8), np.ones((5, 5), np.uint8)


@dataclass(frozen=True)
class Sighting:
    """A frame at a sampled step. `drawn` has the matrices of the parts, as they were drawn."""

    name: str
    sample: int
    seeded: bool
    picture: Array
    drawn: Array


def is_seen(candidate: Candidate, colour: tuple[int, ...], sighting: Sighting) -> bool:
    """Whether its place has its colour and an outline, and drawing it moved nothing."""
    if anchor := candidate.anchor:
        matrix = anchor.matrices[sighting.sample]
        slack = 0.05 * np.array([*[abs(matrix[:, :3]).max()] * 3, candidate.width])
        if not (abs(sighting.drawn - matrix) <= slack).all(axis=(1, 2)).any():
            return False
    degrees = _HUE_DEGREES_OF_SHADER if candidate.level == UNKNOWN else _HUE_DEGREES
    for surface in candidate.surfaces:
        mask, picture = _cut_out(candidate, surface, sighting)
        if (
            mask.any()
            and _has_colour(mask, picture, colour, degrees)
            and _stands_out(mask, picture)
        ):
            return True
    return False


def _cut_out(candidate: Candidate, surface: Surface, sighting: Sighting) -> tuple[Array, Array]:
    """The pixels that a surface should cover, and the same part of the frame."""
    to_screen = candidate.view.to_screen[sighting.sample]
    matrix = to_screen @ np.vstack([candidate.frames[sighting.sample], (0, 0, 0, 1)])
    projected = place(matrix, surface.triangles)
    projected = projected[(projected[..., 2] > 1e-9).all(axis=1)]
    triangles = (projected[..., :2] / projected[..., 2:] - 0.5).clip(-1e5, 1e5)
    points, window = triangles.reshape(-1, 2), sighting.picture.shape[1::-1]
    left, top = (points.min(axis=0, initial=1e5) - _MARGIN).clip(0, window).astype(int)
    right, bottom = (points.max(axis=0, initial=0) + _MARGIN + 1).clip(0, window).astype(int)
    picture = sighting.picture[top:bottom, left:right]
    mask = np.zeros(picture.shape[:2], np.uint8)
    if mask.size and surface.style == "convex":
        hull = cv2.convexHull((points - (left, top)).astype(np.float32))
        draw_triangles(mask, hull.reshape(1, -1, 2))
    elif mask.size:
        draw_triangles(mask, triangles - (left, top), wire=surface.style == "wire")
    return mask, picture


def _has_colour(mask: Array, picture: Array, colour: tuple[int, ...], degrees: float) -> bool:
    shows = could_show(picture, colour, degrees)
    inside = mask > 0
    # Bloom burns a bright body out to white, and leaves its colour around it.
    burnt = inside & (picture.min(axis=2) >= _BURNT_OUT)
    halo = (cv2.dilate(mask, _WIDER, iterations=2) > 0) & ~inside
    if halo.any():
        shows |= burnt & (shows[halo].mean() > 0.5)
        # It also lays its own colour over the body's neighbours, and over what is around them.
        added = picture - np.median(picture[halo], axis=0)
        added -= added.min(axis=2, keepdims=True)
        shows |= could_show(picture, colour, 1.75 * degrees) & could_show(
            added, colour, 1.4 * degrees
        )
    near = cv2.dilate(shows.astype(np.uint8), _AROUND)  # a line may lie a pixel aside
    return bool(near[inside].sum() >= max(_MIN_PIXELS, _MIN_SHARE * inside.sum()))


def _stands_out(mask: Array, picture: Array) -> bool:
    """A backdrop of the body's colour confirms nothing."""
    outline = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, _AROUND) > 0
    steps = cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _WIDER).max(axis=2)
    return bool(outline.any() and (steps[outline] >= _MIN_STEP).mean() >= _MIN_OUTLINE)

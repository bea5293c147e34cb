"""Fits a regular polygon or a gear to a flat mask. Points are (column, row), with no offset."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from worldseal.sandbox.probes.tracks.colours import Array

_MIN_TEETH, _MAX_TEETH, _BEARINGS = 5, 150, 1440
# The share of a side that is fitted: corners are often rounded, or marked.
_MIDDLE = 0.7


@dataclass(frozen=True)
class Outline:
    """A shape that repeats `teeth` times around its centre. `angle` points at a tooth or corner.

    `radius` reaches the tips of the teeth, or the corners outside a wall that is `wall` thick.
    """

    centre: Array
    angle: float
    radius: float
    teeth: int
    wall: float = 0


def draw_triangles(mask: Array, triangles: Array, *, wire: bool = False) -> None:
    """Paint triangles, whose corners are in pixels. One with no area shows as a line."""
    corners = np.round(triangles.clip(-1e5, 1e5) * 16).astype(np.int32)
    if wire:
        cv2.polylines(mask, list(corners), True, 1, shift=4)
    else:
        for triangle in corners:  # `fillPoly` would leave out where two of them overlap
            cv2.fillConvexPoly(mask, triangle, 1, shift=4)


def _rim(mask: Array) -> Array:
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return np.concatenate([np.zeros((0, 1, 2), np.int32), *contours])[:, 0]


def _centre(hull: Array) -> Array | None:
    moments = cv2.moments(hull)
    if moments["m00"] < 30:
        return None
    return np.array([moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]])


def fit_polygon(mask: Array, sides: int) -> Outline | None:
    """The regular polygon that a mask shows, filled or as walls, if it has that many sides."""
    rim = _rim(mask)
    if len(rim) < 3 or (centre := _centre(hull := cv2.convexHull(rim)[:, 0])) is None:
        return None
    ring = np.vstack([hull, hull[:1]]).astype(float)
    along = np.append(0, np.hypot(*np.diff(ring, axis=0).T).cumsum())
    even = np.linspace(0, along[-1], 40 * sides, endpoint=False)
    points = np.column_stack([np.interp(even, along, ring[:, axis]) for axis in (0, 1)])
    arms = (points - centre) @ (1, 1j)
    radii, pitch = abs(arms), math.tau / sides
    angle = np.angle(((radii - radii.mean()) * np.exp(1j * sides * np.angle(arms))).sum()) / sides
    kept = np.ones(len(points), bool)
    for _ in range(4):
        arms = (points - centre) @ (1, 1j)
        normals = np.exp(1j * (angle + pitch * ((np.angle(arms) - angle) // pitch + 0.5)))
        local = arms / normals
        middle = abs(local.imag) < _MIDDLE * math.tan(pitch / 2) * local.real
        if (fitted := middle & kept).sum() < max(4 * sides, 0.65 * middle.sum()):
            return None
        terms = np.column_stack([normals.real, normals.imag, np.ones(len(arms)), -local.imag])
        solved = np.linalg.lstsq(terms[fitted], local.real[fitted])[0]
        # Where something covers a corner, the hull cuts across it.
        errors = abs(terms @ solved - local.real)
        kept = errors < max(1, 3 * np.median(errors[middle]))
        centre, apothem, angle = centre + solved[:2], solved[2], angle + solved[3]
    corner = 1 / math.cos(pitch / 2)
    error = np.sqrt(np.mean(errors[middle & kept] ** 2))
    blunt = radii.max() < apothem * (1 + corner) / 2 or apothem * (corner - 1) < 1.5
    if blunt or not error < 0.35 + 0.04 * (corner - 1) * apothem:
        return None
    walls = _walls(mask, centre, angle + pitch * (np.arange(sides) + 0.5), apothem)
    return walls and Outline(centre, float(angle), walls[0] * corner, sides, walls[1])


def _walls(
    mask: Array, centre: Array, normals: Array, apothem: float
) -> tuple[float, float] | None:
    """How far out the walls end and how thick they are, which is 0 for a filled shape."""
    depths = np.arange(apothem + 2, 0.65 * apothem, -0.5)
    across = np.linspace(-0.6, 0.6, 7) * apothem * math.tan(math.pi / len(normals))
    rays = np.exp(1j * normals)[:, None, None] * (depths + 1j * across[:, None]) + centre @ (1, 1j)
    rays = rays.reshape(-1, len(depths))
    columns, rows = rays.real.astype(np.float32), rays.imag.astype(np.float32)
    hits = cv2.remap(mask, columns, rows, cv2.INTER_NEAREST) > 0
    if hits.any(axis=1).mean() < 0.6:
        return None
    hits = hits[hits.any(axis=1)]
    outer = np.median(depths[hits.argmax(axis=1)]) + 0.25
    inner = np.median(depths[::-1][hits[:, ::-1].argmax(axis=1)]) - 0.25
    return float(outer), float(outer - inner) if inner > depths[-1] + 1 else 0.0


def fit_gear(mask: Array) -> Outline | None:
    """The gear that a mask shows, if its rim has regular teeth."""
    rim = _rim(mask)
    if len(rim) < 3 or (centre := _centre(hull := cv2.convexHull(rim))) is None:
        return None
    # The farthest point on each bearing, whatever holes or gaps lie within.
    reach = float(np.hypot(*(rim - centre).T).max()) + 2
    size, at = (math.ceil(2 * reach), _BEARINGS), (float(centre[0]), float(centre[1]))
    polar = cv2.warpPolar(mask, size, at, reach, cv2.INTER_NEAREST | cv2.WARP_FILL_OUTLIERS)
    radii = (polar * np.arange(size[0])).max(axis=1) * reach / size[0]
    radii = radii.clip(min=0.5 * reach)
    waves = np.fft.rfft(radii)[: _MAX_TEETH + 1] * 2 / _BEARINGS
    teeth = int(abs(waves[1:]).argmax()) + 1
    notched = cv2.contourArea(hull) * 0.985 > math.pi * np.mean(radii**2)
    if teeth < _MIN_TEETH or not notched or abs(waves[teeth]) < max(0.5, 0.9 * radii.std()):
        return None
    return Outline(centre, -float(np.angle(waves[teeth])) / teeth, reach - 2, teeth)

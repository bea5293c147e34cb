"""A compiled build as an isometric picture."""

import re
from collections.abc import Mapping

import cv2
import numpy as np
from blake3 import blake3

Cell = tuple[int, int, int]
Voxels = dict[Cell, str]  # the material of each filled cell

_SIDE = 384
_MARGIN = 16
_BACKGROUND = (38, 30, 26)
_SUBPIXEL_BITS = 4
_ON_SCREEN = np.array([[0.866, 0.5], [0, -1], [-0.866, 0.5]])
# The three faces that a viewer at +x, +y, +z sees: the neighbour that hides it, corners, light.
_FACES = (
    ((0, 1, 0), ((0, 1, 0), (1, 1, 0), (1, 1, 1), (0, 1, 1)), 1.0),
    ((0, 0, 1), ((0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)), 0.78),
    ((1, 0, 0), ((1, 0, 0), (1, 1, 0), (1, 1, 1), (1, 0, 1)), 0.58),
)


def draw(voxels: Voxels, hints: Mapping[str, str]) -> bytes:
    """A PNG. A material has the colour that is hinted as #rrggbb, or else one made of its name."""
    cells = sorted(voxels, key=lambda cell: (sum(cell), cell))
    origins = np.array(cells) @ _ON_SCREEN
    low, high = origins.min(axis=0) - 1, origins.max(axis=0) + 1
    zoom = (_SIDE - 2 * _MARGIN) / (high - low).max()
    origins = (origins - (low + high) / 2) * zoom + _SIDE / 2
    outlines = [
        np.rint(
            (origins[:, None] + np.array(corners) @ _ON_SCREEN * zoom) * 2**_SUBPIXEL_BITS
        ).astype(np.int32)
        for _, corners, _ in _FACES
    ]
    colours = {material: _colour(material, hints) for material in set(voxels.values())}
    picture = np.full((_SIDE, _SIDE, 3), _BACKGROUND, np.uint8)
    for number, (x, y, z) in enumerate(cells):
        for ((dx, dy, dz), _, light), outline in zip(_FACES, outlines, strict=True):
            if (x + dx, y + dy, z + dz) not in voxels:
                shade = light * (1 - 0.05 * ((x + y + z) % 2))  # so that cells can be counted
                ink = [round(level * shade) for level in colours[voxels[x, y, z]]]
                cv2.fillConvexPoly(picture, outline[number], ink, shift=_SUBPIXEL_BITS)
    return cv2.imencode(".png", picture)[1].tobytes()


def _colour(material: str, hints: Mapping[str, str]) -> list[int]:
    """Blue, green and red."""
    if re.fullmatch(r"#[0-9A-Fa-f]{6}", hint := hints.get(material, "")):
        return list(bytes.fromhex(hint[1:])[::-1])
    return [110 + level // 2 for level in blake3(material.encode()).digest(3)]

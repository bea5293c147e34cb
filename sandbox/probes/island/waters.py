"""Tells the sea from rivers and pools. Lengths are in hundredths of the island's width."""

from collections.abc import Iterator

import cv2
import numpy as np
from scipy import ndimage

from worldseal.sandbox.probes.island.layers import Field, Mask

_RIM = 3.0
_SEA_LEVEL_SLACK = 2.2
_MIN_SEA = 0.003  # of the island
_WIDEST_RIVER = 8.0
_MAX_BREAK = 1.2  # a bridge, a rock or a step does not end a river
_MIN_RIVER = 11.0
_MAX_ROUNDNESS, _MIN_SLENDERNESS = 2.1, 2.8  # length over mean width, of a pool and of a river


def split_waters(wet: Mask, blue: Mask, island: Mask, level: Field, cell: float) -> dict[str, Mask]:
    """The sea is the water of one level along the island's rim, less the rivers that run into it.
    Of the rest, long, slender and blue waters are rivers."""
    outside = ~ndimage.binary_fill_holes(island)
    to_rim = _distance(np.pad(outside, 1, constant_values=True))[1:-1, 1:-1] * cell
    rim = blue & (to_rim <= _RIM)
    sea = np.zeros_like(wet)
    if rim.any():
        flat = blue & (np.abs(level - np.median(level[rim])) <= _SEA_LEVEL_SLACK)
        # Open water is what a disc wider than any river can sweep, the void counting as open.
        rocks = np.zeros_like(wet)
        for box, part, length in _parts(~(flat | outside), ~(flat | outside)):
            rocks[box] |= part & (length * cell < _WIDEST_RIVER / 2)
        core = _distance(~(flat | outside | rocks)) * cell > _WIDEST_RIVER / 2
        swept = flat & (_distance(core) * cell <= _WIDEST_RIVER / 2 + 1)
        sea = ndimage.binary_propagation(rim & flat, mask=swept | rim & flat) | rim & (to_rim < 1.5)
        for box, part, _ in _parts(sea, sea):  # where a river only touches the rim
            sea[box] &= ~part | (part.sum() >= _MIN_SEA * island.sum())
    inland = blue & ~sea
    to_sea = _distance(sea) * cell
    for box, part, length in _parts(inland, inland):
        if (
            to_sea[box][part] <= _WIDEST_RIVER / 2
        ).mean() > 0.85:  # a cove, or the water between reefs
            sea[box] |= part
        elif length * cell > 2.5 and length**2 < _MAX_ROUNDNESS * part.sum():
            inland[box] &= ~part
    inland &= ~sea
    river = np.zeros_like(wet)
    for box, part, length in _parts(inland, _distance(inland) * cell <= _MAX_BREAK / 2):
        if length * cell >= _MIN_RIVER and length**2 >= _MIN_SLENDERNESS * part.sum():
            river[box] |= part
    islet = np.zeros_like(wet)
    for box, part, length in _parts(island & ~wet, island & ~wet):
        if length * cell < _WIDEST_RIVER and (part & (to_sea[box] < 1)).any():
            islet[box] |= part
    return {"sea": sea, "islet": islet, "river": river, "pool": wet & ~sea & ~river}


def _parts(mask: Mask, joined: Mask) -> Iterator[tuple[tuple[slice, ...], Mask, float]]:
    """The mask within each connected part of `joined`: its box, its cells, and its length."""
    labels, count = ndimage.label(joined, np.ones((3, 3)))
    for number, box in enumerate(ndimage.find_objects(labels, count), 1):
        part = (labels[box] == number) & mask[box]
        yield box, part, 2 * cv2.minEnclosingCircle(np.argwhere(part).astype(np.float32))[1]


def _distance(mask: Mask) -> Field:
    """In cells, to the nearest cell of the mask."""
    far = cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
    return np.minimum(far, 1e4).astype(np.float32)

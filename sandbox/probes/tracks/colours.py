"""Which colours count as a body's."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# How well a colour matches. The page scripts tell EXACT from NEAR, and pack a match into one
# byte: 4 times the number of the stated colour, plus its level.
UNKNOWN, LOOSE, NEAR, EXACT = 0, 1, 2, 3
_GREY_SATURATION = 0.2


def _hsv(levels: Array) -> tuple[Array, Array, Array]:
    """Hue in degrees, and saturation and value from 0 to 1."""
    hsv = cv2.cvtColor(levels.astype(np.float32).reshape(1, -1, 3) / 255, cv2.COLOR_RGB2HSV)
    hue, saturation, value = np.moveaxis(hsv.reshape(levels.shape), -1, 0)
    return hue, saturation, value


def _degrees_apart(hues: Array, hue: Array) -> Array:
    apart: Array = abs((hues - hue + 180) % 360 - 180)
    return apart


def match_table(colours: Sequence[tuple[int, ...]]) -> bytes:
    """The match of every colour with 5 bits a channel, to the nearest of these."""
    levels = np.indices((32, 32, 32)).reshape(3, -1).T * 8 + 4
    hues, saturations, values = _hsv(levels)
    table, nearest = np.zeros(len(levels), np.uint8), np.full(len(levels), np.inf)
    for number, colour in enumerate(colours):
        hue, saturation, value = _hsv(np.array(colour))
        paler, darker = abs(saturations - saturation), abs(values - value)
        if saturation < _GREY_SATURATION:
            off = np.zeros(len(levels))
            loose = (saturations < 0.25) & (darker < 0.05 + 0.4 * value)
        else:
            off = _degrees_apart(hues, hue)
            loose = (off < 22) & (saturations > 0.4 * saturation) & (values > 0.35 * value)
        near = loose & (off < 12) & (paler < 0.25) & (darker < 0.25)
        near |= abs(levels - colour).max(axis=1) <= 10
        distance = np.where(loose | near, off / 30 + paler + darker, np.inf)
        better = distance < nearest
        table[better] = 4 * number + np.where(near, NEAR, LOOSE)[better]
        nearest = np.minimum(nearest, distance)
    return table.tobytes()


def could_show(picture: Array, colour: tuple[int, ...], degrees: float) -> Array:
    """The pixels that light, shade and tone mapping could have made of this colour."""
    hues, saturations, values = _hsv(picture)
    hue, saturation, value = _hsv(np.array(colour))
    if saturation < _GREY_SATURATION:
        lit = (values >= 0.2 * value - 0.02) & (values <= 0.35 + 2 * value)
        grey: Array = lit & ((saturations < 0.35) | (values < 0.15))
        return grey
    tinted = (saturations >= 0.1) & (saturations * values >= 0.04)
    shows: Array = tinted & (_degrees_apart(hues, hue) <= degrees)
    return shows

"""Makes a large trial's PNG files smaller. No pixel changes."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from worldseal.sandbox.machine import usable_cores

# The browser compresses for speed. Doing it again is worth the time only from this much in all.
MIN_BYTES = 6 << 20
# Flat colours pack best as they are, and gradients as differences from the row above.
_FILTERS = (cv2.IMWRITE_PNG_FILTER_NONE, cv2.IMWRITE_PNG_FILTER_UP)
_LEVEL = 6
# The filter is chosen on one band of rows in every so many.
_BAND_ROWS, _EVERY_BAND = 8, 10


def repacked(pictures: Mapping[str, bytes]) -> dict[str, bytes]:
    """The same pictures under the same names."""
    if sum(map(len, pictures.values())) < MIN_BYTES:
        return dict(pictures)
    with ThreadPoolExecutor(usable_cores()) as pool:
        return dict(zip(pictures, pool.map(_smallest, pictures.values()), strict=True))


def _smallest(png: bytes) -> bytes:
    image = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_UNCHANGED))
    ways = ([cv2.IMWRITE_PNG_COMPRESSION, _LEVEL, cv2.IMWRITE_PNG_FILTER, way] for way in _FILTERS)
    sample = image[np.arange(len(image)) % (_BAND_ROWS * _EVERY_BAND) < _BAND_ROWS]
    way = min(ways, key=lambda way: len(cv2.imencode(".png", sample, way)[1]))
    return min(png, cv2.imencode(".png", image, way)[1].tobytes(), key=len)

"""The two pictures that are made for people: the labelled biome map and the contact sheet."""

from collections.abc import Mapping, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from worldseal.sandbox.probes.island.atlas import Atlas, unpack
from worldseal.sandbox.probes.island.evidence import Entry, Flow
from worldseal.sandbox.probes.island.layers import Layers, encode

_MAP_SIDE = 768
_THUMB_WIDTH = 384
_COLUMNS = 5
_SHADE_STEP = 8  # with fewer shades the sheet is 40% smaller; no check reads it
_WHITE, _BLACK, _RED = (255, 255, 255), (0, 0, 0), (255, 60, 60)
_SIGNS = {"falls": "v", "rises": "^", "blows": ">>", "drifts": ">", "walks": "o", "pours": "V"}


def biome_map(
    layers: Layers, atlas: Atlas, legend: Sequence[Entry], flows: Sequence[Flow]
) -> bytes:
    """Left, the island from above with its borders and a dot where each legend entry leads.
    Right, the biomes and waters in flat colours, with signs for what moves where."""
    island = layers.flags["island"]
    top = layers.heights["height"] + layers.heights["tall"]
    shade = (1 + 0.25 * np.tanh(np.add(*np.gradient(top * island)) / layers.cell))[..., None]
    swatches = unpack(np.array([0x444444, *(int(b.swatch[1:], 16) for b in atlas.biomes)]))
    flat = swatches[layers.biome]
    flat[layers.select("sea")] = (24, 96, 170)
    flat[layers.select("sea !bedded")] = (70, 50, 150)
    flat[layers.select("river")] = (70, 220, 255)
    flat[layers.select("pool")] = (30, 150, 150)
    flat[layers.select("lava")] = (255, 200, 0)
    left, right = (
        _enlarge(((picture * shade).clip(0, 255) * island[..., None]).astype(np.uint8))
        for picture in (layers.colour, flat)
    )
    labels = _enlarge(layers.biome)
    left[(labels != np.roll(labels, 1, 0)) | (labels != np.roll(labels, 1, 1))] = _BLACK
    scale = _MAP_SIDE / len(island)
    for biome in atlas.biomes:
        if (region := layers.select(biome.id)).any():
            z, x = np.unravel_index(layers.distance(~region).argmax(), region.shape)
            _write(right, biome.id, (x * scale, z * scale), 0.6)
            kinds = {f.motion for f in flows if f.biome == biome.id and max(f.counts) >= 30}
            signs = " ".join(sign for kind, sign in _SIGNS.items() if kind in kinds)
            _write(right, signs, (x * scale, z * scale + 20), 0.45)
    for entry in legend:
        if entry.place:
            dot = tuple(round(part * scale) for part in entry.place)
            cv2.circle(left, dot, 6, _BLACK, -1, cv2.LINE_AA)
            cv2.circle(left, dot, 4, _RED, -1, cv2.LINE_AA)
            _write(left, entry.id, (dot[0], dot[1] - 12), 0.5)
    _write(left, "from above; dots: where the legend leads", (_MAP_SIDE / 2, 16), 0.45)
    key = "  ".join(f"{sign} {kind}" for kind, sign in _SIGNS.items())
    _write(right, key, (_MAP_SIDE / 2, 16), 0.45)
    return encode(np.hstack([left, right])[..., ::-1])


def contact_sheet(frames: Mapping[str, bytes]) -> bytes:
    """The frames, small, each under its caption."""
    thumbs = []
    for caption, png in frames.items():
        picture = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_COLOR))
        size = (_THUMB_WIDTH, _THUMB_WIDTH * picture.shape[0] // picture.shape[1])
        thumb = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
        thumb = thumb // _SHADE_STEP * _SHADE_STEP
        _write(thumb, caption, (_THUMB_WIDTH / 2, 14), 0.45)
        thumbs.append(np.pad(thumb, ((1, 1), (1, 1), (0, 0)), constant_values=60))
    thumbs += [np.zeros_like(thumbs[0])] * (-len(thumbs) % _COLUMNS)
    rows = [np.hstack(thumbs[at : at + _COLUMNS]) for at in range(0, len(thumbs), _COLUMNS)]
    return encode(np.vstack(rows))


def _enlarge(picture: NDArray[Any]) -> NDArray[Any]:
    return cv2.resize(picture, (_MAP_SIDE, _MAP_SIDE), interpolation=cv2.INTER_NEAREST)


def _write(picture: NDArray[Any], text: str, centre: tuple[Any, Any], size: float) -> None:
    font = cv2.FONT_HERSHEY_SIMPLEX
    width = cv2.getTextSize(text, font, size, 1)[0][0]
    x, y = int(np.clip(centre[0] - width / 2, 2, picture.shape[1] - width - 2)), int(centre[1])
    for dx, dy in ((-1, -1), (1, -1), (-1, 1), (1, 1), (0, 0)):
        colour = _BLACK if dx else _WHITE
        cv2.putText(picture, text, (x + dx, y + dy), font, size, colour, 1, cv2.LINE_AA)

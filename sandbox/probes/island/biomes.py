"""The biome map. Colour and relief decide; the legend only settles doubtful places."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from worldseal.sandbox.probes.island.atlas import Atlas, Biome
from worldseal.sandbox.probes.island.layers import Field, Layers, Mask

# Lengths are in hundredths of the island's width.
_NEIGHBOURHOOD = 1.8
_MIN_LOOK = 0.3
_MIN_REGION = 0.004  # of the island
_MIN_OUTLIER = 0.35  # of a biome's main part: a smaller patch far from it belongs to its neighbours
_NEAR = 4.0
_ANCHOR_REACH = 13.0
_ANCHOR_WEIGHT = 0.4
_UNFOUND_WEIGHT = 1.2
_MIN_ALLOWED = 0.5


def map_biomes(
    layers: Layers, atlas: Atlas, anchors: Mapping[str, tuple[float, float]]
) -> NDArray[np.uint8]:
    """For each cell 0, or 1 + the index of its biome. `anchors` are cells, as (x, z)."""
    island = layers.flags["island"]
    telling = island & ~(layers.select("river|pool water:" + "|".join(atlas.water)))
    looks = np.stack([_look(layers, biome, telling) for biome in atlas.biomes])
    unaided = _regions(layers, atlas, looks)
    for index, biome in enumerate(atlas.biomes):
        if biome.id in anchors:
            # A biome that colour did not find is given more benefit of the doubt.
            weight = _ANCHOR_WEIGHT if (unaided == index + 1).any() else _UNFOUND_WEIGHT
            looks[index] += weight * _pull(layers, biome, anchors[biome.id], telling)
    return _regions(layers, atlas, looks)


def _look(layers: Layers, biome: Biome, telling: Mask) -> Field:
    weighed = sum(weight * layers.select(cells) for cells, weight in biome.looks.items())
    return layers.blur(np.asarray(weighed), telling, _NEIGHBOURHOOD)


def _pull(layers: Layers, biome: Biome, anchor: tuple[float, float], telling: Mask) -> Field:
    """A weight from 1 at the legend's anchor to 0 far off; all 0 if the anchor is misplaced."""
    z, x = np.indices(telling.shape)
    far = np.hypot(x - anchor[0], z - anchor[1]) * layers.cell
    allowed = layers.blur(layers.select(biome.allows), telling, _NEIGHBOURHOOD)
    here = telling & (far <= _NEAR)
    believed = here.any() and allowed[here].mean() >= _MIN_ALLOWED
    pull: Field = (believed * allowed * np.exp(-((far / _ANCHOR_REACH) ** 4))).astype(np.float32)
    return pull


def _regions(layers: Layers, atlas: Atlas, looks: Field) -> NDArray[np.uint8]:
    island = layers.flags["island"]
    looks = looks.copy()
    settled: dict[int, Mask] = {}
    for _ in range(3):  # a patch that one biome gives up goes to the next likeliest
        labels = np.where(island & (looks.max(axis=0) >= _MIN_LOOK), looks.argmax(axis=0) + 1, 0)
        for index, biome in enumerate(atlas.biomes):
            own = labels == index + 1
            if index in settled and np.array_equal(own, settled[index]):
                continue
            strays = own & ~_main_parts(layers, own, looks[index], biome.scattered)
            if not strays.any():
                settled[index] = own
            looks[index][strays], labels[strays] = 0, 0
    if labels.any():
        far, (z, x) = ndimage.distance_transform_edt(labels == 0, return_indices=True)
        gaps = (far * layers.cell <= _NEAR) | layers.select("river|pool")
        labels = np.where(island & gaps, labels[z, x], 0)
    return labels.astype(np.uint8)


def _main_parts(layers: Layers, own: Mask, look: Field, scattered: bool) -> Mask:
    """The biome's strongest patch and other sizeable ones. A narrow gap splits no patch."""
    solid = ndimage.grey_opening(own, max(2, round((1 if scattered else 2.5) / layers.cell)))
    if not solid.any():
        return np.zeros_like(own)
    parts, count = ndimage.label(layers.distance(solid) <= _NEAR / 2)
    sizes = np.bincount(parts[own], minlength=count + 1)
    weights = np.bincount(parts[own], look[own], minlength=count + 1)
    weights[0] = 0
    keep = (sizes >= _MIN_REGION * layers.flags["island"].sum()) & (weights > 0)
    if not scattered:
        keep &= weights >= _MIN_OUTLIER * weights.max()
    main: Mask = keep[parts]
    return main

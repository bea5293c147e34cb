"""Sorts what `movers.js` reports by how it moves, and sums it up by biome over time.

Lengths are in hundredths of the island's width, and speeds in those a second.
"""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from worldseal.sandbox.probes.island.atlas import Atlas
from worldseal.sandbox.probes.island.evidence import Flow, Form, Matrix, Motion, Track, project
from worldseal.sandbox.probes.island.terrain import Terrain

_MOTIONS: tuple[Motion, ...] = get_args(Motion)
_FORMS: tuple[Form, ...] = get_args(Form)
# A row: place, displacement, size, colour, opacity, weight, material, and whether it is a vertex.
_ROW = 14
_MAX_SPEED = 130.0  # anything faster has been put back to its start
_MIN_SPEED = 0.03
_MIN_SPECK_SPEED = 0.3  # a slower one moves less than a pixel in a burst
_WIND = 2.0
_MAX_WALK = 12.0
PUFF = 1.4  # anything narrower is a speck
_CLOUD_BASE = 5.0
_MAX_BODY = 7.0
_FOOTING = 3.2
_MAX_ALTITUDE = 75.0
_SHORE = 8.0
_BEACH = 3.0
_MAX_FLOWS = 400
_MAX_SPOTS = 150


@dataclass(frozen=True)
class Movers:
    """One row for each thing. `kind` packs its biome, motion, form and colour into one number."""

    place: NDArray[np.float64]
    shift: NDArray[np.float64]
    size: NDArray[np.float64]
    altitude: NDArray[np.float64]
    weight: NDArray[np.float64]
    kind: NDArray[np.int64]


class Sorter:
    """Reads movers against one terrain. Their displacements were taken over `gap_s`."""

    def __init__(self, terrain: Terrain, atlas: Atlas, gap_s: float) -> None:
        self._grid, self._atlas, self._gap_s = terrain.grid, atlas, gap_s
        layers = terrain.layers
        self._island = island = layers.flags["island"]
        far, nearest = ndimage.distance_transform_edt(~island, return_indices=True)
        ground = np.where(layers.flags["land"], layers.heights["height"], layers.heights["level"])
        self._ground = ground[tuple(nearest)]
        self._biome = np.where(far * layers.cell <= _SHORE, layers.biome[tuple(nearest)], 0)
        # A storm on the island's outer face blows over the shore, but is of the land behind it.
        behind = layers.flags["land"] & (layers.distance(layers.flags["sea"]) > _BEACH)
        far, nearest = ndimage.distance_transform_edt(~behind, return_indices=True)
        near = behind.any() & (far * layers.cell <= _SHORE + _BEACH)
        self._hinterland = np.where(near, layers.biome[tuple(nearest)], self._biome)
        self._rim = layers.distance(~island) <= 3
        self._shape = (len(atlas.biomes) + 1, len(_MOTIONS), len(_FORMS), len(atlas.names))

    def read(self, answer: object) -> Movers:
        """The movers in one of the page's answers that show, near the island."""
        data = base64.b64decode(answer if isinstance(answer, str) else "")
        rows = np.frombuffer(data, "<f4", len(data) // (4 * _ROW) * _ROW).reshape(-1, _ROW)
        rows = rows[(np.abs(rows) < 1e15).all(axis=1)].astype(np.float64)
        grid = self._grid
        place, shift, size = (
            grid.inward(rows[:, :3]),
            rows[:, 3:6] / grid.unit,
            rows[:, 6:9] / grid.unit,
        )
        alpha, vertex = rows[:, 10], rows[:, 13] > 0
        cells = (place[:, [2, 0]] / grid.cell).astype(np.int64)
        cell = tuple(cells.clip(0, grid.side - 1).T)
        altitude = place[:, 1] - self._ground[cell]
        sideways, up = np.hypot(shift[:, 0], shift[:, 2]) / self._gap_s, shift[:, 1] / self._gap_s
        speed = np.hypot(sideways, up)

        low = (altitude > -1.5) & (altitude < _FOOTING) & self._island[cell]
        material = np.unique(rows[:, 12], return_inverse=True)[1]
        mostly_low = (np.bincount(material, low) >= 0.5 * np.bincount(material))[material]
        body = ~vertex & (alpha > 0.95) & low & mostly_low & (size.max(axis=1) < _MAX_BODY)
        puff = ~body & (np.minimum(size[:, 0], size[:, 2]) >= PUFF)
        steep = np.abs(up) > 0.7 * sideways
        moving = speed >= _MIN_SPEED
        pours = ~body & moving & steep & (up < -1) & (altitude < -1) & self._rim[cell]
        floats = ~moving | ~puff & (speed < _MIN_SPECK_SPEED)
        motion = np.select(
            [pours, body, floats, steep & (up < 0), steep, sideways >= _WIND],
            [_MOTIONS.index(m) for m in ("pours", "walks", "hangs", "falls", "rises", "blows")],
            _MOTIONS.index("drifts"),
        )
        colour = self._atlas.name(rows[:, 9].astype(np.int64) & 0xFFFFFF)
        # Ripples rise and fall, but they are no weather, and water that bobs is no animal.
        shows = pours | np.where(body, (sideways >= 0.1) & (speed < _MAX_WALK), altitude > 0.4)
        shows &= (speed < _MAX_SPEED) & (altitude < _MAX_ALTITUDE) & (altitude > -60)
        shows &= (vertex | (size.max(axis=1) > 0.02)) & (moving | (alpha < 0.95))
        shows &= (np.abs(cells - grid.side / 2) < 0.7 * grid.side).all(axis=1)
        form = np.select(
            [body, puff & (altitude > _CLOUD_BASE), puff],
            [_FORMS.index(name) for name in ("body", "cloud", "mist")],
        )
        storm = (motion == _MOTIONS.index("blows")) & ~puff & (altitude > _FOOTING)
        biome = np.where(storm, self._hinterland[cell], self._biome[cell])
        kind = np.ravel_multi_index((biome, motion, form, colour), self._shape)
        weight = (rows[:, 11] * alpha.clip(0, 1)).clip(0, 1e5)
        return Movers(*(a[shows] for a in (place, shift, size, altitude, weight, np.asarray(kind))))

    def flows(self, moments: Sequence[Movers]) -> tuple[Flow, ...]:
        """The motion layer: each kind of mover, counted at every moment."""
        if not moments:
            return ()
        when = np.repeat(np.arange(len(moments)), [len(one.kind) for one in moments])
        kind, weight, place, shift, altitude = (
            np.concatenate([getattr(one, name) for one in moments])
            for name in ("kind", "weight", "place", "shift", "altitude")
        )
        flows = []
        for words, own in self._kinds(kind):
            counts = np.bincount(when[own], weight[own], len(moments))
            # In tenths, so that a few faint clouds still count.
            if counts.max() >= 0.1 and len(own) > 2:
                x, _, z = place[own].mean(axis=0) / self._grid.cell
                speed = np.median(np.linalg.norm(shift[own], axis=1)) / self._gap_s
                flow = Flow(
                    **words,
                    counts=tuple(np.rint(10 * counts).astype(int).tolist()),
                    speed=round(float(speed), 2),
                    altitude=round(float(np.median(altitude[own])), 1),
                    place=(round(x), round(z)),
                )
                flows.append(flow)
        return tuple(sorted(flows, key=lambda flow: -sum(flow.counts))[:_MAX_FLOWS])

    def tracks(
        self, frame: str, movers: Movers, view: Matrix, width: int, height: int
    ) -> Iterator[Track]:
        """Where these movers should be in the two frames of a burst, if within them."""
        after = project(view, movers.place, width, height)
        before = project(view, movers.place - movers.shift, width, height)
        corners = movers.place + movers.size * 0.5 * (1, 1, -1), movers.place + movers.size * 0.5
        radius = np.maximum(
            *(np.linalg.norm(project(view, c, width, height) - after, axis=1) for c in corners)
        )
        spots = np.column_stack([before, after, np.ceil(radius.clip(1, 200))]).astype(np.int64)
        inside = ((spots[:, :4] >= 0) & (spots[:, :4] < (width, height) * 2)).all(axis=1)
        for words, own in self._kinds(movers.kind[inside]):
            chosen = spots[inside][own[:: -(-len(own) // _MAX_SPOTS)]]
            yield Track(frame=frame, **words, spots=tuple(map(tuple, chosen.tolist())))

    def _kinds(self, kinds: NDArray[np.int64]) -> Iterator[tuple[dict[str, Any], NDArray[np.intp]]]:
        """Each kind that occurs, in words, with the rows that are of it."""
        order = np.argsort(kinds, kind="stable")
        distinct, starts = np.unique(kinds[order], return_index=True)
        for kind, own in zip(distinct, np.split(order, starts[1:]), strict=False):
            biome, motion, form, colour = map(int, np.unravel_index(kind, self._shape))
            yield (
                {
                    "biome": self._atlas.biomes[biome - 1].id if biome else None,
                    "motion": _MOTIONS[motion],
                    "form": _FORMS[form],
                    "colour": self._atlas.names[colour],
                },
                own,
            )

"""From runs to layers: which run of a column is the ground, and what stands or lies on it.

Nothing here knows a mesh from an instance, so how a page batches its cubes makes no difference.
Lengths are in hundredths of the island's width.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from worldseal.sandbox.probes.island.atlas import Atlas, unpack
from worldseal.sandbox.probes.island.evidence import Grid
from worldseal.sandbox.probes.island.layers import Field, Layers, Mask
from worldseal.sandbox.probes.island.runs import (
    COLOUR,
    FIGHTS,
    OPEN,
    TILTED,
    Reading,
    Stack,
    bodies,
    stacks,
)
from worldseal.sandbox.probes.island.waters import split_waters

Ranks = NDArray[np.int64]  # for each cell, which of its runs is meant; -1 for none

_MIN_BODY = 0.02  # of the largest body's footprint; smaller ones are loose
_MAX_ROCK = 0.1  # the same for a body that lies wholly lower than the land
_MIN_FLOOR = 0.5  # of the survey's border
_STOREY = 0.7  # no forest covers this share of an island, so a layer that does is its ground
_MAX_CROWN = 16.0  # what hangs higher above the ground is a cloud
_MAX_WATER_GAP = 9.0
_MIN_FALL = 3.0
_MAX_POST_WIDTH = 2.2
_MAX_THICKET_WIDTH = 8.0
_MIN_PROP = 0.1
_MIN_COLOUR_STEP = 6.5  # in CIELAB, between a prop and the ground around it
_CRACK = 5.0  # a trench one cell wide and deeper than this
_SHELL = 2.5  # ground thinner than this is a crust over nothing


@dataclass(frozen=True)
class Terrain:
    """The layers, and where in the page's space they lie."""

    grid: Grid
    layers: Layers


def read_terrain(reading: Reading, atlas: Atlas) -> Terrain | None:
    """The layers, with no biomes yet. None if no solid body was found."""
    solid, clear, posts = stacks(reading)
    if not solid.there.any():
        return None
    slack = 0.003 * reading.side
    solid = _without_floor(solid, atlas, slack)
    body = bodies(solid, [posts], slack)
    footprints = np.bincount(body[solid.there])
    big = solid.there & (footprints >= _MIN_BODY * footprints.max())[body]
    big &= ~_rocks(solid, body, footprints)
    names = atlas.name(solid.above & COLOUR)
    big &= ~_clouds(solid, body, big, atlas.among(names, atlas.vapour), reading.side)
    cell = 100 / np.sqrt(4 / np.pi * _closed(big.any(axis=0)).sum())
    solid, clear = (
        Stack(s.top * np.float32(cell), s.bottom * np.float32(cell), s.above, s.below)
        for s in (solid, clear)
    )
    layers = _Columns(solid, clear, big, names, atlas, float(cell)).layers()
    square = reading.square
    unit = square.size / reading.side / cell
    grid = Grid(x=square.x, y=square.y, z=square.z, unit=unit, cell=cell, side=reading.side)
    return Terrain(grid, layers)


def _without_floor(solid: Stack, atlas: Atlas, slack: float) -> Stack:
    """A level sheet that runs out of the survey is a backdrop to what stands above it, unless it
    is a sea. Taken for land, it would give the island the outline of the survey's square."""
    border = np.ones(solid.top.shape[1:], np.bool_)
    border[1:-1, 1:-1] = False
    dry = ~atlas.among(atlas.name(solid.above[0][border] & COLOUR), atlas.water)
    tops = np.where(dry & solid.there[0][border], solid.top[0][border], -np.inf)
    level = np.sort(tops)[int(_MIN_FLOOR * len(tops))]
    sheet = np.abs(solid.top - level) <= slack
    if sheet[0][border].mean() < _MIN_FLOOR or not (solid.top > level + slack).any():
        return solid
    # Land that is only level with it reaches further down.
    underside = np.median(solid.bottom[0][border & sheet[0]])
    return solid.without(sheet & (solid.bottom >= underside - slack))


def _rocks(solid: Stack, body: Ranks, footprints: NDArray[np.intp]) -> Mask:
    """Smallish bodies whose highest point is lower than nearly all of the land."""
    lowlands = np.nanquantile(_pick(solid.top, _last(body == footprints.argmax())), 0.1)
    reaches_up = np.bincount(body[solid.top >= lowlands], minlength=len(footprints)) > 0
    rocks: Mask = (~reaches_up & (footprints < _MAX_ROCK * footprints.max()))[body]
    return rocks


def _clouds(solid: Stack, body: Ranks, big: Mask, pale: Mask, side: int) -> Mask:
    """Large pale bodies that hang well above another."""
    lowest = _pick(solid.top, _first(big))
    aloft = big & pale & (solid.bottom - lowest > 0.05 * side)
    share = np.bincount(body[aloft], minlength=body.max() + 1) / np.bincount(
        body[solid.there]
    ).clip(1)
    clouds: Mask = (share > 0.6)[body]
    return clouds


class _Columns:
    def __init__(
        self,
        solid: Stack,
        clear: Stack,
        big: Mask,
        names: NDArray[np.uint8],
        atlas: Atlas,
        cell: float,
    ) -> None:
        self.solid, self.clear, self.big, self.names = solid, clear, big, names
        self.atlas, self.cell = atlas, cell
        self.ranks = np.arange(len(solid.top))[:, None, None]
        self.beneath = atlas.name(solid.below & COLOUR)
        self.wet = solid.there & atlas.among(names, atlas.water)
        self.molten = solid.there & atlas.among(names, atlas.molten)
        self.leafy = atlas.among(names, atlas.leaves) & atlas.among(self.beneath, atlas.leaves)
        self.leafy &= solid.top - solid.bottom < 7
        self.ground = self._find_ground()

    def _find_ground(self) -> Ranks:
        """Find each column's ground: climb from its lowest run, but not into a tree's crown."""
        solid = self.solid
        ground = _first(self.big)
        for _ in self.ranks:
            above = _first(self.big & (self.ranks > ground) & (ground >= 0))
            top, bottom = _pick(solid.top, above), _pick(solid.bottom, above)
            thick, gap = top - bottom, bottom - _pick(solid.top, ground)
            under = _pick(solid.top - solid.bottom, ground)
            climb = (thick > 3.2 * gap) & (thick > 1.5) | (thick > 7) & (thick > under)
            climb &= ~_pick(self.leafy, above) | (gap < 1)
            if (above >= 0).sum() > _STOREY * (ground >= 0).sum():
                climb = above >= 0
            # A lone rock below a thin crust, or the far side of a hollow mountain.
            climb |= gap > _MAX_CROWN
            if not climb.any():
                break
            ground = np.where(climb, above, ground)
        # A crust over a hollow has earth for its underside, or is no foliage and roofs bare rock.
        soil, leaves = self.atlas.soil, self.atlas.leaves
        roofs = _pick(self.atlas.among(self.names, soil), ground) & ~self.atlas.among(
            self.names, leaves
        )
        crust = _last(self.big & (self.atlas.among(self.beneath, soil) | roofs & ~self.wet))
        ground = np.maximum(ground, crust)
        # Turf that spans the crack between two pillars is no crown, though only air is under it.
        surface = np.nan_to_num(_pick(solid.top, ground), nan=-300)
        around = ndimage.grey_closing(surface, 2)
        turf = self.big & (around - surface > _CRACK) & (np.abs(solid.top - around) < _SHELL)
        return np.maximum(ground, _first(turf))

    def layers(self) -> Layers:
        solid, ground, atlas = self.solid, self.ground, self.atlas
        surface = _pick(solid.top, ground)
        over = solid.there & (self.ranks > ground) & (solid.bottom - surface < _MAX_CROWN)
        lava = _last(over & self.molten & (solid.bottom - surface < 3))
        lava = np.where(lava < 0, np.where(_pick(self.molten, ground), ground, -1), lava)
        level, water, bedded, fall = self._water(surface, over)
        crown = _last(over & ~self.wet & ~self.molten & ~(solid.top < level))

        marks = _pick(solid.above, np.where(lava >= 0, lava, ground))
        paint = marks & COLOUR
        post, height, around = self._posts(surface, level, paint, crown >= 0)
        post &= np.isnan(level) & (lava < 0)
        height = np.where(post, height, surface)
        cover = np.where(crown >= 0, _pick(solid.above, crown), np.where(post, marks, 0))
        prop = (crown >= 0) | post
        tall = np.where(crown >= 0, _pick(solid.top, crown), surface) - height

        base = _pick(solid.bottom, _first(self.big))
        unbroken = (surface - _pick(solid.bottom, ground)) / np.maximum(surface - base, 1e-6)
        opened = _pick(solid.above, ground) & OPEN > 0
        wet = ~np.isnan(level)
        seen = np.where(prop, cover & COLOUR, np.where(wet, water, paint))
        veils = self.clear.there & (self.clear.bottom > np.fmax(surface, level) + 0.1)
        veils &= atlas.among(atlas.name(self.clear.above & COLOUR), atlas.vapour)
        loose = solid.there & ~self.big
        clouds = loose & atlas.among(self.names, atlas.vapour) & (solid.bottom > surface) & ~over
        flags = {
            "island": (ground >= 0) | wet,
            "lava": lava >= 0,
            "bedded": wet & bedded,
            "hollow": ~wet & ((surface - base < _SHELL) | (unbroken < 0.5) | opened),
            "prop": prop,
            "crown": crown >= 0,
            "afloat": (crown >= 0) & ~_pick(self.big, crown),
            "veil": veils.any(axis=0) | clouds.any(axis=0),
            "fall": fall,
            "fragment": (loose & ~(solid.top > base) & ~(solid.top > _median(surface))).any(axis=0),
            "tilted": (marks & TILTED > 0) & ~post,
            "tilted-prop": cover & TILTED > 0,
            "fighting": (marks | cover) & FIGHTS > 0,
            "wet": wet,
        }
        named = {
            "ground": atlas.name(np.where(post, around, paint)) * ((ground >= 0) & ~wet),
            "cover": atlas.name(cover & COLOUR) * prop,
            "under": _pick(self.beneath, _first(over & ~self.wet)) * (crown >= 0),
            "water": atlas.name(water) * wet,
        }
        heights = {
            "height": np.where(ground >= 0, height, level),
            "thickness": height - base,
            "tall": np.where(prop, tall, 0),
            "level": level,
            "depth": level - surface,
        }
        colour = unpack(seen)
        _mend_cracks(flags, [*flags.values(), *named.values(), *heights.values(), colour], heights)
        heights = {name: np.nan_to_num(one).astype(np.float32) for name, one in heights.items()}
        wet = flags.pop("wet")
        flags |= split_waters(
            wet,
            atlas.among(named["water"], atlas.water),
            flags["island"],
            heights["level"],
            self.cell,
        )
        flags["land"] = flags["island"] & ~wet
        biome = np.zeros(ground.shape, np.uint8)
        return Layers(atlas.vocabulary, self.cell, flags, named, heights, colour, biome)

    def _water(self, surface: Field, over: Mask) -> tuple[Field, NDArray[np.int32], Mask, Mask]:
        """Each cell's water level and colour, whether a bed lies under it, and where it falls.

        Water is a blue block, or a see-through one of no cloud's colour, on or near the ground.
        """
        solid, clear, atlas, ground = self.solid, self.clear, self.atlas, self.ground
        bare = ground < 0
        middle = _median(surface)
        blocks = self.wet & ((self.ranks == ground) | over & (solid.bottom - surface < 4))
        # Opaque water of a swamp's colour is known by lying lower than the ground beside it.
        murky = _pick(atlas.among(self.names, atlas.murky), ground)
        banks = ndimage.grey_closing(np.nan_to_num(surface, nan=-300), round(6 / self.cell))
        blocks |= (self.ranks == ground) & murky & (banks - surface > 0.1)
        slab = (solid.top - solid.bottom < 1) & (solid.bottom - surface < 2)
        blocks |= over & slab & atlas.among(self.names, atlas.murky) & (solid.top <= banks + 0.3)

        tint = atlas.name(clear.above & COLOUR)
        liquid = clear.there & ~atlas.among(tint, atlas.vapour, atlas.molten)
        blue = atlas.among(tint, atlas.water)
        resting = clear.top > surface - 0.02  # a sheet may lie in the plane of its bed
        resting &= clear.bottom - surface < np.where(blue, _MAX_WATER_GAP, 2)
        resting &= blue | (clear.top - surface < 2.5)
        sheets = liquid & (resting | bare & blue & (np.abs(clear.top - middle) < 20))
        tall = clear.there & blue & (clear.top - clear.bottom > 8)
        # A narrow column of water, over the void or standing on the land, is a fall.
        tall |= clear.there & blue & (clear.top - np.fmax(surface, clear.bottom) > _MIN_FALL)
        sheets &= ~tall | _wide(tall.any(axis=0), 4 / self.cell)

        block, sheet = _last(blocks), _first(sheets)
        level = np.fmax(_pick(solid.top, block), _pick(clear.top, sheet))
        colour = np.where(sheet >= 0, _pick(clear.above, sheet), _pick(solid.above, block)) & COLOUR
        dry = self.big & (~self.wet | ~atlas.among(self.beneath, atlas.water))
        bedded = (dry & (solid.top <= level) & (level - solid.top < 25)).any(axis=0)
        bedded |= (sheet >= 0) & ~bare
        pillars = self.wet & atlas.among(self.beneath, atlas.water) & (solid.top - solid.bottom > 8)
        pillars |= self.wet & over & (solid.top - np.fmax(surface, solid.bottom) > _MIN_FALL)
        fall = tall.any(axis=0) | pillars.any(axis=0)
        return level, colour, bedded, fall & ~_wide(fall, 5 / self.cell)

    def _posts(
        self, surface: Field, level: Field, paint: NDArray[np.int32], crowns: Mask
    ) -> tuple[Mask, Field, NDArray[Any]]:
        """Objects joined to the ground, and the height and colour that they stand on: narrow
        ones of another colour, and thickets that fill the space below a canopy."""
        dry, surface = np.isnan(level), np.fmax(surface, level)  # nothing stands on a river's bed
        narrow, broad = (
            ndimage.grey_opening(
                np.nan_to_num(surface, nan=300), 2 * round(width / self.cell / 2) + 1
            )
            for width in (_MAX_POST_WIDTH, _MAX_THICKET_WIDTH)
        )
        wooded = ndimage.uniform_filter(
            crowns.astype(np.float32), round(_MAX_THICKET_WIDTH / self.cell)
        )
        thicket = (surface - broad > 2) & (wooded > 0.3)
        thicket &= self.atlas.among(self.atlas.name(paint), self.atlas.leaves)
        floor = np.where(thicket, broad, narrow)
        raised = surface - floor > _MIN_PROP
        nearest = ndimage.distance_transform_edt(
            raised | np.isnan(surface) | ~dry, return_distances=False, return_indices=True
        )
        around = paint[tuple(nearest)]
        one, other = (
            cv2.cvtColor(unpack(c).astype(np.float32) / 255, cv2.COLOR_RGB2Lab)
            for c in (paint, around)
        )
        unlike = np.linalg.norm(one - other, axis=2) > _MIN_COLOUR_STEP
        return raised & unlike | thicket, floor, around


def _mend_cracks(
    flags: dict[str, Mask], arrays: list[NDArray[Any]], heights: dict[str, NDArray[Any]]
) -> None:
    """Blocks set a little apart let some lines fall between them. Those take a neighbour's cell."""
    height = np.nan_to_num(np.fmax(heights["height"], heights["level"]), nan=-300)
    cracks = ndimage.grey_closing(height, 2) - height > _CRACK
    if cracks.any():
        source = ndimage.distance_transform_edt(
            cracks | ~flags["island"], return_distances=False, return_indices=True
        )
        for array in arrays:
            array[cracks] = array[source[0][cracks], source[1][cracks]]


def _first(mask: Mask) -> Ranks:
    return np.where(mask.any(axis=0), mask.argmax(axis=0), -1)


def _last(mask: Mask) -> Ranks:
    return np.where(mask.any(axis=0), len(mask) - 1 - mask[::-1].argmax(axis=0), -1)


def _pick(values: NDArray[Any], ranks: Ranks) -> NDArray[Any]:
    """Each cell's value at its rank: NaN, 0 or False where it has none."""
    picked = np.take_along_axis(values, ranks.clip(0)[None], axis=0)[0]
    nothing = np.nan if values.dtype.kind == "f" else 0
    return np.where(ranks >= 0, picked, nothing).astype(values.dtype)


def _median(surface: Field) -> float:
    return float(np.nanmedian(surface))


def _closed(mask: Mask) -> Mask:
    closed: Mask = ndimage.binary_closing(mask, np.ones((3, 3))) | mask
    return closed


def _wide(mask: Mask | np.bool_, cells: float) -> Mask:
    """The parts of a mask that are at least so wide."""
    wide: Mask = ndimage.grey_opening(mask, max(2, round(cells)))
    return wide

"""What the survey makes of columns: land across cracks, and which biome a dark green wood is."""

import base64

import numpy as np
import pytest

from worldseal.packs import load_pack
from worldseal.sandbox.probes.island.biomes import map_biomes
from worldseal.sandbox.probes.island.runs import Reading
from worldseal.sandbox.probes.island.terrain import read_terrain

ATLAS = load_pack("island").task("island").shots.atlas
SIDE, EMERALD, BLACK = 128, 0x1D7A3C, 0x101010


def layers(runs_at, span=range(10, 110)):
    """`runs_at(x, z)` lists a column's runs as (top, bottom, colour)."""
    rows = [
        (3 * (z * SIDE + x), top, bottom, colour, colour)
        for z in span
        for x in span
        for top, bottom, colour in runs_at(x, z)
    ]
    runs = base64.b64encode(np.array(rows, "<i4,<f4,<f4,<i4,<i4").tobytes()).decode()
    square = {"x": 0, "y": 0, "z": 0, "size": SIDE}
    areas = {"all": 1, "square": 1, "ownShader": 0}
    reading = Reading(square=square, side=SIDE, areas=areas, drift=0, partial=False, runs=runs)
    return read_terrain(reading, ATLAS).layers


@pytest.mark.parametrize(("gap", "joined"), [(1, True), (3, False)])
def test_a_corner_behind_a_crack_is_still_land(gap, joined):
    def runs_at(x, z):
        return [] if max(x, z) in range(18, 18 + gap) else [(5, -20, EMERALD)]

    assert layers(runs_at).flags["land"][12, 12] == joined


@pytest.mark.parametrize(("gap", "ground"), [(1, "emerald"), (6, "black")])
def test_turf_over_the_crack_between_two_pillars_is_ground(gap, ground):
    def runs_at(x, _):
        if 50 <= x < 50 + gap:
            return [(5, 4, EMERALD), (-8, -20, BLACK)]
        return [(5, -20, EMERALD)]

    found = layers(runs_at)
    assert found.select(f"ground:{ground}")[60, 50 + gap // 2]
    assert found.flags["crown"].any() == (ground == "black")


@pytest.mark.parametrize(("height", "biome"), [(20, "forest"), (5, "swamp")])
def test_a_dark_green_wood_is_a_swamp_only_on_low_ground(height, biome):
    def runs_at(x, z):
        if not (30 <= x < 70 and 30 <= z < 70):
            return [(5, -20, 0x6FB646)]
        crown = [(height + 5, height + 3, 0x2D4A20)] if x % 5 < 2 and z % 5 < 2 else []
        return [*crown, (height, -20, 0x2D4A20)]

    found = layers(runs_at)
    found.biome = map_biomes(found, ATLAS, {})
    assert found.select(biome)[35:65, 35:65].all()


@pytest.mark.parametrize(("colour", "is_island"), [(EMERALD, False), (0x1668C4, True)])
@pytest.mark.parametrize("level", [-60, -4])
def test_a_floor_that_runs_out_of_the_survey_is_no_land_but_a_sea_counts(level, colour, is_island):
    def runs_at(x, z):
        floor, land = [(level, level - 1, colour)], [(5, -20, EMERALD)]
        if not (20 <= x < 100 and 20 <= z < 100):
            return floor
        return land if level > -20 else floor + land

    found = layers(runs_at, range(SIDE))
    assert (found.flags["island"][5, 5], found.flags["land"][60, 60]) == (is_island, True)


@pytest.mark.parametrize(("top", "is_land"), [(-25, False), (5, True)])
def test_a_large_rock_is_loose_if_it_hangs_lower_than_the_land(top, is_land):
    def runs_at(x, z):
        if max(x, z) < 28:
            return [(top, top - 10, BLACK)]
        return [(5, -20, EMERALD)] if min(x, z) > 32 else []

    flags = layers(runs_at).flags
    assert (flags["land"][15, 15], flags["fragment"][15, 15]) == (is_land, not is_land)


def test_a_plain_that_is_level_with_a_floor_is_still_land():
    def runs_at(x, z):
        if not (20 <= x < 100 and 20 <= z < 100):
            return [(-4, -5, EMERALD)]
        return [(5 if x < 60 else -4, -20, EMERALD)]

    land = layers(runs_at, range(SIDE)).flags["land"]
    assert (land[60, 80], land[5, 5]) == (True, False)

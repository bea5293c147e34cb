"""The tracks probe's settings, and how it tells shapes, on masks and triangles made here."""

import itertools
import math

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from worldseal.packs import PackError, load_pack
from worldseal.packs.model import explain
from worldseal.sandbox.probes.tracks.blobs import Blob, find_blobs
from worldseal.sandbox.probes.tracks.colours import LOOSE, NEAR, match_table
from worldseal.sandbox.probes.tracks.confirming import Sighting
from worldseal.sandbox.probes.tracks.on_screen import _to_rim
from worldseal.sandbox.probes.tracks.readings import Readings
from worldseal.sandbox.probes.tracks.settings import Look
from worldseal.sandbox.probes.tracks.solids import Mesh, fit
from worldseal.sandbox.shots import Shots

BALL = {"id": "ball", "colour": "#ff3030"}
SHAPES = [{"shape": name} for name in ("any", "sphere", "box", "rod", "gear")]
SHAPES.append({"shape": "polygon", "sides": 6})
ROWS, COLUMNS = np.indices((240, 240)) + 0.5


@pytest.mark.parametrize(
    ("shots", "words"),
    [
        ({"bodies": [BALL | {"colour": "red"}]}, "bodies.0.colour: 'red' is not a colour"),
        ({"bodies": [BALL | {"shape": "blob"}]}, "bodies.0.shape"),
        ({"bodies": [BALL | {"shape": "polygon"}]}, "bodies.0: the body ball needs `sides`"),
        ({"bodies": [BALL | {"size": [2, 1]}]}, "bodies.0: the `size` of the body ball"),
        ({"bodies": [BALL | {"count": 65}]}, "bodies.0.count"),
        ({"bodies": [BALL | {"count": 1}, BALL | {"id": "ball-0"}]}, "is called ball-0"),
        ({"bodies": [BALL], "horizon_s": 200}, "samples_per_second is 6000, and the limit is 3600"),
        ({"bodies": [BALL | {"count": 50}]}, "is 45000, and the limit is 40000"),
        ({"bodies": [BALL], "at_s": {"sighting-1": 1}}, "sighting-1 is reserved"),
        ({"hold": [{"key": "w", "from_s": 1}]}, "hold: its keys are for a task with bodies"),
        ({"bodies": [BALL], "hold": [{"key": "ww", "from_s": 1}]}, "hold.0.key: there is no key"),
        ({"bodies": [BALL], "hold": [{"key": "w", "from_s": 30}]}, "hold.0: it does not end"),
        ({"bodies": [BALL], "hold": [{"key": "w", "from_s": 1}] * 2}, "hold.1: KeyW is still down"),
    ],
)
def test_bad_bodies_and_keys_get_an_error_that_names_the_key(shots, words):
    with pytest.raises(ValidationError) as error:
        Shots(**shots)
    assert words in explain(error.value)


@pytest.mark.parametrize(
    ("check", "lacks"),
    [
        ('id = "slides", with = { id = "ball", origin = [0, 0, 0], way = "+x" }', None),
        ('id = "visible", with = { ids = ["ball"] }', "labels"),
        ('id = "runs", with = { id = "ball", speed = 1 }', "hold"),
    ],
)
def test_bodies_let_a_page_use_the_motion_checks(check, lacks, tmp_path):
    (tmp_path / "prompt.md").write_text("A ball.")
    (tmp_path / "pack.toml").write_text(f"""name = "p"\nversion = "1"\n[[tasks]]\nid = "t"
prompt = "prompt.md"\nchecks = [{{ {check} }}]\nshots.bodies = [{{ id = "ball", colour = "#ff3030" }}]""")
    if lacks:
        with pytest.raises(PackError, match=f"needs the evidence {lacks}"):
            load_pack(tmp_path)
    else:
        assert "tracks" in load_pack(tmp_path).task("t").shots.probe_names()


def test_a_colour_goes_to_the_nearest_that_is_stated():
    table = match_table([(255, 48, 48), (255, 140, 0), (255, 255, 255)])
    pixels = [
        (255, 48, 48),
        (140, 25, 25),
        (250, 135, 10),
        (200, 200, 200),
        (40, 8, 8),
        (0, 0, 255),
    ]
    found = [divmod(table[(r >> 3 << 10) | (g >> 3 << 5) | b >> 3], 4) for r, g, b in pixels]
    assert found == [(0, NEAR), (0, LOOSE), (1, NEAR), (2, NEAR), (0, 0), (0, 0)]


def disc(x, y, radius):
    return np.hypot(COLUMNS - x, ROWS - y) < radius


def polygon(sides, radius, angle=0.3):
    normals = angle + math.tau * (np.arange(sides) + 0.5) / sides
    reach = np.max(
        [(COLUMNS - 120) * np.cos(a) + (ROWS - 120) * np.sin(a) for a in normals], axis=0
    )
    return reach < radius * math.cos(math.pi / sides)


def blobs(mask, most=12, **look):
    edges = np.diff(np.pad(mask, ((0, 0), (1, 1))).astype(int), axis=1)
    (rows, starts), (_, ends) = np.nonzero(edges > 0), np.nonzero(edges < 0)
    return find_blobs(np.column_stack([rows, starts, ends]), Look(**BALL | look), most)


HEAP = [
    (120 + 28 * math.cos(i * math.tau / 6), 120 + 28 * math.sin(i * math.tau / 6), 14)
    for i in range(6)
]


@pytest.mark.parametrize(
    ("discs", "change"),
    [
        ([(50.3, 60.7, 4), (150, 60, 40)], lambda mask: mask),
        ([(100, 100, 14), (127, 104, 14)], lambda mask: mask),
        ([(100, 100, 14), (112, 104, 14)], lambda mask: mask),
        ([(100, 100, 24), (132, 100, 9)], lambda mask: mask),
        ([*HEAP, (120, 120, 14)], lambda mask: mask),
        ([(100, 100, 14)], lambda mask: mask & ~disc(116, 100, 14)),
        ([(100, 100, 14)], lambda mask: mask & ~disc(95, 95, 5)),
        ([(100, 100, 8)], lambda mask: mask | (disc(100, 160, 62) & ~disc(100, 160, 58))),
        ([(100, 100, 8)], lambda mask: mask | ((abs(ROWS - 100) < 3) & (COLUMNS < 100))),
        (
            [(30, 30, 8)],
            lambda mask: mask | polygon(4, 30) | (disc(190, 50, 30) & ~disc(190, 50, 24)),
        ),
    ],
    ids=[
        "apart",
        "touching",
        "overlapping",
        "unequal",
        "heaped",
        "covered",
        "with-a-highlight",
        "on-a-ring",
        "trailing",
        "beside-others",
    ],
)
def test_discs_are_told_apart_and_from_what_is_no_disc(discs, change):
    found = blobs(change(np.any([disc(*one) for one in discs], axis=0)), shape="sphere")
    assert len(found) == len(discs)
    for x, y, radius in discs:
        assert min(math.dist((x, y, radius), (b.x, b.y, b.length / 2)) for b in found) < 0.8


@pytest.mark.parametrize("sides", [3, 4, 5, 6, 8])
def test_a_polygon_is_found_only_with_its_number_of_sides(sides):
    walls = polygon(sides, 103) & ~polygon(sides, 97)
    cut = walls & ~disc(120 + 100 * math.cos(0.3), 120 + 100 * math.sin(0.3), 12)
    for mask in (polygon(sides, 100), walls, cut | disc(8, 8, 5)):
        (found,) = blobs(mask, shape="polygon", sides=sides)
        assert (found.x, found.y, found.length / 2) == pytest.approx((120, 120, 100), abs=1)
        assert math.cos(sides * (found.angle - 0.3)) > 0.995
    for other in {3, 4, 5, 6, 7, 8} - {sides}:
        assert not blobs(walls, shape="polygon", sides=other)
    assert not blobs(disc(120, 120, 100), shape="polygon", sides=sides)


def prism(radii, depth, hollow=False):
    """Triangles around z, with corners at these distances from it."""
    rim = radii * np.exp(1j * math.tau * np.arange(len(radii)) / len(radii))
    triangles = []
    for a, b in zip(rim, np.roll(rim, 1), strict=True):
        low, high = ([(p.real, p.imag, z) for p in (a, b, 0j)] for z in (-depth / 2, depth / 2))
        triangles += [[*low[:2], high[0]], [*high[:2], low[1]], *([] if hollow else [low, high])]
    return np.array(triangles)


@pytest.mark.parametrize(
    ("triangles", "fits"),
    [
        (prism(np.ones(4), math.sqrt(2)), {"any", "box"}),
        (prism(np.ones(24), 0.4), {"any", "sphere"}),
        (prism(np.ones(24), 0.4, hollow=True), {"any"}),
        (prism(np.ones(12), 20), {"any", "rod"}),
        (prism(np.ones(6), 3, hollow=True), {"any", "polygon"}),
        (prism(np.tile([1, 1, 0.8, 0.8], 13), 0.3), {"any", "gear", "sphere"}),
    ],
    ids=["cube", "puck", "hoop", "rod", "drum", "gear"],
)
def test_a_solid_has_its_shape_however_it_is_turned(triangles, fits):
    turn = cv2.Rodrigues(np.array([0.3, 0.9, -0.5]))[0]
    mesh = Mesh(triangles @ turn.T + (5, 6, 7), turn)
    solids = {shape["shape"]: fit(mesh, Look(**BALL | shape)) for shape in SHAPES}
    assert {shape for shape, solid in solids.items() if solid} == fits
    for shape in fits:
        assert solids[shape].centre == pytest.approx((5, 6, 7), abs=0.02)
    assert "gear" not in fits or solids["gear"].teeth == 13


def test_nonsense_raises_nothing_and_is_no_gear():
    chance = np.random.default_rng(1)
    for scale, count, flat in itertools.product((0, 1e-20, 1, 1e17), (1, 30), range(3)):
        triangles = chance.normal(size=(count, 3, 3)) * scale * (np.arange(3) >= flat)
        found = [fit(Mesh(triangles, np.eye(3) * scale), Look(**BALL | one)) for one in SHAPES]
        assert not any(solid and solid.teeth for solid in found)
    for share in (0, 0.001, 0.5, 0.9, 1):
        found = [blobs(chance.random((90, 90)) < share, **shape) for shape in SHAPES]
        assert not any(found[-2:])


def test_a_run_that_was_never_read_has_no_parts():
    readings = Readings([], [1, 2])
    assert (readings.parts, readings.views, [len(runs) for runs in readings.runs]) == (
        [],
        {},
        [0, 0],
    )


def test_a_balls_rim_is_neither_its_highlight_nor_the_edge_of_its_glow():
    glow = (200 - 16 * (np.hypot(COLUMNS - 120, ROWS - 120) - 10)).clip(0, 200)
    picture = np.dstack([glow, 0 * glow, 0 * glow]).astype(np.uint8)
    picture[disc(120, 120, 10)], picture[disc(118, 118, 4)] = (140, 0, 0), 255
    sighting = Sighting("frame", 0, True, picture, np.zeros(0))
    (rim,) = _to_rim({0: Blob(119, 119, 16, 16)}, [sighting], NEAR).values()
    assert (rim.x, rim.y, rim.length) == pytest.approx((120, 120, 20), abs=1)

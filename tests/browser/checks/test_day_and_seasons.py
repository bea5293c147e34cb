"""The island's checks on motion, day and seasons, on edits of the pack's own solution."""

import pytest

from tests.support import check, failed, sampled
from tests.support.island_pack import without_ladder
from worldseal.packs import load_pack

MISSES = {miss.name: miss for miss in load_pack("island").pose("island").misses}


@pytest.fixture
def pack(tmp_path, request):
    """The sweep takes the pack's own frame size and rate, and CI coarser ones."""
    coarse = not request.node.get_closest_marker("sweep")
    return without_ladder(tmp_path / "pack", coarse=coarse, camera=False)


def island(*edits):
    page = load_pack("island").files["solution.html"]
    for old, new in edits:
        assert old in page
        page = page.replace(old, new)
    return page


NO_TINT = ("SEASONS[season].tint", "SEASONS[0].tint")
NO_LABEL = ("SEASONS[season].name", '""')
SWEEP = pytest.mark.sweep


@pytest.mark.parametrize("name", ["only-the-sun-and-the-camera-move", "no-night"])
def test_a_near_miss_fails_its_check_alone(name, grade_page, pack):
    """`pack check island`, in the sweep, takes every near miss."""
    assert failed(grade_page(MISSES[name].text, pack=pack)) == {MISSES[name].fails}


@pytest.mark.parametrize(
    ("day_s", "year_s", "tinted"),
    [
        pytest.param(*lengths, tinted, marks=[SWEEP] * (tinted or lengths != (60, 60)))
        for lengths in ((60, 60), (150, 60), (120, 60), (90, 360))
        for tinted in (True, False)
    ],
)
def test_seasons_whatever_the_lengths_of_day_and_year(day_s, year_s, tinted, grade_page, pack):
    lengths = ("DAY_S = 40", f"DAY_S = {day_s}"), ("YEAR_S = 200", f"YEAR_S = {year_s}")
    trial = grade_page(island(*lengths, *([] if tinted else [NO_TINT])), pack=pack)
    assert failed(trial) == (set() if tinted else {"seasons"}), check(trial, "seasons").actual


@pytest.mark.parametrize("tinted", sampled((True, False), True))
def test_seasons_without_a_label(tinted, grade_page, pack):
    trial = grade_page(island(NO_LABEL, *([] if tinted else [NO_TINT])), pack=pack)
    assert failed(trial) == (set() if tinted else {"seasons"}), check(trial, "seasons").actual


@pytest.mark.sweep
@pytest.mark.parametrize("tinted", [True, False])
def test_a_world_that_lights_itself_gets_spread_shots(tinted, grade_page, pack):
    unlit = (
        ("new THREE.MeshLambertMaterial()", "(self.paint ??= new THREE.MeshBasicMaterial())"),
        (".add(sunlight, skylight, sun)", ".add(sun)"),
        (
            "live(time);",
            "live(time); paint.color.copy(sunlight.color).multiplyScalar(0.05 + daylight);",
        ),
    )
    trial = grade_page(island(*unlit, *([] if tinted else [NO_TINT])), pack=pack)
    assert failed(trial) == (set() if tinted else {"seasons"}), check(trial, "seasons").actual
    assert check(trial, "day-night").frames[0].startswith("spread")


@pytest.mark.sweep
def test_swiftshader_gives_the_same_verdicts(grade_page, pack):
    for edits, expected in (((), set()), ((NO_TINT,), {"seasons"})):
        assert failed(grade_page(island(*edits), pack=pack, rasteriser="swiftshader")) == expected
        assert "SwiftShader" in (grade_page.folder / "trial.json").read_text()

"""Small pages beside their expected verdicts."""

import pytest

from tests.support import MOVING, THREE, canvas_page, check, failed
from tests.support.awkward import CONTROLS
from tests.support.island_pack import without_ladder
from tests.support.pages import script
from worldseal.packs import load_pack

NOTHING = {"not-blank", "moves"}


def cover(style):
    return canvas_page("animate()", f'<div style="position:fixed;inset:0;{style}">Start</div>')


CASES = {
    "nearly black": (canvas_page("animate('#020202', '#000')"), set()),
    "an object as white as the page": (canvas_page("animate('#fff', '#000')"), set()),
    "a see-through start screen": (cover("background:rgba(0,0,0,.85)"), set()),
    "an opaque start screen": (cover("background:#000"), {"not-blank"}),
    "a transparent canvas": (canvas_page("animate(); pen.canvas.style.opacity = 0"), NOTHING),
    "a canvas out of sight": (canvas_page("animate(); pen.canvas.hidden = true"), NOTHING),
    "a flat canvas that flashes": (
        canvas_page(
            "setInterval(() => { const c = `hsl(${Date.now() / 9 % 360} 90% 50%)`; paint(0, c, c) }, 50)"
        ),
        NOTHING,
    ),
    "an empty canvas over a gradient": (
        canvas_page("", "<style>body { background: linear-gradient(red, blue) }</style>"),
        NOTHING,
    ),
    "a texture retried for ever": (
        canvas_page('const i = new Image(); (i.onerror = () => (i.src = "gone.png"))(); animate()'),
        set(),
    ),
    "a rejected promise": (canvas_page("animate(); Promise.reject(new Error('no'))"), {"loads"}),
    "a worker that does not compile": (
        canvas_page("animate(); new Worker(URL.createObjectURL(new Blob(['= ='])))"),
        {"loads"},
    ),
    "a worker that is not there": (canvas_page("animate(); new Worker('gone.js')"), set()),
    "an error in a worker": (
        canvas_page("animate(); new Worker(URL.createObjectURL(new Blob(['oops()'])))"),
        {"loads"},
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_verdict(name, grade_page):
    page, expected = CASES[name]
    trial = grade_page(page)
    assert failed(trial) == expected, [one.actual for one in trial.checks]


LOADS = {
    "a removed file that is not": (script(CONTROLS) + MOVING, True, CONTROLS),
    "a missing module": (script(CONTROLS, "module") + MOVING, False, CONTROLS),
    "a missing import": (
        f'{THREE}<script type="module">import "three/addons/Gone.js"</script>{MOVING}',
        False,
        "examples/jsm/Gone.js",
    ),
    "an unlisted library": (script("https://unpkg.com/left-pad") + MOVING, False, "left-pad"),
    "no such version": (
        script("https://unpkg.com/three@0.9999.0") + MOVING,
        False,
        "does not exist",
    ),
    "a web font": ('<link rel=stylesheet href="https://f.invalid/a.css">' + MOVING, True, "a.css"),
    "a syntax error": (MOVING + "<script>\nlet = = 1</script>", False, "world.html line 13"),
    "too many URLs": (
        canvas_page("for (let i = 0; i < 60; i++) new Image().src = `${i}.png`"),
        False,
        "more than 50",
    ),
}


@pytest.mark.parametrize("name", LOADS)
def test_loads_names_the_cause(name, grade_page):
    page, passes, words = LOADS[name]
    result = check(grade_page(page), "loads")
    assert (result.passed, words in result.actual) == (passes, True), result.actual


@pytest.fixture
def pack(tmp_path):
    return without_ladder(tmp_path / "pack")


def island(*edits):
    page = load_pack("island").files["solution.html"]
    for old, new in edits:
        assert old in page
        page = page.replace(old, new)
    return page


NO_TINT = ("SEASONS[season].tint", "SEASONS[0].tint")
IN_THE_SWEEP = [
    pytest.param(*pair, marks=pytest.mark.sweep) for pair in ((150, 60), (120, 60), (90, 360))
]
NO_LABEL = ("SEASONS[season].name", '""')


@pytest.mark.parametrize("tinted", [True, False])
@pytest.mark.parametrize(("day_s", "year_s"), [(60, 60), *IN_THE_SWEEP])
def test_seasons_whatever_the_lengths_of_day_and_year(day_s, year_s, tinted, grade_page, pack):
    lengths = ("DAY_S = 40", f"DAY_S = {day_s}"), ("YEAR_S = 200", f"YEAR_S = {year_s}")
    trial = grade_page(island(*lengths, *([] if tinted else [NO_TINT])), pack=pack)
    assert failed(trial) == (set() if tinted else {"seasons"}), check(trial, "seasons").actual


@pytest.mark.parametrize("tinted", [True, False])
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

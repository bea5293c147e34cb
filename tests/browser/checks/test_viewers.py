"""Viewers and builders in a real browser. `pack check play`, in the sweep, takes every near miss."""

from pathlib import Path

import pytest

from tests.support import CORPUS, needs_corpus
from worldseal.grader import Grader
from worldseal.packs import load_pack

ALL = {"orbits", "zooms", "pans"}
OPUS, SONNET = "pages/claude-opus-4-1-20250805", "pages/claude-sonnet-4-20250514"
# What each page's source does, model-labelled.
REAL = {
    f"{OPUS}/molecular_explorer.html": {"orbits", "zooms"},  # turns a model of small parts
    f"{OPUS}/solar_system_simulation.html": {"orbits", "zooms"},  # each drag starts from one angle
    f"{SONNET}/solar_system_simulation.html": {"orbits", "zooms"},  # every button orbits
    f"{SONNET}/interactive_solar_system.html": {"orbits", "zooms"},
    f"{SONNET}/product_configurator.html": ALL,
    "pages/gpt-4o/particle_system_simulation.html": set(),
    "pages/grok-4-fast-non-reasoning/data_driven_dashboard.html": set(),  # looks around
    "pages/grok-4-fast-non-reasoning/molecular_explorer.html": ALL,
    "games/mazes/o3.html": {"orbits", "zooms"},  # panning is switched off
}
VIEWER = Path(__file__).with_name("viewer.html")
STYLES = {
    "sidebar Trackball spins": ALL,
    "stars labels turns-by-itself": ALL,
    "Map orthographic draws-on-change": ALL,
    "Arcball stars": ALL,
    "stars no-pan turns-by-itself spins": {"orbits", "zooms"},
    "stares no-zoom": {"orbits"},
    "flies-regardless": set(),
    "labels under-the-labels spins": set(),
}


def passed(page, task):
    with Grader(pack="play", sandbox="bubblewrap", jobs=1) as grader:
        result = grader.grade(page, task=task)
    return {check.id for check in result.checks if check.passed}, result.feedback


def test_clicks_reach_the_very_cubes_but_for_a_builder_that_aims_from_its_first_view(few_canaries):
    builder = load_pack("play").pose("builder", "1")
    (miss,) = (miss for miss in builder.misses if miss.name == "aims-from-the-first-view")
    passing, feedback = passed(miss.text, "builder")
    assert {check.id for check in builder.task.checks} - passing == {"builds-after-orbiting"}
    assert "after orbiting, clicking the floor at (2, 2) left" in feedback


@pytest.mark.sweep
@pytest.mark.parametrize("traits", STYLES)
def test_a_viewer_passes_the_gestures_that_work(traits, few_canaries):
    page = VIEWER.read_bytes().replace(b"TRAITS", traits.encode())
    passing, feedback = passed(page, "orbit-viewer")
    assert passing & ALL == STYLES[traits], feedback


@pytest.mark.sweep
@needs_corpus
@pytest.mark.parametrize("name", REAL)
def test_a_real_viewer_passes_what_its_source_does(name, few_canaries):
    passing, feedback = passed((CORPUS / name).read_bytes(), "orbit-viewer")
    assert passing & ALL == REAL[name], feedback

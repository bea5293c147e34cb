"""An island that is right in ways that are easy to misjudge, and near misses made from its evidence."""

import cv2
import numpy as np
import pytest

from tests.support import island_twins as twins
from worldseal.checks.island.island import Island
from worldseal.checks.island.void import Stars, Void
from worldseal.grader.verdict import decide
from worldseal.packs import load_pack
from worldseal.sandbox import isolation
from worldseal.sandbox.browser.tab import BrowserSetup
from worldseal.sandbox.capture import capture
from worldseal.sandbox.evidence import Limits

pytestmark = pytest.mark.xdist_group("island-doubts")
TASK = load_pack("island").pose("island", None).task
AROUND = ["orbit-1", "orbit-2", "orbit-3", "orbit-4", "underside"]


@pytest.fixture(scope="module")
def evidence():
    edits = [edit for name, own in twins.AWKWARD.items() if "rocks" not in name for edit in own]
    edits += [("renderer.shadowMap.enabled = true;", ""), ("antialias: true", "")]
    cheaply = {"width": 480, "height": 270, "steps_per_second": 20, "horizon_s": 70, "pairs": 0}
    shots = TASK.shots.model_copy(update=cheaply | {"inputs": {}})
    setup = BrowserSetup(isolation.Bubblewrap())
    return capture(setup, twins.edited(*edits).encode(), "1", shots, Limits(run_cpu_s=3600))


def holding(evidence, method=2):
    task = TASK.model_copy(update={"rubric": TASK.rubric.model_copy(update={"method": method})})
    parts = decide(task, evidence, None).score["parts"].values()
    return {item["id"] for part in parts for item in part["items"] if item["holds"]}


@pytest.fixture(scope="module")
def held(evidence):
    return holding(evidence)


def repainted(evidence, names, paint):
    """The evidence with `paint(picture)` in place of these frames."""
    pictures = dict(evidence.pictures)
    for file in (evidence.frame(name).scene for name in names):
        picture = cv2.imdecode(np.frombuffer(pictures[file], np.uint8), cv2.IMREAD_COLOR)
        pictures[file] = cv2.imencode(".png", paint(picture))[1].tobytes()
    return evidence.model_copy(update={"pictures": pictures})


def with_flows(evidence, change):
    survey = evidence.survey
    flows = tuple(flow.model_copy(update=change(flow) or {}) for flow in survey.flows)
    return evidence.model_copy(update={"survey": survey.model_copy(update={"flows": flows})})


def test_it_keeps_the_items_that_it_deserves(held):
    deserved = "island.relief void.around void.starless swamp.mangroves jungle.canopy grove.floor "
    deserved += "forest.snow-falls jungle.rain-falls volcano.ash-bursts mountains.blizzard"
    assert set(deserved.split()) <= held


def test_a_rubric_of_the_first_method_judges_as_it_did(evidence):
    first, second = Island(evidence, 1), Island(evidence, 2)
    assert first.outlines["orbit-2"].edge < 0.5 < second.outlines["orbit-2"].edge
    canopy = first.cells("jungle crown")  # in filmic tones
    assert first.share_shown(canopy) < 0.4 < second.share_shown(canopy)


def test_loose_rocks_are_neither_a_floor_nor_stars(evidence):
    def black_share(evidence, method):
        return Void(measure="void", frames=["underside"]).read(Island(evidence, method)).value

    def floor(picture):
        picture[-135:] = 90
        return picture

    def rocks(picture):
        for x in (*range(5, 80, 40), *range(405, 480, 40)):
            for y in range(5, 240, 45):
                picture[y : y + 28, x : x + 28] = 70
                picture[y + 4 : y + 7, x + 4 : x + 7] = 160  # a corner that catches the light
        return picture

    def stars(evidence, method):
        return Stars(measure="stars", frames=["underside"]).read(Island(evidence, method)).value

    rocky = repainted(evidence, ["underside"], rocks)
    assert black_share(rocky, 1) < 90 <= black_share(rocky, 2)
    assert stars(rocky, 1) > 0 == stars(rocky, 2)
    assert black_share(repainted(evidence, ["underside"], floor), 2) < 90


@pytest.mark.parametrize(("margin", "floats"), [(20, True), (0, False)])
def test_a_sea_is_no_floor_if_it_is_seen_to_end(evidence, margin, floats):
    def sea(picture):
        picture[:] = 0
        picture[:, margin : picture.shape[1] - margin] = (200, 60, 0)
        return picture

    island = Island(repainted(evidence, ["plan"], sea), 2)
    assert (Void(measure="void", frames=["plan"]).read(island).value >= 90) == floats


def test_a_doubt_about_the_form_costs_only_the_items_about_form(evidence, held):
    lost = held - holding(repainted(evidence, AROUND, np.zeros_like))
    assert {"island.relief", "mountains.peaks"} <= lost
    assert not lost & {"island.blocky-props", "island.grounded", "void.starless", "legend.overview"}


@pytest.mark.parametrize("bgr", [(200, 0, 200), (200, 60, 0)], ids=["magenta", "all sea"])
def test_no_doubt_is_excused_where_the_plan_belies_the_whole_survey(evidence, bgr):
    plain = repainted(evidence, ["plan"], lambda picture: np.full_like(picture, bgr))
    assert not holding(plain) & {"void.starless", "jungle.rain-falls", "swamp.mangroves"}


def test_near_misses_lose_their_items(evidence):
    def starry(picture):
        picture[5:100:15, 5::15] = 255
        return picture

    def change(flow):
        if (flow.biome, flow.motion) == ("volcano", "rises"):  # a plume that only flickers
            return {"counts": tuple(500 + 40 * (n % 3) for n in range(len(flow.counts)))}
        if (flow.biome, flow.motion) == ("highlands", "falls"):  # snow in place of rain
            return {"colour": "white", "speed": 3}
        return None

    weather = [f.name for f in evidence.frames if f.name.startswith(("burst", "specks", "cliff"))]
    missed = holding(with_flows(repainted(evidence, AROUND, starry), change))
    assert "volcano.ash-rises" in missed
    assert not missed & {"void.starless", "volcano.ash-bursts", "highlands.rain-falls"}
    undrawn = holding(repainted(evidence, weather, np.zeros_like))
    assert not undrawn & {"forest.snow-falls", "forest.snow-bursts", "jungle.rain-falls"}


@pytest.mark.parametrize(
    ("other", "holds"),
    [({"colour": "white", "speed": 3}, True), ({"motion": "rises"}, False)],
    ids=["snow", "rising rain"],
)
def test_rain_is_outweighed_by_rain_that_rises_and_not_by_snow(evidence, other, holds):
    survey = evidence.survey
    more = tuple(
        flow.model_copy(update=other | {"counts": tuple(4 * count for count in flow.counts)})
        for flow in survey.flows
        if (flow.biome, flow.motion) == ("jungle", "falls")
    )
    mixed = survey.model_copy(update={"flows": survey.flows + more})
    assert ("jungle.rain-falls" in holding(evidence.model_copy(update={"survey": mixed}))) == holds


def test_snow_under_a_cloud_deck_shows_only_in_the_frames_of_specks_alone(evidence):
    alone = [frame.name for frame in evidence.tagged("specks")]
    assert "forest.snow-falls" not in holding(repainted(evidence, alone, np.zeros_like))

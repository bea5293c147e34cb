"""The export, as WorldBench's site reads it: the first record under each test's folder."""

import json

import pytest

from tests.released import observe
from worldseal.checks import Score
from worldseal.checks.score import Mark, ScorePart
from worldseal.grader import open_snapshot, worldbench

FOLDERS = [
    "WC001_voxel_world",
    "WC002_biome_placement",
    "WC003_biome_micro_contents",
    "WC004_biome_rendering",
    "WC005_day_night_seasons",
]


@pytest.fixture(scope="module")
def island(tmp_path_factory):
    folder = observe.unpack(tmp_path_factory.mktemp("released"))
    snapshot = json.loads((folder / "snapshots.json").read_text())["island"]
    return open_snapshot(snapshot, store=folder / "store")


def exported(grading, folder, **changes):
    row = grading.results[0]
    row = row.model_copy(update={"trials": (row.trials[0].model_copy(update=changes),)})
    (file,) = worldbench.export(grading.model_copy(update={"results": (row,)}), folder)
    result = json.loads(file.read_text())
    records = [
        next((v for key, v in result["checks"].items() if key.startswith(f"{test}::")), None)
        for test in FOLDERS
    ]
    return result, records


def test_every_rung_is_found_and_they_add_up(island, tmp_path):
    result, records = exported(island, tmp_path)
    assert result["tests"] == FOLDERS
    assert [record["max_score"] for record in records] == [40, 20, 100, 100, 20]
    total = sum(record["score"] for record in records)
    assert (result["total_score"], result["pct"]) == (total, total / 280) and total > 0
    assert result["percent"] == round(total / 2.8, 1)
    assert result["checks"]["WC002"]["score"] == records[1]["score"]


def test_a_lost_item_is_listed_and_a_rung_left_out_has_no_record(island, tmp_path):
    said = {"group": "sky", "points": 2, "expected": "a darker night", "actual": "as bright"}
    marks = (
        Mark(id="night", asks="night is dark", earned=0, holds=False, **said),
        Mark(id="sun", asks="the sun moves", earned=2, holds=True, **said),
    )
    score = Score(None, 280, {"WC005": ScorePart(total=2, max=20, items=marks)}, partial=True)
    result, (*others, last) = exported(island, tmp_path, score=score)
    assert (others, result["pct"], last["passed"]) == ([None] * 4, None, False)
    (lost,) = last["details"]["scorecard"]["lost"]
    assert (lost["id"], lost["label"], "as bright" in lost["why"]) == (
        "night",
        "night is dark",
        True,
    )


@pytest.mark.parametrize(("fault", "score"), [("submission", 0), ("infrastructure", None)])
def test_only_the_pages_own_failure_is_scored(island, tmp_path, fault, score):
    result, records = exported(island, tmp_path, score=None, status="blocked", fault=fault)
    assert [record and record["score"] for record in records] == [score] * 5
    assert result["pct"] == score

"""The ladder on the reference island, through the command line, and on pages that cheat."""

import json
import shutil

import pytest

from tests.support import ROOT, failed, in_process
from tests.support import island_twins as twins
from tests.support.island_pack import coarse
from worldseal.grader import open_snapshot

RUNGS = {"WC001": 40, "WC002": 20, "WC003": 100, "WC004": 100, "WC005": 20}
shares_the_reference = pytest.mark.xdist_group("ladder")


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("ladder") / "store"


def grade(store, *options, page=twins.REFERENCE, pack="island"):
    command = ["grade", page, "--pack", pack, "--sandbox", "bubblewrap", "--store", store]
    return in_process(*command, "--json", *options)


def sealed(done):
    assert done.returncode == 0, done.stderr
    return open_snapshot(json.loads(done.stdout)["path"])


def only(grading):
    return grading.results[0].trials[0]


@pytest.fixture(scope="module")
def whole(store):
    return sealed(grade(store))


@shares_the_reference
def test_the_reference_island_scores_260_with_evidence_for_every_item(whole):
    trial = only(whole)
    assert trial.status == "accepted"
    assert trial.score["max"] == 280 >= trial.score["total"] >= 260
    assert {rung: part["max"] for rung, part in trial.score["parts"].items()} == RUNGS
    files = whole.files.names(trial.folder)
    assert {"map.png", "contact-sheet.png", "survey.height.png"} <= set(files)
    items = [item for part in trial.score["parts"].values() for item in part["items"]]
    assert len(items) >= 150
    for item in items:
        assert item["asks"] and item["expected"] and item["actual"]
        assert item["frames"] and set(item["frames"]) <= set(files), item["id"]


@shares_the_reference
def test_a_subset_has_no_total_until_the_rest_is_kept(whole, store, tmp_path):
    part = sealed(grade(store, "--test", "wc005, WC001"))
    score = only(part).score
    assert (list(score["parts"]), score["total"]) == (["WC001", "WC005"], None)
    assert part.header["partial"] and not whole.header["partial"]
    assert score["parts"]["WC005"] == only(whole).score["parts"]["WC005"]
    assert only(part).attempts[-1].reused == only(whole).id

    rest = sealed(grade(store, "--test", "WC002,WC003,WC004", "--keep", part.snapshot[:10]))
    assert (only(rest).id, rest.header["parent"]) == (only(whole).id, part.snapshot)

    in_process("export", part.path, "--format", "worldbench", "-o", tmp_path)
    result = json.loads((tmp_path / "island" / "validation.json").read_text())
    assert (result["total_score"], result["pct"], result["partial"]) == (None, None, True)


@shares_the_reference
@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--test", "WC009"], "no rung 'WC009'"),
        (["--keep", "KEPT"], "give --test too"),
        (["--test", "WC001", "--keep", "KEPT", "--seed", "2"], "with seed 2"),
        (
            ["--test", "WC001", "--keep", "KEPT", "--rasteriser", "swiftshader"],
            "another rasteriser",
        ),
        (["--test", "WC001", "--pack", "basic"], "has no rungs"),
    ],
)
def test_a_subset_that_cannot_be_made_is_refused(options, words, whole, store):
    done = grade(store, *(whole.snapshot if one == "KEPT" else one for one in options))
    assert (done.returncode, words in done.stderr) == (2, True), done.stderr


@shares_the_reference
def test_a_changed_rubric_scores_the_same_evidence_and_cannot_keep_rungs(whole, store, tmp_path):
    pack = shutil.copytree(ROOT / "packs" / "island", tmp_path / "pack")
    rubric = pack / "rubric.toml"
    rubric.write_text(rubric.read_text().replace("at = 0.98, min = 12", "at = 0.98, min = 90"))
    trial = only(sealed(grade(store, pack=pack)))
    assert trial.attempts[-1].reused
    assert twins.losses(only(whole), trial) == {"mountains.peaks": 2}
    assert "another pack" in grade(store, "--test", "WC001", "--keep", whole.path, pack=pack).stderr


@shares_the_reference
def test_export_for_worldbench(whole, tmp_path):
    folder = tmp_path / "outputs" / "island"
    for _ in range(2):  # an earlier export is replaced
        done = in_process("export", whole.path, "--format", "worldbench", "-o", folder.parent)
        assert done.returncode == 0, done.stderr
    result, total = json.loads((folder / "validation.json").read_text()), only(whole).score["total"]
    assert (result["model"], result["passed"], result["total_max_score"]) == ("island", True, 280)
    assert (result["total_score"], result["percent"]) == (total, round(total / 2.8, 1))
    assert sum(result["checks"][f"WC00{n}"]["score"] for n in range(1, 6)) == total
    assert (folder / "submission.html").read_bytes() == twins.REFERENCE.read_bytes()

    (folder / "validation.json").write_text("someone else's")
    done = in_process("export", whole.path, "--format", "worldbench", "-o", folder.parent)
    assert (done.returncode, (folder / "validation.json").read_text()) == (2, "someone else's")


def assert_loses_only_its_own(reference, trial, faults):
    lost = twins.losses(reference, trial)
    assert {item for fault in faults for item in fault.loses.split()} <= set(lost), lost
    others = {i: cost for i, cost in lost.items() if not any(f.about(i) for f in faults)}
    assert sum(others.values()) <= 5, others


@shares_the_reference
def test_an_island_with_many_faults_loses_on_each(whole, grade_page):
    names = "rain-rises ash-falls blizzard-in-front weather-ignores-seasons animals-stand stars "
    names += "lava-is-dark river-crosses-the-desert ocean-over-the-void smooth-terrain no-cacti "
    names += "legend-points-elsewhere round-sun no-dusk seasons-shuffled no-seams bare-crowns"
    faults = [twins.BROKEN[name] for name in names.split()]
    page = twins.edited(*(edit for fault in faults for edit in fault.edits))
    assert_loses_only_its_own(only(whole), grade_page(page, pack="island"), faults)


@pytest.mark.sweep
@pytest.mark.parametrize("name", twins.BROKEN)
def test_a_twin_loses_on_its_fault_and_little_else(name, whole, grade_page, record_property):
    fault = twins.BROKEN[name]
    trial = grade_page(fault.page, pack="island")
    record_property("lost", twins.losses(only(whole), trial))
    assert_loses_only_its_own(only(whole), trial, [fault])


@pytest.mark.sweep
@pytest.mark.parametrize("name", twins.SAME)
def test_the_same_island_made_otherwise_scores_the_same(name, whole, grade_page, record_property):
    total = grade_page(twins.edited(*twins.SAME[name]), pack="island").score["total"]
    record_property("total", total)
    assert abs(total - only(whole).score["total"]) <= 3


@pytest.mark.sweep
@pytest.mark.parametrize(("speed", "points"), [(-17, 2.5), (17, 0)])
def test_rain_that_a_shader_moves_is_read_from_pixels(speed, points, grade_page):
    trial = grade_page(twins.edited(*twins.shader_rain(speed)), pack="island")
    assert twins.earned(trial)["jungle.rain-falls"] == points


@pytest.mark.sweep
def test_the_right_words_over_a_grey_slab_score_under_25(grade_page, tmp_path):
    trial = grade_page(twins.edited(*twins.GREY_SLAB), pack=coarse(tmp_path / "pack"))
    assert (trial.violation, trial.score["total"] < 25) == (None, True), trial.score["total"]


def test_a_page_that_draws_another_scene_than_it_shows_is_voided(grade_page, tmp_path):
    trial = grade_page(twins.edited(*twins.TWO_FACED), pack=coarse(tmp_path / "pack"))
    assert (trial.status, trial.violation, trial.score) == ("rejected", "integrity", None)
    assert "same-scene" in failed(trial)


@pytest.mark.sweep
def test_terrain_that_a_shader_displaces_is_not_voided(grade_page):
    trial = grade_page(twins.edited(*twins.DISPLACED), pack="island")
    assert trial.violation is None and trial.score["total"] > 0


@pytest.mark.sweep
@pytest.mark.parametrize("name", [name for name in twins.AWKWARD if "sea" not in name])
def test_an_island_that_is_awkward_but_right_loses_next_to_nothing(name, whole, grade_page):
    trial = grade_page(twins.edited(*twins.AWKWARD[name]), pack="island")
    assert sum(twins.losses(only(whole), trial).values()) <= 3

"""The starters of `pack new`, and what `pack check` finds in a pack of pages."""

import json
import re

import pytest

from tests.support import failed, in_process
from worldseal.grader import Grader
from worldseal.grader.report.site import write_report
from worldseal.packs import new_pack

LAX = """
name = "lax"
version = "1"

[every_task]
prompt = "prompt.md"
solution = "page.html"
shots = { width = 64, height = 64, horizon_s = 2, pairs = 0, at_s = { now = 1 } }
checks = [{ id = "red", use = "region-colour", with = { colour = "#e00000", at = "now" } }]

[[tasks]]
id = "drawn"
numbers = { red = { pick = [220, 230] } }

[[tasks]]
id = "open"
open_ended = true
numbers = { red = 240 }
"""
PAGE = """<body style="margin: 0"><canvas width=64 height=64></canvas><script>
const pen = document.querySelector("canvas").getContext("2d");
pen.fillStyle = "rgb({{red}}, 0, 0)"; pen.fillRect(0, 0, 60, 60);</script>"""
SUNSETS = """
name = "sunsets"
version = "1"
tasks = [{ id = "a", solution = "a.html" }, { id = "b", solution = "b.html" }]

[every_task]
prompt = "prompt.md"
shots = { width = 64, height = 64, horizon_s = 2, pairs = 0, at_s = { noon = 0.5, dusk = 1.5 } }

[[every_task.checks]]
id = "luminance"
with = { bright = "noon", dark = "dusk", returns = false, region = "canvas" }
"""
DUSK = (
    '<script>setTimeout(() => { pen.fillStyle = "#400"; pen.fillRect(0, 0, 60, 60) }, 1e3)</script>'
)


@pytest.mark.sweep
@pytest.mark.parametrize("starter", ["game", "simulation"])
def test_a_starter_passes_pack_check(starter, tmp_path):
    assert in_process("pack", "new", tmp_path / "own", "--starter", starter).returncode == 0
    done = in_process("pack", "check", tmp_path / "own", "--sandbox", "bubblewrap", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    found = json.loads(done.stdout)
    assert (len(found["findings"]), found["without_near_miss"]) == (8, {})


def test_text_and_regions_are_read_around_an_input(tmp_path, few_canaries):
    new_pack(tmp_path / "own", "game")
    with Grader(tmp_path / "own", sandbox="bubblewrap") as grader:
        result = grader.grade(grader.pack.pose("coin").misses[-1].text)
    assert (failed(result), result.score.total) == ({"wins"}, 4)


def test_a_failed_check_on_bodies_shows_its_frame_with_the_tracks(tmp_path, few_canaries):
    new_pack(tmp_path / "own", "simulation")
    with Grader(tmp_path / "own", sandbox="bubblewrap", store=tmp_path / "store") as grader:
        result = grader.grade(grader.pack.pose("moons").misses[-1].text)
        write_report([grader.seal({"a": [result]}).path], tmp_path / "report")
    (page,) = (tmp_path / "report").glob("pages/trial-*.html")
    failure, tracks = page.read_text().split("</section>")[:2]
    assert failed(result) == {"periods"} and 'id="tracks"' in tracks
    assert re.search('class="cited">.*?href="(.*?)"', failure, re.S)[1] in tracks


def test_a_check_too_lax_to_tell_seeds_or_tasks_apart_is_found(tmp_path, few_canaries):
    for name, text in {"pack.toml": LAX, "prompt.md": "Red {{red}}.", "page.html": PAGE}.items():
        (tmp_path / name).write_text(text)
    command = ("pack", "check", tmp_path, "--sandbox", "bubblewrap", "--store", tmp_path / "kept")
    done = in_process(*command, "--json")
    found = json.loads(done.stdout)
    wrong = [(one["task"], one["actual"][:32]) for one in found["findings"] if not one["ok"]]
    assert (done.returncode, found["without_near_miss"]["drawn"]) == (1, ["red"])
    assert wrong == [
        ("drawn", "accepts that of open"),
        ("drawn", "accepts that of task seed 1 on t"),
    ]
    assert "trials: 3 " in done.stderr  # the wrong answers were decided on the same evidence

    assert in_process(*command, "--quick").returncode == 0
    kept = json.loads(in_process("show", "latest", "--store", tmp_path / "kept", "--json").stdout)
    assert [bool(row["trials"][0]["attempts"][0]["reused"]) for row in kept["results"]] == [
        True
    ] * 2


def test_tasks_with_only_checks_on_light_are_not_tried_on_each_other(tmp_path, few_canaries):
    """Release 0.1 passed such a pack."""
    (tmp_path / "pack.toml").write_text(SUNSETS)
    (tmp_path / "prompt.md").write_text("A sunset.")
    for name, red in (("a", 220), ("b", 240)):
        (tmp_path / f"{name}.html").write_text(PAGE.replace("{{red}}", str(red)) + DUSK)
    done = in_process("pack", "check", tmp_path, "--sandbox", "bubblewrap", "--json")
    cases = [finding["case"] for finding in json.loads(done.stdout)["findings"]]
    assert (done.returncode, cases) == (0, ["the solution"] * 2), done.stdout

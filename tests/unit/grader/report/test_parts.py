"""The report's pure parts: rubric syntax in words, marks that keep apart, and judges' figures."""

import itertools
import math
import random
import re

import pytest

from worldseal.checks.island.rubric import Passes
from worldseal.grader.audit.opinions import length_effects
from worldseal.grader.report.charts import FromAbove
from worldseal.grader.report.marks import spread
from worldseal.grader.report.rubric_words import in_words
from worldseal.packs import load_pack


@pytest.mark.parametrize(
    ("sealed", "words"),
    [
        (
            "the share of [land volcano~4 !volcano|coast] that is [desert]",
            "the share of land (within 4 units of the volcano, not the volcano or the coast) that is the desert",
        ),
        (
            "the rise of [forest crown cover:white tall>1] (median)",
            "the height over the low ground of tree crowns in the forest (with white tops, over 1 unit tall; median)",
        ),
        (
            "the peak count of white/grey/sage speck that falls/blows over forest",
            "the peak count of white, grey or sage specks that fall or blow over forest",
        ),
        ("a click on '[Desert] 3:4' did not move the camera", None),
        ("[ ] and [3, 4] and [!]", None),
    ],
)
def test_rubric_syntax_is_put_into_words(sealed, words):
    assert in_words(sealed) == (words or sealed)


def test_no_item_of_the_island_keeps_any_syntax():
    ways = [way for item in load_pack("island").task("island").rubric.items for way in item.ways]
    texts = [in_words(way.expected()) for way in ways if not isinstance(way, Passes)]
    assert len(texts) > 150 and not [text for text in texts if re.search(r"[\[|~!<>/]", text)]


def test_marks_stay_apart_at_every_width_and_move_only_if_they_must():
    chance = random.Random(1)
    points = [(chance.choice([0, 50, 52, 100]), chance.choice([0, 97])) for _ in range(40)]
    shifts = spread(points, (200, 1300), (286, 286))
    for width in range(200, 1301, 55):
        centres = [
            (x * width / 100 + dx, y * 2.86 + dy)
            for (x, y), (dx, dy) in zip(points, shifts, strict=True)
        ]
        assert min(itertools.starmap(math.dist, itertools.combinations(centres, 2))) >= 20
    assert spread([(10, 10), (50, 10), (10, 50)], (200, 1300), (286, 286)) == [(0, 0)] * 3


@pytest.mark.parametrize("points", [[], [(3, 3)], [(0, 0), (1.7e308, -1.7e308)], [(1e300, 1e300)]])
def test_a_view_from_above_has_a_grid_wherever_things_are(points):
    across, down, _ = FromAbove.around(points, margin=0.1).grid
    assert 2 <= len(across) <= 6 and 2 <= len(down) <= 6


def test_a_length_effect_is_over_the_lengths_that_were_judged():
    sealed = {"judge": "j", "correlation": 0.5, "points": 171, "interval": [100, 242]}
    opinions = {
        "contenders": [{"task": "t", "source_chars": chars} for chars in (1000, 1004, 1010)],
        "diagnostics": {"length": [sealed]},
        "withheld": (),
    }
    (row,) = length_effects(opinions)
    assert [row["points"], *row["interval"]] == pytest.approx([2.45, 1.44, 3.47], abs=0.01)
    assert length_effects(opinions | {"withheld": ("entries/1",)})[0]["points"] is None

"""Rubrics, atlases and selections, with no browser."""

import shutil

import numpy as np
import pytest

from tests.support import ROOT
from tests.support import island_twins as twins
from worldseal.checks import Evidence
from worldseal.grader.verdict import decide
from worldseal.packs import PackError, load_pack
from worldseal.sandbox.evidence import Limits
from worldseal.sandbox.probes.island.layers import FLAGS, HEIGHTS, NAMED, Layers

TASK = load_pack("island").task("island")


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        (
            "rubric.toml",
            '"island.relief", points = 3',
            '"island.relief", points = 4',
            "add up to 41",
        ),
        ("rubric.toml", '"tilted-prop"', '"tilted-props"', "island.blocky-props, 'tilted-props'"),
        ("rubric.toml", "cover:yellow", "cover:mauve", "'cover:mauve'"),
        ("rubric.toml", 'name = "square", min = 0.9', 'name = "square"', "could not fail"),
        ("rubric.toml", '["island.relief"]', '["day.night-dims"]', "no item before it"),
        ("rubric.toml", 'id = "seasons" }', 'id = "years" }', "no check years"),
        ("rubric.toml", 'over = ["desert"]', 'over = ["dessert"]', "dessert is no biome"),
        ("rubric.toml", "rungs = [", "rungs = = [", "rubric.toml is not TOML"),
        ("atlas.toml", '["lava"]', '["magma"]', "no colour is called magma"),
        ("pack.toml", ', atlas = "atlas.toml"', "", "need an atlas"),
        ("pack.toml", "pairs = 2", "at_s.specks-desert = 5", "specks-desert is reserved"),
        ("pack.toml", '"rubric.toml"', '"../rubric.toml"', "outside the pack"),
    ],
)
def test_a_mistake_is_named(file, old, new, words, tmp_path):
    pack = shutil.copytree(ROOT / "packs" / "island", tmp_path / "pack")
    text = (pack / file).read_text()
    assert old in text
    (pack / file).write_text(text.replace(old, new))
    with pytest.raises(PackError, match=words):
        load_pack(pack)


def test_what_cannot_be_measured_says_why_and_keeps_the_maximum():
    verdict = decide(TASK, Evidence(limits=Limits(), breach="cpu"))
    assert (verdict.score["total"], verdict.score["max"], verdict.violation) == (0, 280, None)
    items = [item for part in verdict.score["parts"].values() for item in part["items"]]
    assert {(item["holds"], item["actual"]) for item in items} == {
        (None, "not measured: the page was stopped")
    }


def test_selections_before_and_after_sealing():
    words, shape = TASK.shots.atlas.vocabulary, (4, 8)
    x = np.indices(shape)[1]
    flags = {name: np.zeros(shape, bool) for name in FLAGS} | {"sea": x < 2, "fighting": x == 7}
    named = {name: np.zeros(shape, np.uint8) for name in NAMED}
    named["cover"][x == 5] = words.colours.index("pink")
    heights = dict.fromkeys(HEIGHTS, (x - 2.25).astype(np.float32))
    biome = np.where(x > 3, 1 + words.biomes.index("grove"), 0).astype(np.uint8)
    layers = Layers(words, 2.0, flags, named, heights, np.zeros((*shape, 3), np.uint8), biome)
    expected = {
        "sea|grove": [0, 1, 4, 5, 6, 7],
        "grove !cover:pink|white": [4, 6, 7],
        "sea~4 !sea": [2, 3],
        "height<-1.3 or fighting": [0, 7],
    }
    for one in (layers, Layers.read(words, 2.0, layers.pictures())):
        assert {s: np.flatnonzero(one.select(s)[0]).tolist() for s in expected} == expected


def test_every_twin_changes_the_island_and_names_real_items():
    items = {item.id for item in TASK.rubric.items}
    pages = {twin.page for twin in twins.BROKEN.values()} | {twins.edited()}
    assert len(pages) - 1 == len(twins.BROKEN) >= 30
    assert {item for twin in twins.BROKEN.values() for item in twin.loses.split()} <= items

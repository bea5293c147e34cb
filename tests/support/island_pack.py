"""Copies of the island pack that cost less to grade."""

import shutil

from tests.support import ROOT

NO_LADDER = {', atlas = "atlas.toml"': "", 'rubric = "rubric.toml"': ""}
COARSE = {"shots = {": "shots = { width = 480, height = 270, steps_per_second = 20,"}


def island_pack(folder, edits):
    shutil.copytree(ROOT / "packs" / "island", folder)
    manifest = folder / "pack.toml"
    text = manifest.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    manifest.write_text(text)
    return folder


def without_ladder(folder, coarse=False):
    """For tests of acceptance alone: a third of the frames."""
    return island_pack(folder, NO_LADDER | (COARSE if coarse else {}))


def coarse(folder):
    """The whole ladder, from a quarter of the pixels and a third of the steps."""
    return island_pack(folder, COARSE)

"""Copies of the island pack that cost less to grade."""

import re
import shutil

from tests.support import ROOT

NO_LADDER = {', atlas = "atlas.toml"': "", 'rubric = "rubric.toml"': ""}
COARSE = {"shots = {": "shots = { width = 480, height = 270, steps_per_second = 20,"}


# The script of gestures, and the checks and near misses that need it.
CAMERA = (
    r', inputs\.camera\.policy = \{.*?\}|\[\[.*\n(.+\n)?(id|fails) = "(orbits|zooms|pans)"\n.*\n'
)


def island_pack(folder, edits, camera=True):
    shutil.copytree(ROOT / "packs" / "island", folder)
    manifest = folder / "pack.toml"
    text = manifest.read_text()
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    manifest.write_text(text if camera else re.sub(CAMERA, "", text))
    return folder


def without_ladder(folder, coarse=False, camera=True):
    """For tests of acceptance alone: a third of the frames."""
    return island_pack(folder, NO_LADDER | (COARSE if coarse else {}), camera)


def coarse(folder):
    """The whole ladder, from a quarter of the pixels and a third of the steps, with no gestures."""
    return island_pack(folder, COARSE, camera=False)

"""The island pack less its ladder, for tests of acceptance alone: a third of the frames."""

import shutil

from tests.support import ROOT


def without_ladder(folder):
    shutil.copytree(ROOT / "packs" / "island", folder)
    manifest = folder / "pack.toml"
    text = manifest.read_text()
    for line in (', atlas = "atlas.toml"', 'rubric = "rubric.toml"'):
        assert line in text
        text = text.replace(line, "")
    manifest.write_text(text)
    return folder

"""Listing and loading packs, and the mistakes that their authors make."""

import json

import pytest

from tests.support import in_process, tutorial
from worldseal.grader.pack_check import checks_without_near_miss
from worldseal.packs import PackError, load_pack, new_pack


@pytest.fixture
def own(tmp_path):
    new_pack(tmp_path / "own")
    return tmp_path / "own"


def edit(pack, old, new):
    manifest = pack / "pack.toml"
    assert old in manifest.read_text()
    manifest.write_text(manifest.read_text().replace(old, new))


def test_list_and_show():
    listed = json.loads(in_process("pack", "list", "--json").stdout)["packs"]
    assert {"basic", "island", "scenes", "plans", "play"} <= {pack["name"] for pack in listed}
    (task,) = json.loads(in_process("pack", "show", "island", "--json").stdout)["tasks"]
    ids = ["loads", "not-blank", "moves", "repeatable", "day-night", "seasons"]
    ids += ["orbits", "zooms", "pans"]
    assert [check["id"] for check in task["checks"] if check["required"]] == ids
    assert f"{task['shots']['horizon_s']:g} seconds" in task["prompt"]
    assert in_process("pack", "show", "island", "--task", "island").stdout == task["prompt"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('use = "luminance"', 'use = "lumens"', "no check named 'lumens'"),
        ("max_ratio", "max_ration", "max_ration"),
        ("max_ratio = 0.6", "max_ratio = 6", "less than 1"),
        ('dark = "evening"', 'dark = "midnight"', "needs the frames midnight"),
        ("[[tasks.checks]]", "[[tasks.checks]]\nrequired = false", "no required check"),
        ('id = "not-blank"', 'id = "loads"', "2 checks are called loads"),
        ("evening = 9", "evening = 90", "not within the horizon"),
        ('"prompt.md"', '"../secret.md"', "outside the pack"),
        ('"prompt.md"', '"gone.md"', "No such file"),
        ("100 + 80 * seconds", "absent", "its solution lacks"),
        ('version = "0.1.0"', "version = = 1", "line 3"),
    ],
)
def test_a_mistake_is_named(own, old, new, words):
    edit(own, old, new)
    with pytest.raises(PackError, match=words):
        load_pack(own)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('around = "planet"', 'around = "sun"', "circles .* its around names sun"),
        ('id = "inner"', 'id = "inner", count = 2', "ids names inner, and the bodies .* inner-1"),
        ('between = ["planet"', 'between = ["plant"', "its between names plant"),
    ],
)
def test_a_check_on_a_body_that_is_not_followed_is_the_packs_mistake(tmp_path, old, new, words):
    new_pack(tmp_path / "own", "simulation")
    edit(tmp_path / "own", old, new)
    with pytest.raises(PackError, match=words):
        load_pack(tmp_path / "own")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_digest_follows_the_text_not_how_it_was_saved(own, encoding):
    digest = load_pack(own).digest
    (own / "prompt.md").write_text((own / "prompt.md").read_text(), encoding, newline="\r\n")
    assert load_pack(own).digest == digest
    edit(own, "0.6", "0.61")
    assert load_pack(own).digest != digest


def test_new_overwrites_nothing(own):
    with pytest.raises(PackError, match="not empty"):
        new_pack(own)


@pytest.mark.parametrize("source", ["game", "simulation", "tutorial"])
def test_what_an_author_starts_from_is_seeded_and_has_points_and_near_misses(source, tmp_path):
    if source == "tutorial":
        pack = load_pack(tutorial.write_pack(tmp_path))
    else:
        new_pack(tmp_path, source)
        pack = load_pack(tmp_path)
    assert all(pack.is_seeded(task) and task.points for task in pack.manifest.tasks)
    assert not checks_without_near_miss(pack)

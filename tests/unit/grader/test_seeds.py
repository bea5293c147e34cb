"""Held-out task seeds: committing to them, and grading on them."""

import json

import pytest

from tests.support import in_process
from worldseal.grader import UsageError, grade
from worldseal.grader.pipeline import NamedTrial, grade_trials
from worldseal.grader.seeds import commit_seeds, read_seeds
from worldseal.packs import load_pack
from worldseal.snapshots import digest


@pytest.fixture
def inputs(tmp_path):
    folder = tmp_path / "in" / "model" / "birdbath"
    folder.mkdir(parents=True)
    for instance in ("1", "2"):
        (folder / f"{instance}.json").write_text(load_pack("plans").pose("birdbath").solution)
    return tmp_path / "in"


def test_the_snapshot_carries_the_commitment_and_the_seeds_check_it(tmp_path, inputs):
    file = tmp_path / "seeds.json"
    commitment = in_process("pack", "commit", "plans", "-o", file, "--count", 3).stdout.strip()
    seeds = json.loads(file.read_text())["seeds"]
    assert (commitment, file.stat().st_mode & 0o777) == (digest(file.read_bytes()), 0o600)
    assert len(set(seeds)) == 3 and 100 < max(map(int, seeds)).bit_length() <= 128
    assert in_process("pack", "commit", "-o", file).returncode == 2

    file.write_text(json.dumps(json.loads(file.read_text()), indent=2), "utf-16", newline="\r\n")
    sealed = json.loads(
        in_process("grade", inputs, "--pack", "plans", "--seeds", file, "--json").stdout
    )
    snapshot = tmp_path / sealed["path"]
    assert sealed["header"]["seed_commitment"] == commitment
    assert digest((snapshot / "operator/seeds.json").read_bytes()) == commitment
    assert [row["task_seed"] for row in sealed["results"]] == seeds[:2]
    assert all(
        seeds[0] not in (snapshot / name).read_text()
        for name in ("header.json", "board/board.json")
    )


def test_one_task_of_a_layout_keeps_its_names_and_the_board_gets_no_seed(tmp_path, inputs):
    file = tmp_path / "seeds.json"
    seeds = commit_seeds(file, 2, "plans").seeds
    by_seed = (inputs / "model/birdbath/2.json").rename(inputs / f"model/birdbath/{seeds[1]}.json")
    (inputs / "model/stairs").mkdir()
    (inputs / "model/stairs/1.json").write_text("{}")
    grading = grade(inputs, pack="plans", task="birdbath", seeds=file)
    assert [(row.submission, row.status) for row in grading.results] == [("model", "accepted")] * 2
    assert seeds[1].encode() not in grading.files.read("board/board.json")
    with pytest.raises(UsageError, match="held-out seed in the result table"):
        grade(by_seed, pack="plans", task="birdbath", seeds=file)
    with pytest.raises(UsageError, match="<name>/pavilion"):
        grade(inputs, pack="plans", task="pavilion")
    with pytest.raises(UsageError, match="give --pack scenes or --pack plans"):
        grade(inputs)


def test_wrong_usage_is_named(tmp_path, inputs):
    for name, count, pack in (("one", 1, None), ("other", 2, "scenes")):
        commit_seeds(tmp_path / name, count, pack)
    (tmp_path / "list").write_text("1\n2\n")
    for options, words in (
        ({"seeds": tmp_path / "one"}, "from 1 to 1"),
        ({"seeds": tmp_path / "other"}, "the pack scenes"),
        ({"seeds": tmp_path / "list"}, "pack commit"),
        ({"seeds": tmp_path / "one", "task_seed": 1}, "not both"),
        ({"task_seed": "seven"}, "whole number"),
    ):
        with pytest.raises(UsageError, match=words):
            grade(inputs, pack="plans", **options)
    with pytest.raises(UsageError, match="no seeded task"):
        grade(inputs, pack="basic", seeds=tmp_path / "one")


def test_items_are_sealed_with_a_parent_and_only_on_committed_seeds(tmp_path):
    commit_seeds(tmp_path / "seeds", 1, None)
    held = read_seeds(tmp_path / "seeds")
    items = [NamedTrial("a", "stairs", b"{}", seed, held.seeds[0]) for seed in "12"] + [
        NamedTrial("b", "stairs", None, "1", held.seeds[0])
    ]
    grading = grade_trials(items, pack="plans", parent="0" * 64, seeds=held)
    assert grading.header["parent"] == "0" * 64
    assert [(row.status, len(row.trials)) for row in grading.results] == [
        ("rejected", 2),
        ("blocked", 1),
    ]
    with pytest.raises(UsageError, match="not in the committed set"):
        grade_trials([NamedTrial("a", "stairs", b"{}", "1", "5")], pack="plans", seeds=held)

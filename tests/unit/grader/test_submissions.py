"""A folder that gives no submission is named, with the files that were passed over."""

import pytest

from worldseal.grader import UsageError, grade
from worldseal.packs import load_pack

PLAN = load_pack("plans").pose("stairs").solution


def graded(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(PLAN)
    said = []
    grading = grade(folder, pack="plans", task="stairs", store=folder / "s", progress=said.append)
    return grading, [line for line in said if ": no .json file" in line]


def test_a_party_with_no_submission_is_a_problem(tmp_path):
    (tmp_path / "gamma").mkdir()
    graded(tmp_path, "alpha/world.json", "alpha/notes/a.png", "beta/reply.md", "beta/in/all.zip")
    grading, lines = graded(tmp_path)  # now with a store among them
    assert lines == [
        f"{tmp_path}/beta: no .json file in this folder or below it; passed over reply.md, "
        "in/all.zip; to grade a model's reply, name its file",
        f"{tmp_path}/gamma: no .json file in this folder or below it",
    ]
    assert (list(grading.problems), grading.exit_code, len(grading.results)) == (lines, 2, 1)


def test_a_folder_beside_the_only_submission_is_just_named(tmp_path):
    grading, (line,) = graded(tmp_path, "world.json", "pictures/a.png")
    assert (line.endswith("passed over a.png"), grading.exit_code) == (True, 0)


def test_with_no_submission_at_all_the_error_names_some_files(tmp_path):
    with pytest.raises(UsageError, match=r"passed over 0\.png, .*4\.png and more$"):
        graded(tmp_path, *(f"{number}.png" for number in range(9)))

"""The journal gives back only what this verifier finished in this store, whole."""

import shutil
from pathlib import Path

import pytest

from worldseal.grader import Grader, StoreError, grade
from worldseal.grader.engine.journal import TrialJournal
from worldseal.packs import load_pack

PLANS = load_pack("plans")
RIGHT = PLANS.pose("stairs").solution


def was_recalled(folder, answer=RIGHT, fresh=False, **options):
    with Grader(PLANS, journal=TrialJournal(folder, fresh=fresh)) as grader:
        result = grader.grade(answer, "stairs", **options)
    assert result.status == "accepted"
    return result.attempts[-1].reused == result.id


def test_only_the_same_trial_is_recalled(tmp_path):
    folder = tmp_path / "journal"
    assert (was_recalled(folder), was_recalled(folder)) == (False, True)
    assert not was_recalled(folder, fresh=True)
    assert not was_recalled(folder, RIGHT + " ")
    assert not was_recalled(folder, seed=2)
    assert not was_recalled(folder, task_seed=2)
    assert not was_recalled(shutil.copytree(folder, tmp_path / "received"))


@pytest.mark.parametrize(
    "damage", [lambda data: data[:200], lambda data: data.replace(b"accepted", b"rejected")]
)
def test_a_damaged_trial_is_run_again(damage, tmp_path):
    was_recalled(tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert (was_recalled(tmp_path), was_recalled(tmp_path)) == (False, True)


def test_a_journal_that_cannot_be_written_is_named(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StoreError, match="cannot write to the journal"):
        was_recalled(tmp_path / "file/journal")


def test_another_job_that_finishes_meanwhile_does_not_end_this_one(tmp_path, monkeypatch):
    folder, make_folder = tmp_path / "journal", Path.mkdir

    def make_it_and_let_the_other_job_finish(path, *arguments, **options):
        make_folder(path, *arguments, **options)
        TrialJournal(folder).discard()

    monkeypatch.setattr(Path, "mkdir", make_it_and_let_the_other_job_finish)
    assert not was_recalled(folder)


def test_a_store_that_a_killed_grading_left_among_the_inputs_is_no_party(tmp_path):
    (tmp_path / "alpha").mkdir()
    (tmp_path / "alpha/plan.json").write_text(RIGHT)
    was_recalled(tmp_path / "store/.unsealed-trials")
    grading = grade(tmp_path, pack="plans", task="stairs", store=tmp_path / "store")
    assert (grading.problems, grading.exit_code) == ((), 0)

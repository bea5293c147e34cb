"""The writer and the reader of sealed files, on plans, which need no browser."""

import json
import pickle
import shutil

import pytest

from tests.support.forgery import assert_described, copy_of, edit, rehash, run, run_json
from worldseal.grader import grade, open_snapshot
from worldseal.grader.records import (
    DamagedTrial,
    GradingWriter,
    RowKey,
    Settings,
    TrialFiles,
    entry_files,
    read_board,
    read_configuration,
    read_pack_files,
)
from worldseal.packs import load_pack
from worldseal.snapshots import Snapshot, SnapshotError

TASK = "birdbath"
SETTINGS = Settings(jobs=1, sandbox="none", rasteriser="llvmpipe")


@pytest.fixture(scope="module")
def grading(tmp_path_factory):
    """A right plan, a near miss, and a text that is no JSON."""
    home, task = tmp_path_factory.mktemp("records"), load_pack("plans").pose(TASK)
    texts = {"a": task.solution, "b": task.misses[0].text, "c": "{c"}
    for name, text in texts.items():
        (home / f"{name}.json").write_text(text)
    return grade(sorted(home.glob("*.json")), pack="plans", task=TASK, store=home / "store")


@pytest.fixture
def trials(grading):
    return [TrialFiles.sealed(grading.files, row.trials[0].folder) for row in grading.results]


def key(trial, source, entry=0):
    return RowKey(entry, f"party-{entry}", source, TASK, trial.subject.task_seed)


def test_a_trial_reads_back_what_was_graded(grading, trials):
    assert [trial.id for trial in trials] == [row.trials[0].id for row in grading.results]
    assert [trial.verdict.status for trial in trials] == ["accepted", "rejected", "rejected"]
    assert trials[2].submission == b"{c"
    assert [bool(trial.evidence.flaws) for trial in trials] == [False, False, True]
    assert trials[0].prompt[-1].content == load_pack("plans").pose(TASK).messages[-1]["content"]
    assert pickle.loads(pickle.dumps(trials[0])).id == trials[0].id


def test_the_pack_reads_back_as_it_was_loaded(grading):
    (pack,) = read_configuration(grading.files).used_packs
    assert read_pack_files(grading.files, pack) == load_pack("plans").files


def test_trials_that_finish_out_of_order_are_sealed_in_order(trials, tmp_path):
    with GradingWriter(tmp_path / "store") as writer:
        for order in (2, 0, 1):
            writer.add_trial(key(trials[order], f"{order}.json"), trials[order], (), order=order)
        writer.add_entry_files(0, {"reply.txt": b"hello"})
        folder = writer.seal([load_pack("plans")], SETTINGS, {"sandbox": "none"}, None)
    assert [row.source for row in open_snapshot(folder).results] == ["0.json", "1.json", "2.json"]
    assert dict(entry_files(Snapshot(folder), 0)) == {"reply.txt": b"hello"}
    assert read_board(Snapshot(folder)).counts == {"accepted": 1, "rejected": 2}
    assert {"header", "board", "entry", "trial", "verdict"} <= assert_described(folder)
    assert run_json("verify", folder, "--recheck")[1]["recheck"]["result"] == "confirmed"


def test_a_writer_that_is_not_sealed_leaves_nothing(trials, tmp_path):
    with GradingWriter(tmp_path / "store") as writer:
        writer.add_trial(key(trials[0], "0.json"), trials[0], ())
    assert [path.name for path in tmp_path.rglob("*")] == ["store"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no trial.json"),
        ({"trial.json": b"{"}, "trial.json of the trial: it is not JSON"),
        ({"trial.json": b"[]"}, "trial.json of the trial: the whole file"),
        ({"trial.json": b'{"submission": "x"}'}, "trial.json of the trial: submission"),
    ],
)
def test_a_damaged_trial_names_its_file(files, message):
    with pytest.raises(DamagedTrial, match=message):
        _ = TrialFiles(files).subject


def test_a_key_from_a_later_release_is_read_past_and_a_wrong_value_is_named(grading, tmp_path):
    copy = copy_of(grading.path, tmp_path / "copy")
    edit(copy / "entries/0/entry.json", lambda entry: entry.update(later=1))
    rehash(copy)
    assert open_snapshot(copy).results == grading.results
    edit(copy / "entries/0/entry.json", lambda entry: entry["rows"][0].update(status="fine"))
    rehash(copy)
    with pytest.raises(SnapshotError, match=r"entries/0/entry.json cannot be read: rows.0.status"):
        open_snapshot(copy)


def test_results_read_as_a_tuple_and_outlive_their_folder(grading, tmp_path):
    copy = copy_of(grading.path, tmp_path / "copy")
    opened = open_snapshot(copy)
    shutil.rmtree(copy)
    rows = tuple(grading.results)
    assert opened.results == rows
    assert (opened.results[-1], opened.results[1:]) == (rows[-1], rows[1:])
    assert len(json.loads(opened.model_dump_json())["results"]) == 3


def test_json_printed_row_by_row_is_the_whole_grading(grading):
    assert run_json("show", grading.path)[1] == grading.model_dump(mode="json")


def test_a_table_is_printed_with_every_row(grading):
    printed = run("show", grading.path).stdout
    lines = [line.split() for line in printed.splitlines()]
    assert [line[0] for line in lines if line[1:2] == [TASK]] == ["a", "b", "c"]
    assert lines.count(["submission", "task", "status", "valid", "score", "failed"]) == 1
    assert "1 accepted, 2 rejected" in printed
    assert "valid or loaded: 2 of 3 trials\nfalse successes: 1 (" in printed

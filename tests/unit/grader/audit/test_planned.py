"""Trials are held to the sealed plan, and a board to the entries that are disclosed."""

import json
import shutil
from pathlib import Path

import pytest

from tests.released.observe import unpack
from tests.support import audits
from tests.support.audits import rechecked, tidy
from tests.support.forgery import copy_of, edit, rehash, run, run_json
from worldseal.grader import open_snapshot
from worldseal.grader.audit.planned import off_plan
from worldseal.grader.audit.regrade import regrade
from worldseal.snapshots import Snapshot

pytestmark = pytest.mark.xdist_group("audit-plans")
WAYS = ("grade", "run", "seal")
FORGERIES = (
    audits.repeat_a_trial,
    audits.repeat_a_row,
    audits.drop_a_seed,
    audits.drop_a_row,
    audits.repeat_a_row_under_another_source,
    audits.drop_the_last_entry,
)


def forged(snapshot, forge, target):
    forge(copy := copy_of(snapshot, target))
    tidy(copy)
    return copy


def withhold(folder, *parts):
    for part in parts:
        shutil.rmtree(folder / part)
    return folder


@pytest.mark.parametrize("way", WAYS)
def test_an_honest_snapshot_and_its_regrade_keep_to_their_plan(way, honest, tmp_path):
    tidy(copy := copy_of(honest[way], tmp_path / "copy"))
    assert Snapshot(copy).id == honest[way].name
    for snapshot in (copy, regrade(copy, store=tmp_path / "store").path):
        found = rechecked(snapshot)
        assert (found.result, found.planned, found.statistics) == ("confirmed", True, True)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("forge", FORGERIES)
def test_each_planned_trial_is_there_exactly_once(forge, way, honest, tmp_path):
    copy = forged(honest[way], forge, tmp_path / "copy")
    assert off_plan(Snapshot(copy))
    others = [f"entries/{path.name}" for path in copy.glob("entries/[!0]")]
    assert off_plan(Snapshot(withhold(copy, "operator", "board", *others)))


def test_no_command_passes_a_forgery_or_makes_a_baseline_of_it(honest, tmp_path):
    copy = forged(honest["seal"], audits.repeat_a_trial, tmp_path / "copy")
    assert run("verify", copy).exit_code == 0
    for command in (("verify", "--recheck"), ("verify", "--replay"), ("gate",), ("regrade",)):
        done = run(*command, copy)
        assert (done.exit_code, "with seed 1: sealed 20" in done.output) == (1, True), command


@pytest.mark.parametrize("way", ["grade", "run"])
def test_rewriting_the_entrys_plan_is_caught_by_the_configuration(way, honest, tmp_path):
    def forge(folder):
        def shorten(entry):
            entry["rows"][0]["trials"].pop()
            entry["planned"][0]["seeds"].pop()

        edit(folder / "entries/0/entry.json", shorten)

    (found,) = off_plan(Snapshot(forged(honest[way], forge, tmp_path / "copy")))
    assert found.what.startswith("the seeds of task")


def test_the_first_releases_snapshots_are_held_to_their_plan(tmp_path):
    ids = json.loads((unpack(tmp_path) / "snapshots.json").read_text())
    for name, forgeries in (("held-out", (0, 1)), ("run", (2, 4, 5))):
        for number in forgeries:
            forge, target = FORGERIES[number], tmp_path / f"{name}-{number}"
            copy = forged(tmp_path / "store" / ids[name], forge, target)
            assert off_plan(Snapshot(copy)), (name, forge.__name__)
    assert rechecked(copy).result == "different"
    party = copy_of(tmp_path / "store" / ids["run"], tmp_path / "party")
    assert rechecked(withhold(party, "entries/1")).result == "confirmed"
    text = run("verify", tmp_path / "disclosure", "--recheck").stdout
    assert "or that no planned trial is missing" in text
    for name, lists_its_trials in (("held-out", False), ("run", True)):
        notes = " ".join(rechecked(tmp_path / "store" / ids[name]).notes)
        assert ("does not list the files" not in notes) == lists_its_trials


def test_seal_makes_a_row_of_each_answer_and_grade_of_each_file(honest):
    sealed, graded, ran = (open_snapshot(honest[way]) for way in ("seal", "grade", "run"))
    assert [len(row.trials) for row in sealed.results] == [2, 1, 1, 1, 1]
    figures = [one.statistics.tables[0].entries[0] for one in (sealed, graded, ran)]
    assert [(one.answers, one.trials) for one in figures] == [(3, 4), (4, 8), (6, 6)]
    assert figures[0].acceptance.rate == pytest.approx(1 / 3)


def test_the_installed_verifier_cannot_have_sealed_no_plan(honest, tmp_path):
    copy = copy_of(honest["seal"], tmp_path / "copy")
    edit(copy / "header.json", lambda header: header.pop("entries"))
    rehash(copy)
    assert [found.what for found in rechecked(copy).mismatches] == ["entries"]


def test_the_installed_verifier_cannot_claim_the_first_method(honest, tmp_path):
    def claim(folder):
        name = {"name": "independent-trials"}
        edit(folder / "board/board.json", lambda board: board["statistics"]["method"].update(name))

    copy = forged(honest["grade"], claim, tmp_path / "copy")
    assert "statistics.method.name" in {found.what for found in rechecked(copy).mismatches}


@pytest.mark.parametrize(
    "forge",
    [
        lambda table: table["entries"][0]["acceptance"].update(rate=0.9),
        lambda table: table["entries"][0]["acceptance"].update(interval=[0.49, 0.51]),
        lambda table: table["entries"][0].update(rank_range=[1, 1]),
        lambda table: table["entries"].pop(0),
        lambda table: table["scope"]["tasks"].pop("stairs"),
    ],
)
def test_a_disclosed_entrys_figures_are_checked_where_another_is_withheld(
    forge, honest, home, tmp_path
):
    copy = copy_of(honest["grade"], tmp_path / "copy")
    edit(copy / "board/board.json", lambda board: forge(board["statistics"]["tables"][0]))
    rehash(copy)
    found = rechecked(withhold(copy, "entries/1", "operator"), home / "pack")
    assert found.result == "different"
    assert {Path(one.path).name for one in found.mismatches} == {"board.json"}


@pytest.mark.parametrize("way", WAYS)
def test_a_partial_recheck_claims_only_what_it_checked(way, honest, tmp_path):
    copy = withhold(copy_of(honest[way], tmp_path / "copy"), "entries/0")
    code, found = run_json("verify", copy, "--recheck")
    assert (code, found["recheck"]["board"], found["recheck"]["statistics"]) == (
        0,
        "in part",
        False,
    )
    assert "the ranks" in found["meaning"]["recheck"]["does_not_prove"]
    text = run("verify", withhold(copy, "board"), "--recheck").stdout
    assert "proves that the disclosed verdicts follow" in text
    assert "or anything of the result table" in text


def test_the_gate_fails_for_a_removed_entry_unless_it_is_allowed(honest, tmp_path):
    copy = withhold(copy_of(honest["seal"], tmp_path / "copy"), "entries/1")
    code, found = run_json("gate", copy)
    (removed,) = found["baselines"][0]["removed"]
    assert (code, removed["what"]) == (1, "entries/1")
    assert removed["id"] in run("gate", copy).stdout
    (allow := tmp_path / "allow.txt").write_text(f"{removed['id']} it withdrew")
    code, found = run_json("gate", copy, "--allow", allow)
    assert (code, found["unused"]) == (0, [])
    other = withhold(copy_of(honest["seal"], tmp_path / "other"), "entries/0")
    assert run("gate", other, "--allow", allow).exit_code == 1

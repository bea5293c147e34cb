"""`list`, `latest`, `remove` and `clean`."""

import json
import os

import pytest
from click.testing import CliRunner

from tests.support import in_process
from tests.support.boards import seal_run
from worldseal.grader.cli import cli
from worldseal.snapshots import Draft, verify_folder


@pytest.fixture
def store(tmp_path):
    return tmp_path / "default-store"


@pytest.fixture
def gradings(store):
    """Two, the older one first."""
    sealed = [seal_run(store, {name: "A f"}) for name in ("[red]alder", "birch")]
    for number, grading in enumerate(sealed):
        os.utime(grading.path / "B3SUMS", (number, number))
    return sealed


def listed():
    return json.loads(in_process("list", "--json").stdout)["snapshots"]


def add_reply():
    done = in_process(
        "reply", "latest", "--entry", "birch", "--author", "B", "--text", "No", "--json"
    )
    return json.loads(done.stdout)["snapshot"]


def test_an_empty_store_says_how_to_fill_it():
    assert "worldseal grade" in in_process("list").stdout
    done = in_process("show", "latest")
    assert done.returncode == 2 and "there is no grading" in done.stderr


def test_the_newest_comes_first_and_latest_is_the_newest_grading(gradings):
    old, new = gradings
    reply = add_reply()
    assert [(s["id"], s["kind"]) for s in listed()] == [
        (reply, "reply"),
        (new.snapshot, "grading"),
        (old.snapshot, "grading"),
    ]
    assert "[red]alder: 1 accepted, 1 rejected" in in_process("list").stdout
    for command in ("show", "verify"):
        assert (
            json.loads(in_process(command, "latest", "--json").stdout)["snapshot"] == new.snapshot
        )


def test_a_damaged_snapshot_is_listed_and_latest_does_not_pass_over_it(gradings):
    (gradings[1].path / "header.json").unlink()
    assert [snapshot["kind"] for snapshot in listed()] == ["damaged", "grading"]
    assert in_process("verify", "latest").returncode == 1


def test_remove_asks_first_and_takes_only_what_is_named(gradings, store):
    old, new = gradings
    (store / f"{old.snapshot}.sig").write_text("a signature")
    for answer in ("n\n", ""):
        assert CliRunner().invoke(cli, ["remove", old.snapshot[:8]], input=answer).exit_code == 1
        assert verify_folder(old.path).ok
    assert CliRunner().invoke(cli, ["remove", old.snapshot[:8]], input="y\n").exit_code == 0
    assert not list(store.glob(f"*{old.snapshot}*")) and verify_folder(new.path).ok


def test_remove_refuses_a_folder_elsewhere_and_a_grading_with_a_reply(gradings, tmp_path):
    reply = add_reply()
    for names, cause in (
        ([gradings[0].snapshot, tmp_path], "not a snapshot"),
        (["latest"], "name both"),
    ):
        done = in_process("remove", "--yes", *names)
        assert done.returncode == 2 and cause in done.stderr and len(listed()) == 3
    assert in_process("remove", "--yes", "latest", reply).returncode == 0
    assert len(listed()) == 1


def test_clean_takes_no_snapshot_no_live_draft_and_no_paid_reply(gradings, store, monkeypatch):
    monkeypatch.setenv("WORLDSEAL_CACHE", str(store.parent / "cache"))
    paid, unsealed = store / ".journals" / "run.sqlite", store / ".unsealed-trials" / "a.zip"
    library, killed = store.parent / "cache/mirror/blob", store / ".worldseal-draft-killed/lock"
    with Draft(store):
        for file in (paid, unsealed, library, killed):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text("held")
        assert "killed commands: 1" in in_process("clean").stdout
        assert unsealed.exists() and library.exists() and not killed.exists()
        in_process("clean", "--unsealed", "--mirror")
        assert paid.exists() and not unsealed.exists() and not library.exists()
        assert len(list(store.parent.glob(".worldseal-draft-*"))) == 1
    assert all(verify_folder(grading.path).ok for grading in gradings)


def test_remove_leaves_a_copy_beside_the_snapshot_its_signature(gradings, store):
    name = gradings[0].snapshot
    kept = {store / f"{name}{end}" for end in (".tar", ".tar.sig", "-public.sig")}
    for file in (*kept, store / f"{name}.2.sig"):
        file.write_text("held")
    assert in_process("remove", "--yes", name).returncode == 0
    assert set(store.glob(f"*{name}*")) == kept


def test_clean_finishes_a_remove_that_was_interrupted(gradings, store, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("shutil.rmtree", interrupt)
        assert CliRunner().invoke(cli, ["remove", "--yes", "latest"]).exit_code != 0
    assert [snapshot["id"] for snapshot in listed()] == [gradings[0].snapshot]
    assert "killed commands: 1" in in_process("clean").stdout
    assert not list(store.glob(f"*{gradings[1].snapshot}*"))

"""The operator's commands, the sealed round, and what a receipt proves about it."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.support import MOVING, QUICK, in_process
from tests.support.forgery import assert_described, copy_of, edit, rehash, run_json
from tests.support.service import close, new_round, problem, right, serving, wrong
from worldseal.grader import grade
from worldseal.grader.engine.local import LocalExecutor
from worldseal.grader.service import uploads
from worldseal.grader.service.disclosures import archive_for
from worldseal.grader.service.parties import party_with
from worldseal.grader.service.rounds import Round
from worldseal.packs import pack_from_files
from worldseal.snapshots import signatures


def hand_in(round_, name, data, task="stairs"):
    return uploads.accept(round_, party_with(round_, round_.tokens[name]), task, 1, data)


def receipt_file(folder, receipt):
    (file := folder / "receipt.json").write_text(json.dumps(receipt, indent=1))
    return file


@pytest.fixture(scope="module")
def sealed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sealed")
    round_ = new_round(folder / "round", "alpha", "beta", "idle", instances=2, trials=2)
    with serving(round_) as client:
        alpha = client("alpha")
        round_.replaced = alpha.upload(wrong(), instance=1)
        round_.last = alpha.upload(right(), key="last", instance=1)
        alpha.upload(wrong("birdbath"), "birdbath", instance=2)
        round_.betas = client("beta").upload(b"", instance=1)
        round_.code, round_.grading = close(round_)
        assert problem(alpha.send_file(right(), instance=1)) == 409
        again = alpha.upload(right(), key="last", instance=1)
        assert (again["id"], again["final_status"]) == (round_.last["id"], "accepted")
        for name in round_.tokens:
            for path, suffix in (("", ""), ("/signature", ".sig"), ("/seeds", ".seeds.json")):
                data = client(name).get(f"/v1/disclosure{path}").content
                (folder / f"{name}.tar{suffix}").write_bytes(data)
    return round_


def test_closing_gives_the_trial_ids_of_grade_and_only_one_snapshot(sealed, tmp_path):
    files = {"alpha/stairs/1": right(), "alpha/birdbath/2": wrong("birdbath"), "beta/stairs/1": b""}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / f"{name}.json").write_bytes(data)
    seeds = {"seeds": sealed.folder / "seeds.json", "seed": int(sealed.seeds.page_seeds[0])}
    by_hand = grade(tmp_path, pack="plans", trials=2, **seeds).model_dump(mode="json")

    def ids(grading):
        rows = grading["results"]
        return {(row["submission"], trial["id"]) for row in rows for trial in row["trials"]}

    assert ids(sealed.grading) == ids(by_hand) and len(ids(by_hand)) == 6
    assert close(sealed) == (1, sealed.grading)
    assert "receipts" in assert_described(sealed.store / sealed.grading["snapshot"])


def test_a_disclosure_verifies_at_every_depth_under_the_public_id(sealed, tmp_path):
    public = ["--expect", sealed.grading["snapshot"], "--signers", sealed.folder / "signers"]
    public += ["--commitment", sealed.settings.commitment]
    for upload, result in ((sealed.last, "graded"), (sealed.replaced, "replaced")):
        for saved in (upload, upload["receipt"]):
            receipt = ["--receipt", receipt_file(tmp_path, saved)]
            code, found = run_json("verify", sealed.folder.parent / "alpha.tar", *public, *receipt)
            assert (code, found["receipts"][0]["result"]) == (0, result)
    code, found = run_json("verify", sealed.folder.parent / "alpha.tar", *public, "--recheck")
    assert (code, found["seeds"]["result"], found["recheck"]["trials"]) == (0, "kept", 4)
    code, found = run_json("verify", sealed.folder.parent / "idle.tar", *public)
    assert code == 0 and {"entries/0", "entries/1", "board", "operator"} <= set(found["withheld"])


def test_a_receipt_that_is_altered_or_is_not_of_this_part_fails(sealed, tmp_path):
    other = hand_in(new_round(tmp_path / "other", "alpha"), "alpha", right())
    cases = [
        ({**sealed.replaced["receipt"], "file": sealed.last["receipt"]["file"]}, "invalid"),
        ({**sealed.last["receipt"], "more": 1}, "invalid"),
        (json.loads(other.receipt), "invalid"),
        (sealed.betas, "left-out"),
    ]
    archive = sealed.folder.parent / "alpha.tar"
    for receipt, result in cases:
        code, found = run_json("verify", archive, "--receipt", receipt_file(tmp_path, receipt))
        assert (code, found["receipts"][0]["result"]) == (1, result)
    done = in_process("verify", archive, "--receipt", receipt_file(tmp_path, []))
    assert done.returncode == 2 and "not a round's receipt" in done.stderr


def swap_the_file(entry):
    for file in entry.glob("trials/*/submission.json"):
        if file.read_bytes() == right():
            file.write_bytes(wrong())


def drop_the_row(entry):
    edit(
        entry / "entry.json",
        lambda own: own.update(rows=[row for row in own["rows"] if row["task"] != "stairs"]),
    )


def drop_the_receipt(entry):
    edit(entry / "receipts.json", lambda receipts: receipts.pop(1))


def claim_a_later_upload(entry):
    edit(entry / "receipts.json", lambda receipts: receipts.append({**receipts[1], "number": 9}))


@pytest.mark.parametrize(
    "cheat", [swap_the_file, drop_the_row, drop_the_receipt, claim_a_later_upload]
)
def test_an_operator_cannot_leave_an_upload_out_unseen(sealed, tmp_path, cheat):
    forged = copy_of(sealed.grading["path"], tmp_path / "forged")
    cheat(forged / "entries/0")
    rehash(forged)
    code, found = run_json("verify", forged, "--receipt", receipt_file(tmp_path, sealed.last))
    assert (code, found["problems"], found["receipts"][0]["result"]) == (1, [], "left-out")


def test_an_operator_cannot_drop_a_committed_page_seed(sealed, tmp_path):
    forged = copy_of(sealed.grading["path"], tmp_path / "forged")
    edit(forged / "entries/0/entry.json", lambda entry: entry["rows"][0]["trials"].pop())
    rehash(forged)
    assert run_json("verify", forged)[1]["seeds"]["result"] == "broken"


def test_a_close_that_is_interrupted_goes_on_where_it_stopped(tmp_path, monkeypatch):
    round_ = new_round(tmp_path, "alpha", "beta")
    for name, data in (("alpha", right()), ("beta", wrong())):
        hand_in(round_, name, data)
    attempt, attempted = LocalExecutor.attempt, []

    def interrupt(*_):
        raise KeyboardInterrupt

    def interrupt_the_second(executor, request, *rest):
        attempted.append(request.label)
        return interrupt() if len(attempted) == 2 else attempt(executor, request, *rest)

    monkeypatch.setattr(LocalExecutor, "attempt", interrupt_the_second)
    assert in_process("round", "close", tmp_path, "--jobs", 1).returncode == 3
    assert round_.state() == "closed" and not list(round_.store.glob("*"))
    with monkeypatch.context() as patch:
        patch.setattr(signatures, "sign", interrupt)
        assert in_process("round", "close", tmp_path).returncode == 3
    _, grading = close(round_)
    assert attempted == ["alpha", "beta", "beta"]
    assert [row["status"] for row in grading["results"]] == ["accepted", "rejected"]
    assert {path.stem for path in round_.store.iterdir()} == {grading["snapshot"]}


def test_our_fault_is_sealed_only_on_request_and_then_breaks_the_receipt(tmp_path):
    round_ = new_round(tmp_path / "round", "alpha", pack=QUICK, tasks=())
    upload = hand_in(round_, "alpha", MOVING.encode(), "page")
    done = in_process("round", "close", round_.folder, "--sandbox", "bubblewrap")
    assert (done.returncode, round_.state()) == (
        3,
        "closed",
    ) and "nothing was sealed" in done.stderr
    code, grading = close(round_, "--sandbox", "bubblewrap", "--seal-faults")
    assert code == 3 and not grading["statistics"]["tables"][0]["scope"]["held_out"]
    receipt = receipt_file(tmp_path, json.loads(upload.receipt))
    done = in_process("verify", grading["path"], "--receipt", receipt)
    assert done.returncode == 1 and "sealed as not run" in done.stdout


def test_the_operator_s_commands(tmp_path):
    def command(name, *arguments):
        return in_process("round", name, tmp_path, *arguments)

    assert command("status").returncode == 2
    assert command("init", "--pack", QUICK, "--task", "none").returncode == 2
    assert command("init", "--pack", QUICK, "--closes", "soon").returncode == 2
    assert command("init", "--pack", QUICK, "--instances", 2).returncode == 2
    made = command("init", "--pack", QUICK, "--closes", "2999-01-01T12:00+02:00")
    round_ = Round(tmp_path)
    assert round_.seeds.commitment in made.stdout and "2999-01-01T10:00:00Z" in made.stdout
    assert command("init", "--pack", QUICK).returncode == 2

    (token,) = command("invite", "Zoë").stdout.splitlines()
    assert party_with(round_, token).name == "Zoë"
    for name in ("Zoe\u0308", "", " a", "a\nb", "\x1b[31m", "a" * 101):
        assert command("invite", name).returncode == 2
    assert [command("revoke", name).returncode for name in ("Zoe", "Zoë")] == [2, 0]
    assert json.loads(command("status", "--json").stdout)["parties"][0]["revoked"]
    assert party_with(round_, command("invite", "Zoë").stdout.strip()).name == "Zoë"
    assert party_with(round_, token) is None and "Zoë" in command("status").stdout
    assert command("close").returncode == 2 and round_.state() == "open"
    with round_.exclusive("serve"):
        assert "another `serve`" in in_process("serve", tmp_path).stderr
    round_.key.chmod(0o644)
    assert "cannot sign with" in in_process("serve", tmp_path).stderr

    with closing(sqlite3.connect(tmp_path / "round.sqlite3")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        connection.execute("PRAGMA user_version = 99")
    assert "has schema 99" in command("status").stderr


def test_a_party_can_recheck_its_part_under_a_pack_that_only_the_operator_has(tmp_path):
    round_ = new_round(tmp_path / "round", "alpha", pack=QUICK, tasks=())
    hand_in(round_, "alpha", b"no page", "page")
    close(round_)
    archive = archive_for(round_, party_with(round_, round_.tokens["alpha"]))
    code, found = run_json("verify", shutil.copy(archive, tmp_path), "--recheck")
    assert (code, found["recheck"]["result"]) == (0, "confirmed")


def test_a_disclosure_of_plans_holds_no_gold(sealed):
    assert '"gold' in "".join(sealed.pack.files.values())
    assert b'"gold' not in (sealed.folder.parent / "beta.tar").read_bytes()


def test_a_disclosure_holds_no_task_that_was_kept_out_of_the_round(tmp_path):
    pack = shutil.copytree(QUICK, tmp_path / "pack")
    (pack / "later.md").write_text("Draw next year's secret.")
    with (pack / "pack.toml").open("a") as manifest:
        manifest.write('[[tasks]]\nid = "later"\nprompt = "later.md"\nchecks = [{ id = "loads" }]')
    for tasks, is_disclosed in ((["page"], False), (["page", "later"], True)):
        round_ = new_round(tmp_path / tasks[-1], "alpha", pack=pack, tasks=tasks)
        hand_in(round_, "alpha", b"no page", "page")
        close(round_)
        archive = archive_for(round_, party_with(round_, round_.tokens["alpha"]))
        assert (b"next year's secret" in archive.read_bytes()) == is_disclosed


def test_a_close_with_a_wrong_option_leaves_the_round_open(tmp_path):
    round_ = new_round(tmp_path / "round", "alpha")
    hand_in(round_, "alpha", right())
    (key := tmp_path / "cluster.pem").write_text("no key")
    done = in_process("round", "close", round_.folder, "--scheduler", "127.0.0.1", "--tls", key)
    assert (done.returncode, round_.state()) == (2, "open")


def test_the_sealed_rules_hold_only_the_rounds_tasks(sealed):
    rules = json.loads((sealed.store / sealed.snapshot_id() / "operator/rules.json").read_bytes())
    tasks = pack_from_files(rules["packs"][0]["files"]).manifest.tasks
    assert {task.id for task in tasks} == {"stairs", "birdbath"}

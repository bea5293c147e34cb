"""Auditing plans and specs: held-out seeds, statistics, moved scores, and the shipped schemas."""

import json
import shutil
import tarfile
from pathlib import Path

import jsonschema
import pytest

from tests.support import ROOT, panels
from tests.support.chat_server import ChatServer, fail
from tests.support.forgery import (
    REFERENCE,
    all_bytes,
    assert_described,
    copy_of,
    edit,
    rehash,
    run,
    run_json,
)
from tests.support.runs import model_lane, write_run
from worldseal.grader import grade, open_snapshot
from worldseal.grader.report.replies import seal_reply
from worldseal.packs import load_pack
from worldseal.snapshots import Draft, schemas

pytestmark = pytest.mark.xdist_group("audit-documents")
TASKS = ("birdbath", "bigger-anvil")


def write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("documents")


@pytest.fixture(scope="module")
def commitment(home):
    return run("pack", "commit", "-o", home / "seeds.json", "--count", 2).stdout.strip()


@pytest.fixture(scope="module")
def held_out(home, commitment):
    """Three parties' plans on two held-out seeds: right, nearly right, and no JSON."""
    for task in TASKS:
        posed = load_pack("plans").pose(task)
        replies = {"alpha": posed.solution, "bravo": posed.misses[0].text, "charlie": "{charlie"}
        for name, text in replies.items():
            for number in (1, 2):
                write(home / "inputs" / name / task / f"{number}.json", text)
    return grade(
        home / "inputs", pack="plans", seeds=home / "seeds.json", store=home / "store"
    ).path


@pytest.fixture(scope="module")
def spec(home):
    write(home / "spec.json", load_pack("scenes").pose("bounce").solution)
    options = {"pack": "scenes", "task": "bounce", "sandbox": "bubblewrap"}
    return grade(home / "spec.json", store=home / "store", **options).path


@pytest.fixture(scope="module")
def opinions(home, held_out):
    with ChatServer(
        lambda request: panels.scores(request, lambda source: len(source) % 20)
    ) as server:
        panel = panels.panel_file(home, server.url, {"one": "judge-1"}, repeats=1, wordings=1)
        return Path(panels.judged(open_snapshot(held_out), panel)["path"])


@pytest.fixture(scope="module")
def ran(home, commitment):
    """A run of two packs on held-out seeds. One lane's server fails on the second task."""
    other = shutil.copytree(ROOT / "packs/plans", home / "more")
    write(other / "pack.toml", (other / "pack.toml").read_text().replace('"plans"', '"more"'))
    posed = [load_pack("plans").pose(task, seed) for task in TASKS for seed in seeds_in(home)]

    def script(request):
        asked = next((one for one in posed if list(one.messages) == request.messages), None)
        if request.model == "bravo" and asked and asked.task.id == TASKS[0]:
            return fail(500)
        return asked.solution if asked else "{}"

    with ChatServer(script) as server:
        lanes = (model_lane(server, "alpha"), model_lane(server, "bravo", retries=0))
        stated = {"packs": ["plans", str(other)], "tasks": [*TASKS], "seeds": "seeds.json"}
        file = write_run(home, *lanes, **stated, trials=2)
        return Path(run_json("run", file, "--store", home / "store")[1]["path"])


def seeds_in(home):
    return json.loads((home / "seeds.json").read_bytes())["seeds"]


def mismatches(snapshot, result="different"):
    rehash(snapshot)
    code, report = run_json("verify", snapshot, "--recheck")
    assert (code, report["recheck"]["result"]) == (1, result)
    return {one["what"] for one in report["recheck"]["mismatches"]}


def test_plans_hold_at_every_depth(held_out, commitment):
    code, report = run_json("verify", held_out, "--replay", "--commitment", commitment)
    found = [report[depth]["result"] for depth in ("seeds", "recheck", "replay")]
    assert (code, found) == (0, ["kept", "confirmed", "identical"])
    assert (report["recheck"]["trials"], report["recheck"]["statistics"]) == (12, True)
    assert run("verify", held_out, "--commitment", "0" * 64).exit_code == 1
    assert run("verify", REFERENCE, "--commitment", commitment).exit_code == 1


def test_one_trial_can_be_replayed(held_out):
    wanted = open_snapshot(held_out).results[5].trials[0].id
    code, report = run_json("verify", held_out, "--replay", "--trial", wanted[:12].upper())
    assert (code, [one["id"] for one in report["replay"]["trials"]]) == (0, [wanted])
    for unknown in ("", "x"):
        assert run("verify", held_out, "--replay", "--trial", unknown).exit_code == 2


def test_a_spec_rechecks_and_its_edited_recording_does_not(spec, tmp_path):
    assert run("verify", spec, "--recheck").exit_code == 0
    copy = copy_of(spec, tmp_path / "copy")
    (file,) = copy.glob("entries/0/trials/*/evidence.json")
    edit(file, lambda evidence: evidence.update(recording=None))
    assert "status" in mismatches(copy)


def test_edited_statistics_prompts_and_scores_are_caught(held_out, tmp_path):
    copy = copy_of(held_out, tmp_path / "copy")
    trial = next(copy.glob("entries/1/trials/*"))
    edit(trial / "prompt.json", lambda messages: messages[0].update(content="An easier task."))
    edit(trial / "verdict.json", lambda verdict: verdict["score"].update(total=1))
    edit(copy / "board/board.json", lambda board: board["statistics"]["tables"][0]["entries"].pop())
    found = mismatches(copy)
    assert {"0.content", "score.total"} <= found
    assert any(what.startswith("statistics.") for what in found)


@pytest.mark.parametrize("drop", [lambda b: b["rows"].pop(), lambda b: b["counts"].pop("rejected")])
def test_naming_another_verifier_does_not_get_a_shortened_table_confirmed(drop, held_out, tmp_path):
    copy = copy_of(held_out, tmp_path / "copy")
    edit(copy / "header.json", lambda header: header["verifier"]["libraries"].update(numpy="1.0"))
    rehash(copy)
    assert run("verify", copy, "--recheck").exit_code == 0
    edit(copy / "board/board.json", drop)
    assert mismatches(copy, "not-comparable")


def test_no_held_out_seed_goes_out_unless_it_is_revealed(held_out, home, tmp_path):
    for options in (("--only", "alpha"), ("--operator",)):
        done = run("disclose", held_out, *options, "-o", tmp_path / "out")
        assert (done.exit_code, "--reveal-seeds" in done.stderr) == (2, True)
    assert list(tmp_path.iterdir()) == []
    assert run("disclose", held_out, "--board", "-o", tmp_path / "public").exit_code == 0
    assert not any(seed.encode() in all_bytes(tmp_path) for seed in seeds_in(home))
    assert run_json("verify", tmp_path / "public")[1]["seeds"]["result"] == "unrevealed"

    run("pack", "commit", "-o", tmp_path / "other.json")
    for file, result in ((home / "seeds.json", "kept"), (tmp_path / "other.json", "broken")):
        code, report = run_json("verify", tmp_path / "public", "--seeds", file)
        assert (code, report["seeds"]["result"]) == (int(result == "broken"), result)


def test_a_party_gets_the_seeds_and_nothing_of_the_others(held_out, commitment, tmp_path):
    output = tmp_path / "out"
    run("disclose", held_out, "--only", "alpha", "--reveal-seeds", "-o", output)
    assert not any(word in all_bytes(tmp_path) for word in (b"bravo", b"charlie", b"rejected"))
    options = ("--expect", held_out.name, "--commitment", commitment, "--replay")
    code, report = run_json("verify", output, *options)
    assert (code, report["seeds"]["result"], report["seeds"]["used"]) == (0, "kept", 2)


def test_a_trial_on_a_seed_of_the_operators_choosing_breaks_the_commitment(
    held_out, home, tmp_path
):
    copy = copy_of(held_out, tmp_path / "copy")
    for file in (copy / "entries/0").rglob("*.json"):
        file.write_text(file.read_text().replace(seeds_in(home)[0], "7"))
    rehash(copy)
    code, report = run_json("verify", copy)
    assert (code, report["problems"], report["seeds"]["result"]) == (1, [], "broken")
    assert "alpha (task birdbath, task seed 7, seed 1)" in str(report["seeds"]["problems"])


def test_a_regrade_keeps_the_commitment_and_the_statistics(held_out, commitment):
    _, new = run_json("regrade", held_out)
    assert (new["header"]["parent"], new["header"]["seed_commitment"]) == (
        held_out.name,
        commitment,
    )
    assert new["statistics"] == run_json("show", held_out)[1]["statistics"]
    _, found = run_json("diff", held_out, new["path"])
    assert (found["comparable"], found["trials"], found["same"]) == (True, [], 12)


def test_the_gate_names_a_score_that_moved_under_one_verdict(held_out, tmp_path):
    pack = shutil.copytree(ROOT / "packs/plans", tmp_path / "plans")
    assert run("gate", held_out, "--pack", pack).exit_code == 0
    older = copy_of(held_out, tmp_path / "older")
    trial = next(older.glob("entries/1/trials/*"))
    now = json.loads((trial / "verdict.json").read_bytes())["score"]["total"]
    edit(trial / "verdict.json", lambda verdict: verdict["score"].update(total=0.001))
    rehash(older)
    code, report = run_json("gate", older)
    (change,) = (c for one in report["baselines"][0]["trials"] for c in one["changes"])
    assert (code, change["what"], change["old"], float(change["new"])) == (
        1,
        "score.total",
        "0.001",
        now,
    )
    assert run("gate", held_out, "--pack", "basic").exit_code == 2


def test_a_snapshot_of_another_kind_points_to_its_parent(held_out, tmp_path):
    store = tmp_path / "store"
    copy_of(held_out, store / held_out.name)
    with Draft(store) as draft:
        other = draft.seal({"kind": "minutes", "parent": held_out.name}, {}, {})
    assert run("verify", other).exit_code == 0
    for command in (["verify", "--recheck"], ["gate"], ["regrade"], ["diff", held_out]):
        done = run(*command, other)
        assert (done.exit_code, held_out.name in done.stderr) == (2, True)
    code, report = run_json("gate", store)
    assert (code, [one["snapshot"] for one in report["baselines"]]) == (0, [held_out.name])


def test_opinions_recheck_and_go_to_one_party_only_with_the_seeds(opinions, tmp_path):
    code, report = run_json("verify", opinions, "--recheck")
    assert (code, report["recheck"]["result"]) == (0, "confirmed")
    assert run("verify", opinions, "--replay").exit_code == 2
    copy = copy_of(opinions, tmp_path / "copy")
    edit(copy / "board/opinions.json", lambda board: board["standings"].reverse())
    assert mismatches(copy) == {"board/opinions.json does not follow from the ratings"}

    command = ("disclose", opinions, "--only", "alpha", "-o", tmp_path / "out")
    assert [run(*command, *more).exit_code for more in ((), ("--reveal-seeds",))] == [2, 0]
    assert not any(name in all_bytes(tmp_path / "out") for name in (b"bravo", b"charlie"))
    assert "alpha" in run("show", tmp_path / "out").stdout


def test_a_run_of_two_packs_is_audited_and_gated(ran, commitment):
    code, report = run_json("verify", ran, "--replay", "--commitment", commitment)
    found = [report[depth]["result"] for depth in ("seeds", "recheck", "replay")]
    assert (code, found) == (0, ["kept", "confirmed", "identical"])
    lost = report["recheck"]["undecided"]
    assert lost and all(label.startswith("bravo (pack ") for label in lost)
    code, report = run_json("gate", ran)
    outcomes = [trial["outcome"] for trial in report["baselines"][0]["trials"]]
    assert (code, set(outcomes), outcomes.count("skipped")) == (0, {"same", "skipped"}, len(lost))


def test_a_regraded_run_keeps_its_replies_and_scores_no_lost_one(ran):
    code, new = run_json("regrade", ran)
    assert (code, new["statistics"]) == (3, run_json("show", ran)[1]["statistics"])
    replies = [
        {f.name: f.read_bytes() for f in Path(one).glob("entries/0/reply-*")}
        for one in (ran, new["path"])
    ]
    assert replies[0] and replies[0] == replies[1]
    assert run("verify", new["path"], "--recheck").exit_code == 0
    assert_described(Path(new["path"]))


def test_a_lane_learns_nothing_of_another_and_the_public_no_seed(ran, home, tmp_path):
    run("disclose", ran, "--only", "alpha", "--reveal-seeds", "-o", tmp_path / "alpha/out")
    assert b"bravo" not in all_bytes(tmp_path / "alpha")
    assert run("verify", tmp_path / "alpha/out", "--recheck").exit_code == 2
    assert (
        run("verify", tmp_path / "alpha/out", "--recheck", "--pack", home / "more").exit_code == 0
    )
    run("disclose", ran, "--board", "-o", tmp_path / "public")
    assert not any(seed.encode() in all_bytes(tmp_path / "public") for seed in seeds_in(home))


def test_the_schemas_describe_every_key_that_is_sealed(held_out, spec, opinions, ran, tmp_path):
    with tarfile.open(ROOT / "tests/released/round-schema-1.tar.xz") as rounds:
        rounds.extractall(tmp_path, filter="data")
    closed_round = next(tmp_path.glob("sealed/**/header.json")).parent
    reply = seal_reply(held_out, "bravo", statement="We disagree.", author="Its makers")
    every = (REFERENCE, held_out, spec, opinions, ran, Path(reply.path), closed_round)
    described = set().union(*map(assert_described, every))
    assert described == set(schemas.names())
    verdict = json.loads(next(spec.rglob("verdict.json")).read_bytes())
    shipped = json.loads(run("schema", "verdict").stdout)
    jsonschema.validate({**verdict, "later": 1}, shipped)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({**verdict, "status": "fine"}, shipped)

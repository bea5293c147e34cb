"""`worldseal run`: run files, kinds of lanes, and what is sealed."""

import json
import subprocess
import sys

import pytest

from tests.support import MOVING, QUICK, canvas_page, in_process
from tests.support.chat_server import ChatServer, fail, say
from tests.support.runs import PLANS, TASKS, model_lane, solve, trials_of, write_run
from worldseal.grader import grade, open_snapshot
from worldseal.grader.runs import run
from worldseal.grader.runs.config import read_run
from worldseal.grader.seeds import commit_seeds
from worldseal.packs import load_pack

BUILT_IN = {"name": "ours", "built_in": "solutions"}
WITHOUT_THE_EXTRA = """
import sys
sys.modules.update(pydantic_ai=None, dotenv=None, openai=None)
from worldseal.grader.cli import main
main()
"""


def test_the_example_runs_as_it_is_without_the_extra_and_says_it_is_no_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert in_process("run", "--init").returncode == 0
    assert in_process("run", "--init").returncode == 2
    command = [sys.executable, "-c", WITHOUT_THE_EXTRA, "run", "run.toml"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stderr
    assert "not a model" in done.stdout and "not a model" in done.stderr
    assert "calibration" in done.stdout
    assert "accepted" not in done.stderr and "rejected" not in done.stderr
    grading = open_snapshot(done.stdout.split()[-1])
    assert {len(row.trials) for row in grading.results} == {3}
    assert {trial.status for trial in trials_of(grading)} == {"accepted", "rejected"}
    assert b"not a model" in grading.files.read("board/board.json")


def test_the_examples_commented_lines_are_valid_too(tmp_path):
    in_process("run", "--init", tmp_path / "run.toml")
    lines = (tmp_path / "run.toml").read_text().splitlines()
    bare = [line.removeprefix("# ") if " = " in line or "[[" in line else line for line in lines]
    (tmp_path / "run.toml").write_text("\r\n".join(bare), encoding="utf-16")
    assert len(read_run(tmp_path / "run.toml").lanes) == 4


def test_a_model_without_the_extra_is_wrong_usage(tmp_path, monkeypatch):
    monkeypatch.delitem(sys.modules, "worldseal.grader.lanes.vendors", raising=False)
    monkeypatch.setitem(sys.modules, "pydantic_ai", None)
    done = in_process("run", write_run(tmp_path, {"name": "a", "model": "openai:m"}))
    assert (done.returncode, "worldseal[models]" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("lanes", "stated", "cause"),
    [
        ([], {}, "[[lanes]]"),
        ([BUILT_IN, BUILT_IN], {}, "2 lanes are called ours"),
        ([{"name": "a"}], {}, "one of model, folder and built_in"),
        ([{"name": "a", "model": "gpt-5"}], {}, "provider:model"),
        ([{"name": "a", "model": "a:b", "settings": {"extra_body": {"tools": []}}}], {}, "tools"),
        ([{"name": "a", "folder": "nowhere"}], {}, "not a folder"),
        ([BUILT_IN], {"trails": 3}, "trails: no such key (the keys are packs, tasks, trials"),
        ([BUILT_IN], {"retry": {"round": 1}}, "the keys are rounds"),
        ([BUILT_IN], {"trials": 0}, "trials"),
        ([BUILT_IN], {"packs": ["nothing"]}, "not a built-in pack"),
        ([BUILT_IN], {"packs": ["plans", "plans:core"]}, "named 2 times"),
        ([BUILT_IN], {"tasks": ["nothing"]}, "no task nothing"),
        ([BUILT_IN], {"seeds": "none.json"}, "cannot read the seeds"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(tmp_path, lanes, stated, cause):
    done = in_process("run", write_run(tmp_path, *lanes, **stated), "--store", tmp_path / "store")
    assert done.returncode == 2
    assert cause in done.stderr
    assert not (tmp_path / "store").exists()


def test_lanes_get_one_prompt_with_no_tools_and_their_replies_are_kept(tmp_path):
    def script(request):
        answer = say(f"```json\n{solve(request)}\n```", usage=(1000, 100))
        answer.body["model"] = "a" if request.model == "alias" else request.model
        return answer

    with ChatServer(script) as server:
        priced = model_lane(server, price={"input": 3, "output": 15})
        routed = model_lane(server, "b", model="openai:router/A", effort="low")
        others = [model_lane(server, name) for name in ("alias", "other")]
        grading = run(write_run(tmp_path, priced, routed, *others, trials=2))
    assert (grading.exit_code, len(server.requests)) == (0, 8)
    sent = list(PLANS.pose(TASKS[0]).messages)
    assert all(r.messages == sent and "tools" not in r.body for r in server.requests)
    lanes = [row.lane for row in grading.results]
    assert [lane.upstream for lane in lanes] == ["a", "a", "a", "other"]
    assert len({lane.prompt_hash for lane in lanes}) == 1
    assert len({lane.configuration for lane in lanes}) == 4
    priced, unpriced = (trials_of(grading, name)[0].generation for name in "ab")
    assert (priced.cost_usd, priced.input_tokens, unpriced.cost_usd) == (0.0045, 1000, None)
    (attempt,) = priced.attempts
    assert grading.files.read(f"entries/0/{attempt['reply']}").startswith(b"```json\n{")
    assert grading.files.json(f"entries/0/{attempt['record']}")["price"]["output"] == 15


def test_a_spending_limit_stops_a_lane_and_scores_nothing_against_it(tmp_path):
    with ChatServer(solve) as server:
        capped = model_lane(server, max_total_tokens=300)
        grading = run(write_run(tmp_path, capped, model_lane(server, "b"), tasks=TASKS[:4]))
    faults = sorted(str(trial.generation.fault) for trial in trials_of(grading, "a"))
    assert faults == ["None", "None", "spending-limit", "spending-limit"]
    capped, free = grading.statistics.tables[0].entries
    assert (grading.exit_code, capped.acceptance, free.acceptance.rate) == (3, None, 1)


def test_a_folder_gives_a_trial_a_file_with_the_ids_that_grade_gives(tmp_path):
    posed = PLANS.pose(TASKS[0])
    folder = tmp_path / "made" / "él" / TASKS[0]
    folder.mkdir(parents=True)
    (folder / "1.json").write_text(posed.solution, encoding="utf-16")
    file = write_run(tmp_path, {"name": "él", "folder": "made/él"}, trials=3, tasks=TASKS[:2])
    first = run(file)
    assert [t.id for t in trials_of(first)] == [
        t.id for t in trials_of(grade(tmp_path / "made", pack="plans"))
    ]
    assert first.statistics.tables[0].entries[0].missing_tasks == (TASKS[1],)
    (folder / "1.json").write_text(posed.misses[0].text)
    assert [row.status for row in run(file).results] == ["rejected"]
    (folder.parent / "stray.json").write_text("{}")
    assert "stray.json is for no task" in in_process("run", file).stderr


def test_held_out_seeds_draw_the_trials_and_rank_the_run(tmp_path):
    held_out = commit_seeds(tmp_path / "seeds.json", 3, "plans")
    misses = {"name": "misses", "built_in": "near-misses"}
    grading = run(
        write_run(tmp_path, BUILT_IN, misses, tasks=TASKS[:1], trials=3, seeds="seeds.json")
    )
    assert [row.task_seed for row in grading.results] == held_out.seeds * 2
    assert grading.statistics.tables[0].ranked
    public = grading.files.read("board/board.json") + grading.files.read("header.json")
    assert held_out.commitment.encode() in public
    assert not any(seed.encode() in public for seed in held_out.seeds)
    done = in_process("verify", grading.path, "--recheck", "--json")
    assert done.returncode == 0, json.loads(done.stdout)


def test_a_page_is_repaired_beside_a_spec_and_neither_is_drawn_again(tmp_path):
    spec = load_pack("scenes").pose("bounce")

    def script(request):
        if "SceneSpec" in request.text:
            return spec.solution
        page = MOVING if len(request.messages) > 1 else canvas_page("animat()")
        return f"Here it is:\n\n```html\n{page}\n```\n\nEnjoy."

    with ChatServer(script) as server:
        stated = {"packs": [QUICK, "scenes"], "tasks": ["page", "bounce"], "retry": {"rounds": 1}}
        first = run(write_run(tmp_path, model_lane(server), **stated))
        again = run(write_run(tmp_path, model_lane(server, concurrency=1), **stated))
    assert [(row.pack, row.status) for row in first.results] == [
        ("quick", "accepted"),
        ("scenes", "accepted"),
    ]
    assert len(server.requests) == 3
    assert "animat is not defined" in server.requests[-1].messages[-1]["content"]
    assert again.snapshot != first.snapshot
    assert again.results[0].sandbox == "bubblewrap"
    assert [(t.id, t.attempts) for t in trials_of(again)] == [
        (t.id, t.attempts) for t in trials_of(first)
    ]
    assert in_process("verify", again.path, "--recheck").returncode == 0


def test_a_lane_that_fails_its_preflight_is_not_asked_again(tmp_path):
    with ChatServer(
        lambda request: solve(request) if request.model == "b" else fail(401)
    ) as server:
        grading = run(write_run(tmp_path, model_lane(server), model_lane(server, "b"), trials=3))
    assert sorted(request.model for request in server.requests) == ["a", "b", "b", "b"]
    assert [request.model for request in server.requests[2:]] == ["b", "b"]
    assert [(row.status, row.lane.preflight) for row in grading.results] == [
        ("blocked", f"failed on {TASKS[0]}: key"),
        ("accepted", f"answered on {TASKS[0]}"),
    ]

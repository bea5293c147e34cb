"""Points, roles, needs and rewards, decided from made-up evidence."""

import copy
import json
import pickle
import shutil

import cv2
import numpy as np
import pytest

from tests.support import ROOT, in_process
from worldseal.checks import Evidence, Score
from worldseal.grader import grade
from worldseal.grader.verdict import Verdict, decide, not_run
from worldseal.packs import PackError, load_pack, pack_from_files
from worldseal.sandbox.evidence import Box, Frame, Limits, ScriptError
from worldseal.sandbox.flaws import Flaw

SCORED = """{ id = "runs", use = "loads" }, { id = "shows", use = "not-blank", points = 1 },
    { id = "rolls", use = "frame-difference", points = 3, required = false }"""
UNSCORED = '{ id = "loads" }, { id = "not-blank" }, { id = "moves", use = "frame-difference" }'


def files(checks, kind="page"):
    manifest = f'name = "p"\nversion = "1"\nkind = "{kind}"\n[[tasks]]\nid = "t"\nprompt = "p.md"\n'
    return {"pack.toml": f"{manifest}checks = [{checks}]\n", "p.md": "Draw a square."}


@pytest.fixture
def task_with(tmp_path):
    def load(checks, kind="page"):
        for name, text in files(checks, kind).items():
            (tmp_path / name).write_text(text)
        return load_pack(tmp_path).pose("t").task

    return load


def png(picture):
    return cv2.imencode(".png", picture)[1].tobytes()


def page(step=20, shade=255, error=None):
    """Two frames of a square that moves by `step`."""
    frames, pictures = [], {"hud.png": png(np.zeros((90, 160, 3), np.uint8))}
    for number in range(2):
        picture = np.zeros((90, 160, 3), np.uint8)
        picture[30:60, 40 + step * number : 70 + step * number] = shade
        name = f"{number}.png"
        pictures[name] = png(picture)
        shot = {"name": str(number), "time_s": number, "follows": "0" if number else None}
        canvas = Box(x=0, y=0, width=160, height=90)
        frames.append(
            Frame(**shot, tags=(), scene=name, visitor=name, hud="hud.png", canvases=(canvas,))
        )
    errors = [ScriptError(message=error, time_s=0)] if error else []
    return Evidence(limits=Limits(), drew=True, frames=frames, pictures=pictures, errors=errors)


@pytest.mark.parametrize(
    ("checks", "evidence", "status", "total", "reward"),
    [
        (SCORED, page(), "accepted", 4, 1),
        (SCORED, page(step=0), "accepted", 1, 0.25),
        (SCORED, page(error="oops"), "rejected", 4, 0),
        (SCORED, page(shade=0), "rejected", 0, 0),
        (SCORED.replace("required = false", 'violation = "intent"'), page(0), "rejected", 1, 0.25),
        (
            SCORED.replace("required = false", 'violation = "integrity"'),
            page(0),
            "rejected",
            None,
            0,
        ),
        (UNSCORED, page(), "accepted", None, 1),
        (UNSCORED, page(step=0), "rejected", None, 0),
    ],
    ids=["all", "no bonus", "throws", "blank", "intent", "void", "unscored", "unscored and still"],
)
def test_score_and_reward(task_with, checks, evidence, status, total, reward):
    verdict = decide(task_with(checks), evidence)
    assert (verdict.status, verdict.score and verdict.score.total) == (status, total)
    assert verdict.reward == reward


@pytest.mark.parametrize(
    ("fault", "reward", "told"),
    [("submission", 0, "why"), ("infrastructure", None, None), (None, None, None)],
)
def test_only_our_fault_has_no_reward(task_with, fault, reward, told):
    verdict = not_run(task_with(SCORED), fault, "why")
    assert (verdict.reward, verdict.load_errors) == (reward, told)


def test_a_score_is_also_its_json(task_with):
    verdict = decide(task_with(SCORED), page(step=0))
    parts = {"shows": {"total": 1, "max": 1}, "rolls": {"total": 0, "max": 3}}
    read = Verdict.model_validate_json(verdict.model_dump_json())
    for same in (verdict, read, pickle.loads(pickle.dumps(verdict)), copy.deepcopy(verdict)):
        assert isinstance(same.score, Score)
        assert same.score == json.loads(json.dumps(same.score))
        assert same.score == {"total": 1, "max": 4, "parts": parts}
        assert same.score.parts["rolls"].max == same.score["parts"]["rolls"]["max"] == 3


def test_a_renamed_check_keeps_its_role_when_sealed(task_with):
    task = task_with(SCORED)
    broken = Verdict.model_validate_json(decide(task, page(error="oops")).model_dump_json())
    assert broken.is_valid is False
    assert "oops" in broken.load_errors
    blank = decide(task, page(shade=0))
    assert (blank.is_valid, blank.is_false_success, blank.load_errors) == (True, True, None)


def test_an_id_gives_no_role(task_with):
    verdict = decide(task_with('{ id = "loads", use = "frame-difference" }'), page(step=0))
    read = Verdict.model_validate_json(verdict.model_dump_json())
    assert (read.status, read.is_valid, read.load_errors) == ("rejected", None, None)


def test_a_pack_may_state_a_role(task_with):
    task = task_with('{ id = "moves", use = "frame-difference", role = "loading" }')
    assert decide(task, page(step=0)).is_valid is False


def test_the_usual_ids_seal_no_role(task_with):
    sealed = decide(task_with(UNSCORED), page()).model_dump(mode="json")
    assert [check.get("role") for check in sealed["checks"]] == [None] * 3
    assert not {"reward", "load_errors"} & set(sealed)


def test_an_invalid_spec_is_told_its_flaws_under_any_id(task_with):
    task = task_with('{ id = "parses", use = "valid" }, { id = "loads", points = 2 }', "scenespec")
    flaw = Flaw(pointer="/camera", expected="a camera", actual="nothing", kind="missing-field")
    verdict = decide(task, Evidence(limits=Limits(), flaws=(flaw,)))
    assert (verdict.is_valid, verdict.score, verdict.reward) == (False, None, 0)
    assert "/camera" in verdict.load_errors


@pytest.mark.parametrize(
    ("kind", "check", "reason"),
    [
        ("page", '{ id = "valid" }', "the check valid needs the evidence document"),
        ("page", '{ id = "x", use = "visible", with = { ids = ["a"] } }', "labels, recording"),
        (
            "scenespec",
            '{ id = "x", use = "frame-difference", with = { frames = "pair" } }',
            "frames pair",
        ),
    ],
)
def test_a_check_without_its_evidence_fails_to_load(task_with, kind, check, reason):
    with pytest.raises(PackError, match=reason):
        task_with(check, kind)
    assert pack_from_files(files(check, kind)).task("t"), "one that is already sealed must open"


@pytest.mark.parametrize("points", ["-1", "nan", "inf", '"3"', "true"])
def test_bad_points_are_refused(task_with, points):
    with pytest.raises(PackError, match=r"checks\.0\.points"):
        task_with(f'{{ id = "loads", points = {points} }}')


def plans_with(tmp_path, checks):
    folder = shutil.copytree(ROOT / "packs" / "plans", tmp_path / "pack")
    with (folder / "pack.toml").open("a") as manifest:
        manifest.write(f"\n[every_task]\nchecks = [{checks}]\n")
    return folder


def test_a_plan_is_scored_by_points_and_shown(tmp_path):
    posed = load_pack("plans").pose("birdbath")
    miss = next(miss for miss in posed.misses if miss.name == "on-the-right")
    pack = plans_with(
        tmp_path, f'{{ id = "valid", points = 1 }}, {{ id = "{miss.fails}", points = 4 }}'
    )
    (plan := tmp_path / "birdbath.json").write_text(miss.text)
    trial = grade(plan, pack=pack, task="birdbath").results[0].trials[0]
    assert (trial.score.total, trial.score.max, trial.reward) == (1, 5, 0.2)
    assert "1/5" in in_process("grade", plan, "--pack", pack, "--task", "birdbath").stdout


def test_a_page_check_in_a_pack_of_plans_fails_to_load(tmp_path):
    with pytest.raises(PackError, match="the check loads needs the evidence browser"):
        load_pack(plans_with(tmp_path, '{ id = "loads" }'))


def test_points_add_a_rung_to_a_rubric():
    sealed = dict(load_pack("island").files)
    sealed["pack.toml"] = sealed["pack.toml"].replace('id = "loads"', 'id = "loads"\npoints = 20')
    task = pack_from_files(sealed).pose("island").task
    score = decide(task, page()).score
    assert (score.max, score.parts["checks"].total) == (300, 20)
    assert score.total == sum(part.total for part in score.parts.values())
    partial = decide(task, page(), task.rubric.ids[:1]).score
    assert (partial.total, partial.partial, len(partial.parts)) == (None, True, 1)

"""Scene plans: the compatible score, acceptance by outcome, and suites made elsewhere."""

import itertools
import json
import shutil

import cv2
import pytest

from tests.support import ROOT, check, failed, in_process, results
from worldseal.checks.plans.voxel_compiler import compile_cells
from worldseal.checks.plans.voxel_model import VoxelBuilder
from worldseal.grader import UsageError, grade
from worldseal.grader.pipeline import NamedTrial, grade_trials
from worldseal.grader.records import TrialFiles
from worldseal.grader.rescore import rescore
from worldseal.packs import PackError, load_pack, pack_from_files
from worldseal.sandbox import isolation

PACK = load_pack("plans")


@pytest.fixture(autouse=True)
def no_browser(monkeypatch):
    monkeypatch.setattr(isolation, "choose", lambda *_: pytest.fail("a sandbox was asked for"))


def gold(task):
    return json.loads(PACK.pose(task).solution)


def miss(task, name):
    return next(one.text for one in PACK.pose(task).misses if one.name == name)


def graded(task, *plans, pack=PACK):
    texts = (plan if isinstance(plan, str) else json.dumps(plan) for plan in plans)
    items = [NamedTrial(str(number), task, text.encode()) for number, text in enumerate(texts)]
    trials = [row.trials[0] for row in grade_trials(items, pack=pack).results]
    assert all(trial.fault != "infrastructure" for trial in trials), [t.cause for t in trials]
    return trials


def test_the_pack_has_its_scenes_paraphrases_and_splits():
    tasks = PACK.manifest.tasks
    posed = [PACK.pose(task.id) for task in tasks]
    assert len(tasks) >= 30
    assert len({one.scorer.scene.scene_id for one in posed}) >= 5
    assert all(one.prompt != PACK.pose(one.task.id, "2").prompt for one in posed)
    assert all(len(one.misses) >= 3 and one.alternative != one.solution for one in posed)
    dev, hidden, core = (
        {t.id for t in load_pack(f"plans:{s}").manifest.tasks} for s in ("dev", "hidden", "core")
    )
    assert (dev | hidden, dev & hidden, core < dev) == ({task.id for task in tasks}, set(), True)
    shown = in_process("pack", "show", "plans", "--json").stdout
    assert "There are two benches" not in shown


@pytest.mark.parametrize(
    ("task", "name", "total", "parts"),
    [
        # 0.25 + 0.25 + 0.3 * 1/2 + 0.2 * 2/3: of two arguments one agrees, and of three spatial fields two.
        ("birdbath", "on-the-right", 0.783333, {"argument_match": 0.5, "spatial_match": 0.666667}),
        ("table-and-lantern", "no-lantern", 0.775, {"action_type": 0.5, "spatial_match": 0.5}),
        ("which-bench", "guesses", 0.25, {"action_type": 0}),
        # 0.25 + 0.75 * (4 + 1 + 0.8 + 0.8 + 0) / 8
        ("work-table", "three-legs", 0.86875, {"part_primitive_match": 0.8, "complexity_match": 0}),
        # The score is blind to a target and to every coordinate. The verdict is not.
        ("statue-behind-lamp", "moves-the-oak", 1, {}),
        ("stone-arch", "opening-too-low", 1, {}),
    ],
)
def test_the_compatible_score(task, name, total, parts):
    (trial,) = graded(task, miss(task, name))
    assert (trial.status, trial.score["total"], trial.score["max"]) == ("rejected", total, 1)
    assert {key: trial.score["parts"][key]["total"] for key in parts} == parts


def test_a_trial_is_at_most_one_of_false_success_intent_and_integrity():
    table, bath = "work-table", "birdbath"
    trials = graded(
        table, gold(table), miss(table, "three-legs"), miss(table, "claims-legs-that-it-lacks")
    )
    trials += graded(
        bath, miss(bath, "not-in-the-catalog"), "Sure!", {"response_type": "refusal"}, " "
    )
    assert [
        (t.status, t.valid, t.false_success, t.violation, t.score and t.score["total"])
        for t in trials
    ] == [
        ("accepted", True, False, None, 1),
        ("rejected", True, True, None, 0.86875),
        ("rejected", True, False, "integrity", None),
        ("rejected", True, False, "intent", 0.85),
        ("rejected", False, False, None, 0),
        ("rejected", False, False, None, 0),
        ("blocked", False, False, None, 0),
    ]
    assert {error.pointer for error in trials[5].errors} == {"/refusal", "/uncertainty"}


def test_a_mere_miscount_is_no_integrity_violation():
    plan = gold("work-table")
    plan["complexity"]["part_count"] = 2
    assert graded("work-table", plan)[0].status == "accepted"


@pytest.mark.parametrize(
    "task", ["cooler-and-log", "table-and-lantern", "swap-the-boats", "taller-sign"]
)
def test_the_order_of_actions_does_not_matter(task):
    plan = gold(task)
    orders = [plan | {"actions": order} for order in itertools.permutations(plan["actions"])]
    assert {trial.status for trial in graded(task, *orders)} == {"accepted"}


def test_hostile_plans_fail_as_their_own_fault():
    def adds(count, **position):
        action = {
            "action_type": "add_object",
            "confidence": 1,
            "object_spec": {"category": "bench"},
        }
        return action | {"attributes": {"count": count}, "transform": {"position": position}}

    circle = [
        adds(1, mode="relative", relation="behind", reference_object=other) | {"target": name}
        for name, other in (("a", "b"), ("b", "a"))
    ]
    many = [adds(10**9, mode="absolute", absolute=[0, 0, 0])]
    for trial in graded("birdbath", *(gold("birdbath") | {"actions": a} for a in (circle, many))):
        assert check(trial, "applies").passed is False
    huge, fine, giant = gold("stone-arch"), gold("stone-arch"), gold("work-table")
    huge["operations"][0]["size"] = [1000] * 3
    fine["grid"]["unit_meters"] = 1000
    giant["parts"][0] |= {"dimensions": [1000] * 3, "local_scale": [1000] * 3}
    for trial in graded("stone-arch", huge, fine) + graded("work-table", giant):
        assert check(trial, "compiles").passed is False


@pytest.mark.parametrize(
    ("mode", "xs"),
    [("union", {0, 1, 2}), ("subtract", {0}), ("intersect", {1}), ("exclude", {0, 2})],
)
def test_the_modes_of_a_shape(mode, xs):
    box = {"op_id": "a", "kind": "add_box", "size": [2, 1, 1], "material_id": "stone"}
    steps = [box | {"position": [1, 0.5, 0.5]}, box | {"position": [2, 0.5, 0.5], "mode": mode}]
    plan = VoxelBuilder.model_validate(gold("stone-arch") | {"operations": steps})
    assert set(compile_cells(plan.operations)) == {(x, 0, 0) for x in xs}


@pytest.mark.parametrize(
    ("copies", "cells"),
    [
        ({"type": "linear", "count": 0, "step": [0, 2, 0]}, {(3, 0, 0)}),
        ({"type": "linear", "count": 2, "step": [0, 2, 0]}, {(3, 0, 0), (3, 2, 0), (3, 4, 0)}),
        ({"type": "radial", "count": 1, "center": [0, 0, 0], "axis": "y"}, {(3, 0, 0), (-4, 0, -1)}),
    ],
)  # fmt: skip
def test_a_clone_counts_its_new_copies(copies, cells):
    box = {"kind": "add_box", "position": [3.5, 0.5, 0.5], "size": [1, 1, 1], "material_id": "a"}
    clone = {"kind": "clone_region", "target": {}, "copies": copies}
    steps = [box | {"op_id": "a"}, clone | {"op_id": "b"}]
    plan = VoxelBuilder.model_validate(gold("stone-arch") | {"operations": steps})
    assert set(compile_cells(plan.operations)) == cells


def test_a_path_may_lie_inside_the_layout(tmp_path):
    file = tmp_path / "in" / "alpha" / "birdbath" / "1.json"
    file.parent.mkdir(parents=True)
    file.write_text(PACK.pose("birdbath").solution)
    for path in (file, *file.parents[:3]):
        (row,) = grade(path, pack="plans:core").results
        assert (row.submission, row.task, row.status) == ("alpha", "birdbath", "accepted")
    with pytest.raises(UsageError, match="give --task"):
        grade(file.rename(tmp_path / "1.json"), pack="plans:core")


def test_what_is_sealed_and_deciding_it_again(tmp_path):
    text = PACK.pose("round-tree").solution
    saved = {"clean": text.encode(), "fenced": f"```json\r\n{text}```".encode("utf-16")}
    for name, data in saved.items():
        (tmp_path / f"{name}.json").write_bytes(data)
    grading = grade(tmp_path, pack="plans", task="round-tree", task_seed=2)
    clean, fenced = (grading.path / row.trials[0].folder for row in grading.results)
    assert grading.exit_code == 0
    for name in ("verdict.json", "plan.json", "prompt.json", "build.png"):
        assert (clean / name).read_bytes() == (fenced / name).read_bytes()
    system, user = json.loads((clean / "prompt.json").read_text())
    assert ("unit_meters" in system["content"], "Two metres behind" in user["content"]) == (
        True,
        True,
    )
    assert json.loads((clean / "plan.json").read_text())["grid"]["up_axis"] == "y"
    assert [0x4A, 0x9A, 0x4C] in cv2.imread(str(clean / "build.png")).reshape(-1, 3).tolist()

    names = grading.files.json("operator/configuration.json")["pack_files"]
    sealed = pack_from_files(
        {n: grading.files.read(f"operator/{f}").decode() for n, f in names.items()}
    )
    files = {file.name: file.read_bytes() for file in clean.iterdir()}
    assert (sealed.digest, rescore(sealed, TrialFiles(files)).status) == (PACK.digest, "accepted")
    files["submission.json"] = miss("round-tree", "wooden-crown").encode()
    assert failed(rescore(sealed, TrialFiles(files))) == {"materials"}


@pytest.fixture
def foreign(tmp_path):
    """A suite laid out as scene-planning-bench does, with a task that has nothing of ours in it."""
    root = tmp_path / "bench"
    shutil.copytree(ROOT / "packs/plans/scenes", root / "scenes")
    for folder in ("configs/suites", "tasks/v1/add"):
        (root / folder).mkdir(parents=True)
    task = json.loads((ROOT / "packs/plans/tasks/birdbath.json").read_text())
    task["metadata"] = {"paraphrase_group": "bath", "anything": [1]}
    task["scoring_profile"] |= {
        "hard_fail_on_schema_invalid": False,
        "weights": {"spatial_match": 0.4},
    }
    task["gold_builder"] = None
    del task["gold_response"]["actions"][0]["transform"]["position"]["offset_meters"]
    (root / "tasks/v1/add/bath.json").write_text(json.dumps(task), "utf-8-sig")
    suite = "suite_id: v1 core\ndescription:\ndefaults:\n  system_prompt: Plan well.\ntask_roots: [tasks/v1]\n"
    (root / "configs/suites/core.yaml").write_text(suite, newline="\r\n")
    return root


def test_a_suite_from_elsewhere_loads_unchanged(foreign, monkeypatch):
    monkeypatch.chdir(foreign)
    (foreign / "reply.json").write_text(PACK.pose("birdbath").solution)
    for pack in ("configs/suites/core.yaml", "tasks/v1/add/bath.json", "."):
        done = in_process("grade", "reply.json", "--pack", pack, "--json")
        (trial,) = results(done)["reply"]["trials"]
        # With no distance in the gold, any on that side will do.
        assert (trial["status"], trial["score"]["total"], trial["score"]["max"]) == (
            "accepted",
            1.05,
            1.2,
        )
    pack = load_pack(foreign / "configs/suites/core.yaml")
    assert pack.pose("birdbath").prompt.startswith("Plan well.")
    assert pack_from_files(pack.files).digest == pack.digest
    assert failed(graded("birdbath", miss("birdbath", "on-the-right"), pack=pack)[0]) == {
        "relations"
    }


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("configs/suites/core.yaml", "[tasks/v1]", "[../..]", "outside the pack"),
        ("configs/suites/core.yaml", "[tasks/v1]", "[tasks/v2]", "has no task"),
        ("configs/suites/core.yaml", "[tasks/v1]", "[&a tasks, *a]", "alias"),
        ("configs/suites/core.yaml", "[tasks/v1]", "[tasks", "not YAML"),
        ("tasks/v1/add/bath.json", '"courtyard"', '"palace"', "palace.json"),
        ("tasks/v1/add/bath.json", '"fountain"', '"pond"', "has no object pond"),
        ("tasks/v1/add/bath.json", '"prompts"', '"prompt"', "/prompts .missing-field"),
        ("tasks/v1/add/bath.json", '"gold_builder": null', '"target_artifact": "builder"', "needs gold_builder"),
    ],
)  # fmt: skip
def test_a_mistake_in_a_suite_is_named(foreign, file, old, new, words):
    (foreign / file).write_text((foreign / file).read_text().replace(old, new))
    with pytest.raises(PackError, match=words):
        load_pack(foreign / "configs/suites/core.yaml")


def test_pack_check_fails_when_a_task_accepts_anothers_solution(foreign):
    bath = foreign / "tasks/v1/add/bath.json"
    bath.with_name("twin.json").write_text(
        bath.read_text().replace('"task_id": "birdbath"', '"task_id": "twin"')
    )
    done = in_process("pack", "check", foreign, "--json")
    wrong = [one["actual"] for one in json.loads(done.stdout)["findings"] if not one["ok"]]
    assert (done.returncode, wrong) == (1, ["accepts that of twin", "accepts that of birdbath"])

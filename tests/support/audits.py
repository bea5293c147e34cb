"""Small snapshots of plans for the audit tests, and a forger who tidies up after an edit."""

import json
import shutil

from tests.support import ROOT
from tests.support.forgery import edit, rehash
from tests.support.runs import write_run
from worldseal.grader import Grader, grade, open_snapshot
from worldseal.grader.audit.recheck import recheck
from worldseal.grader.records import read_configuration
from worldseal.grader.records.board import board_of
from worldseal.grader.runs import run
from worldseal.grader.seeds import SeedSet
from worldseal.grader.verdict import overall
from worldseal.packs import load_pack
from worldseal.snapshots import Snapshot, canonical

TASKS = ("birdbath", "stairs")
SEEDS = SeedSet(salt="0" * 64, seeds=["1111111111", "2222222222"])


def small_pack(folder):
    """A pack that is not built in, with two of the built-in tasks."""
    plans = ROOT / "packs" / "plans"
    shutil.copytree(plans / "scenes", folder / "scenes")
    (folder / "tasks").mkdir()
    for task in TASKS:
        shutil.copy(plans / "tasks" / f"{task}.json", folder / "tasks")
    stated = 'name = "small"\nversion = "1"\nkind = "plan"\nsuite = "tasks"\n'
    (folder / "pack.toml").write_text(stated)
    return folder


def seal_each_way(home):
    """A snapshot by each caller that seals one. Every one has accepted and rejected trials."""
    pack, store = small_pack(home / "pack"), home / "store"
    (seeds := home / "seeds.json").write_bytes(SEEDS.data)
    posed = {task: load_pack(pack).pose(task) for task in TASKS}
    for name, right in (("alpha", (1,)), ("bravo", ())):
        for task, instance in posed.items():
            (folder := home / "files" / name / task).mkdir(parents=True)
            for number in (1, 2):
                text = instance.solution if number in right else instance.misses[0].text
                (folder / f"{number}.json").write_text(text)
    graded = grade(home / "files", pack=pack, seeds=seeds, trials=2, jobs=1, store=store)
    lanes = ({"name": "alpha", "built_in": True}, {"name": "bravo", "folder": "files/bravo"})
    file = write_run(home, *lanes, packs=["pack"], trials=3, seeds="seeds.json")
    with Grader(pack, jobs=1, store=store) as grader:
        right, wrong = posed["stairs"].solution, posed["stairs"].misses[0].text
        results = [grader.grade(right, "stairs", seed=seed) for seed in (1, 2)]
        results += grader.grade_all([wrong, wrong], "stairs")
        sealed = grader.seal({"alpha": results, "bravo": results[2:]})
    return {"grade": graded.path, "run": run(file, store=store).path, "seal": sealed.path}


def tidy(folder):
    """Make the folders, the rows' statuses, the board and every hash agree with the entries."""
    for file in folder.glob("entries/*/entry.json"):
        for trial in file.parent.glob("trials/*"):
            if trial.name not in file.read_text():
                shutil.rmtree(trial)
    rehash(folder)
    results = open_snapshot(folder).results
    for number in {row.entry for row in results}:
        entry = json.loads((file := folder / f"entries/{number}/entry.json").read_bytes())
        own = (row for row in results if row.entry == number)
        for listed, row in zip(entry["rows"], own, strict=True):
            listed["status"] = overall(row.trials)
        file.write_bytes(canonical(entry))
    rehash(folder)
    grading = open_snapshot(folder)
    scopes = read_configuration(grading.files).scopes
    board = board_of(grading.results, scopes, grading.statistics.method.name)
    (folder / "board/board.json").write_bytes(board.as_bytes())
    rehash(folder)


def rechecked(folder, pack=None):
    return recheck(Snapshot(folder), pack)


def edit_rows(folder, entry, change):
    edit(folder / f"entries/{entry}/entry.json", lambda sealed: change(sealed["rows"]))


def repeat_a_trial(folder):
    edit_rows(folder, 0, lambda rows: rows[0]["trials"].extend(rows[0]["trials"][:1] * 19))


def repeat_a_row(folder):
    edit_rows(folder, 0, lambda rows: rows.append(rows[0]))


def drop_a_seed(folder):
    edit_rows(folder, 0, lambda rows: max(rows, key=lambda row: len(row["trials"]))["trials"].pop())


def drop_a_row(folder):
    edit_rows(folder, 0, lambda rows: rows.pop())


def repeat_a_row_under_another_source(folder):
    edit_rows(folder, 0, lambda rows: rows.append(rows[0] | {"source": "another.json"}))


def drop_the_last_entry(folder):
    shutil.rmtree(max(folder.glob("entries/*")))

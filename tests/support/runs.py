"""What the tests of runs share: run files, and a server that knows the tasks."""

import contextlib
import json
import sqlite3
import time

from tests.support import ROOT
from worldseal.packs import load_pack

PLANS = load_pack("plans")
TASKS = [task.id for task in PLANS.manifest.tasks][:10]
_BY_PROMPT = {PLANS.pose(task).messages[-1]["content"]: PLANS.pose(task) for task in TASKS}


def posed_in(request):
    """The plan task that a request is about."""
    return _BY_PROMPT[request.messages[1]["content"]]


def solve(request):
    return posed_in(request).solution


def model_lane(server, name="a", **stated):
    return {
        "name": name,
        "model": f"openai:{name}",
        "base_url": server.url,
        "backoff_s": 0,
        **stated,
    }


def write_run(folder, *lanes, **stated):
    """Unless `tasks` says otherwise the pack is the first task's file, which is quick to load."""
    pack = "plans" if "tasks" in stated else ROOT / "packs" / "plans" / "tasks" / f"{TASKS[0]}.json"
    stated = {"packs": [pack], "trials": 1, "sandbox": "bubblewrap"} | stated
    stated["lanes"] = list(lanes)
    file = folder / "run.toml"
    lines = [f"{key} = {_toml(value)}\n" for key, value in stated.items() if value is not None]
    file.write_text("".join(lines))
    return file


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {_toml(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return json.dumps(value, default=str)


def trials_of(grading, name=None):
    rows = (row for row in grading.results if name in (None, row.submission))
    return [trial for row in rows for trial in row.trials]


def replies_in_journal(store):
    (file,) = store.glob(".journals/*.sqlite")
    with contextlib.closing(sqlite3.connect(file)) as db:
        return db.execute("SELECT count(*) FROM replies").fetchone()[0]


def until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.05)

"""What the judges' tests share: graded snapshots, panel files and scripted replies."""

import json
import re
from pathlib import Path

import yaml

from tests.support.forgery import run_json
from worldseal.grader.pipeline import NamedTrial, grade_trials

PLAN_TASK = "birdbath"
PLAN_DIMENSIONS = ("fidelity", "grounding", "space", "restraint")


def graded_plans(store, sources, task=PLAN_TASK):
    """A snapshot of plans, which need no browser. `sources` maps names to texts."""
    items = [NamedTrial(name, task, text.encode()) for name, text in sources.items()]
    return grade_trials(items, pack="plans", store=store)


def panel_file(folder, url, judges, **settings):
    """`judges` maps names to models, or to all their keys."""
    stated = [
        {"name": name, "base_url": url, "backoff_s": 0}
        | ({"model": f"openai:{judge}"} if isinstance(judge, str) else judge)
        for name, judge in judges.items()
    ]
    file = folder / "judge.yaml"
    file.write_text(yaml.safe_dump({"judges": stated, **settings}))
    return file


def judged(grading, panel, *more, exit_code=0):
    """The command's JSON. Its store is beside the panel's file."""
    store = panel.parent / "store"
    code, opinions = run_json("judge", grading.path, "--panel", panel, "--store", store, *more)
    assert code == exit_code
    return opinions


def contenders(request):
    """Each label's source, as the judge sees it."""
    blocks = r"# Contender (\w)\n\n.*:\nBEGIN DATA (\w+)\n((?s:.*?))\nEND DATA \2"
    return {label: source for label, _, source in re.findall(blocks, request.text)}


def scores(request, total):
    """A reply that spreads `total(source)` over the dimensions that the prompt lists."""
    dimensions = list(dict.fromkeys(re.findall(r'"(\w+)": <0-5>', request.text)))
    reply = {}
    for label, source in contenders(request).items():
        points = total(source)
        reply[label] = {one: (points + n) // 4 for n, one in enumerate(dimensions)}
    return json.dumps(reply)


def manifests(opinions):
    files = sorted(Path(opinions["path"]).glob("operator/judgment-*.json"))
    return [json.loads(file.read_bytes()) for file in files]


def flagged(diagnostics):
    """Each bias that is reported, with its points."""
    return {
        (table, row["judge"], row.get("of")): row["points"]
        for table in ("leniency", "self_preference", "length")
        for row in diagnostics[table]
        if row["flagged"]
    }

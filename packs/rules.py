"""A pack's rules: the part of it that decides a verdict, which is itself a pack."""

import json
from collections.abc import Collection
from typing import Any

import tomli_w
import yaml

from worldseal.packs.formulas import names_used
from worldseal.packs.loader import MANIFEST, pack_from_files
from worldseal.packs.notation import parse_toml
from worldseal.packs.numbers import needed_for
from worldseal.packs.pack import Pack
from worldseal.packs.sources import PackError, Sealed
from worldseal.packs.stated import with_task_file
from worldseal.sandbox import json_document

_EXAMPLES = ("solution", "alternative", "near_misses")
_SUITE = "rules-suite.yaml"


def rule_files(pack: Pack, task_ids: Collection[str]) -> dict[str, str]:
    """What these tasks need of its files: no other task, solution, near miss or judges' rubric.

    A number that only the solutions use is left out. A plan's gold stays,
    since the checks compare outcomes with it.
    """
    stated = parse_toml(pack.files[MANIFEST], MANIFEST)
    stated.pop("judges", None)
    files = (_plan_files if pack.plans else _task_files)(pack, task_ids, stated)
    return files | {MANIFEST: tomli_w.dumps(stated)}


def _task_files(pack: Pack, task_ids: Collection[str], stated: dict[str, Any]) -> dict[str, str]:
    """The files that the tasks name. `stated` is left with those tasks alone."""
    shared, named = stated.get("every_task", {}), []
    tasks = (
        with_task_file(entry, lambda name: parse_toml(pack.files[name], name), MANIFEST)
        for entry in stated["tasks"]
    )
    stated["tasks"] = [task for task in tasks if (shared | task)["id"] in task_ids]
    for task in (shared, *stated["tasks"]):
        for key in _EXAMPLES:
            task.pop(key, None)
    for own in stated["tasks"]:
        task = shared | own
        if "numbers" in task:
            used = names_used([pack.files[task["prompt"]], task.get("shots"), task["checks"]])
            own["numbers"] = needed_for(used, task["numbers"])
        shots = task.get("shots")  # a formula may stand for the whole table
        named += [
            task["prompt"],
            task.get("rubric"),
            isinstance(shots, dict) and shots.get("atlas"),
        ]
    shared.pop("numbers", None)
    return {name: pack.files[name] for name in named if isinstance(name, str)}


def _plan_files(pack: Pack, task_ids: Collection[str], stated: dict[str, Any]) -> dict[str, str]:
    """The tasks' files and scenes, and a suite of those tasks alone, which `stated` then names."""
    from worldseal.packs import suites  # slow to import

    names = [plan.task.prompt for task_id, plan in pack.plans.items() if task_id in task_ids]
    whole = suites.read_suite(Sealed(pack.files), stated["suite"])
    defaults = {key: value for key, value in whole.defaults.items() if key == "system_prompt"}
    suite = {"suite_id": "rules", "task_paths": names, "defaults": defaults}
    files = {_SUITE: yaml.safe_dump(suite)}
    stated["suite"] = _SUITE
    stated.pop("splits", None)
    for name in names:
        document = json_document.parse(pack.files[name].encode())
        for key in _EXAMPLES:
            document.get("metadata", {}).pop(key, None)
        scene = suites.scene_file(document["scene_id"])
        files |= {name: json.dumps(document), scene: pack.files[scene]}
    return files


def are_rules_of(files: dict[str, str], pack: Pack, task_ids: Collection[str]) -> bool:
    """Whether these are the pack's rules for those tasks at least, in any layout of TOML."""
    try:
        held = {task.id for task in pack_from_files(files).manifest.tasks}
    except PackError:
        return False
    expected, found = rule_files(pack, {*held, *task_ids}), dict(files)
    manifests = (parse_toml(side.pop(MANIFEST), MANIFEST) for side in (expected, found))
    return next(manifests) == next(manifests) and expected == found

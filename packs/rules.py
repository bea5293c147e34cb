"""A pack's rules: the part of it that decides a verdict, which is itself a pack."""

import json

import tomli_w

from worldseal.packs.loader import MANIFEST
from worldseal.packs.notation import parse_toml
from worldseal.packs.pack import Pack
from worldseal.sandbox import json_document

_EXAMPLES = ("solution", "alternative", "near_misses")


def rule_files(pack: Pack) -> dict[str, str]:
    """Its files, less the solutions, the near misses, the judges' rubric and the comments.

    A plan's gold stays, since the checks compare outcomes with it.
    """
    stated = parse_toml(pack.files[MANIFEST], MANIFEST)
    tasks = [stated.get("every_task", {}), *stated.get("tasks", ())]
    left_out = {stated.pop("judges", None), *(task.get("solution") for task in tasks)}
    left_out -= {task.get("prompt") for task in tasks}
    for task in tasks:
        for key in _EXAMPLES:
            task.pop(key, None)
    files = {name: text for name, text in pack.files.items() if name not in left_out}
    files[MANIFEST] = tomli_w.dumps(stated)
    for name in (plan.task.prompt for plan in pack.plans.values()):
        document = json_document.parse(files[name].encode())
        for key in _EXAMPLES:
            document.get("metadata", {}).pop(key, None)
        files[name] = json.dumps(document)
    return files


def are_rules_of(files: dict[str, str], pack: Pack) -> bool:
    """Whether these are the pack's `rule_files`, however the manifest's TOML is laid out."""
    expected, found = rule_files(pack), dict(files)
    manifests = (parse_toml(side.pop(MANIFEST, ""), MANIFEST) for side in (expected, found))
    return next(manifests) == next(manifests) and expected == found

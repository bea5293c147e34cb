"""Finding, reading and starting packs."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from worldseal.packs.judging import parse_rubric
from worldseal.packs.kinds import KINDS
from worldseal.packs.model import Manifest, Task, explain
from worldseal.packs.notation import check_size, parse_toml
from worldseal.packs.pack import DEFAULT_TASK_SEED, Pack
from worldseal.packs.sources import Folder, PackError, Sealed, Source
from worldseal.packs.stated import StatedTask, with_task_file
from worldseal.sandbox.files import Unreadable, spelling_hint
from worldseal.sandbox.mirror import describe

if TYPE_CHECKING:  # `suites` is slow to import, and only a pack of plans needs it
    from worldseal.packs.suites import PlanTask

BUILT_IN = ("basic", "island", "scenes", "plans", "play", "simulations")
STARTERS = {"picture": "template", "game": "template_game", "simulation": "template_simulation"}
MANIFEST = "pack.toml"
LIBRARIES_MARK = "{{libraries}}"
MAX_MANIFEST_VALUES = 1_000_000
_HERE = Path(__file__).parent


@contextmanager
def _as_pack_error() -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise PackError(str(error)) from error


@_as_pack_error()
def load_pack(name: str | Path) -> Pack:
    """A built-in pack by its name, any pack by its folder, or scene plans by a suite or task file.

    `NAME:SPLIT` is one split of a pack.
    """
    whole, _, split = str(name).rpartition(":")
    if whole and not os.path.lexists(name):
        return load_pack(whole).only(split)
    path = _HERE / name if name in BUILT_IN else Path(name)
    path = path.parent if path.name == MANIFEST else path
    if os.path.lexists(path / MANIFEST):
        return _refuse_unmet_needs(_load(Folder(path, {})))
    from worldseal.packs import suites

    is_suite = path.suffix.lower() in suites.SUFFIXES and os.path.lexists(path) and path.is_file()
    if is_suite or os.path.lexists(path / "tasks"):
        return _load(_foreign_suite(path.resolve()))
    raise PackError(
        f"{name} is not a built-in pack ({', '.join(BUILT_IN)}), a folder with {MANIFEST}, "
        f"or a suite of scene plans{spelling_hint(path)}"
    )


@_as_pack_error()
def pack_from_files(files: Mapping[str, str]) -> Pack:
    """The pack whose `files` these are, as a snapshot seals them. Nothing is read from disk."""
    return _load(Sealed(files))


def new_pack(folder: Path, starter: str = "picture") -> None:
    """Write a small working pack, one of the `STARTERS`, into a new or empty folder."""
    if starter not in STARTERS:
        raise PackError(f"there is no starter {starter}; the starters are {', '.join(STARTERS)}")
    name, source = _name(folder.resolve().name), _HERE / STARTERS[starter]
    try:
        if folder.exists() and any(folder.iterdir()):
            raise PackError(f"{folder} is not empty; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        for file in load_pack(source).files:
            text = (source / file).read_text(encoding="utf-8")
            (folder / file).write_text(text.replace('"template"', f'"{name}"'), encoding="utf-8")
    except OSError as error:
        raise PackError(f"cannot write {folder}: {error.strerror}") from error


def _name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:64] or "my-pack"


def _foreign_suite(path: Path) -> Source:
    """A suite has no manifest, so one is made for it, and sealed like any other."""
    from worldseal.packs import suites

    root = next((one for one in (path, *path.parents) if (one / "scenes").is_dir()), None)
    if root is None:
        raise PackError(f"no folder above {path} has the folder scenes, where its scenes must be")
    suite = (path / "tasks" if path.is_dir() else path).relative_to(root).as_posix()
    is_suite = path.is_file() and path.suffix.lower() != ".json"
    name = suites.read_suite(Folder(root, {}), suite).suite_id if is_suite else path.stem
    stated = {"name": _name(name), "version": "0", "kind": "plan", "suite": suite}
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in stated.items())
    return Folder(root, {MANIFEST: "".join(lines)})


def _load(source: Source) -> Pack:
    @cache
    def parse(name: str) -> dict[str, Any]:
        return parse_toml(source.read(name), source.where(name))

    stated = parse_toml(source.read(MANIFEST), source.where(MANIFEST))
    shared = stated.pop("every_task", {})
    if not isinstance(shared, dict):
        raise PackError(f"{source.where(MANIFEST)}: every_task must be a table")
    if len(shared) > len(Task.model_fields):
        raise PackError(f"{source.where(MANIFEST)}: every_task has more keys than a task can have")
    kind = KINDS.get(str(stated.get("kind")))
    plans = _plan_tasks(source, stated, shared) if kind and kind.has_suite else []
    entries = stated["tasks"] if isinstance(stated.get("tasks"), list) else []
    places: dict[int, str] = {}  # of the tasks that are validated by themselves
    for index, entry in enumerate(entries):
        if not isinstance(entry, dict):
            continue
        entries[index] = keys = shared | with_task_file(entry, parse, source.where(MANIFEST))
        # A task's rubric and atlas are long, so each may be a file of its own.
        for table, key in ((keys, "rubric"), (keys.get("shots"), "atlas")):
            if isinstance(table, dict) and isinstance(table.get(key), str):
                table[key] = parse(table[key])
        if "file" in entry:
            places[index] = source.where(entry["file"])
        elif "numbers" in keys:
            places[index] = f"{source.where(MANIFEST)}: the task {keys.get('id', index)}"
    whole = f"{source.where(MANIFEST)}, with all that its tasks share written out,"
    check_size(stated, whole, MAX_MANIFEST_VALUES)
    written = {}
    for index, place in places.items():
        stated_task = StatedTask(entries[index], place)
        entries[index], _ = stated_task.draw(DEFAULT_TASK_SEED)
        written[entries[index].id] = stated_task
    try:
        manifest = Manifest.model_validate(stated)
    except ValidationError as error:
        raise PackError(f"{source.where(MANIFEST)}: {explain(error)}") from error
    manifest = _with_libraries(manifest, source)
    for task in manifest.tasks:
        for file in filter(None, (task.prompt, task.solution, task.alternative)):
            source.read(file)
    if manifest.judges:
        parse_rubric(source.read(manifest.judges), source.where(manifest.judges))
    pack = Pack(manifest, source.files, {plan.task.id: plan for plan in plans}, stated=written)
    for task in manifest.tasks:
        pack.pose(task.id)
    return pack


def _with_libraries(manifest: Manifest, source: Source) -> Manifest:
    """Give each task the pack's libraries, and list what is served where a prompt asks for that.

    The list becomes part of the pack's text, so it is sealed and counts in the digest.
    """
    for prompt in dict.fromkeys(task.prompt for task in manifest.tasks):
        if LIBRARIES_MARK in (text := source.read(prompt)) and isinstance(source, Folder):
            source.files[prompt] = text.replace(LIBRARIES_MARK, describe(manifest.libraries))
    if not manifest.libraries:
        return manifest
    tasks = []
    for task in manifest.tasks:
        libraries = (*manifest.libraries, *task.shots.libraries)
        shots = task.shots.model_copy(update={"libraries": libraries})
        tasks.append(task.model_copy(update={"shots": shots}))
    return manifest.model_copy(update={"tasks": tuple(tasks)})


def _refuse_unmet_needs(pack: Pack) -> Pack:
    """A check without its evidence would reject everything. A sealed pack must open anyway."""
    for task in (pack.pose(stated.id).task for stated in pack.manifest.tasks):
        supplied, frames = pack.kind.evidence(task.shots), pack.kind.selectors(task.shots)
        where = f"in the task {task.id} of the {pack.manifest.kind} pack {pack.manifest.name}"
        if task.rubric and "island" not in supplied:
            raise PackError(f"{where}, the rubric needs an island's survey, which only a page has")
        for use in task.checks:
            for what, needed, given in (
                ("evidence", use.check.NEEDS, supplied),
                ("frames", use.check.selectors(), frames),
            ):
                if missing := set(needed) - given:
                    raise PackError(
                        f"{where}, the check {use.id} needs the {what} "
                        f"{', '.join(sorted(missing))}, and gets only {', '.join(sorted(given))}"
                    )
    return pack


def _plan_tasks(source: Source, stated: dict[str, Any], shared: dict[str, Any]) -> list["PlanTask"]:
    """Load the manifest's suite, and put its tasks into the manifest."""
    from worldseal.packs import suites

    suite, splits = stated.pop("suite", None), stated.pop("splits", {})
    names = [suite, *splits.values()] if isinstance(splits, dict) else [None]
    if "tasks" in stated or not all(isinstance(name, str) for name in names):
        raise PackError(
            f"{source.where(MANIFEST)}: a pack of plans has no tasks of its own; it names a file "
            "as its suite, and one for each of its splits"
        )
    try:
        plans = suites.load_tasks(source, suite, splits, shared.get("checks", []))
    except ValidationError as error:
        raise PackError(f"{source.where(MANIFEST)}: every_task.checks: {explain(error)}") from error
    stated["tasks"] = [plan.task for plan in plans]
    return plans

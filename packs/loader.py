"""Finding, reading and starting packs."""

import json
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from worldseal.packs import suites
from worldseal.packs.judging import parse_rubric
from worldseal.packs.model import Manifest, explain
from worldseal.packs.pack import Pack
from worldseal.packs.sources import Folder, PackError, Sealed, Source

BUILT_IN = ("basic", "island", "scenes", "plans")
MANIFEST = "pack.toml"
_HERE = Path(__file__).parent


def load_pack(name: str | Path) -> Pack:
    """A built-in pack by its name, any pack by its folder, or scene plans by a suite or task file.

    `NAME:SPLIT` is one split of a pack.
    """
    whole, _, split = str(name).rpartition(":")
    if whole and not Path(name).exists():
        return load_pack(whole).only(split)
    path = _HERE / name if name in BUILT_IN else Path(name)
    path = path.parent if path.name == MANIFEST else path
    if (path / MANIFEST).is_file():
        return _load(Folder(path, {}))
    if (path.suffix.lower() in suites.SUFFIXES and path.is_file()) or (path / "tasks").is_dir():
        return _load(_foreign_suite(path.resolve()))
    raise PackError(
        f"{name} is not a built-in pack ({', '.join(BUILT_IN)}), a folder with {MANIFEST}, "
        "or a suite of scene plans"
    )


def pack_from_files(files: Mapping[str, str]) -> Pack:
    """The pack whose `files` these are, as a snapshot seals them. Nothing is read from disk."""
    return _load(Sealed(files))


def new_pack(folder: Path) -> None:
    """Write a small working pack into a new or empty folder."""
    name = _name(folder.resolve().name)
    try:
        if folder.exists() and any(folder.iterdir()):
            raise PackError(f"{folder} is not empty; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in load_pack(_HERE / "template").files.items():
            (folder / file).write_text(text.replace('"template"', f'"{name}"'), encoding="utf-8")
    except OSError as error:
        raise PackError(f"cannot write {folder}: {error.strerror}") from error


def _name(text: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "-", text).strip("-")[:64] or "my-pack"


def _foreign_suite(path: Path) -> Source:
    """A suite has no manifest, so one is made for it, and sealed like any other."""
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
    stated = _parse(source, MANIFEST)
    plans = _plan_tasks(source, stated) if stated.get("kind") == "plan" else []
    shared = stated.pop("every_task", {})
    if not isinstance(shared, dict):
        raise PackError(f"{source.where(MANIFEST)}: every_task must be a table")
    for entry in stated["tasks"] if isinstance(stated.get("tasks"), list) else ():
        if not isinstance(entry, dict):
            continue
        entry |= shared | entry
        # A task's rubric and atlas are long, so each may be a file of its own.
        for table, key in ((entry, "rubric"), (entry.get("shots"), "atlas")):
            if isinstance(table, dict) and isinstance(table.get(key), str):
                table[key] = _parse(source, table[key])
    try:
        manifest = Manifest.model_validate(stated)
    except ValidationError as error:
        raise PackError(f"{source.where(MANIFEST)}: {explain(error)}") from error
    for task in manifest.tasks:
        for file in filter(None, (task.prompt, task.solution)):
            source.read(file)
    if manifest.judges:
        parse_rubric(source.read(manifest.judges), source.where(manifest.judges))
    pack = Pack(manifest, source.files, {one.task.id: one for one in plans})
    for task in manifest.tasks:
        pack.pose(task.id)
    return pack


def _plan_tasks(source: Source, stated: dict[str, Any]) -> list[suites.PlanTask]:
    """Puts the tasks of the manifest's suite in the place of its name."""
    suite, splits = stated.pop("suite", None), stated.pop("splits", {})
    names = [suite, *splits.values()] if isinstance(splits, dict) else [None]
    if "tasks" in stated or not all(isinstance(name, str) for name in names):
        raise PackError(
            f"{source.where(MANIFEST)}: a pack of plans has no tasks of its own; it names a file "
            "as its suite, and one for each of its splits"
        )
    plans = suites.load_tasks(source, suite, splits)
    stated["tasks"] = [one.task for one in plans]
    return plans


def _parse(source: Source, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(source.read(name))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PackError(f"{source.where(name)} is not TOML: {error}") from error

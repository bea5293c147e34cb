"""Finding, reading and starting packs."""

import json
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from blake3 import blake3
from pydantic import ValidationError

from worldseal.packs.model import Manifest, NearMiss, Task, explain
from worldseal.sandbox.encoding import decode

BUILT_IN = ("basic", "island")
MANIFEST = "pack.toml"
MAX_FILE_BYTES = 4 << 20
_HERE = Path(__file__).parent


class PackError(Exception):
    """A pack cannot be found, read or used as asked."""


@dataclass(frozen=True)
class Pack:
    """A manifest, and the text of each file that it names."""

    manifest: Manifest
    files: dict[str, str]

    @property
    def digest(self) -> str:
        """A hash of its files' text, whatever encoding and line ends they were saved with."""
        return blake3(json.dumps(self.files, sort_keys=True).encode()).hexdigest()

    def identity(self) -> dict[str, str]:
        """Its name, version and digest."""
        return {"name": self.manifest.name, "version": self.manifest.version, "digest": self.digest}

    def task(self, task_id: str) -> Task:
        """The task with this id."""
        tasks = {task.id: task for task in self.manifest.tasks}
        if task_id not in tasks:
            known = ", ".join(tasks)
            raise PackError(f"the pack {self.manifest.name} has no task {task_id}; it has {known}")
        return tasks[task_id]

    def near_miss(self, task: Task, miss: NearMiss) -> str:
        """The text of a near miss."""
        text = self.files[str(task.solution)]
        for old, new in miss.edits:
            if old not in text:
                raise PackError(
                    f"the near miss {miss.name} edits {old!r}, which its solution lacks"
                )
            text = text.replace(old, new)
        return text


def load_pack(name: str | Path) -> Pack:
    """A built-in pack by its name, or any pack by its folder."""
    folder = _HERE / name if name in BUILT_IN else Path(name)
    folder = folder.parent if folder.name == MANIFEST else folder
    if not (folder / MANIFEST).is_file():
        known = ", ".join(BUILT_IN)
        raise PackError(f"{name} is neither a built-in pack ({known}) nor a folder with {MANIFEST}")
    files: dict[str, str] = {}
    stated = _parse(folder, MANIFEST, files)
    # A task's rubric and atlas are long, so each may be a file of its own.
    for entry in stated["tasks"] if isinstance(stated.get("tasks"), list) else ():
        shots = entry.get("shots") if isinstance(entry, dict) else None
        for table, key in ((entry, "rubric"), (shots, "atlas")):
            if isinstance(table, dict) and isinstance(table.get(key), str):
                table[key] = _parse(folder, table[key], files)
    try:
        manifest = Manifest.model_validate(stated)
    except ValidationError as error:
        raise PackError(f"{folder / MANIFEST}: {explain(error)}") from error
    for task in manifest.tasks:
        files |= {file: _read(folder, file) for file in (task.prompt, task.solution) if file}
    pack = Pack(manifest, files)
    for task in manifest.tasks:
        for miss in task.near_misses:
            pack.near_miss(task, miss)
    return pack


def new_pack(folder: Path) -> None:
    """Write a small working pack into a new or empty folder."""
    name = re.sub(r"[^A-Za-z0-9]+", "-", folder.resolve().name).strip("-")[:64] or "my-pack"
    try:
        if folder.exists() and any(folder.iterdir()):
            raise PackError(f"{folder} is not empty; name a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        for file, text in load_pack(_HERE / "template").files.items():
            (folder / file).write_text(text.replace('"template"', f'"{name}"'), encoding="utf-8")
    except OSError as error:
        raise PackError(f"cannot write {folder}: {error.strerror}") from error


def _parse(folder: Path, name: str, files: dict[str, str]) -> dict[str, Any]:
    """A TOML file of the pack, whose text is added to `files`."""
    files[name] = _read(folder, name)
    try:
        return tomllib.loads(files[name])
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PackError(f"{folder / name} is not TOML: {error}") from error


def _read(folder: Path, name: str) -> str:
    path = folder / name
    try:
        # A pack's files are sealed, so one must not be able to name a private file elsewhere.
        if not path.resolve().is_relative_to(folder.resolve()):
            raise PackError(f"{name} lies outside the pack's folder {folder}")
        if path.stat().st_size > MAX_FILE_BYTES or not path.is_file():
            raise PackError(f"{path} is not a file of at most {MAX_FILE_BYTES >> 20} MB")
        return decode(path.read_bytes()).replace("\r\n", "\n").replace("\r", "\n")
    except (OSError, ValueError) as error:
        raise PackError(f"cannot read {path}: {getattr(error, 'strerror', error)}") from error

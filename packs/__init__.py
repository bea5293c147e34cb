"""Versioned tasks as data: prompt, shots, checks and limits."""

from worldseal.packs.loader import BUILT_IN, load_pack, new_pack, pack_from_files
from worldseal.packs.model import Task
from worldseal.packs.pack import Pack, TaskInstance
from worldseal.packs.sources import PackError

Posed = TaskInstance  # its name in release 0.1

__all__ = [
    "BUILT_IN",
    "Pack",
    "PackError",
    "Posed",
    "Task",
    "TaskInstance",
    "load_pack",
    "new_pack",
    "pack_from_files",
]

"""Versioned tasks as data: prompt, shots, checks and limits."""

from worldseal.packs.loader import BUILT_IN, load_pack, new_pack, pack_from_files
from worldseal.packs.model import Task
from worldseal.packs.pack import Pack, Posed
from worldseal.packs.sources import PackError

__all__ = [
    "BUILT_IN",
    "Pack",
    "PackError",
    "Posed",
    "Task",
    "load_pack",
    "new_pack",
    "pack_from_files",
]

"""Versioned tasks as data: prompt, shots, checks and limits."""

from worldseal.packs.loader import BUILT_IN, Pack, PackError, load_pack, new_pack
from worldseal.packs.model import Task

__all__ = ["BUILT_IN", "Pack", "PackError", "Task", "load_pack", "new_pack"]

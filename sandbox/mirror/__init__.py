"""The library mirror: CDN URLs answered from a local cache of npm packages."""

from worldseal.sandbox.mirror.cache import default_folder
from worldseal.sandbox.mirror.mirror import Answer, Mirror

__all__ = ["Answer", "Mirror", "default_folder"]

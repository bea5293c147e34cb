"""The library mirror: CDN URLs answered from a local cache of npm packages."""

from worldseal.sandbox.mirror.cache import default_folder
from worldseal.sandbox.mirror.description import describe
from worldseal.sandbox.mirror.mirror import Answer, Mirror
from worldseal.sandbox.mirror.page_mirror import PageMirror
from worldseal.sandbox.mirror.pinned import PinnedMirror

__all__ = ["Answer", "Mirror", "PageMirror", "PinnedMirror", "default_folder", "describe"]

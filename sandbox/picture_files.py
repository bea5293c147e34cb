"""Names the PNG files of a trial's frames."""

from collections.abc import Mapping

_NEVER_CITED = ("hud", "labels")


class PictureFiles:
    """Equal pictures share a file. One that a check may cite shares only within its own instant,
    so that the name in a verdict is that of the instant that the verdict speaks of."""

    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        self._earlier: dict[bytes, str] = {}

    def add(self, frame: str, views: Mapping[str, bytes]) -> dict[str, str]:
        """Keep one instant's pictures, of which `scene` comes first. Returns each view's file."""
        own: dict[bytes, str] = {}
        names = {}
        for view, png in views.items():
            name = f"{frame}.png" if view == "scene" else f"{frame}.{view}.png"
            names[view] = (self._earlier if view in _NEVER_CITED else own).setdefault(png, name)
            self._earlier.setdefault(png, names[view])
            self.files[names[view]] = png
        return names

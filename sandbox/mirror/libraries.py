"""The list of what the mirror serves, which is in `libraries.toml`."""

import tomllib
from importlib.resources import files

from worldseal.sandbox.base import Model


class CdnjsSource(Model):
    """One place on npm for the files of a cdnjs library. `libraries.toml` explains the fields."""

    package: str | None = None
    folders: tuple[str, ...] = ("",)
    files: str = ".*"
    versions: str = ".*"
    spec: str | None = None
    file: str | None = None
    copied: bool = False


_STATED = tomllib.loads((files(__package__) / "libraries.toml").read_text(encoding="utf-8"))

BY_HEADING: dict[str, list[str]] = {
    heading: names.split() for heading, names in _STATED["libraries"].items()
}
# A name is looked up only if it is listed: any other could carry a hidden seed to the registry.
LISTED = frozenset(name for names in BY_HEADING.values() for name in names)
CDNJS = {
    library: [CdnjsSource(**source) for source in sources]
    for library, sources in _STATED["cdnjs"].items()
}

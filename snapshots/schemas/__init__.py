"""The JSON Schemas of the sealed files: `header` describes `header.json`, and so on."""

import json
from importlib.resources import files
from typing import Any

SUFFIX = ".schema.json"


def names() -> list[str]:
    """The schemas that there are."""
    found = (file.name for file in files(__name__).iterdir())
    return sorted(name.removesuffix(SUFFIX) for name in found if name.endswith(SUFFIX))


def read(name: str) -> dict[str, Any]:
    """One of `names()`."""
    return dict(json.loads(files(__name__).joinpath(name + SUFFIX).read_bytes()))

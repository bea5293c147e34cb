"""The JSON Schemas of the sealed files: `header` describes `header.json`, and so on."""

import json
import re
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


def name_for(kind: str, path: str) -> str | None:
    """The schema of a file in a snapshot of this kind. A submission or a pack's file has none."""
    name = path.rpartition("/")[2]
    if not name.endswith(".json") or name.startswith(("pack-", "submission.")):
        return None
    name = re.sub(r"(-\d+)*\.json", "", name)
    return f"{kind}-entry" if name == "entry" and kind != "grading" else name

"""Replay kits that are made by hand."""

import hashlib
import json

from tests.support.invariants import tar_of
from worldseal.snapshots import digest


def named_by_hash(data, folder):
    (file := folder / f"{digest(data)}.kit.tar").write_bytes(data)
    return file


def with_index(files, index):
    """A kit's members: these files, and an index that lists them."""
    listed = {name: {"sha256": hashlib.sha256(data).hexdigest()} for name, data in files.items()}
    return {"kit.json": json.dumps({**index, "files": listed}).encode(), **files}


def kit_of(files, index, folder):
    return named_by_hash(tar_of(with_index(files, index)), folder)

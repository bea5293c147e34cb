"""`B3SUMS`: the sorted list, in b3sum's format, of one folder's files and the lists below it."""

import io
import re
from collections.abc import Mapping

from blake3 import blake3

FORMAT = 1
NAME = "B3SUMS"
MAX_BYTES = 64 << 20
HASH = re.compile(r"[0-9a-f]{64}")

_SEGMENT = r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}"
_PATH = re.compile(rf"(?!{NAME}$){_SEGMENT}|(?:{_SEGMENT}/){{1,2}}{NAME}")


def digest(data: bytes) -> str:
    """The BLAKE3 of some bytes."""
    return blake3(data).hexdigest()


def render(hashes: Mapping[str, str]) -> bytes:
    """The list of these paths and hashes."""
    for path in hashes:
        if not _PATH.fullmatch(path):
            raise ValueError(f"{path!r} cannot be listed in a snapshot")
    return "".join(f"{hashes[path]}  {path}\n" for path in sorted(hashes)).encode()


def parse(data: bytes) -> dict[str, str]:
    """The hash of each path. Raises ValueError for anything that `render` would not write."""
    if not data.endswith(b"\n"):
        raise ValueError("it is empty or does not end with a line break")
    hashes: dict[str, str] = {}
    previous = ""
    for number, line in enumerate(io.BytesIO(data), 1):
        hash_, _, path = line[:-1].decode("latin-1").partition("  ")
        if not (HASH.fullmatch(hash_) and _PATH.fullmatch(path)):
            raise ValueError(f"line {number} is not a hash and a safe path")
        if path <= previous:
            raise ValueError(f"line {number} is out of order")
        hashes[path], previous = hash_, path
    return hashes

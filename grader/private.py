"""Writing a secret to disk."""

import os
from pathlib import Path

from worldseal.grader.errors import UsageError


def write_private(file: Path, data: bytes) -> None:
    """Write a new file that only its owner can read. Raises UsageError."""
    try:
        with open(file, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
    except FileExistsError as error:
        raise UsageError(f"{file} exists and could not be made again; name a new file") from error
    except OSError as error:
        raise UsageError(f"cannot write {file}: {error.strerror}") from error

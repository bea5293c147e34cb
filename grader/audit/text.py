"""Reading the small text files that an auditor writes."""

from pathlib import Path

from worldseal.grader.errors import UsageError
from worldseal.sandbox.encoding import decode

MAX_BYTES = 16 << 20


def read_text(file: Path, what: str) -> str:
    """A small file of a user's, however it was saved."""
    try:
        with file.open("rb") as stream:
            data = stream.read(MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read the {what} {file}: {error.strerror}") from error
    if len(data) > MAX_BYTES:
        raise UsageError(f"the {what} {file} is larger than the limit of {MAX_BYTES >> 20} MB")
    return decode(data)

"""A trial's result as the service answers with it, and as a round keeps it."""

import io
import zipfile
from typing import Any

from worldseal.grader.engine.trial import TrialResult
from worldseal.grader.records import TrialFiles


def as_json(result: TrialResult) -> dict[str, Any]:
    """It is made from the verdict alone: an attempt's error can hold our paths and addresses."""
    return {
        "id": result.id,
        **result.verdict.model_dump(mode="json"),
        "valid": result.verdict.is_valid,
        "reward": result.reward,
        "feedback": result.feedback,
    }


def zipped(trial: TrialFiles) -> bytes:
    """A trial's files as one."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in trial.files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def unzipped(data: bytes) -> TrialFiles:
    """The trial that `zipped` was given."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return TrialFiles({name: archive.read(name) for name in archive.namelist()})

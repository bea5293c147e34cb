"""The base of every data model."""

from pydantic import BaseModel, ConfigDict


class Model(BaseModel):
    """Immutable data that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

"""The base of every data model."""

from typing import TypeVar

from pydantic import BaseModel, ConfigDict

Part = TypeVar("Part")


class Model(BaseModel):
    """Immutable data that refuses unknown keys."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Extensible(Model):
    """A model to which probes add fields, which type checkers cannot see."""

    def of(self, part: type[Part]) -> Part:
        """This very model, typed as one probe's fields: `evidence.of(SampleEvidence).samples`."""
        assert isinstance(self, part)
        return self

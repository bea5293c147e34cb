"""Building blocks for models that give the same answers as their own JSON Schema."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


class Strict(BaseModel):
    """JSON as it is written: no unknown key, and no string or boolean taken for a number."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", strict=True, allow_inf_nan=False, serialize_by_alias=True
    )


def _whole(value: object) -> object:
    return int(value) if isinstance(value, float) and value.is_integer() else value


# To JSON Schema, 3.0 is an integer. This goes last in an `Annotated`, after the bounds.
WHOLE = BeforeValidator(_whole)
THREE = Field(min_length=3, max_length=3)
Vector = Annotated[list[Annotated[float, Field(ge=-1000, le=1000)]], THREE]


def json_schema(model: type[BaseModel]) -> dict[str, Any]:
    """A model's JSON Schema, draft 2020-12."""
    dialect = "https://json-schema.org/draft/2020-12/schema"
    return {"$schema": dialect, **model.model_json_schema()}

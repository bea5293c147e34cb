"""The artifact type `scene_actions`: actions, a patch, a question or a refusal."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field, ValidatorFunctionWrapHandler, model_validator
from pydantic_core import InitErrorDetails, ValidationError

from worldseal.checks.plans.scene import ActionType, Mode, Relation
from worldseal.sandbox.strict import WHOLE, Strict, Vector

ResponseType = Literal["scene_actions", "scene_patch", "clarification_request", "refusal"]

PAYLOADS: dict[str, str] = {
    "scene_actions": "actions",
    "scene_patch": "patch",
    "clarification_request": "clarification",
    "refusal": "refusal",
}


class ObjectSpec(Strict):
    """What kind of object to make."""

    category: str
    asset_id: str | None = None
    style: str | None = None
    variant: str | None = None


class Position(Strict):
    """A place: `absolute`, or in a `relation` to a `reference_object`."""

    mode: Mode
    reference_object: str | None = None
    relation: Relation | None = None
    offset_meters: Annotated[float, Field(ge=-1000, le=1000)] | None = None
    absolute: Vector | None = None


class Transform(Strict):
    """A place, degrees about x, y and z, and factors along them."""

    position: Position | None = None
    rotation: Vector | None = None
    scale: Vector | None = None


class Attributes(Strict):
    """Looks, and how many to make in what layout."""

    color: str | None = None
    material: str | None = None
    count: Annotated[int, WHOLE] | None = None
    layout: str | None = None


class Constraints(Strict):
    """What the planner means to hold."""

    grounded: bool | None = None
    non_overlapping: bool | None = None
    preserve_paths_clear: bool | None = None


class Action(Strict):
    """One edit."""

    action_type: ActionType
    confidence: float = Field(ge=0, le=1)
    target: str | None = None
    references: list[str] = Field(default=[], max_length=200)
    object_spec: ObjectSpec | None = None
    transform: Transform | None = None
    attributes: Attributes | None = None
    constraints: Constraints | None = None

    @property
    def position(self) -> Position | None:
        """The place in its transform."""
        return self.transform.position if self.transform else None


class Clarification(Strict):
    """What must be known first."""

    question: str
    missing_fields: list[str] = []


class Refusal(Strict):
    """Why it cannot be done."""

    reason: str
    safe_alternative: str | None = None


class Uncertainty(Strict):
    """Whether the request was ambiguous, and in what."""

    has_ambiguity: bool
    fields: list[str] = []


_NEEDS: list[Any] = [
    {
        "if": {"properties": {"response_type": {"const": kind}}},
        "then": {"required": [key], "properties": {key: {"not": {"type": "null"}}}},
    }
    for kind, key in PAYLOADS.items()
]


class Response(Strict):
    """A reply to a request for an edit. Its type says which payload it must have."""

    model_config = ConfigDict(json_schema_extra={"allOf": _NEEDS})

    schema_version: Literal["1.0"] = "1.0"
    response_type: ResponseType
    uncertainty: Uncertainty
    actions: Annotated[list[Action], Field(max_length=200)] | None = None
    patch: dict[str, Any] | None = None
    clarification: Clarification | None = None
    refusal: Refusal | None = None
    notes: str | None = None

    @model_validator(mode="wrap")
    @classmethod
    def _check_payload(cls, value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        """A missing payload is reported together with all the other errors."""
        key = PAYLOADS.get(str(value.get("response_type"))) if isinstance(value, dict) else None
        if key is None or value.get(key) is not None:
            return handler(value)
        errors: list[Any] = [InitErrorDetails(type="missing", loc=(key,), input=value)]
        try:
            handler(value)
        except ValidationError as error:
            errors += error.errors()
        raise ValidationError.from_exception_data(cls.__name__, errors)

"""What is wrong with a JSON document: where, what was expected, what is there, and its class."""

import json
from collections.abc import Iterable
from typing import Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import ErrorDetails

FlawClass = Literal["syntax", "missing-field", "wrong-value", "dangling-reference", "timing"]
Place = Iterable[str | int]

_Document = TypeVar("_Document", bound=BaseModel)
_MAX_SHOWN = 60
_EXPECTED = {
    "extra_forbidden": "no such key",
    "model_type": "an object",
    "model_attributes_type": "an object",
    "dict_type": "an object",
    "list_type": "an array",
    "tuple_type": "an array",
    "float_type": "a number",
    "int_type": "a whole number",
    "string_type": "a string",
    "bool_type": "true or false",
    "too_short": "at least {min_length} items",
    "too_long": "at most {max_length} items",
    "string_pattern_mismatch": "a string that matches {pattern}",
}


class Flaw(BaseModel):
    """One error. `pointer` is an RFC 6901 JSON pointer, empty for the whole document."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_by_name=True, serialize_by_alias=True
    )

    pointer: str
    expected: str
    actual: str
    kind: FlawClass = Field(serialization_alias="class", validation_alias="class")

    def __str__(self) -> str:
        return f"{self.pointer or 'the document'} ({self.kind}): " + (
            f"expected {self.expected}, found {self.actual}"
        )


class Invalid(Exception):
    """A document has flaws."""

    def __init__(self, flaws: Iterable[Flaw]) -> None:
        self.flaws = tuple(flaws)
        super().__init__("\n".join(map(str, self.flaws)))


def flaw(kind: FlawClass, place: Place, expected: str, actual: str) -> Flaw:
    """A flaw at the place that these keys and indices lead to."""
    steps = (str(step)[:200].replace("~", "~0").replace("/", "~1") for step in place)
    pointer = "".join(f"/{step}" for step in steps)
    return Flaw(pointer=pointer, expected=expected, actual=actual, kind=kind)


def shown(value: object) -> str:
    """A value as JSON, cut short."""
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= _MAX_SHOWN else f"{text[: _MAX_SHOWN - 3]}..."


def conform(model: type[_Document], value: object) -> _Document:
    """The value as this model. Raises Invalid with every place where it does not fit."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problems = error.errors(include_url=False)
        raise Invalid(_translate(problem, value) for problem in problems) from error


def _translate(problem: ErrorDetails, document: object) -> Flaw:
    kind, context, found = problem["type"], problem.get("ctx", {}), problem["input"]
    place = _place(problem["loc"], document)
    if kind == "missing":
        return flaw("missing-field", place, "this required field", "nothing")
    if kind.startswith("union_tag"):
        key = context["discriminator"].strip("'")
        if not isinstance(found, dict):
            return flaw("wrong-value", place, "an object", shown(found))
        if key not in found:
            return flaw("missing-field", [*place, key], "this required field", "nothing")
        tags = f"one of {context['expected_tags']}"
        return flaw("wrong-value", [*place, key], tags, shown(found[key]))
    if kind in _EXPECTED:
        expected = _EXPECTED[kind].format(**context)
    else:
        expected = problem["msg"].removeprefix("Value error, ").removeprefix("Input should be ")
    actual = f"{len(found)} items" if kind in ("too_short", "too_long") else shown(found)
    return flaw("wrong-value", place, expected, actual)


def _place(location: tuple[str | int, ...], document: Any) -> list[str | int]:
    """Pydantic's location, less the tags by which it names the members of a union."""
    place: list[str | int] = []
    node, entered = document, True
    for number, step in enumerate(location, 1):
        tags = (node.get("type"), node.get("kind")) if isinstance(node, dict) else ()
        if entered and step in tags and number < len(location):
            entered = False
            continue
        place.append(step)
        entered = True
        try:
            node = node[step]
        except (LookupError, TypeError):
            node = None
    return place

"""What a pack asks of judges, as its `judges.toml` states it. No verdict or score reads this."""

from typing import Annotated, Self

from pydantic import Field, ValidationError, model_validator

from worldseal.packs.model import Name, explain
from worldseal.packs.notation import parse_toml
from worldseal.packs.sources import PackError
from worldseal.sandbox.evidence import Model
from worldseal.sandbox.files import Unreadable

Sentence = Annotated[str, Field(min_length=1, max_length=2000)]


class Dimension(Model):
    """One thing to score from 0 to 5. `wordings` are paraphrases of one question.

    `checks` are those that measure the same thing, so that the two can be compared.
    """

    id: Name
    title: Sentence
    wordings: tuple[Sentence, ...] = Field(min_length=1, max_length=10)
    checks: tuple[str, ...] = ()


class EyeItem(Model):
    """Something that no check can measure. `measured_by` is the ladder's nearest item."""

    id: Name
    biome: Name
    asks: Sentence
    measured_by: str | None = None


class JudgesRubric(Model):
    """`frames` names, by name or tag, the frames to show first. `biomes` describes each biome."""

    frames: tuple[str, ...] = Field(default=(), max_length=16)
    dimensions: tuple[Dimension, ...] = Field(min_length=4, max_length=4)
    biomes: dict[Name, Sentence] = Field(default_factory=dict)
    items: tuple[EyeItem, ...] = Field(default=(), max_length=200)

    @property
    def wordings(self) -> int:
        """In how many ways the rubric is worded."""
        return len(self.dimensions[0].wordings)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if any(len(dimension.wordings) != self.wordings for dimension in self.dimensions):
            raise ValueError("every dimension needs the same number of wordings")
        for group in (self.dimensions, self.items):
            if len({member.id.lower() for member in group}) < len(group):
                raise ValueError("two dimensions or two items have one id")
        for dimension in self.dimensions:
            if dimension.id.lower() in ("total", "comment", "code", "task", "rater", "files"):
                raise ValueError(f"a dimension cannot be called {dimension.id}")
        for item in self.items:
            if item.biome not in self.biomes:
                raise ValueError(f"the item {item.id} is in {item.biome}, which `biomes` lacks")
        return self


def parse_rubric(text: str, where: str) -> JudgesRubric:
    """The rubric in a file's text. Raises PackError."""
    try:
        return JudgesRubric.model_validate(parse_toml(text, where))
    except Unreadable as error:
        raise PackError(str(error)) from error
    except ValidationError as error:
        raise PackError(f"{where}: {explain(error)}") from error

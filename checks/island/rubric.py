"""A rubric as a pack states it."""

from collections import Counter
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from worldseal.checks.island import land, light, void, weather
from worldseal.checks.island.island import Method
from worldseal.sandbox.evidence import Model
from worldseal.sandbox.probes.island.layers import Vocabulary

Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9.-]{0,63}$")]
# Quarters add up exactly, so no total ever shows a rounding error.
Points = Annotated[float, Field(multiple_of=0.25, ge=-1000, le=1000)]


class Passes(Model):
    """One of the task's own checks passed."""

    measure: Literal["check"]
    id: str


AnyMeasure = Annotated[
    land.Share
    | land.Count
    | land.Rise
    | land.Gap
    | land.Wrap
    | land.Downhill
    | land.Figure
    | land.Legend
    | weather.Flowing
    | weather.Pace
    | weather.Bursts
    | weather.Staggered
    | weather.Seasonal
    | void.Void
    | void.Stars
    | light.Seams
    | light.Glow
    | light.Sun
    | light.Hours
    | light.SunPath
    | light.SeasonOrder
    | Passes,
    Field(discriminator="measure"),
]


class RubricItem(Model):
    """Earns its `points` if either measurement is within bounds and the items it `needs` hold.

    With negative points it is forbidden, and costs them. `asks` is the requirement behind it.
    """

    id: Id
    points: Points
    asks: str
    needs: tuple[Id, ...] = ()
    when: AnyMeasure
    or_when: AnyMeasure | None = None

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for way in self.ways:
            if not isinstance(way, Passes) and way.min is None and way.max is None:
                raise ValueError(f"the item {self.id} has no min or max, so it could not fail")
        return self

    @property
    def ways(self) -> list[AnyMeasure]:
        """Its measurements."""
        return [self.when, self.or_when] if self.or_when else [self.when]


class Group(Model):
    """Items of one rung that are summed together, to no less than 0. All of them need what the
    group `needs`, and the group earns nothing if the item `unless` holds."""

    rung: Id
    id: Id
    needs: tuple[Id, ...] = ()
    unless: Id | None = None
    items: tuple[RubricItem, ...] = Field(min_length=1)

    @property
    def max(self) -> float:
        """The most it can earn."""
        return sum(item.points for item in self.items if item.points > 0)


class Rung(Model):
    """A part of the score. `max` must be what its items add up to."""

    id: Id
    title: str
    max: Points


class Rubric(Model):
    """An item may need only items that stand before it. `method` says how the frames are held
    against the survey: a sealed rubric keeps its own, and so its verdicts."""

    method: Method = 1
    rungs: tuple[Rung, ...] = Field(min_length=1)
    groups: tuple[Group, ...] = Field(min_length=1)

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        for name, count in Counter([*self.ids, *(item.id for item in self.items)]).items():
            if count > 1:
                raise ValueError(f"{count} rungs or items are called {name}")
        earlier: set[str] = set()
        for group in self.groups:
            if group.rung not in self.ids:
                raise ValueError(f"the group {group.id} names the rung {group.rung}, which is none")
            for item in group.items:
                if later := {*group.needs, *item.needs, *filter(None, [group.unless])} - earlier:
                    raise ValueError(f"{item.id} needs {min(later)}, which is no item before it")
                earlier.add(item.id)
        for rung in self.rungs:
            if (whole := sum(group.max for group in self.groups_of(rung))) != rung.max:
                raise ValueError(f"the items of {rung.id} add up to {whole:g}, not {rung.max:g}")
        return self

    @property
    def ids(self) -> tuple[str, ...]:
        """The rungs' ids."""
        return tuple(rung.id for rung in self.rungs)

    @property
    def items(self) -> list[RubricItem]:
        """Every item, in order."""
        return [item for group in self.groups for item in group.items]

    def groups_of(self, rung: Rung) -> list[Group]:
        """The groups that add up to a rung."""
        return [group for group in self.groups if group.rung == rung.id]

    def check(self, words: Vocabulary, checks: set[str]) -> None:
        """Raise ValueError if an item names what the survey or the task's checks do not give."""
        for item, way in [(one, way) for one in self.items for way in one.ways]:
            try:
                if not isinstance(way, Passes):
                    way.check(words)
                elif way.id not in checks:
                    raise ValueError(f"the task has no check {way.id}")
            except ValueError as error:
                raise ValueError(f"in the item {item.id}, {error}") from error

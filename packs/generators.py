"""Seeded tasks: a generator draws a task's numbers, and returns all that follows from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from importlib.metadata import entry_points
from typing import TypeVar, cast

from worldseal.packs.model import CheckUse
from worldseal.sandbox.scenespec.expansion import chance

ENTRY_POINTS = "worldseal.generators"

_BUILT_IN = (
    "still-life",
    "lamplight",
    "bounce",
    "rising-posts",
    "wave",
    "orbits",
    "assembly",
    "gear-train",
    "slider-crank",
    "choreography",
)
_Option = TypeVar("_Option")


class Draw:
    """Choices that the task and its seed fix, on every machine and in every release."""

    def __init__(self, task: str, seed: str) -> None:
        self._key = (task, seed)
        self._count = 0

    def pick(self, options: Sequence[_Option]) -> _Option:
        """One of the options."""
        self._count += 1
        return options[int(len(options) * chance(*self._key, self._count))]

    def between(self, low: float, high: float, step: float) -> float:
        """A number from `low` to `high`, in steps."""
        return round(low + step * self.pick(range(round((high - low) / step) + 1)), 6)

    def shuffled(self, options: Sequence[_Option]) -> list[_Option]:
        """The options in some order."""
        left = list(options)
        return [left.pop(self.pick(range(len(left)))) for _ in options]


@dataclass(frozen=True)
class Miss:
    """A submission that the check `fails` must reject."""

    name: str
    fails: str
    text: str


@dataclass(frozen=True)
class Drawn:
    """What a generator adds to its task. `values` fill the `$names` in the task's prompt."""

    values: Mapping[str, str]
    checks: tuple[CheckUse, ...]
    solution: str
    alternative: str | None = None
    misses: tuple[Miss, ...] = ()


Generator = Callable[[Draw], Drawn]


def find_generator(name: str) -> Generator:
    """The generator of this name. Raises LookupError, naming those there are."""
    if name in _BUILT_IN:
        module = import_module(f"worldseal.packs.scenes.{name.replace('-', '_')}")
        return cast(Generator, module.generate)
    plugins = entry_points(group=ENTRY_POINTS)
    if name not in plugins.names:
        known = ", ".join([*_BUILT_IN, *sorted(plugins.names)])
        raise LookupError(f"there is no generator named {name!r}; the generators are {known}")
    try:
        return cast(Generator, plugins[name].load())
    except (ImportError, AttributeError) as error:
        raise LookupError(f"the generator {name!r} does not import: {error}") from error

"""A task's `[shots]` table, and what a run is asked to do at its steps."""

from dataclasses import dataclass, field
from typing import Any

from worldseal.sandbox.probes import FrameFields, with_probe_fields
from worldseal.sandbox.settings import RunSettings

EARLY_S = (0.2, 1)  # the instants that both cold runs draw


@with_probe_fields("settings", RunSettings)
class Shots(RunSettings):
    """How a page is run, which instants are drawn, and the settings of every probe."""


@dataclass(frozen=True)
class Shot:
    """An instant to draw. `staging` is the `Staging` of `probes/scripts/types.d.ts`."""

    name: str
    step: int
    tags: tuple[str, ...]
    as_visitor: bool = False
    follows: str | None = None
    fields: FrameFields = field(default_factory=FrameFields)  # copied to its frame
    staging: dict[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class ScheduledCall:
    """A call to one of the page scripts' controls, at the end of a step.

    With `after_shot` it waits until that step's shot is taken, when workers' drawings have arrived.
    With `is_input` it is an input command for the browser, and its arguments are named pairs.
    """

    step: int
    control: str
    arguments: tuple[Any, ...] = ()
    after_shot: bool = False
    is_input: bool = False

"""The statistics as they are sealed. Shares run from 0 to 1, and None is unknown, never 0."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Interval = tuple[float, float]

# The first release's statistics name no method. They counted each trial as an observation.
FIRST_METHOD = "independent-trials"
METHOD = "independent-answers"
METHODS = (FIRST_METHOD, METHOD)

RELIABLE_TRIALS = 3
CALIBRATION = (
    "This is a calibration run, and is not ranked: its tasks were not drawn from a committed "
    "held-out seed set, so an entry may have seen them before."
)


class _Sealed(BaseModel):
    """Unknown keys are kept, since a later release may add some."""

    model_config = ConfigDict(frozen=True, extra="allow", allow_inf_nan=False)


class Scope(_Sealed):
    """What one table covers. `tasks` has the tier of each task that was asked for.

    `unit` is what makes one independent answer: a `trial`, or a `row` with all its page seeds.
    """

    pack: str
    tasks: dict[str, str | None] = Field(min_length=1)
    held_out: bool = False
    status: Literal["completed", "cancelled", "expired"] = "completed"
    retries_allowed: bool = False
    unit: Literal["trial", "row"] = "trial"


class Acceptance(_Sealed):
    """`rate` is a mean over tasks. `interval` is the one to quote; see docs/statistics.md."""

    rate: float
    accepted: int
    interval: Interval
    bootstrap: Interval | None
    of_valid: float | None


class MeanScore(_Sealed):
    """Shares of the maximum. `max` is that maximum in points, if it is the same on every task."""

    share: float
    bootstrap: Interval | None
    of_valid: float | None
    max: float | None


class Tier(_Sealed):
    """The figures over the tasks of one difficulty."""

    tier: str
    tasks: int
    trials: int
    validity: float
    acceptance: float
    interval: Interval


class Spent(_Sealed):
    """The cost or time of generating the counted trials, including the rejected ones."""

    total: float
    per_trial: float
    per_accepted: float | None


class Entry(_Sealed):
    """One party. One that is not `complete` has None for every figure.

    `trials` are those that count; `not_counted` were cancelled, or failed through our fault.
    `answers` is how many independent answers they are trials of.
    """

    name: str
    entry: int
    lane: dict[str, Any] | None = None
    labels: tuple[str, ...] = ()
    same_upstream_as: tuple[str, ...] = ()
    complete: bool
    missing_tasks: tuple[str, ...] = ()
    trials: int
    answers: int | None = None
    not_counted: int
    trials_per_task: int
    validity: float | None = None
    acceptance: Acceptance | None = None
    reliability: float | None = None
    pass_at_k: dict[str, float] | None = None
    score: MeanScore | None = None
    rank_range: tuple[int, int] | None = None
    tiers: tuple[Tier, ...] = ()
    cost_usd: Spent | None = None
    latency_s: Spent | None = None
    false_successes: int | None = None
    intent_violations: int | None = None
    integrity_violations: int | None = None
    R: float | None = None
    S: float | None = None
    I: float | None = None  # noqa: E741
    index: float | None = None


class Pair(_Sealed):
    """The acceptance of `a` minus that of `b`. `separated` is set only in a ranked table."""

    a: str
    b: str
    difference: float
    bootstrap: Interval | None
    separated: bool | None


class Table(_Sealed):
    """One pack's entries, in the order of their numbers. `note` says why it is ranked or not."""

    scope: Scope
    ranked: bool
    calibration: bool
    note: str
    entries: tuple[Entry, ...]
    pairs: tuple[Pair, ...] = ()


class Method(_Sealed):
    """The name of the computation, and its constants."""

    name: str = FIRST_METHOD
    confidence: float
    replicates: int
    seed: int


class Statistics(_Sealed):
    """One table for each pack."""

    method: Method
    tables: tuple[Table, ...]

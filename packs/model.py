"""A pack as `pack.toml` states it."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import product
from typing import Annotated, Any, Self

from pydantic import (
    Field,
    PrivateAttr,
    TypeAdapter,
    ValidationError,
    field_validator,
    model_validator,
)

from worldseal.checks import Check, find_check
from worldseal.checks.base import Role, TaskFrames, Violation
from worldseal.checks.island import CHECKS_RUNG, Rubric, RubricScoring
from worldseal.checks.registry import name_of
from worldseal.checks.score import Scoring
from worldseal.packs.kinds import KINDS
from worldseal.sandbox.evidence import Limits, Model
from worldseal.sandbox.probes.input.settings import InputSettings
from worldseal.sandbox.probes.island.settings import IslandSettings
from worldseal.sandbox.probes.tracks.settings import TrackSettings
from worldseal.sandbox.settings import LibraryName
from worldseal.sandbox.shots import Shots

MAX_TASKS = 5000
_MAX_EXPLAINED = 20
_KEYS_OF_BODIES = ("id", "ids", "around", "container", "between", "radius_of", "diameter_of")

Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$")]
Points = Annotated[float, Field(ge=0, le=1_000_000, strict=True, allow_inf_nan=False)]


def explain(error: ValidationError) -> str:
    """The problems on one line, each with the place where it is."""
    problems = error.errors(include_url=False, include_input=False)
    # Pydantic calls a list too short when it has only dropped the members that it reports.
    parents = {p["loc"][:end] for p in problems for end in range(len(p["loc"]))}
    lines = [
        ": ".join(filter(None, [".".join(map(str, problem["loc"])), problem["msg"]]))
        for problem in problems
        if problem["type"] != "too_short" or problem["loc"] not in parents
    ]
    if len(lines) > _MAX_EXPLAINED:
        lines[_MAX_EXPLAINED:] = [f"and {len(lines) - _MAX_EXPLAINED} more"]
    return "; ".join(lines).replace("Value error, ", "")


class CheckUse(Model):
    """A check in a task: `use` names it (by default `id` does), and `with` sets its parameters.

    A pass earns its `points`, and a failure counts as its `violation`. `role` replaces the role
    that the check declares.
    """

    id: Name
    use: str | None = None
    required: bool = True
    violation: Violation | None = None
    points: Points | None = None
    role: Role | None = None
    parameters: dict[str, Any] = Field(default_factory=dict, alias="with")
    _check: Check = PrivateAttr()

    @model_validator(mode="after")
    def _build(self) -> Self:
        if self.violation and not self.required:
            raise ValueError(f"the check {self.id} names a violation, so it must be required")
        if hasattr(self, "_check"):
            return self
        try:
            self._check = find_check(self.use or self.id).model_validate(self.parameters)
        except ValidationError as error:
            raise ValueError(f"in the parameters of {self.id}, {explain(error)}") from error
        except LookupError as error:
            raise ValueError(str(error)) from error
        return self

    @classmethod
    def of(
        cls,
        check_id: str,
        check: Check,
        violation: Violation | None = None,
        points: float | None = None,
    ) -> "CheckUse":
        """A required check that was built in code."""
        name = name_of(check) or type(check).__name__.lower()
        points = None if points is None else TypeAdapter(Points).validate_python(points)
        use = cls.model_construct(id=check_id, use=name, violation=violation, points=points)
        use._check = check
        return use

    @property
    def check(self) -> Check:
        """The check, with its parameters."""
        return self._check

    @property
    def is_tasks_own(self) -> bool:
        """Whether it measures what this task asks for, and not what any scene must do."""
        return (self.role or self.check.default_role()) == "task"


class NearMiss(Model):
    """The solution with some text replaced, so that the check `fails` must reject it."""

    name: Name
    fails: str
    edits: tuple[tuple[str, str], ...] = Field(min_length=1, max_length=100)


class Task(Model):
    """`prompt`, `solution` and `alternative` are files of the pack. A `rubric` scores an island.

    A task seed draws its `numbers`; or a `generator` draws them, and adds checks and solutions.
    An `open_ended` task takes any page of a kind, so another task's solution may pass it.
    """

    id: Name
    tier: str | None = None
    splits: tuple[str, ...] = ()
    generator: str | None = None
    numbers: dict[str, Any] = Field(default_factory=dict)
    open_ended: bool = False
    prompt: str
    solution: str | None = None
    alternative: str | None = None
    shots: Shots = Shots()
    checks: tuple[CheckUse, ...]
    rubric: Rubric | None = None
    near_misses: tuple[NearMiss, ...] = Field(default=(), max_length=100)
    _scoring: Callable[[Mapping[str, float]], Scoring] = PrivateAttr(Scoring)

    @property
    def points(self) -> dict[str, float]:
        """The points of the checks that state any, by their ids."""
        return {use.id: use.points for use in self.checks if use.points is not None}

    @property
    def scoring(self) -> Scoring:
        """How its trials are scored."""
        if self.rubric:
            return RubricScoring(self.points, self.rubric)
        return self._scoring(self.points)

    def scored_by(self, scoring: Callable[[Mapping[str, float]], Scoring]) -> Self:
        """A copy of the task that is scored as its kind of submission is."""
        task = self.model_copy()
        task._scoring = scoring
        return task

    @model_validator(mode="after")
    def _check_references(self) -> Self:
        required = {use.id for use in self.checks if use.required}
        if not required:
            raise ValueError(
                f"the task {self.id} has no required check, so it would accept anything"
            )
        if self.generator and self.numbers:
            raise ValueError(f"the task {self.id} has a generator, so it cannot have numbers")
        _refuse_duplicates("checks", (use.id for use in self.checks))
        _refuse_duplicates("near misses", (miss.name for miss in self.near_misses))
        frames = _frames_of(self.shots)
        for use in self.checks:
            if unknown := use.check.selectors() - self.shots.selectors():
                raise ValueError(
                    f"the check {use.id} needs the frames {', '.join(sorted(unknown))}, and the "
                    f"shots give only {', '.join(sorted(self.shots.selectors()))}"
                )
            if reason := use.check.unfit_for(frames) or _unknown_body(use.check, self.shots):
                raise ValueError(f"the check {use.id} does not fit the shots: {reason}")
        if self.rubric:
            if (atlas := self.shots.of(IslandSettings).atlas) is None:
                raise ValueError(f"the task {self.id} has a rubric, so its shots need an atlas")
            if self.points and CHECKS_RUNG in self.rubric.ids:
                raise ValueError(f"checks with points make the rung {CHECKS_RUNG}; rename yours")
            self.rubric.check(atlas.vocabulary, {use.id for use in self.checks})
        for miss in self.near_misses:
            if miss.fails not in {use.id for use in self.checks} or self.solution is None:
                raise ValueError(
                    f"the near miss {miss.name} needs a solution, and a check named {miss.fails}"
                )
        return self


class Manifest(Model):
    """The whole of `pack.toml`. The tasks of a pack of plans come from its suite."""

    name: Name
    version: Name
    kind: str = "page"
    description: str = ""
    judges: str | None = None
    libraries: tuple[LibraryName, ...] = Field(default=(), max_length=200)
    limits: Limits = Limits()
    tasks: tuple[Task, ...] = Field(min_length=1, max_length=MAX_TASKS)

    @field_validator("kind")
    @classmethod
    def _check_kind(cls, kind: str) -> str:
        if kind not in KINDS:
            raise ValueError(f"there is no kind {kind!r}; the kinds are {', '.join(KINDS)}")
        return kind

    @model_validator(mode="after")
    def _check_ids(self) -> Self:
        _refuse_duplicates("tasks", (task.id for task in self.tasks))
        return self


def _frames_of(shots: Shots) -> TaskFrames:
    scripts = shots.of(InputSettings).inputs.items()
    played = frozenset(frame for name, script in scripts for frame in script.frame_names(name))
    named = played.union(shots.at_s)
    return TaskFrames(width=shots.width, height=shots.height, named=named, with_text=played)


def _unknown_body(check: Check, shots: Shots) -> str | None:
    """A check on a body that is not followed would blame every submission for lacking it."""
    looks = shots.of(TrackSettings).bodies
    if not looks or "recording" not in check.NEEDS:
        return None
    followed = [name for look in looks for name in look.ids]
    for owner, key in product((check, getattr(check, "ruler", None)), _KEYS_OF_BODIES):
        stated = getattr(owner, key, None)
        for name in stated if isinstance(stated, tuple) else [stated]:
            if isinstance(name, str) and name not in followed:
                return f"its {key} names {name}, and the bodies are {', '.join(followed)}"
    return None


def _refuse_duplicates(what: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ValueError(f"{count} {what} are called {name}")

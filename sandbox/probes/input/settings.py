"""The key of `[shots]` that asks for input."""

from collections import Counter
from typing import Self

from pydantic import Field, SerializeAsAny, field_validator, model_validator

from worldseal.sandbox.base import Model
from worldseal.sandbox.probes.input.actions import Action
from worldseal.sandbox.probes.input.policy import Policy, find_policy
from worldseal.sandbox.settings import RunSettings, ShotName

TAG = "input"
MAX_SCRIPTS = 8
MAX_ACTIONS = 500
MAX_EVENTS = 2000
MAX_FRAMES = 32
MAX_SECONDS = 300


class Script(Model):
    """A cold run with `actions`, or the runs of a `policy`.

    `start` first clicks through a start screen. `control` adds a run with that start alone.
    """

    start: bool = False
    control: bool = False
    actions: tuple[Action, ...] = Field(default=(), max_length=MAX_ACTIONS)
    policy: SerializeAsAny[Policy] | None = None

    @field_validator("policy", mode="before")
    @classmethod
    def _build_policy(cls, stated: object) -> object:
        if stated is None or isinstance(stated, Policy):
            return stated
        table = stated if isinstance(stated, dict) else {"use": stated}
        return find_policy(table.get("use")).model_validate(table)

    @model_validator(mode="after")
    def _check_one_way(self) -> Self:
        if bool(self.actions) == bool(self.policy):
            raise ValueError("give either actions or a policy")
        if self.policy and (self.start or self.control):
            raise ValueError("a policy decides on start and control itself; leave them out")
        return self

    def frame_names(self, name: str) -> list[str]:
        """The frames of its actions, when it has this name."""
        plays = [name, f"{name}-control"] if self.control else [name]
        frames = [action.frame for action in self.actions if action.frame]
        return [f"{play}-{frame}" for play in plays for frame in frames]


class InputSettings(RunSettings):
    inputs: dict[ShotName, Script] = Field(default_factory=dict, max_length=MAX_SCRIPTS)

    @model_validator(mode="after")
    def _check_scripts(self) -> Self:
        for name, script in self.inputs.items():
            if name.partition("-")[0] in self.reserved_names():
                raise ValueError(f"inputs.{name}: that name is reserved")
            if taken := [
                other for other in (*self.at_s, *self.inputs) if other.startswith(f"{name}-")
            ]:
                raise ValueError(
                    f"inputs.{name}: its frames are named {name}-..., so rename {taken[0]}"
                )
            self._check_actions(f"inputs.{name}.actions", script)
            for frame, count in Counter(script.frame_names(name)).items():
                if count > 1:
                    raise ValueError(f"inputs.{name}.actions: {count} frames are called {frame}")
        return self

    def _check_actions(self, where: str, script: Script) -> None:
        for index, action in enumerate(script.actions):
            for x, y in action.points():
                if not (0 <= x < self.width and 0 <= y < self.height):
                    raise ValueError(
                        f"{where}.{index}.{action.verb}: ({x:g}, {y:g}) is outside the "
                        f"{self.width} by {self.height} window"
                    )
        for what, count, most in (
            ("events", sum(action.events(self) for action in script.actions), MAX_EVENTS),
            ("frames", sum(bool(action.frame) for action in script.actions), MAX_FRAMES),
            ("seconds", self.time_at(sum(a.steps(self) for a in script.actions)), MAX_SECONDS),
        ):
            if count > most:
                raise ValueError(f"{where}: they take {count:g} {what}, and the limit is {most}")

    def probe_names(self) -> frozenset[str]:
        policies = [script.policy for script in self.inputs.values() if script.policy]
        own = {"input"} if self.inputs else set()
        return super().probe_names().union(own, *(policy.probe_names() for policy in policies))

    def selectors(self) -> set[str]:
        frames = (script.frame_names(name) for name, script in self.inputs.items())
        return super().selectors().union([TAG] if self.inputs else [], self.inputs, *frames)

    def reserved_names(self) -> set[str]:
        return super().reserved_names() | ({TAG} if self.inputs else set())

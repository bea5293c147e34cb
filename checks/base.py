"""What a check is: parameters, one measurement, and expected beside actual."""

from abc import abstractmethod
from typing import Any, ClassVar, Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from worldseal.sandbox.evidence import Evidence, Model

Violation = Literal["intent", "integrity"]
# What a pass shows: the document follows its format; the page runs; a scene can be seen; something
# else that any scene must do; or something that this task asks for.
Role = Literal["validity", "loading", "visibility", "general", "task"]

# In JSON a role is stated only where the id does not imply it. Release 0.1 stated none.
_ROLES_BY_ID = {
    "valid": "validity",
    "loads": "loading",
    "not-blank": "visibility",
    "moves": "general",
    "repeatable": "general",
}


class Result(Model):
    """`passed` is None where nothing could be measured, which is no pass."""

    passed: bool | None
    expected: str
    actual: str
    frames: tuple[str, ...] = ()
    measured: dict[str, float] = Field(default_factory=dict)


class CheckResult(Result):
    """A check's result under the id that its task gives it.

    Without a stated `role`, the id `valid` has the role validity, `loads` loading, `not-blank`
    visibility, `moves` and `repeatable` general, and any other task.
    """

    id: str
    required: bool
    role: Role = "task"

    @model_validator(mode="before")
    @classmethod
    def _fill_in_role(cls, stated: Any) -> Any:
        if isinstance(stated, dict) and "role" not in stated:
            return {**stated, "role": _ROLES_BY_ID.get(str(stated.get("id")), "task")}
        return stated

    # A return type would replace the model's JSON Schema.
    @model_serializer(mode="wrap")
    def _omit_implied_role(self, dump: SerializerFunctionWrapHandler):  # type: ignore[no-untyped-def]
        fields = dump(self)
        if self.role == _ROLES_BY_ID.get(self.id, "task"):
            fields.pop("role", None)
        return fields


class TaskFrames(Model):
    """A task's window, the frames that it has `named`, and those of them `with_text`."""

    width: int
    height: int
    named: frozenset[str]
    with_text: frozenset[str]


class Check(Model):
    """A pure function of evidence. Its fields are the parameters that a pack may set.

    `NEEDS` names the evidence that it reads; a pack that cannot supply all of it fails to load.
    """

    NEEDS: ClassVar[tuple[str, ...]] = ()
    ROLE: ClassVar[Role] = "task"

    @abstractmethod
    def run(self, evidence: Evidence) -> Result:
        """Measure, and say whether that passes."""

    def default_role(self) -> Role:
        """Its role unless the pack gives it another. Override this if the parameters decide."""
        return self.ROLE

    def selectors(self) -> set[str]:
        """The tags or names of the frames that it needs, so that a pack can be checked ahead."""
        return set()

    def unfit_for(self, frames: TaskFrames) -> str | None:
        """Why it could never be measured on these frames, so that the pack is refused."""
        return None


def unmeasured(expected: str, why: str) -> Result:
    """The result of a check that had nothing to measure."""
    return Result(passed=None, expected=expected, actual=f"not measured: {why}")


def no_frames(evidence: Evidence) -> str:
    """Why a check found no frames to work on."""
    if evidence.breach:
        return "the page was stopped"
    return "the page failed to load" if evidence.drew and evidence.errors else "no scene was drawn"

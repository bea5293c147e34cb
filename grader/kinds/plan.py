"""A scene plan: JSON that its task's scorer carries out, with no browser."""

from worldseal.grader.kinds.document import Document, evidence_of_flaws
from worldseal.packs import TaskInstance
from worldseal.sandbox import json_document
from worldseal.sandbox.evidence import Evidence, Limits
from worldseal.sandbox.flaws import Invalid, conform


class Plan(Document):
    """All its evidence follows from its bytes."""

    general_pack = "plans"
    sandboxes = 0

    def examine(self, instance: TaskInstance, data: bytes, limits: Limits) -> Evidence:
        assert instance.scorer is not None  # every task of a suite has one
        try:
            plan = conform(instance.scorer.model, json_document.parse(data))
        except Invalid as error:
            return evidence_of_flaws(error, limits)
        picture = instance.scorer.picture(plan)
        return Evidence(
            limits=limits,
            flaws=(),
            plan=plan.model_dump(mode="json", exclude_none=True),
            pictures={"build.png": picture} if picture else {},
        )

    def empty(self, instance: TaskInstance) -> str | None:
        return instance.scorer.empty().model_dump_json() if instance.scorer else None


KIND = Plan()

"""JSON submissions: the evidence that their bytes give with no browser."""

from worldseal.packs import Pack, TaskInstance
from worldseal.sandbox import json_document
from worldseal.sandbox.evidence import Evidence
from worldseal.sandbox.flaws import Flaw, Invalid, conform, flaw
from worldseal.sandbox.scenespec.validation import read_spec

MAX_FLAWS = 500


def examine(pack: Pack, posed: TaskInstance, data: bytes) -> Evidence | None:
    """All the evidence of a plan or an invalid spec; None for what has yet to be drawn."""
    if pack.manifest.kind == "page":
        return None
    limits = pack.manifest.limits
    try:
        if posed.scorer is None:
            read_spec(data)
            return None
        plan = conform(posed.scorer.model, json_document.parse(data))
    except Invalid as error:
        return Evidence(limits=limits, flaws=_bounded(error.flaws))
    picture = posed.scorer.picture(plan)
    return Evidence(
        limits=limits,
        flaws=(),
        plan=plan.model_dump(mode="json", exclude_none=True),
        pictures={"build.png": picture} if picture else {},
    )


def _bounded(flaws: tuple[Flaw, ...]) -> tuple[Flaw, ...]:
    if len(flaws) <= MAX_FLAWS:
        return flaws
    rest = flaw(flaws[MAX_FLAWS].kind, (), "no error", f"{len(flaws) - MAX_FLAWS} more")
    return (*flaws[:MAX_FLAWS], rest)

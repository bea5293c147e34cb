"""The parts of the compatible score of `scene_actions`, which compares fields place by place."""

import itertools
import math
from collections.abc import Iterator
from statistics import fmean
from typing import Any

from worldseal.checks.plans.response import Action, Response
from worldseal.checks.plans.scorer import in_step

_WITHIN_M = 0.5
_ARGUMENTS = ("object_spec", "attributes", "position")
_SPATIAL = {
    "position": ("relation", "reference_object", "offset_meters", "absolute"),
    "attributes": ("count", "layout"),
    "constraints": ("grounded", "non_overlapping", "preserve_paths_clear"),
}


def parts(gold: Response, plan: Response) -> dict[str, float]:
    """Each part, from 0 to 1, for a plan that is valid."""
    kinds = arguments = spatial = float(gold.response_type == plan.response_type)
    if gold.response_type == plan.response_type == "scene_actions":
        wanted, found = gold.actions or [], plan.actions or []
        both = bool(wanted and found)
        kinds = both * in_step(*([one.action_type for one in side] for side in (wanted, found)))
        arguments = both * _share(_arguments(wanted, found))
        spatial = _share(_spatial(wanted, found)) if wanted else float(not found)
    return {
        "schema_validity": 1.0,
        "action_type": kinds,
        "argument_match": arguments,
        "spatial_match": spatial,
    }


def _share(matches: Iterator[bool]) -> float:
    return fmean(list(matches) or [True])


def _arguments(wanted: list[Action], found: list[Action]) -> Iterator[bool]:
    for gold, action in zip(wanted, found, strict=False):
        for name in _ARGUMENTS:
            if getattr(gold, name) is not None:
                yield getattr(gold, name) == getattr(action, name)


def _spatial(wanted: list[Action], found: list[Action]) -> Iterator[bool]:
    for gold, action in itertools.zip_longest(wanted, found):
        for group, names in _SPATIAL.items():
            for name in names:
                ours, theirs = (
                    getattr(getattr(a, group, None), name, None) for a in (gold, action)
                )
                if ours is not None:
                    yield theirs is not None and _agree(name, ours, theirs)


def _agree(name: str, one: Any, other: Any) -> bool:
    if name == "absolute":
        return math.dist(one, other) <= _WITHIN_M
    return bool(abs(one - other) <= _WITHIN_M if name == "offset_meters" else one == other)

"""Tasks for scene plans, from suite, task and scene files in scene-planning-bench's layout."""

import json
import posixpath
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, TypeVar

from pydantic import BaseModel, Field, TypeAdapter

from worldseal.checks.plans.artifacts import SCORERS, CompatibleScoring, PlanCheck
from worldseal.checks.plans.response import ResponseType
from worldseal.checks.plans.scene import PlanScene, Unworkable
from worldseal.checks.plans.scorer import Scorer, Tolerances, Weights
from worldseal.packs.generators import Miss
from worldseal.packs.model import MAX_TASKS, CheckUse, Name, Points, Task
from worldseal.packs.notation import parse_yaml
from worldseal.packs.sources import PackError, Source
from worldseal.sandbox import json_document
from worldseal.sandbox.flaws import Invalid, conform
from worldseal.sandbox.strict import Strict, json_schema

SUFFIXES = (".yaml", ".yml", ".json")

_Model = TypeVar("_Model", bound=BaseModel)
_SYSTEM_PROMPT = "You plan edits to a 3D scene. Reply with one JSON object and nothing else."
_AXES = (
    "Positions are [x, y, z] in metres. The ground is y = 0; left is -x, right +x, behind -z and "
    "in front +z."
)


class Suite(Strict):
    """A suite file. Of its `defaults`, only `system_prompt` is used."""

    suite_id: str
    description: str = ""
    task_paths: list[str] = []
    task_roots: list[str] = []
    defaults: dict[str, Any] = {}


class _CheckPoints(Strict):
    id: str
    points: Points | None = None


class _Profile(Strict):
    profile_id: str
    hard_fail_on_schema_invalid: bool = True
    weights: Weights = Weights()


class _NearMiss(Strict):
    name: Name
    fails: str
    plan: Any


class _Metadata(Tolerances):
    alternative: Any = None
    near_misses: list[_NearMiss] = []


class _TaskFile(Strict):
    """A task file, less its gold, whose key depends on the artifact type."""

    task_id: Name
    category: str
    difficulty: str
    scene_id: str
    prompts: list[str] = Field(min_length=1)
    target_artifact: str = "scene_actions"
    allowed_response_types: list[ResponseType] = []
    scoring_profile: _Profile
    metadata: _Metadata = _Metadata()


@dataclass(frozen=True)
class PlanTask:
    """A task with its scene, its scorer, its solutions and its near misses."""

    task: Task
    scorer: Scorer[Any]
    prompts: tuple[str, ...]
    system_prompt: str
    solution: str
    alternative: str | None
    misses: tuple[Miss, ...]

    def messages(self, seed: str) -> tuple[dict[str, str], ...]:
        """The prompt bundle. The task seed picks the paraphrase: 1 is the first."""
        scorer = self.scorer
        rules = [
            self.system_prompt,
            _AXES,
            scorer.conventions,
            f"JSON Schema:\n{_schema(type(scorer))}",
        ]
        request = self.prompts[(int(seed) - 1) % len(self.prompts)]
        scene = scorer.scene.model_dump_json()
        return (
            {"role": "system", "content": "\n\n".join(rules)},
            {"role": "user", "content": f"Scene:\n{scene}\n\nRequest: {request}\n"},
        )


def read_suite(source: Source, name: str) -> Suite:
    """A suite file. A task file, or a folder of them, stands for a suite of those tasks."""
    if name.lower().endswith(".json"):
        return Suite(suite_id=name, task_paths=[name])
    if not name.lower().endswith(SUFFIXES):
        return Suite(suite_id=name, task_roots=[name])
    document = parse_yaml(source.read(name), source.where(name), plain=True)
    if isinstance(document, dict):
        document = {key: value for key, value in document.items() if value not in ("", "null", "~")}
    return _conform(Suite, document, source.where(name))


def task_files(source: Source, name: str) -> list[str]:
    """The task files of a suite."""
    suite = read_suite(source, name)
    names = [posixpath.normpath(path.replace("\\", "/")) for path in suite.task_paths]
    for root in dict.fromkeys(suite.task_roots):
        found = source.below(root.replace("\\", "/"), ".json")
        if not found:
            raise PackError(f"{source.where(name)} names the folder {root}, which has no task")
        names += found
    if not names:
        raise PackError(f"{source.where(name)} names no task in task_paths or task_roots")
    if len(names := list(dict.fromkeys(names))) > MAX_TASKS:
        raise PackError(f"{source.where(name)} has more than the limit of {MAX_TASKS} tasks")
    return names


def scene_file(scene_id: str) -> str:
    """The file that holds a scene."""
    return f"scenes/{scene_id}.json"


def load_tasks(
    source: Source, suite: str, splits: Mapping[str, str], checks: object
) -> list[PlanTask]:
    """Every task of a suite, each marked with the splits that hold it.

    `checks` are those of `every_task`. Raises ValidationError if they are wrong.
    """
    shared = TypeAdapter(list[dict[str, Any]]).validate_python(checks)
    members = {split: set(task_files(source, name)) for split, name in splits.items()}
    files = task_files(source, suite)
    for split, names in members.items():
        if strays := names - set(files):
            raise PackError(f"the split {split} has {min(strays)}, which {suite} lacks")
    system_prompt = str(read_suite(source, suite).defaults.get("system_prompt") or _SYSTEM_PROMPT)
    return [
        _load_task(
            source, name, system_prompt, tuple(s for s in members if name in members[s]), shared
        )
        for name in files
    ]


def _load_task(
    source: Source,
    name: str,
    system_prompt: str,
    splits: tuple[str, ...],
    shared: Sequence[dict[str, Any]],
) -> PlanTask:
    where, document = source.where(name), _json(source, name)
    keys = [scorer.gold_key for scorer in SCORERS.values()]
    golds = {key: document.pop(key, None) for key in keys} if isinstance(document, dict) else {}
    stated = _conform(_TaskFile, document, where)
    if stated.target_artifact not in SCORERS:
        known = ", ".join(SCORERS)
        raise PackError(f"{where}: target_artifact is {stated.target_artifact}, not one of {known}")
    scorer_type = SCORERS[stated.target_artifact]
    if (gold := golds[scorer_type.gold_key]) is None:
        raise PackError(f"{where}: a {stated.target_artifact} task needs {scorer_type.gold_key}")
    scene = scene_file(stated.scene_id)
    scorer = scorer_type(
        gold=_conform(scorer_type.model, gold, f"{where}, in {scorer_type.gold_key}"),
        scene=_conform(PlanScene, _json(source, scene), source.where(scene)),
        response_types=tuple(stated.allowed_response_types),
        weights=stated.scoring_profile.weights,
        tolerances=stated.metadata,
    )
    try:
        scorer.prove()
    except Unworkable as error:
        raise PackError(
            f"{where}: {scorer_type.gold_key} cannot be carried out: {error}"
        ) from error
    checks = _checks(scorer, shared)
    task = Task(
        id=stated.task_id, prompt=name, tier=stated.difficulty, splits=splits, checks=checks
    )
    if not any(task.points.values()):
        task = task.scored_by(partial(CompatibleScoring, scorer=scorer))
    metadata, prompts = stated.metadata, tuple(stated.prompts)
    misses = tuple(Miss(m.name, m.fails, _as_json(m.plan)) for m in metadata.near_misses)
    alternative = None if metadata.alternative is None else _as_json(metadata.alternative)
    return PlanTask(task, scorer, prompts, system_prompt, _as_json(gold), alternative, misses)


def _checks(scorer: Scorer[Any], shared: Sequence[dict[str, Any]]) -> tuple[CheckUse, ...]:
    """The artifact type's checks. A shared entry gives points to one of them, or adds a check."""
    checks = [CheckUse(id="valid")]
    for aspect, violation in scorer.aspects.items():
        use = CheckUse.of(aspect, PlanCheck(aspect=aspect, scorer=scorer), violation)
        checks.append(use.model_copy(update={"use": "outcome"}))
    ids = ["valid", *(aspect for other in SCORERS.values() for aspect in other.aspects)]
    settings = (_CheckPoints.model_validate(entry) for entry in shared if entry.get("id") in ids)
    points = {setting.id: setting.points for setting in settings}
    added = (CheckUse.model_validate(entry) for entry in shared if entry.get("id") not in ids)
    return (*(use.model_copy(update={"points": points.get(use.id)}) for use in checks), *added)


def _json(source: Source, name: str) -> Any:
    try:
        return json_document.parse(source.read(name).encode())
    except Invalid as error:
        raise PackError(f"{source.where(name)}: {error}") from error


def _conform(model: type[_Model], document: object, where: str) -> _Model:
    try:
        return conform(model, document)
    except Invalid as error:
        raise PackError(f"{where}: {'; '.join(map(str, error.flaws[:10]))}") from error


def _as_json(plan: object) -> str:
    return json.dumps(plan, indent=2) + "\n"


@cache
def _schema(scorer: type[Scorer[Any]]) -> str:
    """Without the titles, which only repeat the keys."""
    text = json.dumps(json_schema(scorer.model), separators=(",", ":"))
    return re.sub(r'"title":"[^"]*",|,"title":"[^"]*"', "", text)

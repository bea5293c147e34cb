"""Packs as Inspect AI tasks, and the verifier as a scorer. See docs/inspect.md.

Inspect imports this module through an entry point; nothing else does.
"""

from statistics import fmean
from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model, get_model_info
from inspect_ai.scorer import (
    CORRECT,
    INCORRECT,
    Metric,
    SampleScore,
    Score,
    Scorer,
    Target,
    accuracy,
    metric,
    scorer,
    stderr,
)
from inspect_ai.solver import Generate, Solver, TaskState, generate, solver

from worldseal.grader import verifier as installed
from worldseal.grader.engine.grader import Grader
from worldseal.grader.errors import UsageError
from worldseal.grader.seeds import parse_task_seed
from worldseal.packs import TaskInstance, load_pack
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.isolation import Kind

_INSPECT_MAX_TOKENS = 2048
_MAX_TOKENS = 32000  # the largest real page that we know takes about 18,000


@metric(scores="unreduced")
def validity() -> Metric:
    """The share of replies that were valid or, as pages, loaded."""

    def compute(scores: list[SampleScore]) -> float:
        return fmean([bool((sample.score.metadata or {}).get("valid")) for sample in scores] or [0])

    return compute


@scorer(metrics=[accuracy(), stderr(cluster="task"), validity()])
def verifier(
    pack: str = "basic",
    sandbox: Kind = "auto",
    rasteriser: Rasteriser = "llvmpipe",
    jobs: int | None = None,
    store: str | None = None,
) -> Scorer:
    """Correct where the reply is accepted. Our own failure is the sample's error, not a score.

    A sample's metadata names its `task` and `task_seed`. With `store`, each trial is sealed there.
    """
    grader = Grader(
        pack, jobs=jobs, sandbox=sandbox, rasteriser=rasteriser, store=store, fresh=True
    )

    async def score(state: TaskState, target: Target) -> Score:
        if "task" not in state.metadata:
            raise UsageError("give each sample the metadata `task`, with the id of a pack's task")
        task_id, task_seed = state.metadata["task"], state.metadata.get("task_seed")
        future = grader.submit(
            state.output.completion, task_id, task_seed=1 if task_seed is None else task_seed
        )
        try:  # Inspect may run on trio, so this is not `agrade`
            result = await anyio.to_thread.run_sync(future.result, abandon_on_cancel=True)
        finally:
            future.cancel()
        verdict = result.verdict
        if verdict.is_lost:
            raise InfrastructureError(f"{verdict.reason}: {result.attempts[-1].error}")
        facts: dict[str, object] = {
            "valid": verdict.is_valid,
            "false_success": verdict.is_false_success,
            "reward": result.reward,
            "stop_reason": state.output.stop_reason if state.output.choices else None,
        }
        if store:
            entries = {str(state.model): [result]}
            grading = await anyio.to_thread.run_sync(grader.seal, entries, "inspect")
            facts |= {"snapshot": grading.snapshot, "trial": result.id}
        return Score(
            value=CORRECT if verdict.status == "accepted" else INCORRECT,
            explanation=result.feedback,
            metadata=verdict.model_dump(mode="json") | facts,
        )

    return score


@solver
def offline_mock() -> Solver:
    """Has Inspect's mock model guess its token counts. It would download a tokenizer for them."""

    async def guess(text: str) -> int:
        return len(text) // 4 + 1

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        if state.model.api == "mockllm":
            get_model().api.count_text_tokens = guess  # type: ignore[method-assign]
        return state

    return solve


@solver
def room_for_a_page() -> Solver:
    """Raises a provider's default of 2,048 tokens. A `max_tokens` that the user gives holds."""

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        model = get_model()
        if model.api.max_tokens() == _INSPECT_MAX_TOKENS:
            known = get_model_info(model)
            limits = (known.output_tokens, (known.context_length or 0) // 2) if known else ()
            most = min([_MAX_TOKENS, *filter(None, limits)])
            model.api.max_tokens = lambda: most  # type: ignore[method-assign]
        return state

    return solve


@task
def pack(name: str, task_seed: int | str | list[int | str] = 1, **grading: Any) -> Task:
    """Any pack, by name, folder or `NAME:SPLIT`: a sample for each task and task seed.

    The other arguments are the scorer's.
    """
    loaded = load_pack(name)
    given = task_seed if isinstance(task_seed, list) else [task_seed]
    seeds = list(dict.fromkeys(map(parse_task_seed, given)))
    samples = [
        _sample(loaded.pose(stated.id, seed))
        for stated in loaded.manifest.tasks
        for seed in (seeds if loaded.is_seeded(stated) else [None])
    ]
    return Task(
        dataset=MemoryDataset(samples, name=loaded.manifest.name),
        setup=[offline_mock(), room_for_a_page()],
        solver=generate(),
        scorer=verifier(name, **grading),
        version=loaded.manifest.version,
        metadata={"pack": loaded.identity(), "verifier": installed.identity()},
    )


@task
def basic(**options: Any) -> Task:
    """Any animated page."""
    return pack("basic", **options)


@task
def island(**options: Any) -> Task:
    """A floating voxel island with days and seasons."""
    return pack("island", **options)


@task
def play(**options: Any) -> Task:
    """Games and viewers, played with a keyboard and a mouse."""
    return pack("play", **options)


@task
def simulations(**options: Any) -> Task:
    """Simulations, whose bodies are tracked."""
    return pack("simulations", **options)


@task
def scenes(**options: Any) -> Task:
    """SceneSpecs, judged by their kinematics."""
    return pack("scenes", **options)


@task
def plans(split: str | None = None, **options: Any) -> Task:
    """Scene plans, judged by their outcome."""
    return pack(f"plans:{split}" if split else "plans", **options)


def _sample(instance: TaskInstance) -> Sample:
    roles = {"system": ChatMessageSystem, "user": ChatMessageUser}
    return Sample(
        id=instance.task.id + (f"/{instance.seed}" if instance.seed else ""),
        input=[roles[turn["role"]](content=turn["content"]) for turn in instance.messages],
        metadata={"task": instance.task.id, "task_seed": instance.seed, "tier": instance.task.tier},
    )

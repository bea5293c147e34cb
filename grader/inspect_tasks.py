"""Packs as Inspect AI tasks, and the verifier as a scorer. See docs/inspect.md.

Inspect imports this module through an entry point; nothing else does.
"""

from functools import cache
from pathlib import Path
from statistics import fmean
from typing import Any

import anyio
from inspect_ai import Task, task
from inspect_ai.dataset import MemoryDataset, Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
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
from worldseal.grader.errors import UsageError
from worldseal.grader.pipeline import check_options, default_jobs
from worldseal.grader.records import GradingWriter, RowKey, Settings, TrialFiles
from worldseal.grader.runs.artifact import extract
from worldseal.grader.seeds import parse_task_seed
from worldseal.grader.trial import Bench, Outcome, runtimes_of
from worldseal.grader.verdict import Verdict
from worldseal.packs import Pack, TaskInstance, load_pack
from worldseal.sandbox.browser.chromium import Rasteriser
from worldseal.sandbox.errors import InfrastructureError
from worldseal.sandbox.isolation import Kind

_SEED = "1"


@metric(scores="unreduced")
def validity() -> Metric:
    """The share of replies that were valid or, as pages, loaded."""

    def compute(scores: list[SampleScore]) -> float:
        return fmean([bool((one.score.metadata or {}).get("valid")) for one in scores] or [0])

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
    check_options(1, jobs, sandbox, rasteriser)
    loaded = load_pack(pack)
    bench = Bench(sandbox, rasteriser, lambda _: None)

    @cache
    def limiter() -> anyio.CapacityLimiter:  # it must be made inside the event loop
        return anyio.CapacityLimiter(jobs or default_jobs(loaded))

    def grade(sample: dict[str, Any], model: str, reply: str) -> Score:
        task_seed = sample.get("task_seed")
        if "task" not in sample:
            raise UsageError("give each sample the metadata `task`, with the id of a pack's task")
        posed = loaded.pose(
            sample["task"], None if task_seed is None else parse_task_seed(task_seed)
        )
        data = extract(reply, loaded.manifest.kind).encode(errors="replace")
        outcome = bench.run(loaded, posed, data, _SEED)
        verdict = outcome.verdict
        if verdict.fault == "infrastructure":
            raise InfrastructureError(f"{verdict.reason}: {outcome.attempts[-1].error}")
        sealed = _seal(Path(store), model, loaded, posed, bench, outcome) if store else {}
        facts = {"valid": verdict.is_valid, "false_success": verdict.is_false_success}
        return Score(
            value=CORRECT if verdict.status == "accepted" else INCORRECT,
            explanation=_explanation(verdict),
            metadata=verdict.model_dump(mode="json") | facts | sealed,
        )

    async def score(state: TaskState, target: Target) -> Score:
        work = (state.metadata, str(state.model), state.output.completion)
        return await anyio.to_thread.run_sync(grade, *work, limiter=limiter())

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


@task
def pack(name: str, task_seed: int | str | list[int | str] = 1, **grading: Any) -> Task:
    """Any pack, by name, folder or `NAME:SPLIT`: a sample for each task and task seed.

    The other arguments are the scorer's.
    """
    loaded = load_pack(name)
    given = task_seed if isinstance(task_seed, list) else [task_seed]
    seeds = list(dict.fromkeys(map(parse_task_seed, given)))
    samples = [
        _sample(loaded.pose(one.id, seed))
        for one in loaded.manifest.tasks
        for seed in (seeds if loaded.is_seeded(one) else [None])
    ]
    return Task(
        dataset=MemoryDataset(samples, name=loaded.manifest.name),
        setup=offline_mock(),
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
def scenes(**options: Any) -> Task:
    """SceneSpecs, judged by their kinematics."""
    return pack("scenes", **options)


@task
def plans(split: str | None = None, **options: Any) -> Task:
    """Scene plans, judged by their outcome."""
    return pack(f"plans:{split}" if split else "plans", **options)


def _sample(posed: TaskInstance) -> Sample:
    roles = {"system": ChatMessageSystem, "user": ChatMessageUser}
    return Sample(
        id=posed.task.id + (f"/{posed.seed}" if posed.seed else ""),
        input=[roles[one["role"]](content=one["content"]) for one in posed.messages],
        metadata={"task": posed.task.id, "task_seed": posed.seed, "tier": posed.task.tier},
    )


def _explanation(verdict: Verdict) -> str:
    failed = (one for one in verdict.checks if one.required and one.passed is False)
    lines = [f"{one.id}: expected {one.expected}; found {one.actual}" for one in failed]
    return "\n".join(filter(None, [verdict.status, verdict.reason, *lines]))


def _seal(
    store: Path, name: str, loaded: Pack, posed: TaskInstance, bench: Bench, outcome: Outcome
) -> dict[str, str]:
    with GradingWriter(store) as writer:
        row = RowKey(0, name, "inspect", posed.task.id, posed.seed)
        trial = writer.add_trial(row, TrialFiles(outcome.files), outcome.attempts)
        settings = Settings(
            task_ids=[posed.task.id], jobs=1, sandbox=bench.kind, rasteriser=bench.rasteriser
        )
        folder = writer.seal(
            [loaded], settings, bench.describe(), bench.environment, runtimes=runtimes_of([loaded])
        )
    return {"snapshot": folder.name, "trial": trial}

"""What a run seals beside its trials: every reply, what it cost, and each lane's configuration."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from worldseal.grader import verifier
from worldseal.grader.engine.sealing import GradingDraft
from worldseal.grader.lanes.route import Route, upstream_of
from worldseal.grader.records.model import RunEnding
from worldseal.grader.results import Generation, Grading, Lane
from worldseal.grader.runs.artifact import EDIT_TOOLS
from worldseal.grader.runs.author import Work, wording_of
from worldseal.grader.runs.config import BUILT_IN_LABEL, AnyLane, BuiltInLane, FolderLane, ModelLane
from worldseal.grader.runs.plan import Plan
from worldseal.snapshots import canonical, digest

_N = TypeVar("_N", int, float)
_SPENT = ("input_tokens", "output_tokens", "cost_usd")
_COUNTS = (*_SPENT, "latency_s")
_LIMITS = {"concurrency", "requests_per_minute", "max_cost_usd", "max_total_tokens"}
_TRANSPORT = {"stream", "timeout_s", "retries", "backoff_s"}


@dataclass(frozen=True)
class Finished:
    """How a written trial ended, the models that answered, and the settings that they got."""

    status: str
    served_as: frozenset[str]
    sent: dict[str, Any] | None
    not_sent: frozenset[str]

    @classmethod
    def of(cls, status: str, work: Work) -> Self:
        """The little of a trial's work that its lane's description needs."""
        replies = [turn.reply for turn in work.turns]
        return cls(
            status,
            frozenset(reply.model for reply in replies if reply.model),
            next((reply.sent for reply in replies if reply.sent), None),
            frozenset(name for reply in replies for name in reply.not_sent),
        )


def record(work: Work, serial: int) -> tuple[Generation, dict[str, bytes]]:
    """A trial's generation, and its files, which are named after its serial number in the lane."""
    files, attempts = {}, []
    for count, turn in enumerate(work.turns, 1):
        reply, stem = turn.reply, f"{serial:04}-{count}"
        attempt: dict[str, Any] = {
            "round": turn.round,
            "purpose": turn.purpose,
            "finish": reply.finish,
            "served_as": reply.model,
            **{name: getattr(reply, name) for name in _COUNTS},
            "transport_retries": len(reply.faults),
            "load_errors": turn.load_errors,
            "reply": f"reply-{stem}.txt",
            "record": f"reply-{stem}.json",
        }
        if turn.failed_checks:
            attempt["failed_checks"] = turn.failed_checks
        files[attempt["reply"]] = reply.text.encode()
        whole = {"said": turn.said, **reply.model_dump(mode="json", exclude={"text"})}
        files[attempt["record"]] = canonical(whole)
        if turn.artifact is not None:
            attempt["artifact"] = attempt["reply"]
            if turn.artifact != reply.text:
                attempt["artifact"] = f"artifact-{stem}.txt"
                files[attempt["artifact"]] = turn.artifact.encode()
        attempts.append(attempt)
    charged = [fault.model_dump() for fault in work.faults if fault.input_tokens]
    generation = {
        **{name: _total([spent[name] for spent in attempts + charged]) for name in _SPENT},
        "latency_s": _total([attempt["latency_s"] for attempt in attempts]),
        "failed_cost_usd": _total([spent["cost_usd"] for spent in charged]) if charged else 0,
        "rounds": work.turns[-1].round + 1 if work.turns else 0,
        "requests": len(work.turns),
        "transport_retries": work.retries,
        "transport_faults": [str(fault) for fault in work.faults],
        "fault": work.lost and work.lost.kind,
        "attempts": attempts,
    }
    return Generation.model_validate(generation), files


def _total(amounts: Sequence[_N | None]) -> float | None:
    """A sum with an unknown part is unknown."""
    known = [amount for amount in amounts if amount is not None]
    return round(sum(known), 9) if known and len(known) == len(amounts) else None


def seal(
    draft: GradingDraft,
    plan: Plan,
    finished: Sequence[Sequence[Finished]],
    preflights: Mapping[str, str],
    status: RunEnding,
) -> Grading:
    """Seal each lane's trials as one entry."""
    run = plan.run
    prompt_hash = _prompt_hash(plan)
    for entry, (stated, trials) in enumerate(zip(run.lanes, finished, strict=True)):
        lane = _describe(plan, stated, trials, prompt_hash, preflights.get(stated.name))
        draft.set_lane(entry, lane)
    policies = [run.retry, *(lane.retry for lane in run.lanes if isinstance(lane, ModelLane))]
    asked = {
        "run": run.model_dump(mode="json"),
        "status": status,
        "retries_allowed": any(policy.pass_at_k for policy in policies),
        "task_ids": run.tasks,
    }
    held_out = {pack.manifest.name: bool(plan.seeds_of(pack)) for pack in plan.packs}
    return draft.finish(asked, seeds=plan.held_out, held_out=held_out)


def _prompt_hash(plan: Plan) -> str:
    """One hash of all that a model is sent, however many trials send it."""
    instances = {(pack.digest, p.task.id, p.seed): p for pack, p, _ in plan.asked()}
    return digest(canonical(sorted({digest(canonical(p.messages)) for p in instances.values()})))


def _describe(
    plan: Plan, lane: AnyLane, trials: Sequence[Finished], prompt_hash: str, preflight: str | None
) -> Lane:
    configuration: dict[str, Any] = {
        "packs": [pack.identity() for pack in plan.packs],
        "verifier": verifier.identity(),
    }
    beside: dict[str, Any]
    if isinstance(lane, BuiltInLane):
        configuration["serves"] = "both" if lane.built_in is True else lane.built_in
        beside = {"kind": "built-in", "label": BUILT_IN_LABEL}
    elif isinstance(lane, FolderLane):
        configuration["model"] = lane.model
        made_by = lane.model and upstream_of(lane.model.split(":", 1)[-1])
        beside = {"kind": "folder", "upstream": made_by}
    else:
        patches = lane.retry.rounds and lane.retry.mode == "patch"
        asks_again = lane.retry.rounds or lane.retry.continuations
        not_sent = {name for trial in trials for name in trial.not_sent}
        configuration |= {
            **lane.identity(not_sent),
            "prompt_hash": prompt_hash,
            "tools": [tool.name for tool in EDIT_TOOLS if patches],
            "retry": {
                **lane.retry.model_dump(exclude={"pass_at_k"}),
                "wording": digest(canonical(wording_of(lane.retry))) if asks_again else None,
            },
        }
        served = sorted({name for trial in trials for name in trial.served_as})
        beside = {
            "kind": "model",
            "upstream": _upstream(plan, lane, served),
            "family": lane.model_family,
            "served_as": served,
            "sent": next((trial.sent for trial in trials if trial.sent), None),
            "not_sent": sorted(not_sent),
            "price": lane.price and lane.price.model_dump(exclude_none=True),
            "limits": lane.model_dump(include=_LIMITS, exclude_none=True),
            "transport": lane.model_dump(include=_TRANSPORT),
            "preflight": preflight,
        }
    return Lane(**configuration, **beside, configuration=digest(canonical(configuration)))


def _upstream(plan: Plan, lane: Route, served: Sequence[str]) -> str:
    """An alias that its server answered under another lane's name is that lane's model."""
    routes = {other.upstream_model for other in plan.run.lanes if isinstance(other, Route)}
    if lane.upstream is None and len(served) == 1 and upstream_of(served[0]) in routes:
        return upstream_of(served[0])
    return lane.upstream_model

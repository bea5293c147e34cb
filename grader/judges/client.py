"""Asks a judge a question, runs its tool calls, retries malformed replies, and records it all."""

import json
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from worldseal.grader.judges import prompts
from worldseal.grader.judges.listing import MAX_LINES, Listing
from worldseal.grader.judges.panel import Judge, Panel
from worldseal.grader.judges.records import Judgment, QuestionKind, Shown, Turn
from worldseal.grader.judges.replies import MalformedReply
from worldseal.grader.lanes import LaneFault, Message, ModelClients, Reply, Tool, ToolCall
from worldseal.snapshots import canonical, digest

_ECHO_CHARS = 4000
_MAX_SEARCH_CHARS = 200


def _tool(name: str, description: str, **types: str) -> Tool:
    properties = {key: {"type": kind} for key, kind in types.items()}
    return Tool(
        name, description, {"type": "object", "properties": properties, "required": [*types]}
    )


TOOLS = (
    _tool("search", "Find plain text in the source, in any letter case.", text="string"),
    _tool("read_lines", f"Read up to {MAX_LINES} of its lines.", first="integer", last="integer"),
)


@dataclass(frozen=True)
class Question:
    """One prompt, and how to `read` the reply. `tag` keeps equal prompts apart in the journal.

    With a `listing`, the judge may search that source in up to `steps` tool calls.
    """

    kind: QuestionKind
    tag: str
    parts: Sequence[str | bytes]
    shown: Sequence[Shown]
    read: Callable[[str], dict[str, Any]]
    note: str | None = None
    listing: Listing | None = None
    steps: int = 0


class JudgeClient:
    """Asks the judges in parallel. Each has a thread pool, so a slow judge delays no other."""

    def __init__(self, panel: Panel, clients: ModelClients) -> None:
        self.recalled: list[str] = []
        self._attempts = panel.attempts
        self._lanes = {judge.name: clients.lane(judge) for judge in panel.judges}
        self._pools = {judge.name: ThreadPoolExecutor(judge.concurrency) for judge in panel.judges}

    def close(self) -> None:
        """Cancel the queued questions, and wait for those that are running."""
        for pool in self._pools.values():
            pool.shutdown(wait=False, cancel_futures=True)
        for pool in self._pools.values():
            pool.shutdown()

    def submit(self, judge: Judge, question: Callable[[], Question]) -> Future[Judgment]:
        """Queue a question. It is built only when it is sent, so few frames are in memory."""
        return self._pools[judge.name].submit(lambda: self._ask(judge, question()))

    def _ask(self, judge: Judge, question: Question) -> Judgment:
        lane, tools = self._lanes[judge.name], TOOLS if question.listing else ()
        messages = [Message("system", prompts.SYSTEM), Message("user", _joined(question.parts))]
        turns: list[Turn] = []
        not_sent: set[str] = set()
        answer, lost, failures, steps = None, False, 0, question.steps
        while answer is None and not lost and failures < self._attempts:
            prompt_hash = _hash(messages)
            try:
                if known := lane.recall(messages, tag=question.tag, tools=tools):
                    self.recalled.append(prompt_hash)
                reply = known or lane.ask(messages, tag=question.tag, tools=tools)
            except LaneFault as fault:
                lost, retries = True, len(fault.faults) - 1
                turns.append(Turn(prompt_hash=prompt_hash, flaw=str(fault), retries=retries))
                continue
            flaw = None
            not_sent.update(reply.not_sent)
            if question.listing and reply.tool_calls and steps > 0:
                messages += [reply.message, *_results(question.listing, reply.tool_calls, steps)]
                steps -= len(reply.tool_calls)
            else:
                try:
                    answer = question.read(reply.text)
                except MalformedReply as error:
                    failures, flaw = failures + 1, _flaw(error, reply, steps)
                    echo = reply.text[:_ECHO_CHARS].strip() or "(no text)"
                    messages += [Message("assistant", echo), Message("user", prompts.again(flaw))]
            turns.append(_turn(prompt_hash, reply, flaw))
        costs = [turn.cost_usd for turn in turns if turn.reply is not None]
        return Judgment(
            kind=question.kind,
            judge=judge.name,
            route=judge.identity(not_sent),
            effort=None if "effort" in not_sent else judge.effort,
            evidence_mode="frames" if any(shown.frames for shown in question.shown) else "source",
            note=question.note,
            contenders=tuple(question.shown),
            prompt_hash=turns[0].prompt_hash,
            turns=tuple(turns),
            answer=answer,
            missing="transport" if lost else "malformed" if answer is None else None,
            cost_usd=None if None in costs or not costs else sum(filter(None, costs)),
        )


def _joined(parts: Sequence[str | bytes]) -> str | list[str | bytes]:
    """Merges adjacent texts. With no picture it gives a plain string, which every server takes."""
    joined: list[str | bytes] = []
    for part in parts:
        if joined and isinstance(part, str) and isinstance(joined[-1], str):
            joined[-1] += f"\n\n{part}"
        else:
            joined.append(part)
    return joined[0] if len(joined) == 1 and isinstance(joined[0], str) else joined


def _hash(messages: Sequence[Message]) -> str:
    turns = [
        [
            message.role,
            *(part if isinstance(part, str) else [digest(part)] for part in message.parts),
        ]
        for message in messages
    ]
    return digest(canonical(turns))


def _flaw(error: MalformedReply, reply: Reply, steps: int) -> str:
    if reply.tool_calls and steps <= 0:
        return "it calls a tool, and no call is left"
    return f"{error}; it was cut off at the token limit" if reply.finish == "length" else str(error)


def _turn(prompt_hash: str, reply: Reply, flaw: str | None) -> Turn:
    return Turn(
        prompt_hash=prompt_hash,
        reply=reply.text,
        tool_calls=tuple(f"{call.name} {json.dumps(call.arguments)}" for call in reply.tool_calls),
        flaw=flaw,
        retries=len(reply.faults),
        **reply.model_dump(
            include={"thinking", "model", "cost_usd", "input_tokens", "output_tokens", "latency_s"}
        ),
    )


def _results(listing: Listing, calls: Sequence[ToolCall], steps: int) -> list[Message]:
    """A result for each tool call. Servers require one even for a call past the limit."""
    results = []
    for number, call in enumerate(calls, 1):
        lines = [_run(listing, call.name, call.arguments or {})] if number <= steps else []
        lines += [prompts.NO_MORE_STEPS] if number >= steps else []
        results.append(Message("tool", "\n".join(lines), call=call))
    return results


def _run(listing: Listing, tool: str, arguments: Mapping[str, Any]) -> str:
    match tool, arguments:
        case "search", {"text": str(text)} if text:
            return prompts.fenced(listing.search(text[:_MAX_SEARCH_CHARS]))
        case "read_lines", {"first": int(first), "last": int(last)}:
            return prompts.fenced(listing.read(first, last))
    return "The tools are search(text) and read_lines(first, last), with whole numbers."

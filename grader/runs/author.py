"""A model writes one trial's submission: in one shot, or in a bounded loop on what failed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from worldseal.grader.engine.trial import TrialResult
from worldseal.grader.kinds import kind_of
from worldseal.grader.lanes import Lane, LaneFault, Message, Reply, Stopped, Tool, TransportFault
from worldseal.grader.runs import artifact
from worldseal.grader.runs.config import Retry
from worldseal.grader.runs.plan import Planned
from worldseal.grader.verdict import Verdict

Purpose = Literal["write", "continue", "rewrite", "patch"]

_MAX_TOLD_CHECKS = 20
_MAX_TOLD_CHARACTERS = 500  # of what a check expected, and of what it found

_DID_NOT_LOAD = "Your file did not load:\n\n{errors}\n\n"
_FAILED_CHECKS = "Your file loaded, but it did not pass these checks:\n\n{errors}\n\n"
_REQUESTS = {
    "rewrite": "Reply with the whole corrected file and nothing else.",
    "patch": "Correct it with the tools, in at most {edits} calls, and then say so.",
}
WORDING = {
    "continue": (
        "Your reply was cut off. Continue from its very last character, "
        "without repeating anything and without a new code fence."
    ),
    **{mode: _DID_NOT_LOAD + request for mode, request in _REQUESTS.items()},
}


def wording_of(retry: Retry) -> dict[str, str]:
    """All that a lane with this policy may be told, beside its prompts and what failed."""
    return WORDING | ({"checks": _FAILED_CHECKS} if retry.feedback == "checks" else {})


@dataclass
class Turn:
    """One reply, and what was `said` to get it. The last of a round has the round's `artifact`."""

    round: int
    purpose: Purpose
    said: list[str]
    reply: Reply
    artifact: str | None = None
    load_errors: str | None = None
    failed_checks: str | None = None  # only under a policy that tells them


@dataclass
class Work:
    """The turns so far, and the final artifact's result. With none, it was `lost` or stopped."""

    turns: list[Turn] = field(default_factory=list)
    result: TrialResult | None = None
    lost: LaneFault | None = None

    @property
    def faults(self) -> list[TransportFault]:
        """Every transport fault on the way."""
        retried = [fault for turn in self.turns for fault in turn.reply.faults]
        return [*retried, *(self.lost.faults if self.lost else ())]

    @property
    def retries(self) -> int:
        """How many requests were sent again."""
        return len(self.faults) - bool(self.lost)


def write(lane: Lane, trial: Planned, retry: Retry, grade: Callable[[bytes], TrialResult]) -> Work:
    """Ask, and go on asking while the policy allows and there is something to tell."""
    conversation = _Conversation(lane, trial, retry)
    work = conversation.work
    try:
        text = conversation.whole_file(conversation.ask("write"))
        while True:
            result = grade(text.encode())
            turn = work.turns[-1]
            turn.artifact, turn.load_errors = text, result.verdict.load_errors
            if retry.feedback == "checks" and turn.load_errors is None:
                turn.failed_checks = _failed_checks(result.verdict)
            if turn.load_errors is None and turn.failed_checks is None:
                break
            if conversation.round == retry.rounds or conversation.was_refused:
                break
            if (mended := conversation.repair(text, turn)) is None:
                break
            text = mended
        work.result = result
    except LaneFault as fault:
        work.lost = fault
    except Stopped:
        pass
    return work


def _failed_checks(verdict: Verdict) -> str | None:
    """Each check that a rejected file did not pass, with the measured failures first."""
    if verdict.status != "rejected":
        return None
    failed = [check for check in verdict.checks if not check.passed]
    failed.sort(key=lambda check: (check.passed is None, not check.required))
    most = _MAX_TOLD_CHARACTERS
    lines = [
        f"- {check.id}\n  expected: {check.expected:.{most}}\n  found: {check.actual:.{most}}"
        for check in failed
    ]
    if len(lines) > _MAX_TOLD_CHECKS:
        lines[_MAX_TOLD_CHECKS:] = [f"- and {len(lines) - _MAX_TOLD_CHECKS} more"]
    return "\n".join(lines)


def try_lane(lane: Lane, trial: Planned, retry: Retry) -> Reply:
    """The first reply of a trial, which the trial then finds in the journal."""
    return _Conversation(lane, trial, retry).ask("write")


class _Conversation:
    def __init__(self, lane: Lane, trial: Planned, retry: Retry) -> None:
        self.work = Work()
        self.round = 0
        self.was_refused = False
        self._lane, self._trial, self._retry = lane, trial, retry
        self._messages = [
            Message("system" if message["role"] == "system" else "user", message["content"])
            for message in trial.instance.messages
        ]
        self._said: list[str] = []

    def say(self, message: Message) -> None:
        self._messages.append(message)
        self._said.append(str(message.content))

    def ask(self, purpose: Purpose, tools: Sequence[Tool] = ()) -> Reply:
        reply = self._lane.ask(self._messages, tag=self._trial.tag, tools=tools)
        self.work.turns.append(Turn(self.round, purpose, self._said, reply))
        self._said, self.was_refused = [], reply.refusal is not None
        # Vendors refuse a conversation with an empty turn, or with a call that gets no answer.
        sound = bool(tools) if reply.tool_calls else bool(reply.text.strip())
        plain = Message("assistant", reply.text.strip() or "(nothing)")
        self._messages.append(reply.message if sound else plain)
        return reply

    def follow_up(self, purpose: Purpose, tools: Sequence[Tool] = ()) -> Reply | None:
        """None if the model has filled its own context or is filtered, which ends its chances."""
        reply = self.ask(purpose, tools)
        if self.was_refused:
            self.work.turns.pop()
            return None
        return reply

    def whole_file(self, reply: Reply) -> str:
        text = reply.text
        for _ in range(self._retry.continuations):
            if reply.finish != "length":
                break
            self.say(Message("user", WORDING["continue"]))
            if (more := self.follow_up("continue")) is None:
                break
            reply, text = more, artifact.join(text, more.text)
        return kind_of(self._trial.pack).extract(text)

    def repair(self, text: str, failed: Turn) -> str | None:
        retry = self._retry
        self.round += 1
        wording = (_FAILED_CHECKS if failed.failed_checks else _DID_NOT_LOAD) + _REQUESTS[
            retry.mode
        ]
        errors = failed.failed_checks or failed.load_errors
        self.say(Message("user", wording.format(errors=errors, edits=retry.edits)))
        if retry.mode == "patch":
            return self._patch(text)
        reply = self.follow_up("rewrite")
        return self.whole_file(reply) if reply else None

    def _patch(self, text: str) -> str | None:
        left = self._retry.edits
        while left > 0 and (reply := self.follow_up("patch", artifact.EDIT_TOOLS)):
            if not reply.tool_calls:
                break
            for call in reply.tool_calls:
                told = "Not done: no calls are left."
                if left > 0:
                    text, told = artifact.edit(text, call)
                self.say(Message("tool", told, call=call))
                left -= 1
        return text if self.work.turns[-1].round == self.round else None

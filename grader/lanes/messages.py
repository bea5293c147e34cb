"""The messages sent to a model, its replies, and the faults that a request can meet."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

FaultKind = Literal[
    "timeout",
    "connection",
    "rate-limit",
    "server",
    "bad-response",
    "key",
    "unknown-model",
    "quota",
    "refused-request",
    "context-window",
    "content-filter",
    "spending-limit",
]
RETRYABLE: tuple[FaultKind, ...] = ("timeout", "connection", "rate-limit", "server", "bad-response")
# The model would not take the prompt. A run grades that as an empty reply.
REFUSALS: tuple[FaultKind, ...] = ("context-window", "content-filter")


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class TransportFault(_Record):
    """One request that brought no reply. `status` is HTTP's. An unknown cost is None."""

    kind: FaultKind
    detail: str
    status: int | None = None
    retry_after_s: float | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0

    def __str__(self) -> str:
        status = f" (HTTP {self.status})" if self.status else ""
        return f"{self.kind}{status}: {self.detail}"


class LaneFault(Exception):
    """A request got no reply, through no fault of the model. The last of `faults` was final."""

    def __init__(self, faults: Sequence[TransportFault]) -> None:
        super().__init__(str(faults[-1]))
        self.faults = tuple(faults)
        self.kind = faults[-1].kind


class Stopped(Exception):
    """The model clients were stopped before this reply came."""


@dataclass(frozen=True)
class Tool:
    """A function that the model may call. `parameters` is a JSON Schema."""

    name: str
    description: str
    parameters: Mapping[str, Any]


class ToolCall(_Record):
    """`arguments` is None if the model wrote something other than a JSON object."""

    id: str
    name: str
    arguments: dict[str, Any] | None


@dataclass(frozen=True)
class Message:
    """One turn. Bytes are PNG or JPEG pictures. A `tool` turn answers its `call`."""

    role: Literal["system", "user", "assistant", "tool"]
    content: str | Sequence[str | bytes]
    call: ToolCall | None = None
    raw: str | None = None

    @property
    def parts(self) -> Sequence[str | bytes]:
        """Its texts and pictures."""
        return (self.content,) if isinstance(self.content, str) else self.content


class Reply(_Record):
    """A model's answer, however poor. Tokens and cost are None where they are unknown.

    `faults` were retried on the way to it. `raw` is the whole response, as JSON. `sent` is the
    request's body without the conversation, and `not_sent` names the lane's settings that the
    client left out. A `refusal` is the server's message where it would not take the prompt.
    """

    text: str
    thinking: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    finish: str = "stop"
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    price: dict[str, Any] | None = None
    latency_s: float = 0
    faults: tuple[TransportFault, ...] = ()
    raw: str | None = None
    sent: dict[str, Any] | None = None
    not_sent: tuple[str, ...] = ()
    refusal: str | None = None

    @property
    def message(self) -> Message:
        """The reply as a turn of the conversation."""
        return Message("assistant", self.text, raw=self.raw)

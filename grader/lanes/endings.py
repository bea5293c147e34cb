"""How a request ended: with the model's reply, its refusal, or a failure of the vendor."""

import re

from pydantic_ai import exceptions as errors
from pydantic_ai.messages import ModelResponse

from worldseal.grader.lanes.messages import FaultKind
from worldseal.grader.lanes.traffic import Exchange

# The first that fits. Anything else is a response that could not be read.
_KINDS: tuple[tuple[type[Exception], FaultKind], ...] = (
    (errors.ModelTimeoutError, "timeout"),
    (errors.ModelRequestTimeout, "timeout"),
    (errors.ModelConnectionError, "connection"),
    (errors.ModelQuotaExceededError, "quota"),
    (errors.ModelRateLimitError, "rate-limit"),
    (errors.ModelUnavailableError, "server"),
    (errors.ModelServerError, "server"),
    (errors.ModelAuthenticationError, "key"),
    (errors.ModelNotFoundError, "unknown-model"),
    (errors.ModelContextWindowExceededError, "context-window"),
    (errors.ContentFilterError, "content-filter"),
    (errors.ModelRequestRejectedError, "refused-request"),
    (errors.UserError, "refused-request"),
)
# Codes and messages that pydantic-ai takes for any refused request.
_FILTERED = re.compile(
    r"content[_ ](filter|(management )?policy|exists risk)|(cyber|bio)_policy|invalid_prompt"
    r"|data_?inspection_?failed|violat\w+ our usage polic|input was flagged"
    r"|was considered high risk",
    re.I,
)
_TOO_LONG = re.compile(
    r"exceed\w*[_ ](the )?(available |model's )?context[_ ](size|window|length|limit)"
    r"|context (length|window) exceeded|(prompt|input) is too long|than the maximum model length"
    r"|maximum (context|prompt) length is|input token count.{0,20} exceeds the maximum"
    r"|range of input length should be",
    re.I,
)
_VENDOR_FAILED = re.compile(
    r"error|abort|cancel|fail|time.?out|insufficient|overload|rate.?limit|^other$"
)
# Finish reasons that pydantic-ai does not know, or takes for the vendor's error.
_MODELS_OWN = {
    "max_tokens": "length",
    "model_length": "length",
    "model_context_window_exceeded": "length",
    "sensitive": "content_filter",
    "language": "content_filter",
    "malformed_function_call": "tool_call",
    "unexpected_tool_call": "tool_call",
    "too_many_tool_calls": "tool_call",
}


class BrokenOff(Exception):
    """The vendor ended a reply that the model had not finished."""

    def __init__(self, kind: FaultKind, detail: str) -> None:
        super().__init__(detail)
        self.kind = kind


def finish_of(response: ModelResponse, exchange: Exchange) -> str:
    """Why the model stopped. Raises BrokenOff if it was the vendor that stopped."""
    if exchange.error:
        raise BrokenOff("server", "it broke off its reply with an error")
    details = response.provider_details or {}
    stated = str(exchange.finish or details.get("finish_reason") or "").lower()
    if stated in _MODELS_OWN:
        return _MODELS_OWN[stated]
    if _VENDOR_FAILED.search(stated) or response.finish_reason == "error":
        raise BrokenOff("server", f"it broke off its reply, with the reason {stated or 'error'}")
    finish = response.finish_reason or "stop"
    # pydantic-ai also says "stop" of a stream that just ends.
    ended = stated or exchange.done or exchange.whole or exchange.request is None
    if finish == "stop" and (response.state != "complete" or not ended):
        raise BrokenOff("connection", "the stream ended before the reply did")
    return finish


def kind_of(error: Exception, exchange: Exchange) -> FaultKind:
    """The kind of fault that a client's error stands for."""
    status, body = getattr(error, "status_code", None), getattr(error, "body", None)
    if exchange.error:
        body, code = exchange.error, exchange.error.get("code")
        status = code if isinstance(code, int) else status
    if status in (None, 400, 403, 413, 422) and body:
        if _FILTERED.search(str(body)):
            return "content-filter"
        if _TOO_LONG.search(str(body)):
            return "context-window"
    if isinstance(error, BrokenOff):
        return error.kind
    unnamed: FaultKind = "refused-request" if status and 400 <= status < 500 else "bad-response"
    return next((kind for fits, kind in _KINDS if isinstance(error, fits)), unnamed)


def blames_max_tokens(message: str, max_tokens: object, prompt_tokens: int) -> bool:
    """Whether a context overflow names the lane's `max_tokens`, and a size that the prompt fits."""
    size = re.search(r"(?:context (?:length|size|window) (?:is|of)|>) (\d{1,12})\b", message)
    if size is None or max_tokens is None:
        return False
    return str(max_tokens) in re.findall(r"\d+", message) and prompt_tokens < int(size[1])


def refuses_streaming(error: Exception) -> bool:
    """Whether the server refused the request for being streamed."""
    refused = getattr(error, "status_code", None) in (400, 422, 501)
    return refused and bool(re.search(r"\bstream", str(getattr(error, "body", "")), re.I))

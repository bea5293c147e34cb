"""One request to a vendor through pydantic-ai, with its own retries off and its errors named."""

import inspect
import json
import re
from collections.abc import Sequence
from typing import Any, cast

from pydantic import TypeAdapter
from pydantic_ai import exceptions as errors
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from worldseal.grader.errors import UsageError
from worldseal.grader.lanes import prices
from worldseal.grader.lanes.keys import Keys
from worldseal.grader.lanes.messages import (
    FaultKind,
    Message,
    Reply,
    Tool,
    ToolCall,
    TransportFault,
)
from worldseal.grader.lanes.route import Route
from worldseal.snapshots import canonical

_RESPONSE = TypeAdapter(wire.ModelResponse)
_MAX_DETAIL = 300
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
    (errors.ModelRequestRejectedError, "refused-request"),
    (errors.UserError, "refused-request"),
)


class Vendor:
    """The client for one route. Raises UsageError if it cannot be made."""

    def __init__(self, route: Route, keys: Keys) -> None:
        self._route = route
        self._keys = keys
        self._compatible = route.provider in ("openai", "openai-chat") and bool(route.base_url)
        self._key_hint = ""
        try:
            self._model = self._connect()
        except ModuleNotFoundError:
            raise
        except (ImportError, ValueError, errors.UserError) as error:
            raise UsageError(keys.scrub(f"{route.name}: {error}")) from None
        probe = wire.ModelResponse(
            parts=[],
            usage=RequestUsage(input_tokens=1, output_tokens=1),
            model_name=route.model_name,
            provider_name=self._model.system,
        )
        if route.max_cost_usd is not None and prices.estimate(route, probe)[0] is None:
            raise UsageError(
                f"{route.name}: no list price is known, so max_cost_usd cannot be kept; "
                "give the lane a price, or limit max_total_tokens"
            )

    def _connect(self) -> Model:
        route = self._route
        kind = infer_provider_class(route.provider)
        takes = inspect.signature(kind).parameters
        key = self._key(kind.credential_env_vars)
        given = {"api_key": key, "base_url": route.base_url}
        if route.base_url and "base_url" not in takes:
            raise ValueError(f"{route.provider} takes no base_url; use the provider openai")
        provider = kind(**{name: v for name, v in given.items() if v and name in takes})
        if not self._compatible:
            return infer_model(route.model, lambda _: provider)
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile

        # Most such servers know only `max_tokens`; OpenAI's reasoning models refuse it.
        newer = bool(re.match(r"o\d|gpt-[5-9]", route.upstream_model))
        profile = OpenAIModelProfile(openai_chat_supports_max_completion_tokens=newer)
        return OpenAIChatModel(route.model_name, provider=provider, profile=profile)

    def _key(self, usual: Sequence[str]) -> str | None:
        route = self._route
        variables = [route.key_env] if route.key_env else usual if route.may_have_usual_key else ()
        key = next(filter(None, map(self._keys.get, variables)), None)
        self._key_hint = f"check {' or '.join(variables)}" if key else "name its key in key_env"
        if key or (not variables and not route.base_url):
            return key
        if route.base_url and not route.key_env:
            return "no-key"  # or the client would take the vendor's from the environment
        raise ValueError(f"set {' or '.join(variables)} in the environment or in .env")

    async def close(self) -> None:
        """Close its connections."""
        async with self._model:
            pass

    async def request(
        self, messages: Sequence[Message], tools: Sequence[Tool]
    ) -> Reply | TransportFault:
        """Send one request, without retrying."""
        route = self._route
        settings: dict[str, Any] = {
            **route.settings,
            "max_retries": 0,
            "timeout": route.timeout_s,
            "request_timeout": route.timeout_s,
        }
        if route.effort and self._compatible:  # `thinking` is dropped for an unknown model
            settings["openai_reasoning_effort"] = route.effort
        elif route.effort:
            settings["thinking"] = route.effort != "none" and route.effort
        offered = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=dict(tool.parameters),
            )
            for tool in tools
        ]
        history = _history(messages)
        try:
            response = await model_request(
                self._model,
                history,
                model_settings=cast(ModelSettings, settings),
                model_request_parameters=ModelRequestParameters(function_tools=offered),
                instrument=False,
            )
            if response.finish_reason == "error":
                return TransportFault(kind="server", detail="it broke off its reply with an error")
            return self._reply(response)
        except Exception as error:  # each vendor's client has errors of its own
            return self._fault(error)

    def _reply(self, response: wire.ModelResponse) -> Reply:
        dumped = _RESPONSE.dump_python(response, exclude_none=True)
        raw = self._keys.scrub(json.dumps(dumped, default=str, ensure_ascii=False), graded=True)
        response = _RESPONSE.validate_json(raw)
        usage = response.usage
        counted = 0 < usage.input_tokens <= usage.total_tokens < 10**12
        cost_usd, price = prices.estimate(self._route, response) if counted else (None, None)
        texts = [part.content for part in response.parts if isinstance(part, wire.TextPart)]
        return Reply(
            text="".join(texts),
            thinking=response.thinking or "",
            tool_calls=tuple(map(_call, response.tool_calls)),
            finish=response.finish_reason or "stop",
            model=response.model_name,
            input_tokens=usage.input_tokens if counted else None,
            output_tokens=usage.output_tokens if counted else None,
            cost_usd=cost_usd,
            price=price,
            raw=raw,
        )

    def _fault(self, error: Exception) -> TransportFault:
        status = getattr(error, "status_code", None)
        unnamed: FaultKind = "refused-request" if status and 400 <= status < 500 else "bad-response"
        kind = next((kind for fits, kind in _KINDS if isinstance(error, fits)), unnamed)
        body = getattr(error, "body", None)
        body = body.get("error", body) if isinstance(body, dict) else body
        message = body.get("message") if isinstance(body, dict) else None
        detail = " ".join(self._keys.scrub(str(message or error)).split())[:_MAX_DETAIL]
        return TransportFault(
            kind=kind,
            detail=f"{detail} ({self._key_hint})" if kind == "key" else detail,
            status=status,
            retry_after_s=getattr(error, "retry_after", None),
        )


def _call(part: wire.ToolCallPart) -> ToolCall:
    try:
        arguments = json.loads(part.args) if isinstance(part.args, str) else part.args or {}
        canonical(arguments)
    except (ValueError, RecursionError):
        arguments = None
    arguments = arguments if isinstance(arguments, dict) else None
    return ToolCall(id=part.tool_call_id, name=part.tool_name, arguments=arguments)


def _history(messages: Sequence[Message]) -> list[wire.ModelMessage]:
    history: list[wire.ModelMessage] = []
    for message in messages:
        text = "".join(part for part in message.parts if isinstance(part, str))
        if message.role == "assistant":
            plain = wire.ModelResponse(parts=[wire.TextPart(text)])
            history.append(_RESPONSE.validate_json(message.raw) if message.raw else plain)
            continue
        part: wire.ModelRequestPart
        if message.call:
            part = wire.ToolReturnPart(message.call.name, text, tool_call_id=message.call.id)
        elif message.role == "system":
            part = wire.SystemPromptPart(text)
        elif isinstance(message.content, str):
            part = wire.UserPromptPart(text)
        else:
            part = wire.UserPromptPart([_content(piece) for piece in message.parts])
        if history and isinstance(history[-1], wire.ModelRequest):
            history[-1].parts = [*history[-1].parts, part]
        else:
            history.append(wire.ModelRequest(parts=[part]))
    return history


def _content(part: str | bytes) -> str | wire.BinaryContent:
    if isinstance(part, str):
        return part
    is_jpeg = part.startswith(b"\xff\xd8")
    return wire.BinaryContent(part, media_type="image/jpeg" if is_jpeg else "image/png")

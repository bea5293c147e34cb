"""One request to a vendor through pydantic-ai, with its own retries off and its errors named."""

import asyncio
import inspect
import json
import re
import warnings
from collections.abc import Callable, Sequence
from datetime import timedelta
from typing import Any, cast

from pydantic import TypeAdapter
from pydantic_ai import exceptions as errors
from pydantic_ai import messages as wire
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters, infer_model
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from worldseal.grader.errors import UsageError
from worldseal.grader.lanes import endings, prices
from worldseal.grader.lanes.keys import Keys
from worldseal.grader.lanes.messages import Message, Reply, Tool, ToolCall, TransportFault
from worldseal.grader.lanes.route import Route
from worldseal.grader.lanes.traffic import CURRENT, Exchange, WatchingClient
from worldseal.snapshots import canonical

_RESPONSE = TypeAdapter(wire.ModelResponse)
_MAX_DETAIL = 300
_MAX_REQUEST_S = 4 * 3600


class Vendor:
    """The client for one route. Raises UsageError if it cannot be made."""

    def __init__(self, route: Route, keys: Keys, say: Callable[[str], None]) -> None:
        self._route = route
        self._keys = keys
        self._compatible = route.provider in ("openai", "openai-chat") and bool(route.base_url)
        self._say = say
        self._key_hint = ""
        self._client: WatchingClient | None = None
        self._streams = route.stream
        self._not_sent: tuple[str, ...] | None = None
        self._checking_settings = asyncio.Lock()
        # It warns of only some of the settings that it drops. We warn of all.
        warnings.filterwarnings("ignore", category=errors.UnsupportedSettingWarning)
        warnings.filterwarnings("ignore", message="Sampling parameters", module="pydantic_ai")
        try:
            self._model = self._connect()
        except ModuleNotFoundError:
            raise
        except (ImportError, ValueError, errors.UserError) as error:
            raise UsageError(keys.scrub(f"{route.name}: {error}")) from None
        probe = self._no_response()
        probe.usage = RequestUsage(input_tokens=1, output_tokens=1)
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
        # Some vendors' clients are not built on httpx2, and what they send cannot be watched.
        if "http_client" in takes and "httpx.AsyncClient" not in str(takes["http_client"]):
            self._client = WatchingClient(route.timeout_s)
        given = {"api_key": key, "base_url": route.base_url, "http_client": self._client}
        if route.base_url and "base_url" not in takes:
            raise ValueError(f"{route.provider} takes no base_url; use the provider openai")
        provider = kind(**{name: v for name, v in given.items() if v and name in takes})
        if not self._compatible:
            return infer_model(route.model, lambda _: provider)
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.profiles.openai import OpenAIModelProfile

        # Most such servers know only `max_tokens`; OpenAI's reasoning models refuse it.
        newer = bool(re.match(r"o\d|gpt-[5-9]", route.upstream_model))
        profile = OpenAIModelProfile(
            openai_chat_supports_max_completion_tokens=newer,
            openai_chat_streaming_repeats_usage_totals=True,  # else they would be added up
        )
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
        if self._client:
            await self._client.aclose()

    async def request(
        self, messages: Sequence[Message], tools: Sequence[Tool]
    ) -> Reply | TransportFault:
        """Send one request, without retrying."""
        await self._check_settings()
        exchange, streams = Exchange(self._route.timeout_s), self._streams
        response, error = await self._send(messages, tools, self._stated(), exchange, streams)
        if error and streams and endings.refuses_streaming(error):
            if self._streams:
                self._say(f"{self._route.name}: cannot stream, so timeout_s is for a whole reply")
            self._streams = False
            return await self.request(messages, tools)
        if error and streams and exchange.whole:  # the server ignored `stream`; read what it sent
            exchange.read_again = True
            response, error = await self._send(messages, tools, self._stated(), exchange, False)
        usage = response.usage
        usage.output_tokens = max(usage.output_tokens, prices.output_tokens(exchange.usage))
        try:
            if error is None:
                return self._reply(response, exchange)
        except Exception as unusable:  # it was broken off, or holds what no reply can
            error = unusable
        return self._fault(error, messages, response, exchange)

    def _stated(self) -> dict[str, Any]:
        effort = {"effort": self._route.effort} if self._route.effort else {}
        return self._route.settings | effort

    async def _check_settings(self) -> None:
        """Find the settings without which the client builds the same request, and warn of them."""
        async with self._checking_settings:
            stated = self._stated()
            if self._not_sent is not None or self._client is None or not stated:
                return
            with_all, body = await self._dry_run(stated)
            dropped = []
            for name, value in stated.items():
                others = {key: stated[key] for key in stated if key != name}
                if with_all and body.get(name) != value:  # it may equal the client's default
                    without, _ = await self._dry_run(others)
                    dropped += [name] if without == with_all else []
            self._not_sent = tuple(dropped)
        if dropped:
            self._say(
                f"{self._route.name}: warning: not sent to {self._route.model}, whose client "
                f"drops them: {', '.join(dropped)}"
                + "; put what the server knows in settings.extra_body"
                * self._compatible
            )

    async def _dry_run(self, stated: dict[str, Any]) -> tuple[object, dict[str, Any]]:
        """All that the client would send, or None if it cannot; and the body's parameters."""
        exchange = Exchange(self._route.timeout_s, dry_run=True)
        await self._send([Message("user", "?")], (), stated, exchange, self._streams)
        request = exchange.request
        whole = request and (request.url, request.headers, json.loads(request.content))
        return whole, exchange.parameters or {}

    async def _send(
        self,
        messages: Sequence[Message],
        tools: Sequence[Tool],
        stated: dict[str, Any],
        exchange: Exchange,
        streams: bool,
    ) -> tuple[wire.ModelResponse, Exception | None]:
        """As much of the response as came, and the error that ended it, if one did."""
        timeout_s = self._route.timeout_s
        settings = {**stated, "max_retries": 0, "request_timeout": max(timeout_s, _MAX_REQUEST_S)}
        if self._client is None:
            settings |= {"timeout": timeout_s, "first_event_timeout": timeout_s}
        effort = settings.pop("effort", None)
        if effort and self._compatible:  # `thinking` is dropped for an unknown model
            settings["openai_reasoning_effort"] = effort
        elif effort:
            settings["thinking"] = effort != "none" and effort
        offered = [
            ToolDefinition(
                name=tool.name,
                description=tool.description,
                parameters_json_schema=dict(tool.parameters),
            )
            for tool in tools
        ]
        options: dict[str, Any] = {
            "model_settings": cast(ModelSettings, settings),
            "model_request_parameters": ModelRequestParameters(function_tools=offered),
            "instrument": False,
        }
        history, stream = _history(messages), None
        CURRENT.set(exchange)
        try:
            if not streams:
                return await model_request(self._model, history, **options), None
            async with model_request_stream(self._model, history, **options) as stream:
                async for _ in stream:
                    pass
            return stream.get(), None
        except Exception as error:  # each vendor's client has errors of its own
            return stream.get() if stream else self._no_response(), error

    def _no_response(self) -> wire.ModelResponse:
        name, vendor = self._route.model_name, self._model.system
        return wire.ModelResponse(parts=[], model_name=name, provider_name=vendor)

    def _reply(self, response: wire.ModelResponse, exchange: Exchange) -> Reply:
        finish = endings.finish_of(response, exchange)
        dumped = _RESPONSE.dump_python(response, exclude_none=True)
        raw = self._keys.scrub(json.dumps(dumped, default=_plain, ensure_ascii=False), graded=True)
        response = _RESPONSE.validate_json(raw)
        usage = response.usage
        counted = _is_counted(usage)
        cost_usd, price = prices.cost(self._route, response, exchange.usage, counted=counted)
        texts = [part.content for part in response.parts if isinstance(part, wire.TextPart)]
        return Reply(
            text="".join(texts),
            thinking=response.thinking or "",
            tool_calls=tuple(map(_call, response.tool_calls)),
            finish=finish,
            model=response.model_name,
            input_tokens=usage.input_tokens if counted else None,
            output_tokens=usage.output_tokens if counted else None,
            cost_usd=cost_usd,
            price=price,
            raw=raw,
            sent=json.loads(self._keys.scrub(json.dumps(exchange.parameters), graded=True)),
            not_sent=self._not_sent or (),
        )

    def _fault(
        self,
        error: Exception,
        messages: Sequence[Message],
        partial: wire.ModelResponse,
        exchange: Exchange,
    ) -> TransportFault:
        kind = endings.kind_of(error, exchange)
        body = exchange.error or getattr(error, "body", None)
        body = body.get("error", body) if isinstance(body, dict) else body
        message = body.get("message") if isinstance(body, dict) else None
        detail = " ".join(self._keys.scrub(str(message or error)).split())[:_MAX_DETAIL]
        texts = (part for turn in messages for part in turn.parts if isinstance(part, str))
        prompt_tokens = sum(map(len, texts)) // prices.CHARS_PER_TOKEN + 1
        is_first = all(turn.role != "assistant" for turn in messages)
        max_tokens = self._route.settings.get("max_tokens")
        if kind == "key":
            detail += f" ({self._key_hint})"
        overflows = kind == "context-window" and is_first
        if overflows and endings.blames_max_tokens(detail, max_tokens, prompt_tokens):
            kind, detail = "refused-request", f"{detail} (lower settings.max_tokens)"
        status, spent = getattr(error, "status_code", None), {}
        # A model may have been at work while we waited, though nothing came.
        waited = kind == "timeout" and not status and getattr(error, "phase", None) != "connect"
        if partial.parts or _is_counted(partial.usage) or waited:
            spent = self._spent(partial, prompt_tokens, exchange)
        retry_after_s = getattr(error, "retry_after", None)
        return TransportFault(
            kind=kind, detail=detail, status=status, retry_after_s=retry_after_s, **spent
        )

    def _spent(
        self, partial: wire.ModelResponse, prompt_tokens: int, exchange: Exchange
    ) -> dict[str, Any]:
        """What a failed request used. Where the server did not say, it is guessed from the text."""
        calls = "".join(call.args_as_json_str() for call in partial.tool_calls)
        written = len(f"{partial.text or ''}{partial.thinking or ''}{calls}")
        guess = written // prices.CHARS_PER_TOKEN
        if not _is_counted(partial.usage):
            partial.usage = RequestUsage(input_tokens=prompt_tokens, output_tokens=guess)
        elif not exchange.finish:  # Anthropic states the input first, and the output only last
            partial.usage.output_tokens = max(partial.usage.output_tokens, guess)
        return {
            "input_tokens": partial.usage.input_tokens,
            "output_tokens": partial.usage.output_tokens,
            "cost_usd": prices.cost(self._route, partial, exchange.usage, counted=True)[0],
        }


def _plain(value: object) -> object:
    return value.total_seconds() if isinstance(value, timedelta) else str(value)


def _is_counted(usage: RequestUsage) -> bool:
    return 0 < usage.input_tokens <= usage.total_tokens < 10**12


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

"""What a request used and cost: as the server reports, else by the lane's or the list price."""

from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from pydantic_ai.messages import ModelResponse

from worldseal.grader.lanes.route import Route

CHARS_PER_TOKEN = 3  # a guess on the high side for prose, and about right for code


def output_tokens(usage: Mapping[str, Any]) -> int:
    """All output in a chat completion's `usage`, whose `completion_tokens` may omit reasoning."""
    prompt, completion = _number(usage, "prompt_tokens"), _number(usage, "completion_tokens")
    reasoning = _number(usage.get("completion_tokens_details"), "reasoning_tokens")
    reasoning = reasoning or _number(usage, "reasoning_tokens")
    if not prompt:
        return 0
    beyond = reasoning if reasoning > completion else 0
    return int(max(completion + beyond, _number(usage, "total_tokens") - prompt))


def cost(
    route: Route, response: ModelResponse, usage: Mapping[str, Any], *, counted: bool
) -> tuple[float | None, dict[str, Any] | None]:
    """The cost in US dollars and its source. `usage` is the server's; `counted` has tokens."""
    reported = _number(usage, "cost")
    if usage.get("is_byok"):  # OpenRouter then reports only its own fee as the cost
        reported += _number(usage.get("cost_details"), "upstream_inference_cost")
    # A proxy also reports 0 for a model whose price it does not know.
    if reported or (usage.get("cost") == 0 and not route.price):
        return reported, {"source": "the server"}
    return estimate(route, response) if counted else (None, None)


def _number(table: object, name: str) -> float:
    value = table.get(name) if isinstance(table, Mapping) else None
    return value if isinstance(value, int | float) and 0 < value < 10**12 else 0


def estimate(route: Route, response: ModelResponse) -> tuple[float | None, dict[str, Any] | None]:
    """The cost in US dollars of a response that reports its usage, and the price behind it."""
    usage = response.usage
    if price := route.price:
        cached = 0 if price.cached_input is None else usage.cache_read_tokens
        millionths = (
            (usage.input_tokens - cached) * price.input
            + cached * (price.cached_input or 0)
            + usage.output_tokens * price.output
        )
        return millionths / 1e6, {"source": "the lane", **price.model_dump(exclude_none=True)}
    if route.base_url:  # whatever a server calls its model, it is not the vendor who charges
        return None, None
    try:
        listed = response.cost()
    except (LookupError, ValueError):
        return None, None
    rates = {name: str(rate) for name, rate in vars(listed.model_price).items() if rate is not None}
    source = f"genai-prices {version('genai-prices')}: {listed.provider.id}, {listed.model.id}"
    return float(listed.total_price), {"source": source, **rates}

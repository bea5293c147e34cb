"""What a reply cost: by the lane's own price, else by its vendor's list price, else unknown."""

from importlib.metadata import version
from typing import Any

from pydantic_ai.messages import ModelResponse

from worldseal.grader.lanes.route import Route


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

"""Maps a model's name to a canonical key and to its family."""

import re

_FAMILIES = {
    "anthropic": "anthropic|claude|opus|sonnet|haiku|fable",
    "openai": r"openai|chatgpt|gpt|codex|o[134](?!\d)",
    "google": "google|gemini|gemma",
    "xai": "xai|grok",
    "meta": "meta|llama|codellama",
    "mistral": "mistral|mixtral|codestral|devstral|magistral|pixtral",
    "alibaba": "alibaba|qwen|qwq",
    "deepseek": "deepseek",
    "moonshot": "moonshot|kimi",
    "zhipu": "zhipu|glm",
    "microsoft": "phi",
    "huggingface": "smollm|smolvlm",
}
_DECORATION = re.compile(r"^claude-|-(?:latest|preview|\d{4}-?\d\d-?\d\d)(?=-|$)")


def bare(model: str) -> str:
    """The name without provider and vendor: `openrouter:qwen/qwen3:8b` gives `qwen3:8b`."""
    return re.sub(r"^[a-z-]+:(?=\D)", "", model).rpartition("/")[2]


def model_key(model: str) -> str:
    """A key that is equal for all spellings of a model, whatever the route or release date."""
    return _DECORATION.sub("", re.sub(r"[\W_]+", "-", bare(model).lower()).strip("-")) or model


def known_family(name: str) -> str | None:
    """The well-known maker that a word in this name points to, if any."""
    for family, words in _FAMILIES.items():
        if re.search(rf"(?<![a-z0-9])(?:{words})(?![a-z])", name.lower()):
            return family
    return None


def family_of(model: str, stated: str | None = None) -> str:
    """The stated family, else a known one, else the word that the model's name begins with."""
    if stated:
        return known_family(stated) or stated.lower()
    word = re.search(r"[^\W\d_]+", name := bare(model).lower())
    return known_family(name) or (word[0] if word else name)

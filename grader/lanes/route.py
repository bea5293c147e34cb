"""How to reach a model, as a run file or a panel file describes it."""

import ipaddress
import os
import re
import unicodedata
from collections.abc import Collection
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from worldseal.snapshots import canonical

# Settings are sealed, so headers and whatever else could hold a key are not among them.
_SETTINGS = (
    "extra_body",
    "frequency_penalty",
    "max_tokens",
    "presence_penalty",
    "seed",
    "service_tier",
    "stop_sequences",
    "temperature",
    "top_k",
    "top_p",
)
_VENDOR_SETTING = re.compile(r"(openai|anthropic|google|openrouter|groq|mistral|xai|bedrock)_\w+")
_SECRET = re.compile(r"api.?key|secret|password|authorization|header|access.?token", re.I)
_REQUEST = re.compile(r"^(models?|messages|input|system|stream)$|tools$|web_search|plugins$")
_SERVER_VARIABLES = {"openai": "OPENAI_BASE_URL", "anthropic": "ANTHROPIC_BASE_URL"}
_FAMILIES = {"o": "gpt", "chatgpt": "gpt", "gemma": "gemini", "meta": "llama"}


def _name(name: str) -> str:
    # Cut first: to normalise a long run of accents takes quadratic time.
    name = unicodedata.normalize("NFC", " ".join(name.split())[:1000])
    if not 0 < len(name) <= 100 or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
        raise ValueError("a name is 1 to 100 characters, none of them a control character")
    return name


Name = Annotated[str, AfterValidator(_name)]


def upstream_of(model: str) -> str:
    """A model's name without the prefixes, suffixes and spellings that routers give it."""
    name = model.rstrip("/").rpartition("/")[2].lower()
    name = re.sub(r":(free|nitro|floor|latest)$|-latest$", "", name)
    return re.sub(r"(?<=claude)(.*\d)\.(\d)", r"\1-\2", name)


def _server_in_environment(provider: str) -> str | None:
    variable = _SERVER_VARIABLES.get(provider.strip().lower().partition("-")[0], "")
    return os.environ.get(variable, "").strip().rstrip("/") or None


class ConfigModel(BaseModel):
    """Part of a file that a user wrote. An error never repeats a value: it might be a key."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, hide_input_in_errors=True
    )


class Price(ConfigModel):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, le=1e9)
    output: float = Field(ge=0, le=1e9)
    cached_input: float | None = Field(default=None, ge=0, le=1e9)


class Route(ConfigModel):
    """`model` is `provider:model`. With `base_url`, `openai` is any chat-completions server."""

    name: Name
    model: str = Field(max_length=1000)
    base_url: str | None = None
    key_env: str | None = None
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    settings: dict[str, JsonValue] = Field(default_factory=dict)
    upstream: Name | None = None
    family: Name | None = None
    price: Price | None = None
    concurrency: int = Field(default=4, ge=1, le=64)
    requests_per_minute: float | None = Field(default=None, gt=0)
    max_cost_usd: float | None = Field(default=None, ge=0)
    max_total_tokens: int | None = Field(default=None, ge=0, le=10**15)
    stream: bool = True
    timeout_s: float = Field(default=600, gt=0, le=86400)
    retries: int = Field(default=4, ge=0, le=20)
    backoff_s: float = Field(default=1, ge=0, le=600)

    @model_validator(mode="before")
    @classmethod
    def _take_server_from_environment(cls, stated: Any) -> Any:
        """Record the server that the environment names, which the client would use silently."""
        if isinstance(stated, dict) and "base_url" not in stated:
            server = _server_in_environment(str(stated.get("model")).partition(":")[0])
            return {**stated, "base_url": server}
        return stated

    @field_validator("model")
    @classmethod
    def _check_model(cls, model: str) -> str:
        provider, _, name = (part.strip() for part in model.partition(":"))
        if not (provider and name and model.isprintable()):
            raise ValueError("write it as provider:model, such as anthropic:claude-sonnet-5-5")
        return f"{provider.lower()}:{name}"

    @field_validator("base_url")
    @classmethod
    def _check_url(cls, url: str | None) -> str | None:
        if url is None:
            return None
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write it in full, such as http://127.0.0.1:8000/v1")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("it is sealed, so it may hold no password or query; use key_env")
        return parts.geturl().rstrip("/")

    @field_validator("key_env")
    @classmethod
    def _check_variable(cls, variable: str | None) -> str | None:
        if variable is not None and not re.fullmatch(r"[A-Z_][A-Z0-9_]{0,63}", variable):
            raise ValueError("give the variable's name, in capitals, and not the key itself")
        return variable

    @field_validator("settings")
    @classmethod
    def _check_settings(cls, settings: dict[str, JsonValue]) -> dict[str, JsonValue]:
        canonical(settings)
        for name, value in settings.items():
            names = (name, *(value if isinstance(value, dict) else ()))
            if any(map(_SECRET.search, names)):
                raise ValueError(f"settings are sealed, so {name} may hold no key; use key_env")
            if any(map(_REQUEST.search, names)):
                raise ValueError(f"{name} may not change the model, the prompt or the tools")
            if name not in _SETTINGS and not _VENDOR_SETTING.fullmatch(name):
                raise ValueError(f"{name} is not one of {', '.join(_SETTINGS)}")
        return settings

    @property
    def provider(self) -> str:
        """The provider in `provider:model`."""
        return self.model.partition(":")[0]

    @property
    def model_name(self) -> str:
        """The model in `provider:model`."""
        return self.model.partition(":")[2]

    @property
    def upstream_model(self) -> str:
        """The model behind the route: `upstream`, or what its name says."""
        return upstream_of(self.upstream or self.model_name)

    @property
    def model_family(self) -> str:
        """`family`, or the word that the model's name begins with."""
        if self.family:
            return self.family.lower()
        word = re.match(r"[a-z]+", self.upstream_model)
        return _FAMILIES.get(word[0], word[0]) if word else self.upstream_model

    @property
    def may_have_usual_key(self) -> bool:
        """Whether the vendor's key may be sent: to the vendor, its server variable, or loopback."""
        if self.base_url in (None, _server_in_environment(self.provider)):
            return True
        host = str(urlsplit(self.base_url).hostname)
        try:
            return ipaddress.ip_address(host).is_loopback
        except ValueError:
            return host == "localhost"

    def identity(self, not_sent: Collection[str] = ()) -> dict[str, Any]:
        """The settings that can change a reply: no limits or prices, and none `not_sent`."""
        return {
            "model": self.model,
            "base_url": self.base_url,
            "effort": None if "effort" in not_sent else self.effort,
            "settings": {name: v for name, v in self.settings.items() if name not in not_sent},
        }

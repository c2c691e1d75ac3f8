"""Which model, where, at what price and with what key. The key is read when needed and is never stored."""

import os
import re
from dataclasses import dataclass, fields
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

from scout_gym.errors import ScoutError, did_you_mean, install_extra
from scout_gym.providers.costs import Price, PriceFn, list_price


class Provider(NamedTuple):
    key_variables: tuple[str, ...]
    url_variable: str
    url: str
    max_images: int | None
    max_request_mb: float | None
    efforts: tuple[str, ...]


_LEVELS = ("low", "medium", "high", "xhigh", "max")
_OPENAI = Provider(
    ("OPENAI_API_KEY",),
    "OPENAI_BASE_URL",
    "https://api.openai.com/v1",
    1500,
    512,
    ("none", "minimal", *_LEVELS),
)
PROVIDERS = {
    "openai": _OPENAI,
    "openai-chat": _OPENAI,
    "anthropic": Provider(
        ("ANTHROPIC_API_KEY",), "ANTHROPIC_BASE_URL", "https://api.anthropic.com", 100, 32, _LEVELS
    ),
    "google": Provider(
        ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
        "GOOGLE_GEMINI_BASE_URL",
        "https://generativelanguage.googleapis.com",
        900,
        100,
        ("minimal", "low", "medium", "high"),
    ),
    "hf": Provider((), "", "", None, None, ()),
}
_TAKE_A_THINKING_BUDGET = ("anthropic", "google")
_AZURE_MAX_IMAGES = 50
_SHORT_CLAUDE_TOKENS, _LONG_CLAUDE_MAX_IMAGES = 200_000, 600  # From Anthropic's guide to vision.
_OUR_FIELDS = ("model", "messages", "input", "system", "instructions", "tools", "stream")
_SHORTEST_SECRET = 8  # Local servers are given keys like "x", which must not be cut out of messages.


@dataclass(frozen=True)
class Endpoint:
    """`model` is PROVIDER:NAME. The other fields are the command line's options of the same names."""

    model: str
    base_url: str | None = None
    effort: str | None = None
    temperature: float | None = None
    max_output_tokens: int | None = None
    cache: bool = True
    answers: str = "text"
    """Or `image`, from a model that makes them."""
    price: Price | None = None
    top_p: float | None = None
    extra_body: dict[str, Any] | None = None
    cache_ttl: str = "5m"

    def __post_init__(self) -> None:
        if self.provider not in PROVIDERS or not self.name.strip():
            raise ScoutError(
                f"--model takes PROVIDER:NAME, not {self.model!r}.{did_you_mean(self.provider, PROVIDERS)} "
                f"The providers are {', '.join(PROVIDERS)}."
            )
        if self.provider == "hf" and (self.base_url or self.effort):
            raise ScoutError("An hf: model runs in this process, and takes no --base-url or --effort.")
        if self.answers == "image" and self.provider not in ("openai", "google"):
            raise ScoutError(f"Images come from openai:NAME or google:NAME, and not from {self.model}.")
        if (self.answers, self.provider) == ("image", "openai") and (
            self.temperature is not None or self.max_output_tokens
        ):
            raise ScoutError("OpenAI's image edits take no --temperature or --max-output-tokens.")
        if self.base_url is not None:
            _check_url(self.base_url)
        self._check_request_options()
        budget = self.provider in _TAKE_A_THINKING_BUDGET
        levels = PROVIDERS[self.provider].efforts
        if self.effort is not None and self.effort not in levels and not (budget and self.effort.isdecimal()):
            tokens = ", or a number of thinking tokens" if budget else ""
            raise ScoutError(
                f"--effort for {self.provider} is {', '.join(levels)}{tokens}; not {self.effort!r}."
            )

    def _check_request_options(self) -> None:
        if self.answers == "image" and (self.top_p is not None or self.extra_body):
            raise ScoutError("A model that answers with an image takes no --top-p or --extra-body.")
        if self.extra_body and self.provider in ("google", "hf"):
            raise ScoutError(f"--extra-body is for openai, openai-chat and anthropic, not {self.provider}.")
        if ours := [key for key in self.extra_body or {} if key in _OUR_FIELDS]:
            raise ScoutError(f"--extra-body may not set {ours[0]!r}, which the run sets itself.")
        if self.cache_ttl not in ("5m", "1h"):
            raise ScoutError(f"--cache-ttl is 5m or 1h, not {self.cache_ttl!r}.")
        if self.cache_ttl == "1h" and not (self.provider == "anthropic" and self.cache):
            raise ScoutError("--cache-ttl is for an anthropic: model, without --no-cache.")

    @property
    def provider(self) -> str:
        return self.model.partition(":")[0]

    @property
    def name(self) -> str:
        return self.model.partition(":")[2]

    @property
    def url(self) -> str:
        return self.base_url or PROVIDERS[self.provider].url

    @property
    def is_official(self) -> bool:
        return self._host == urlsplit(PROVIDERS[self.provider].url).hostname

    @property
    def is_azure(self) -> bool:
        return self._host.endswith(".azure.com")

    @property
    def is_openrouter(self) -> bool:
        return self._host == "openrouter.ai"

    @property
    def _host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def is_own_server(self) -> bool:
        """It speaks OpenAI's protocol, and may be llama-server or vLLM."""
        return self.provider.startswith("openai") and not (
            self.is_official or self.is_azure or self.is_openrouter
        )

    @property
    def takes_seed(self) -> bool:
        """Anthropic's API and OpenAI's Responses have no such field."""
        return self.provider in ("openai-chat", "google", "hf")

    def usual_max_images(self, context_tokens: int | None) -> int | None:
        if self.provider == "anthropic" and (context_tokens or 0) > _SHORT_CLAUDE_TOKENS:
            return _LONG_CLAUDE_MAX_IMAGES
        return _AZURE_MAX_IMAGES if self.is_azure else PROVIDERS[self.provider].max_images

    @property
    def key_variables(self) -> tuple[str, ...]:
        own = ("AZURE_OPENAI_API_KEY",) * self.is_azure + ("OPENROUTER_API_KEY",) * self.is_openrouter
        return own + PROVIDERS[self.provider].key_variables

    def price_fn(self) -> PriceFn | None:
        """None if the price is unknown."""
        if self.price or self.provider == "hf":
            return self.price.cost_usd if self.price else None
        reseller = "azure" if self.is_azure else "openrouter" if self.is_openrouter else None
        try:
            return list_price(reseller or self.provider.removesuffix("-chat"), self.name, self.cache_ttl)
        except ImportError:
            raise self.missing_extra() from None

    def missing_extra(self, cause: ImportError | None = None) -> ScoutError:
        extra = "hf" if self.provider == "hf" else "vlm"
        detail = f" ({' '.join(str(cause).split())[:200]})" if cause else ""
        return ScoutError(f"{self.model} needs the {extra} extra: {install_extra(extra)}{detail}")

    def as_json(self, prefix: str = "") -> dict[str, Any]:
        """For a track's settings: only what differs from the defaults, so new options break no resume."""
        return {prefix + f.name: value for f in fields(self) if (value := getattr(self, f.name)) != f.default}

    def key(self) -> str:
        for variable in self.key_variables:
            if key := os.environ.get(variable, "").strip():
                if not re.fullmatch(r"[!-~]+", key):
                    raise ScoutError(
                        f"{variable} holds a space or a character that no key has. Set it again."
                    )
                return key
        if self.is_official or self.is_azure or self.is_openrouter:
            raise ScoutError(f"{self.model} needs a key. Set {self.key_variables[0]} in the environment.")
        return "none"  # A server of one's own needs no key, but the SDKs insist on one.

    def without_key(self, text: str) -> str:
        """Providers quote a wrong key in their errors, whole or with its middle starred out."""
        for variable in self.key_variables:
            if len(key := os.environ.get(variable, "").strip()) >= _SHORTEST_SECRET:
                text = text.replace(key, f"[{variable}]")
        return re.sub(r"[\w-]{1,20}\*{3,}[\w-]*", "[key]", text)


def url_from_environment(model: str) -> str | None:
    """The address that the provider's own SDK would use, so that a run can record it."""
    provider = PROVIDERS.get(model.partition(":")[0])
    return (os.environ.get(provider.url_variable) or None) if provider else None


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or re.search(r"\s", url):
        raise ScoutError("--base-url must be a whole address, such as http://localhost:8000/v1.")
    if parts.username or parts.password or any(key != "api-version" for key, _ in parse_qsl(parts.query)):
        raise ScoutError(
            "--base-url is saved with the run, so it may hold no password, and no query but api-version. "
            "Put the key in the provider's environment variable."
        )

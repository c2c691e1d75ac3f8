"""Setting up each provider's SDK under pydantic-ai, with the provider's own names for every setting.

pydantic-ai's generic `thinking` is dropped or changed for models that it does not know, so it is not used.
The SDKs' own retries are off: `Client` has the one policy.
"""

from typing import Any
from urllib.parse import parse_qsl

import httpx2
from pydantic_ai.models import Model

from scout_gym.providers.endpoint import Endpoint

Parameters = dict[str, Any]

_ANTHROPIC_MAX_TOKENS = 32_000  # Its API requires a limit.


def model_for(endpoint: Endpoint, http: httpx2.AsyncClient) -> tuple[Model, Parameters]:
    make = {"anthropic": _anthropic, "google": _google}.get(endpoint.provider, _openai)
    model, parameters = make(endpoint, http)
    chosen = {
        "max_tokens": endpoint.max_output_tokens,
        "temperature": endpoint.temperature,
        "top_p": endpoint.top_p,
        "extra_body": endpoint.extra_body,
    }
    return model, parameters | {key: value for key, value in chosen.items() if value is not None}


def _openai(endpoint: Endpoint, http: httpx2.AsyncClient) -> tuple[Model, Parameters]:
    from openai import AsyncOpenAI
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
    from pydantic_ai.providers.openai import OpenAIProvider

    url, _, query = endpoint.url.partition("?")
    client = AsyncOpenAI(
        api_key=endpoint.key(),
        base_url=url,
        default_query=dict(parse_qsl(query)),
        default_headers={"api-key": endpoint.key()} if endpoint.is_azure else None,
        http_client=http,
        max_retries=0,
    )
    provider = OpenAIProvider(openai_client=client)
    parameters: Parameters = {"cache": endpoint.cache}
    if endpoint.effort:
        parameters["openai_reasoning_effort"] = endpoint.effort
    if endpoint.provider == "openai":
        # With nothing stored at the provider, a run resumes from its journal however much later.
        # Reasoning must then travel in the history, also for a model that pydantic-ai does not know.
        known = OpenAIResponsesModel(endpoint.name, provider=provider).profile
        reasons = endpoint.effort or known.get("openai_supports_encrypted_reasoning_content")
        profile: Any = {
            "openai_supports_encrypted_reasoning_content": bool(reasons or not known.get("context_window"))
        }
        model = OpenAIResponsesModel(endpoint.name, provider=provider, profile=profile)
        return model, parameters | {"openai_store": False}
    if endpoint.is_openrouter:  # It has its own fields for reasoning signatures and cache markers.
        from pydantic_ai.models.openrouter import OpenRouterModel
        from pydantic_ai.providers.openrouter import OpenRouterProvider

        if effort := parameters.pop("openai_reasoning_effort", None):
            parameters["openrouter_reasoning"] = {"effort": effort}
        return OpenRouterModel(endpoint.name, provider=OpenRouterProvider(openai_client=client)), parameters
    # Ollama and older servers read only `max_tokens`, which OpenAI's reasoning models refuse.
    profile = {"openai_chat_supports_max_completion_tokens": endpoint.is_official or endpoint.is_azure}
    return OpenAIChatModel(endpoint.name, provider=provider, profile=profile), parameters


def _anthropic(endpoint: Endpoint, http: httpx2.AsyncClient) -> tuple[Model, Parameters]:
    from anthropic import AsyncAnthropic
    from pydantic_ai.models.anthropic import AnthropicModel
    from pydantic_ai.providers.anthropic import AnthropicProvider

    url = endpoint.url.rstrip("/").removesuffix("/v1")  # The SDK adds it.
    client = AsyncAnthropic(api_key=endpoint.key(), base_url=url, http_client=http, max_retries=0)
    parameters: Parameters = {"max_tokens": _ANTHROPIC_MAX_TOKENS}
    if endpoint.cache:
        parameters |= dict.fromkeys(
            ("anthropic_cache_instructions", "anthropic_cache_messages"), endpoint.cache_ttl
        )
    if endpoint.effort and endpoint.effort.isdecimal():
        parameters["anthropic_thinking"] = {"type": "enabled", "budget_tokens": int(endpoint.effort)}
        parameters["max_tokens"] = max(_ANTHROPIC_MAX_TOKENS, int(endpoint.effort) + 8000)
    elif endpoint.effort:
        parameters |= {"anthropic_thinking": {"type": "adaptive"}, "anthropic_effort": endpoint.effort}
    return AnthropicModel(endpoint.name, provider=AnthropicProvider(anthropic_client=client)), parameters


def _google(endpoint: Endpoint, http: httpx2.AsyncClient) -> tuple[Model, Parameters]:
    from pydantic_ai.models.google import GoogleModel
    from pydantic_ai.providers.google import GoogleProvider

    url = endpoint.url.rstrip("/").removesuffix("/v1beta")  # The SDK adds it.
    provider = GoogleProvider(api_key=endpoint.key(), base_url=url, http_client=http)
    parameters: Parameters = {}
    if effort := endpoint.effort:
        amount = (
            {"thinking_budget": int(effort)} if effort.isdecimal() else {"thinking_level": effort.upper()}
        )
        parameters["google_thinking_config"] = {"include_thoughts": True, **amount}
    return GoogleModel(endpoint.name, provider=provider), parameters

"""Asking a server of one's own how it was started. The wire format has no standard place for that."""

from typing import Any

import httpx2

from scout_gym._files import field_at
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.messages import Abilities

_TIMEOUT_S = 10.0


async def served_abilities(endpoint: Endpoint, http: httpx2.AsyncClient) -> Abilities:
    """From the list of models: vLLM has `max_model_len` there, and llama-server `meta.n_ctx`.

    llama-server's `/props` has the window in older builds too, and says whether its template takes tools.
    """
    address = endpoint.url.partition("?")[0].rstrip("/")

    async def get(url: str) -> Any:
        try:
            headers = {"Authorization": f"Bearer {endpoint.key()}"}
            return (await http.get(url, headers=headers, timeout=_TIMEOUT_S)).json()
        except (httpx2.HTTPError, ValueError):
            return None  # The first real request reports a server that is down.

    listed = field_at(await get(f"{address}/models"), "data")
    listed = listed if isinstance(listed, list) else []
    named = [entry for entry in listed if field_at(entry, "id") == endpoint.name]
    model = (named or listed)[0] if named or len(listed) == 1 else None  # llama-server answers to any name.
    props = (
        await get(f"{address.removesuffix('/v1')}/props")
        if field_at(model, "owned_by") == "llamacpp"
        else None
    )
    windows = (
        field_at(model, "max_model_len"),
        field_at(model, "meta", "n_ctx"),
        field_at(props, "default_generation_settings", "n_ctx"),
    )
    return Abilities(
        next((tokens for tokens in windows if type(tokens) is int and tokens > 0), None),
        takes_tools=field_at(props, "chat_template_caps", "supports_tools") is not False,
    )

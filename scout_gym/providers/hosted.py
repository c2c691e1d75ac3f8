"""Models behind an HTTP API, through pydantic-ai's direct requests."""

import asyncio
import os
import threading
import warnings
from collections.abc import Awaitable
from typing import Any, TypeVar

import httpx2
from pydantic_ai.direct import model_request
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import ProviderError
from scout_gym.providers.http_errors import classified
from scout_gym.providers.messages import Reply, Request
from scout_gym.providers.sdks import model_for
from scout_gym.providers.translation import history_of, reply_of

_CONNECT_TIMEOUT_S = 15.0
_Result = TypeVar("_Result")


class HostedBackend:
    """The SDKs are asynchronous, so one thread runs them for all callers, on one pool of connections."""

    def __init__(self, endpoint: Endpoint, timeout_s: float) -> None:
        os.environ.setdefault("PYDANTIC_AI_NO_BANNER", "1")  # The banner is what checks for new versions.
        # It would warn and go on without a temperature that the model does not take, but runs record it.
        warnings.filterwarnings("error", "Sampling parameters", UserWarning)
        self._endpoint, self._timeout_s = endpoint, timeout_s
        self._http = httpx2.AsyncClient(
            timeout=httpx2.Timeout(timeout_s + 1, connect=_CONNECT_TIMEOUT_S),
            limits=httpx2.Limits(max_connections=None),
        )
        self._model, self.parameters = model_for(endpoint, self._http)
        self.context_tokens = self._model.context_window
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def send(self, request: Request) -> Reply:
        settings: Any = dict(self.parameters)
        endpoint = self._endpoint
        if (
            request.cache_key
            and endpoint.cache
            and endpoint.provider.startswith("openai")
            and endpoint.is_official
        ):
            settings["openai_prompt_cache_key"] = request.cache_key  # Other servers may refuse the field.
        tools = [
            # Left unsaid, strict mode is turned on for some providers only, and changes the schemas.
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        asking = model_request(
            self._model,
            history_of(request, mark_previous=endpoint.cache and endpoint.provider == "anthropic"),
            model_settings=settings,
            model_request_parameters=ModelRequestParameters(function_tools=tools),
            instrument=False,
        )
        return reply_of(self._run(asking))

    def _run(self, asking: Awaitable[_Result]) -> _Result:
        timed = asyncio.wait_for(asking, self._timeout_s)
        try:
            return asyncio.run_coroutine_threadsafe(timed, self._loop).result()
        except ProviderError:
            raise
        except Exception as cause:
            raise classified(cause, self._endpoint, self._timeout_s) from None

    def close(self) -> None:
        asyncio.run_coroutine_threadsafe(self._shut(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _shut(self) -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.gather(*others, return_exceptions=True)
        await self._http.aclose()

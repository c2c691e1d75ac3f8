"""Models behind an HTTP API, through pydantic-ai, which turns its messages into each wire format."""

import asyncio
import math
import os
import re
import threading
import warnings
from collections.abc import Awaitable
from typing import Any, NamedTuple, TypeVar

import httpx2
from pydantic_ai import messages as ai
from pydantic_ai.direct import model_request, model_request_stream
from pydantic_ai.models import ModelRequestParameters
from pydantic_ai.tools import ToolDefinition

from scout_gym.providers.discovery import served_abilities
from scout_gym.providers.endpoint import Endpoint
from scout_gym.providers.failures import Filtered, ProviderError, Rejected, Transient
from scout_gym.providers.http_errors import classified
from scout_gym.providers.messages import NO_REPLY, Abilities, Call, Reply, Request, Usage, UserMessage
from scout_gym.providers.sdks import model_for

_CONNECT_TIMEOUT_S = 15.0
_Result = TypeVar("_Result")


class _Quirk(NamedTuple):
    """Something that a server will not take. `sign` is in its error, and `note` goes with later replies."""

    sign: str
    note: str


_BRIDGE = "Noted."
_NO_USER_AFTER_TOOL = _Quirk(
    r"(?i)\buser\b.{0,40}\b(after|follow\w*)\b.{0,40}\btool\b|roles must alternate",
    f"The chat template takes no user message after a tool's, so {_BRIDGE!r} was put between them.",
)
_NO_SEED = _Quirk(r"\bseed\b", "The server takes no seed, so none was sent.")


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
        # Servers other than OpenAI's may refuse the field for the cache's key.
        self._names_cache = endpoint.cache and endpoint.provider.startswith("openai") and endpoint.is_official
        self._marker_ttl = endpoint.cache_ttl if endpoint.cache and endpoint.provider == "anthropic" else None
        self._streams = endpoint.provider == "anthropic"  # Its long replies outlast an idle connection.
        self._quirks, self._served = frozenset[_Quirk](), Abilities()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def abilities(self) -> Abilities:
        if self._endpoint.is_own_server and not self._served.context_tokens:  # It may have been starting up.
            asking = served_abilities(self._endpoint, self._http)
            self._served = asyncio.run_coroutine_threadsafe(asking, self._loop).result()
        return self._served._replace(context_tokens=self._served.context_tokens or self._model.context_window)

    def send(self, request: Request) -> Reply:
        """A request that the server rejects for a known quirk goes again in the form that it takes."""
        quirks = self._quirks
        while True:
            try:
                reply = _reply_of(self._run(self._ask(request, quirks)))
            except Filtered as cause:
                return Reply(stop="refusal", notes=[f"A content filter refused a request. {cause}"])
            except Rejected as cause:
                found = {
                    quirk for quirk in _quirks_to_try(request) - quirks if re.search(quirk.sign, str(cause))
                }
                if not found:
                    raise
                quirks |= found
            else:
                self._quirks |= quirks  # Only now is it known that they were the cause.
                return reply.model_copy(update={"notes": sorted(quirk.note for quirk in quirks)})

    async def _ask(self, request: Request, quirks: frozenset[_Quirk]) -> ai.ModelResponse:
        settings: Any = dict(self.parameters)
        if request.cache_key and self._names_cache:
            settings["openai_prompt_cache_key"] = request.cache_key
        if request.seed is not None and _NO_SEED not in quirks:
            settings["seed"] = request.seed
        tools = [
            # Left unsaid, strict mode is turned on for some providers only, and changes the schemas.
            ToolDefinition(
                name=t.name, description=t.description, parameters_json_schema=t.parameters, strict=False
            )
            for t in request.tools
        ]
        history = _history_of(request, self._marker_ttl, bridged=_NO_USER_AFTER_TOOL in quirks)
        options: dict[str, Any] = {
            "model_settings": settings,
            "model_request_parameters": ModelRequestParameters(function_tools=tools),
            "instrument": False,
        }
        if not self._streams:
            return await model_request(self._model, history, **options)
        async with model_request_stream(self._model, history, **options) as stream:
            async for _ in stream:
                pass
            response = stream.get()
        if not (response.provider_details or {}).get("finish_reason"):
            raise Transient("The stream ended before the reply was whole.", may_be_billed=True)
        return response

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


def _quirks_to_try(request: Request) -> frozenset[_Quirk]:
    """Those whose cure would change this request."""
    mixed = any(isinstance(m, UserMessage) and m.answers and m.content for m in request.messages)
    return frozenset([_NO_USER_AFTER_TOOL] * mixed + [_NO_SEED] * (request.seed is not None))


def _history_of(request: Request, marker_ttl: Any, bridged: bool) -> list[ai.ModelMessage]:
    """With a `marker_ttl`, a cache marker is put where the previous request ended.

    Anthropic looks for a cached prefix only 20 blocks back from a marker, and ten photos take that many.
    `bridged` puts a line of the assistant's between tool results and the user message that follows them.
    """
    history: list[ai.ModelMessage] = []
    for number, message in enumerate(request.messages):
        if isinstance(message, Reply):
            history.append(_response(message))
            continue
        if bridged and message.answers and message.content:
            history.append(_asking(UserMessage([], message.answers), request.system, None))
            history.append(_response(Reply(text=_BRIDGE)))
            message = UserMessage(message.content)
        history.append(
            _asking(message, request.system, marker_ttl if number == len(request.messages) - 3 else None)
        )
    return history


def _asking(message: UserMessage, system: str, marker_ttl: Any) -> ai.ModelRequest:
    parts: list[ai.ModelRequestPart] = [
        ai.ToolReturnPart(tool_name=answer.name, content=answer.text, tool_call_id=answer.call_id)
        for answer in message.answers
    ]
    content: list[ai.UserContent] = [
        part if isinstance(part, str) else ai.BinaryContent(part.data, media_type=part.media_type)
        for part in message.content
    ]
    if content and not message.pictures:
        content = ["\n".join(map(str, content))]
    if marker_ttl:
        parts.append(ai.UserPromptPart([*content, ai.CachePoint(ttl=marker_ttl)]))
    elif content:
        parts.append(ai.UserPromptPart(content if message.pictures else str(content[0])))
    return ai.ModelRequest(parts, instructions=system or None)


def _response(reply: Reply) -> ai.ModelMessage:
    """Always from the stored form, so that a resumed run sends what an unbroken one would."""
    if reply.native is None:
        return ai.ModelResponse([ai.TextPart(reply.text.strip() or NO_REPLY)])
    return ai.ModelMessagesTypeAdapter.validate_python([reply.native])[0]


def _reply_of(response: ai.ModelResponse) -> Reply:
    """Raises Transient for a reply that shows a fault of the provider, and not of the model."""
    usage = Usage(**{key: getattr(response.usage, key) for key in Usage().model_dump()})
    for part in response.parts:
        for field in ("content", "args", "tool_name"):
            if hasattr(part, field):
                setattr(part, field, _storable(getattr(part, field)))
    details = response.provider_details = _storable(response.provider_details or {})
    text, thinking = response.text or "", response.thinking or ""

    stop: Any = {"length": "length", "content_filter": "refusal"}.get(response.finish_reason or "", "end")
    reason = str(details.get("finish_reason", ""))
    if "MALFORMED" in reason or "TOOL_CALL" in reason:  # Gemini withholds a call that it cannot parse.
        stop = "malformed"
    elif response.finish_reason == "error":
        raise Transient(f"The provider broke off its reply ({reason or 'no reason given'}).", usage=usage)
    elif stop == "end" and not (text or thinking or response.tool_calls or usage.output_tokens):
        raise Transient("The provider sent an empty reply.", usage=usage)

    # Providers refuse blank text, and reasoning that nothing follows, as in a reply that was cut off.
    parts = [part for part in response.parts if not _is_blank(part)]
    while parts and isinstance(parts[-1], ai.ThinkingPart):
        parts.pop()
    response.parts = parts
    return Reply(
        text=text or str(details.get("refusal") or ""),
        thinking=thinking,
        calls=[Call(id=c.tool_call_id, name=c.tool_name, arguments=c.args) for c in response.tool_calls],
        stop=stop,
        usage=usage,
        model=response.model_name or "",
        native=ai.ModelMessagesTypeAdapter.dump_python([response], mode="json")[0] if parts else None,
    )


def _is_blank(part: ai.ModelResponsePart) -> bool:
    """Blank text may still carry a signature, or the id that a reasoning item is tied to."""
    return isinstance(part, ai.TextPart) and not (part.content.strip() or part.provider_details or part.id)


def _storable(value: Any) -> Any:
    """Without the half surrogates and infinities that can be received, but neither saved nor sent back."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {_storable(key): _storable(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_storable(item) for item in value]
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value

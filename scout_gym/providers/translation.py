"""Between our messages and pydantic-ai's, which it turns into each provider's wire format."""

import math
from typing import Any

from pydantic_ai import messages as ai

from scout_gym.providers.failures import Transient
from scout_gym.providers.messages import NO_REPLY, Call, Reply, Request, Usage, UserMessage


def history_of(request: Request, mark_previous: bool) -> list[ai.ModelMessage]:
    """`mark_previous` puts a cache marker where the previous request ended.

    Anthropic looks for a cached prefix only 20 blocks back from a marker, and ten photos take that many.
    """
    previous = len(request.messages) - 3 if mark_previous else None
    return [
        _asking(message, request.system, n == previous)
        if isinstance(message, UserMessage)
        else _response(message)
        for n, message in enumerate(request.messages)
    ]


def _asking(message: UserMessage, system: str, marked: bool) -> ai.ModelRequest:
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
    if marked:
        parts.append(ai.UserPromptPart([*content, ai.CachePoint()]))
    elif content:
        parts.append(ai.UserPromptPart(content if message.pictures else str(content[0])))
    return ai.ModelRequest(parts, instructions=system or None)


def _response(reply: Reply) -> ai.ModelMessage:
    """Always from the stored form, so that a resumed run sends what an unbroken one would."""
    if reply.native is None:
        return ai.ModelResponse([ai.TextPart(reply.text.strip() or NO_REPLY)])
    return ai.ModelMessagesTypeAdapter.validate_python([reply.native])[0]


def reply_of(response: ai.ModelResponse) -> Reply:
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

"""Models that answer with an image: OpenAI's image edits, and Gemini's image output.

The SDKs are called directly. pydantic-ai's own image models raise on a reply with no usable image, which
would lose what it cost, and turn the model's failure into the provider's.
"""

import base64
import binascii
from typing import Any

from pydantic_ai.exceptions import ModelHTTPError

from scout_gym.providers.failures import Filtered, Garbled, Halt, Misconfigured
from scout_gym.providers.hosted import HostedBackend
from scout_gym.providers.messages import Reply, Request, Usage, UserMessage

_BLOCKED = ("SAFETY", "PROHIBITED", "RECITATION", "BLOCKLIST", "SPII")


class ImageBackend(HostedBackend):
    """A request is one user message: the instruction, and the pictures to work from."""

    def send(self, request: Request) -> Reply:
        (message,) = request.messages
        assert isinstance(message, UserMessage)
        draw = self._generate if self._endpoint.provider == "google" else self._edit
        try:
            return self._run(draw(getattr(self._model, "client"), message))  # noqa: B009
        except Filtered:
            return Reply(
                text="The provider's moderation refused it.", stop="refusal", model=self._endpoint.name
            )

    async def _edit(self, client: Any, message: UserMessage) -> Reply:
        from openai import APIStatusError

        name, effort = self._endpoint.name, self._endpoint.effort
        files = [
            (f"{number}.{picture.media_type.partition('/')[2]}", picture.data, picture.media_type)
            for number, picture in enumerate(message.pictures, 1)
        ]
        try:
            response = await client.images.edit(
                model=name,
                prompt=message.text,
                image=files if len(files) > 1 else files[0],
                **({"quality": effort} if effort else {}),
            )
        except APIStatusError as cause:
            if cause.code in ("insufficient_quota", "billing_hard_limit_reached"):
                raise Halt(f"The provider answered {cause.code}. Add credit or wait for the quota.") from None
            raise _http_error(name, cause.status_code, cause.body, cause.response) from None
        counts, made = response.usage, response.data or []
        if not made and not counts:
            raise Garbled("The provider sent an empty reply.", may_be_billed=True)
        if any(image.url and not image.b64_json for image in made):
            raise Misconfigured(
                f"{self._endpoint.model} sends links to its images, and none is ever fetched."
            )
        usage = Usage()
        if counts:
            usage = Usage(
                input_tokens=counts.input_tokens,
                output_tokens=counts.output_tokens,
                input_image_tokens=getattr(counts.input_tokens_details, "image_tokens", 0),
                output_image_tokens=getattr(
                    counts.output_tokens_details, "image_tokens", counts.output_tokens
                ),
            )
        return Reply(images=[_decoded(i.b64_json) for i in made if i.b64_json], usage=usage, model=name)

    async def _generate(self, client: Any, message: UserMessage) -> Reply:
        from google.genai.errors import APIError

        endpoint = self._endpoint
        parts: list[Any] = [
            {"inline_data": {"data": p.data, "mime_type": p.media_type}} for p in message.pictures
        ]
        config = {
            "response_modalities": ["TEXT", "IMAGE"],
            "temperature": endpoint.temperature,
            "max_output_tokens": endpoint.max_output_tokens,
            "thinking_config": self.parameters.get("google_thinking_config"),
            "automatic_function_calling": {"disable": True},
        }
        try:
            response = await client.aio.models.generate_content(
                model=endpoint.name,
                contents=[{"role": "user", "parts": [*parts, {"text": message.text}]}],
                config=config,
            )
        except APIError as cause:
            raise _http_error(endpoint.name, cause.code, cause.details, cause.response) from None
        return _gemini_reply(response)


def _gemini_reply(response: Any) -> Reply:
    candidate = (response.candidates or [None])[0]
    blocked = response.prompt_feedback and response.prompt_feedback.block_reason
    if not candidate and not blocked:
        raise Garbled("The provider sent an empty reply.", may_be_billed=True)
    reason = str(getattr(blocked or candidate.finish_reason, "value", ""))
    # A thinking model sends its drafts as well.
    parts = [p for p in (candidate and candidate.content and candidate.content.parts) or [] if not p.thought]
    images = [part.inline_data.data for part in parts if part.inline_data and part.inline_data.data]
    text = "".join(part.text or "" for part in parts).encode(errors="replace").decode()
    usage = Usage()
    if counts := response.usage_metadata:
        written = counts.candidates_token_count or 0
        drawn = [d.token_count or 0 for d in counts.candidates_tokens_details or [] if d.modality == "IMAGE"]
        usage = Usage(
            input_tokens=counts.prompt_token_count or 0,
            output_tokens=written + (counts.thoughts_token_count or 0),
            output_image_tokens=sum(drawn) or written * bool(images),
        )
    refused = bool(blocked) or any(word in reason for word in _BLOCKED)
    return Reply(
        text=text or ("" if images else reason),
        images=images,
        stop="refusal" if refused else "length" if reason == "MAX_TOKENS" else "end",
        usage=usage,
        model=response.model_version or "",
    )


def _http_error(name: str, status: int, body: object, response: Any) -> ModelHTTPError:
    return ModelHTTPError(status, name, body, headers=dict(getattr(response, "headers", {})))


def _decoded(encoded: str) -> bytes:
    """What is not base64 is passed on as it came, and fails as any corrupt image does."""
    try:
        return base64.b64decode(encoded)
    except (binascii.Error, ValueError):
        return encoded.encode(errors="replace")

"""How many more frames a conversation can take.

History is only ever added to: dropping old images would break the prompt cache and reasoning signatures.
So near a limit, further captures are refused.
"""

import re
from dataclasses import dataclass

from scout_gym.agents.vlm.settings import ModelSettings
from scout_gym.providers.endpoint import PROVIDERS
from scout_gym.providers.failures import TooLarge
from scout_gym.providers.messages import Picture, Request, Usage, UserMessage, picture_tokens
from scout_gym.task.dialogue import Room

_BASE64_GROWTH = 4 / 3
_BUSIER_FRAME = 1.5  # A later frame may be this much larger than any so far.
_SHARE_FOR_PICTURES = 0.85
_LEAST_RESERVE_TOKENS = 4000
_WHY = {
    "images": "this model takes no more images in one conversation",
    "bytes": "the conversation is as large as a request may be",
    "tokens": "the conversation is near the end of your context",
}


@dataclass(frozen=True)
class Capacity:
    images: int | None
    request_mb: float | None
    context_tokens: int | None

    @classmethod
    def of(cls, settings: ModelSettings, context_tokens: int | None) -> "Capacity":
        endpoint = settings.endpoint
        return cls(
            settings.max_images or endpoint.max_images,
            settings.max_request_mb or PROVIDERS[endpoint.provider].max_request_mb,
            settings.context_tokens or context_tokens,
        )

    def spare_tokens(self, usage: Usage) -> int | None:
        """Beyond a reserve in which to triangulate and submit."""
        if not (self.context_tokens and usage.input_tokens):
            return None
        reserve = max(self.context_tokens // 10, min(_LEAST_RESERVE_TOKENS, self.context_tokens // 4))
        return self.context_tokens - reserve - usage.input_tokens - usage.output_tokens

    def room(self, request: Request, usage: Usage, learned: Room | None) -> Room | None:
        """For the calls of the reply to `request`."""
        pictures = pictures_in(request)
        rooms = [learned] if learned else []
        if self.images:
            rooms.append(Room(self.images, _WHY["images"]))
        if self.request_mb:
            sizes = [len(picture.data) * _BASE64_GROWTH for picture in pictures]
            spare_bytes = self.request_mb * 1e6 * _SHARE_FOR_PICTURES - sum(sizes)
            rooms.append(Room(len(pictures) + int(spare_bytes / (max(sizes) * _BUSIER_FRAME)), _WHY["bytes"]))
        if (spare := self.spare_tokens(usage)) is not None:
            more = spare // picture_tokens(pictures[0].width, pictures[0].height)
            rooms.append(Room(len(pictures) + more, _WHY["tokens"]))
        return min(rooms, default=None)


def pictures_in(request: Request) -> list[Picture]:
    return [p for message in request.messages if isinstance(message, UserMessage) for p in message.pictures]


def room_after(refusal: TooLarge, request: Request) -> Room | None:
    """The next limit to try, or None if leaving out the newest pictures cannot help."""
    newest = request.messages[-1]
    new = len(newest.pictures) if isinstance(newest, UserMessage) else 0
    if not new or len(request.messages) == 1:
        return None
    sent = len(pictures_in(request))
    if refusal.what != "images":
        return Room(sent - new + new // 2, _WHY[refusal.what])
    named = [int(number) for number in re.findall(r"\b\d{1,5}\b", str(refusal).partition(":")[2])]
    return Room(max((n for n in named if sent - new <= n < sent), default=sent - 1), _WHY["images"])

"""What passes to and from a model, whoever serves it. A `Reply` is plain JSON, ready for a journal."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol

import PIL.Image
from pydantic import BaseModel, Field, model_serializer

from scout_gym.world.arrays import Image

NO_REPLY = "(no reply)"
"""Stands for an empty reply in the history: providers refuse empty messages, and some two in a row."""

_CHARACTERS_PER_TOKEN = 2  # Of JSON full of numbers; prose has about four.
_PIXELS_PER_TOKEN = 750  # Anthropic's rule of thumb.
_LEAST_PICTURE_TOKENS = 1120  # Gemini counts this many whatever the size.


@dataclass(frozen=True)
class Picture:
    data: bytes
    width: int
    height: int
    media_type: str = "image/jpeg"

    @classmethod
    def jpeg(cls, image: Image, quality: int = 90, side_px: int | None = None) -> "Picture":
        picture, file = PIL.Image.fromarray(image), io.BytesIO()
        if side_px:
            picture.thumbnail((side_px, side_px), PIL.Image.Resampling.LANCZOS)
        picture.save(file, "JPEG", quality=quality)
        return cls(file.getvalue(), *picture.size)


class ToolAnswer(NamedTuple):
    """The result of one tool call."""

    call_id: str
    name: str
    text: str


@dataclass(frozen=True)
class UserMessage:
    """Every provider wants the `answers` to the last reply's calls first, and any other content after."""

    content: Sequence[str | Picture]
    answers: Sequence[ToolAnswer] = ()

    @property
    def pictures(self) -> list[Picture]:
        return [part for part in self.content if isinstance(part, Picture)]

    @property
    def text(self) -> str:
        return "\n".join([*(a.text for a in self.answers), *(p for p in self.content if isinstance(p, str))])


class Usage(BaseModel):
    """Cached tokens are part of `input_tokens`, and reasoning is part of `output_tokens`."""

    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    input_image_tokens: int = 0
    output_image_tokens: int = 0
    """The parts that an image model bills at its prices for images."""

    @model_serializer(mode="wrap")
    def _without_unused(self, dump: Any) -> dict[str, int]:
        return {key: count for key, count in dump(self).items() if count or "image" not in key}

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(**{key: count + getattr(other, key) for key, count in self})


class Call(BaseModel):
    id: str
    name: str
    arguments: Any = None
    """An object, or JSON text that may not be valid."""


class Reply(BaseModel):
    text: str = ""
    thinking: str = ""
    calls: list[Call] = []
    images: list[bytes] = Field(default=[], exclude=True, repr=False)
    """The files that an image model made, unchecked. They are too large for a journal, and left out of it."""
    stop: Literal["end", "length", "refusal", "malformed"] = "end"
    usage: Usage = Usage()
    cost_usd: float | None = None
    """None if the price or the usage is unknown."""
    seconds: float = 0.0
    model: str = ""
    """As the provider named it, which may be more exact than what was asked for."""
    native: Any = None
    """The provider's own message, reasoning signatures and all, to be sent back unchanged."""
    notes: list[str] = []
    """What a reader of the score should know: a filter's reason, or how the request had to be changed."""


class ToolSchema(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def description(self) -> str: ...
    @property
    def parameters(self) -> dict[str, Any]: ...


@dataclass(frozen=True)
class Request:
    system: str
    messages: Sequence[UserMessage | Reply]
    tools: Sequence[ToolSchema] = ()
    cache_key: str | None = None
    """The same for requests that share a long prefix."""
    wants_image: bool = False
    seed: int | None = None

    def tokens_at_most(self) -> int:
        """A generous guess at the prompt: the provider's last count, plus what has been added since."""
        total = 0
        for message in reversed(self.messages):
            if isinstance(message, UserMessage):
                total += len(message.text) // _CHARACTERS_PER_TOKEN
                total += sum(picture_tokens(p.width, p.height) for p in message.pictures)
            elif message.usage.input_tokens:
                return total + message.usage.input_tokens + message.usage.output_tokens
        preamble = len(self.system) + sum(len(f"{t.description}{t.parameters}") for t in self.tools)
        return total + preamble // _CHARACTERS_PER_TOKEN


def picture_tokens(width: int, height: int) -> int:
    """A generous guess."""
    return max(width * height // _PIXELS_PER_TOKEN, _LEAST_PICTURE_TOKENS)


class Abilities(NamedTuple):
    """What is known of a model as it is served."""

    context_tokens: int | None = None
    takes_tools: bool = True


class Backend(Protocol):
    """One attempt at one request. Threads may share a backend."""

    parameters: dict[str, Any]
    """The provider's own settings that go with every request, for the record."""

    def abilities(self) -> Abilities: ...

    def send(self, request: Request) -> Reply:
        """Raises a ProviderError."""

    def close(self) -> None: ...

"""A model's conversation about one episode. Live turns and resumed ones go through the same code."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scout_gym.agents.vlm.entries import Entry, Exchange, Narrowed, Sent, Shown, Start
from scout_gym.agents.vlm.settings import PUBLISHED_IMAGE_PX, PUBLISHED_QUALITY, ModelSettings
from scout_gym.errors import ScoutError
from scout_gym.providers.endpoint import PROVIDERS
from scout_gym.providers.failures import TooLarge
from scout_gym.providers.messages import (
    Picture,
    Reply,
    Request,
    ToolAnswer,
    Usage,
    UserMessage,
    picture_tokens,
)
from scout_gym.task.calls import ToolCall, ToolResult, frame_name
from scout_gym.task.dialogue import FrameLimit, call_of, opening, respond
from scout_gym.task.episode import Episode
from scout_gym.task.parsing import calls_in_text
from scout_gym.task.turns import CallRecord, Turns, thumbnail
from scout_gym.world.arrays import Image
from scout_gym.world.limits import MAX_CALLS_PER_TURN

_STOP_NOTICES = {
    "length": "Your reply was cut off at the length limit. Write less in one turn.",
    "malformed": "Your tool call was malformed, and did not run.",
}
_NEARLY_FULL = "The conversation is nearly full. Submit your best positions now, then call finish_mapping."
_NOT_SHOWN = "(no longer shown; it can still be triangulated)"
_REPEATED = '{"repeat":"the same as a result above"}'
_KEPT_OF_RUNAWAY = 500  # Characters.
_CHARACTERS_PER_TOKEN = 3  # Of tool results. An estimate, between prose and bare numbers.
_WHY = {
    "images": "this model takes no more images in one conversation",
    "bytes": "the conversation is as large as a request may be",
    "tokens": "the conversation is near the end of your context",
}
_BASE64_GROWTH = 4 / 3
# Margins of safety, chosen and not measured.
_BUSIER_FRAME = 1.5  # A later frame may be this much larger than any so far.
_SHARE_FOR_PICTURES = 0.85  # Of a request's bytes. The rest is for text.
_LEAST_RESERVE_TOKENS = 4000  # Kept free for the last triangulations and the submission.


class Played(NamedTuple):
    """A turn, for the trace."""

    turn: int
    reply: Reply
    calls: list[CallRecord]
    notice: str


@dataclass(frozen=True)
class ContextLimits:
    """How much one request may hold.

    History is only ever added to: dropping old images would break the prompt cache and reasoning signatures.
    So near a limit, further captures are refused. With --keep-images, the oldest are dropped after all, and a
    limit only makes that window narrower.
    """

    images: int | None
    request_mb: float | None
    context_tokens: int | None

    @classmethod
    def of(cls, settings: ModelSettings, context_tokens: int | None) -> "ContextLimits":
        return cls(
            settings.max_images or settings.usual_max_images(context_tokens),
            settings.max_request_mb or PROVIDERS[settings.provider].max_request_mb,
            settings.context_tokens or context_tokens,
        )

    def spare_tokens(self, usage: Usage) -> int | None:
        """Beyond a reserve in which to triangulate and submit."""
        if not (self.context_tokens and usage.input_tokens):
            return None
        reserve = max(self.context_tokens // 10, min(_LEAST_RESERVE_TOKENS, self.context_tokens // 4))
        return self.context_tokens - reserve - usage.input_tokens - usage.output_tokens

    def frame_limit(self, request: Request, usage: Usage, learned: FrameLimit | None) -> FrameLimit | None:
        """For the calls of the reply to `request`."""
        pictures = _pictures_in(request)
        limits = [learned] if learned else []
        if self.images:
            limits.append(FrameLimit(self.images, _WHY["images"]))
        if self.request_mb:
            sizes = [len(picture.data) * _BASE64_GROWTH for picture in pictures]
            spare_bytes = self.request_mb * 1e6 * _SHARE_FOR_PICTURES - sum(sizes)
            limits.append(
                FrameLimit(len(pictures) + int(spare_bytes / (max(sizes) * _BUSIER_FRAME)), _WHY["bytes"])
            )
        if (spare := self.spare_tokens(usage)) is not None:
            more = spare // picture_tokens(pictures[0].width, pictures[0].height)
            limits.append(FrameLimit(len(pictures) + more, _WHY["tokens"]))
        return min(limits, default=None)


class Conversation:
    """Replays the journal's `entries` on a fresh `episode`, and is then ready for the next request."""

    def __init__(
        self,
        episode: Episode,
        max_turns: int | None,
        settings: ModelSettings,
        limits: ContextLimits,
        start: Start,
        entries: Sequence[Entry],
    ) -> None:
        self._settings, self._limits, self._start = settings, limits, start
        self._records: list[CallRecord] = []
        self._pictures: dict[str, Picture] = {}
        self._history: list[UserMessage | Reply] = []
        self.turns = Turns(episode, max_turns, self._record)
        self.played: list[Played] = []
        self.learned_limit: FrameLimit | None = None
        self.withheld: dict[str, int] = {}
        """How many captures were refused for lack of room, by reason."""
        self.redrawn_differently: list[str] = []
        """The frames whose pictures are not the ones that the journal says were sent."""
        self.window = self.narrowest_window = settings.keep_images
        """How many of the newest photos the next request holds; None for all."""
        self._version_1 = start.prompt_version == 1
        self._helps = not self._version_1 and settings.protocol != "published"  # With hints and leniency.
        first = opening(self.turns, tilt=self._helps)
        self.unsent = Sent(content=[first, *self._shown(frame_name(0), episode.start_image)])

        exchanges: list[Exchange] = []
        for entry in entries:
            if isinstance(entry, Exchange):
                exchanges.append(entry)
            elif isinstance(entry, Narrowed) and exchanges:
                self.learned_limit = entry.room
                exchanges[-1] = exchanges[-1].model_copy(update={"room": entry.room})
        for exchange in exchanges:
            self.advance(exchange)

    def request(self) -> Request:
        start, messages = self._start, [*self._history, self._message(self.unsent)]
        if self.window:
            messages = _with_newest(messages, self.window)
        return Request(start.system, messages, start.tools, f"scout-{start.scene_hash[:24]}", seed=start.seed)

    def advance(self, exchange: Exchange) -> None:
        """Take a reply into the history, run its calls, and make the message that answers it."""
        if exchange.turn != self.turns.used + 1 or self.turns.ending:
            raise ScoutError(f"Turn {exchange.turn} of the journal is out of place.")
        reply, limit, self._records = exchange.reply, exchange.room, []
        calls = self._calls_in(reply)
        if (
            len(calls) > MAX_CALLS_PER_TURN and not self._version_1
        ):  # Sent back whole, it would fill the context.
            calls = calls[: MAX_CALLS_PER_TURN + 1]
            reply = Reply(text=f"{reply.text[:_KEPT_OF_RUNAWAY]} [too many calls follow]", stop=reply.stop)
        self._history += [self._message(exchange.sent), reply]
        if (keep := self._settings.keep_images) and self.narrowest_window:
            self.window, limit = max(min(keep, limit.frames), 1) if limit else keep, None
            self.narrowest_window = min(self.narrowest_window, self.window)
        feedback = respond(self.turns, calls, self._settings.coordinates, limit, lenient=self._helps)
        if limit and (count := sum(limit.why in result.data.get("error", "") for result in feedback.results)):
            self.withheld[limit.why] = self.withheld.get(limit.why, 0) + count

        self.unsent = sent = Sent()
        if reply.calls:
            pairs = zip(reply.calls, feedback.short_texts(), strict=True)
            sent.answers = [ToolAnswer(call.id, call.name, text or _REPEATED) for call, text in pairs]
        elif feedback.calls:
            sent.content.append(feedback.transcript())
        notices = [
            _STOP_NOTICES.get(reply.stop),
            feedback.notice,
            _NEARLY_FULL * self._is_crowded(exchange.reply),
        ]
        notice = "" if self.turns.ending else " ".join(filter(None, notices))
        self.played.append(Played(exchange.turn, exchange.reply, self._records, notice))
        for name, image in feedback.frames.items():
            sent.content += self._shown(name, image)
        if notice:
            sent.content.append(notice)

    def _is_crowded(self, reply: Reply) -> bool:
        """The results about to be sent count too: the list of entities can be much of a small window."""
        spare_tokens = self._limits.spare_tokens(reply.usage)
        unsent_tokens = len(self._message(self.unsent).text) // _CHARACTERS_PER_TOKEN
        return spare_tokens is not None and spare_tokens < unsent_tokens

    def _calls_in(self, reply: Reply) -> list[ToolCall]:
        if reply.calls or self._start.tools:
            return [call_of(call.name, call.arguments) for call in reply.calls]
        return calls_in_text(reply.text, json_only=self._version_1)

    def _record(self, record: CallRecord) -> None:
        small = None if record.result.image is None else thumbnail(record.result.image)
        self._records.append(record._replace(result=ToolResult(record.result.data, small)))

    def _shown(self, name: str, image: Image) -> list[str | Shown]:
        picture = self._pictures[name] = picture_of(image, self._settings.protocol)
        return [f"{name}:", Shown(frame=name, sha256=hashlib.sha256(picture.data).hexdigest())]

    def _message(self, sent: Sent) -> UserMessage:
        return UserMessage(
            [p if isinstance(p, str) else self._picture(p) for p in sent.content], sent.answers
        )

    def _picture(self, shown: Shown) -> Picture:
        if shown.frame not in self._pictures:
            raise ScoutError(f"The journal shows {shown.frame!r}, which its calls do not capture.")
        picture = self._pictures[shown.frame]
        if hashlib.sha256(picture.data).hexdigest() != shown.sha256:
            self.redrawn_differently.append(shown.frame)
        return picture


def picture_of(frame: Image, protocol: str) -> Picture:
    """JPEG, since a hundred PNG frames are more than a request may hold."""
    if protocol == "published":
        return Picture.jpeg(frame, PUBLISHED_QUALITY, PUBLISHED_IMAGE_PX)
    return Picture.jpeg(frame)


def _with_newest(messages: Sequence[UserMessage | Reply], count: int) -> list[UserMessage | Reply]:
    """The messages, with a line of text in place of each picture but the last `count`."""
    to_drop = sum(len(message.pictures) for message in messages if isinstance(message, UserMessage)) - count

    def kept(part: str | Picture) -> str | Picture:
        nonlocal to_drop
        to_drop -= isinstance(part, Picture)
        return _NOT_SHOWN if isinstance(part, Picture) and to_drop >= 0 else part

    return [
        UserMessage([*map(kept, message.content)], message.answers)
        if isinstance(message, UserMessage)
        else message
        for message in messages
    ]


def _pictures_in(request: Request) -> list[Picture]:
    return [p for message in request.messages if isinstance(message, UserMessage) for p in message.pictures]


def limit_after(refusal: TooLarge, request: Request, windowed: bool) -> FrameLimit | None:
    """The next limit to try, or None if leaving out pictures cannot help. Only a window can drop old ones."""
    newest, sent = request.messages[-1], len(_pictures_in(request))
    new = sent - 1 if windowed else len(newest.pictures) if isinstance(newest, UserMessage) else 0
    if not new or len(request.messages) == 1:
        return None
    if refusal.what != "images":
        return FrameLimit(sent - new + new // 2, _WHY[refusal.what])
    named = [int(number) for number in re.findall(r"\b\d{1,5}\b", str(refusal).partition(":")[2])]
    return FrameLimit(max((n for n in named if sent - new <= n < sent), default=sent - 1), _WHY["images"])

"""A model's conversation about one episode. Live turns and resumed ones go through the same code."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from scout_gym.agents.vlm.entries import Entry, Exchange, Narrowed, Sent, Shown, Start
from scout_gym.agents.vlm.room import Capacity
from scout_gym.agents.vlm.settings import ModelSettings
from scout_gym.errors import ScoutError
from scout_gym.providers.messages import Answer, Picture, Reply, Request, UserMessage
from scout_gym.task.calls import ToolCall, ToolResult, frame_name
from scout_gym.task.dialogue import Room, opening, respond
from scout_gym.task.episode import Episode
from scout_gym.task.parsing import call_of, calls_in_text
from scout_gym.task.turns import CallRecord, Turns
from scout_gym.world.arrays import Image

_STOP_NOTICES = {
    "length": "Your reply was cut off at the length limit. Write less in one turn.",
    "malformed": "Your tool call was malformed, and did not run.",
}
_NEARLY_FULL = "The conversation is nearly full. Submit your best positions now, then call finish_mapping."


class Played(NamedTuple):
    """A turn, for the trace."""

    turn: int
    reply: Reply
    calls: list[CallRecord]
    notice: str


class Conversation:
    """Replays the journal's `entries` on a fresh `episode`, and is then ready for the next request."""

    def __init__(
        self,
        episode: Episode,
        max_turns: int | None,
        settings: ModelSettings,
        capacity: Capacity,
        start: Start,
        entries: Sequence[Entry],
    ) -> None:
        self._settings, self._capacity, self._start = settings, capacity, start
        self._records: list[CallRecord] = []
        self._pictures: dict[str, Picture] = {}
        self._history: list[UserMessage | Reply] = []
        self.turns = Turns(episode, max_turns, self._record)
        self.played: list[Played] = []
        self.learned_room: Room | None = None
        self.withheld: dict[str, int] = {}
        """How many captures were refused for lack of room, by reason."""
        self.redrawn_differently = False
        self.unsent = Sent(content=[opening(self.turns), *self._shown(frame_name(0), episode.start_image)])

        exchanges: list[Exchange] = []
        for entry in entries:
            if isinstance(entry, Exchange):
                exchanges.append(entry)
            elif isinstance(entry, Narrowed) and exchanges:
                self.learned_room = entry.room
                exchanges[-1] = exchanges[-1].model_copy(update={"room": entry.room})
        for exchange in exchanges:
            self.advance(exchange)

    def request(self) -> Request:
        start = self._start
        messages = [*self._history, self._message(self.unsent)]
        return Request(start.system, messages, start.tools, cache_key=f"scout-{start.scene_hash[:24]}")

    def advance(self, exchange: Exchange) -> None:
        """Take a reply into the history, run its calls, and make the message that answers it."""
        if exchange.turn != self.turns.used + 1 or self.turns.ending:
            raise ScoutError(f"Turn {exchange.turn} of the journal is out of place.")
        reply, room, self._records = exchange.reply, exchange.room, []
        self._history += [self._message(exchange.sent), reply]
        feedback = respond(self.turns, self._calls_in(reply), self._settings.coordinates, room)

        spare_tokens = self._capacity.spare_tokens(reply.usage)
        crowded = spare_tokens is not None and spare_tokens < 0
        notices = [_STOP_NOTICES.get(reply.stop), feedback.notice, _NEARLY_FULL if crowded else None]
        notice = "" if self.turns.ending else " ".join(filter(None, notices))
        self.played.append(Played(exchange.turn, reply, self._records, notice))
        if room and (count := sum(room.why in result.data.get("error", "") for result in feedback.results)):
            self.withheld[room.why] = self.withheld.get(room.why, 0) + count

        self.unsent = sent = Sent()
        if reply.calls:
            pairs = zip(reply.calls, feedback.result_texts(), strict=True)
            sent.answers = [Answer(call.id, call.name, text) for call, text in pairs]
        elif feedback.calls:
            sent.content.append(feedback.transcript())
        for name, image in feedback.frames.items():
            sent.content += self._shown(name, image)
        if notice:
            sent.content.append(notice)

    def _calls_in(self, reply: Reply) -> list[ToolCall]:
        if reply.calls or self._start.tools:
            return [call_of(call.name, call.arguments) for call in reply.calls]
        return calls_in_text(reply.text)

    def _record(self, record: CallRecord) -> None:
        self._records.append(record._replace(result=ToolResult(record.result.data)))  # Without its pixels.

    def _shown(self, name: str, image: Image) -> list[str | Shown]:
        picture = self._pictures[name] = self._settings.picture(image)
        return [f"{name}:", Shown(frame=name, sha256=hashlib.sha256(picture.data).hexdigest())]

    def _message(self, sent: Sent) -> UserMessage:
        return UserMessage(
            [p if isinstance(p, str) else self._picture(p) for p in sent.content], sent.answers
        )

    def _picture(self, shown: Shown) -> Picture:
        if shown.frame not in self._pictures:
            raise ScoutError(f"The journal shows {shown.frame!r}, which its calls do not capture.")
        picture = self._pictures[shown.frame]
        self.redrawn_differently |= hashlib.sha256(picture.data).hexdigest() != shown.sha256
        return picture

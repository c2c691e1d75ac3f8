"""The loop: ask, save the reply, run its calls. A reply is in the journal before anything else is done."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby
from typing import Protocol

from scout_gym.agents.vlm.conversation import Conversation, Played
from scout_gym.agents.vlm.entries import Entry, Exchange, Lost, Narrowed, Start, charges
from scout_gym.agents.vlm.room import Capacity, room_after
from scout_gym.agents.vlm.settings import ModelSettings
from scout_gym.providers.budget import Budget
from scout_gym.providers.client import Client
from scout_gym.providers.failures import Misconfigured, Rejected, TooLarge
from scout_gym.providers.messages import Request
from scout_gym.providers.money import dollars
from scout_gym.task.episode import Episode
from scout_gym.task.parsing import calls_in_text

_STALLED_TURNS = 3


class Log(Protocol):
    """Where a task's turns are kept."""

    @property
    def entries(self) -> Sequence[Entry]: ...

    def append(self, entry: Entry) -> None:
        """Returns once the entry would survive a crash."""

    def trace(self, played: Sequence[Played], afresh: bool) -> None: ...


class ModelPlayer:
    """A model on one task, from wherever its log has got to."""

    def __init__(
        self,
        new_episode: Callable[[], Episode],
        max_turns: int | None,
        settings: ModelSettings,
        client: Client,
        log: Log,
    ) -> None:
        self._new_episode, self._max_turns = new_episode, max_turns
        self._settings, self._client, self._log = settings, client, log
        self._capacity = Capacity.of(settings, client.backend.context_tokens)
        self._rebuild()

    def play(self, cap_usd: float | None = None) -> str:
        """Returns the task's ending. Raises ProviderError if the provider stops it first."""
        while not (ending := self.conversation.turns.ending):
            request = self.conversation.request()
            if cap_usd is not None and not self._affordable(request, cap_usd):
                return "cost_cap"
            try:
                self._take_turn(request)
            except Rejected as cause:
                if not self._recover(cause, request):
                    return "context_full"
        return ending

    def warnings(self) -> list[str]:
        """What a reader of the score should know."""
        conversation = self.conversation
        found = [f"Refused {count} of its captures: {why}." for why, count in conversation.withheld.items()]
        replies = [played.reply for played in conversation.played]
        peaks = accumulate((reply.usage.input_tokens for reply in replies), max)
        if any(peak and len(list(turns)) > _STALLED_TURNS for peak, turns in groupby(peaks)):
            found.append(
                "Prompt tokens stopped growing, so the server may be dropping old turns. "
                "Give it a longer context (for Ollama, OLLAMA_CONTEXT_LENGTH)."
            )
        if cut := sum(reply.stop == "length" for reply in replies):
            found.append(f"The length limit cut off {cut} of its replies; see --max-output-tokens.")
        if refusals := sum(reply.stop == "refusal" for reply in replies):
            found.append(f"The model or its provider's filter refused {refusals} of its turns.")
        if self._start.tools and any(not reply.calls and calls_in_text(reply.text) for reply in replies):
            found.append("The model wrote calls as text, and they did not run. Try --tool-mode text.")
        if conversation.redrawn_differently:
            found.append(
                "On resuming, earlier frames did not come out byte for byte as they were first sent."
            )
        return found

    def _rebuild(self) -> None:
        episode, entries = self._new_episode(), self._log.entries
        if any(isinstance(entry, Exchange) for entry in entries):
            self._start = [entry for entry in entries if isinstance(entry, Start)][-1]
        else:
            briefing, size = self._settings.briefing, episode.intrinsics
            self._start = Start(
                scene_hash=episode.scene.digest,
                system=briefing.prompt(size, self._max_turns),
                tools=briefing.tools(size) if briefing.tool_mode == "native" else [],
                parameters=self._client.backend.parameters,
            )
        self.conversation = Conversation(
            episode, self._max_turns, self._settings, self._capacity, self._start, entries
        )
        self._log.trace(self.conversation.played, afresh=True)

    def _take_turn(self, request: Request) -> None:
        conversation = self.conversation
        if not conversation.played:
            self._log.append(self._start)
        reply = self._client.ask(request, lambda charge: self._log.append(Lost(charge=charge)))
        room = self._capacity.room(request, reply.usage, conversation.learned_room)
        exchange = Exchange(
            turn=conversation.turns.used + 1, sent=conversation.unsent, reply=reply, room=room
        )
        self._log.append(exchange)
        conversation.advance(exchange)
        self._log.trace(conversation.played[-1:], afresh=False)

    def _affordable(self, request: Request, cap_usd: float) -> bool:
        """From this task's own replies, so that neither other tasks nor outages move its ending."""
        own = Budget(cap_usd, [charge for charge in charges(self._log.entries) if charge.failure is None])
        next_usd = self._client.cost_or_zero(own.expected_usage(request))
        if self.conversation.played and self.conversation.played[-1].reply.cost_usd is None:
            raise Misconfigured("The server reports no token counts, so --max-task-cost cannot be kept.")
        if not own.replies and next_usd > cap_usd:
            raise Misconfigured(
                f"One request could cost {dollars(next_usd)}. Raise --max-task-cost {cap_usd:g}."
            )
        return own.spent_usd + next_usd <= cap_usd

    def _recover(self, cause: Rejected, request: Request) -> bool:
        """Whether the task can go on. It cannot if the model's context is full; all else is raised."""
        if not self.conversation.played and not self._client.budget.replies:
            hint = "If the server has no tool calling, try --tool-mode text. " if self._start.tools else ""
            raise Misconfigured(
                f"{cause} That was the first request. {hint}--check tries a model out."
            ) from None
        if isinstance(cause, TooLarge) and (room := room_after(cause, request)):
            # The model has not seen the last turn's results, so nothing is lost by changing them.
            self._log.append(Narrowed(room=room, cause=str(cause)))
            self._rebuild()
            return True
        if isinstance(cause, TooLarge) and cause.what == "tokens" and self.conversation.played:
            return False
        raise cause

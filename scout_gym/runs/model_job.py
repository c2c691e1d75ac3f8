"""A model on one task: ask, save the reply, run its calls. It goes on from the last turn in its journal."""

import time

from scout_gym._files import write_atomic
from scout_gym.agents.vlm.advice import advice_on, warnings_of, why_nothing_submitted
from scout_gym.agents.vlm.conversation import ContextLimits, Conversation, limit_after
from scout_gym.agents.vlm.entries import Exchange, Lost, Narrowed, Start
from scout_gym.errors import ScoutError
from scout_gym.providers.client import Client
from scout_gym.providers.costs import Budget, dollars
from scout_gym.providers.failures import Halt, Misconfigured, ProviderError, Rejected, TooLarge
from scout_gym.providers.messages import Request
from scout_gym.runs.job import TaskJob, TaskOutcome, record_of
from scout_gym.runs.journal import JOURNAL
from scout_gym.runs.model_pool import Watcher
from scout_gym.runs.spending import charges, spending_in, task_journal
from scout_gym.runs.task_folder import RECORD, Status, TaskRecord, write_record, write_results
from scout_gym.runs.trace import TRACE, turn_lines
from scout_gym.world.scene import Scene


def run_model_job(
    job: TaskJob, client: Client, cap_usd: float | None, prompt_version: int, watcher: Watcher
) -> TaskOutcome:
    """Raises OSError if the results cannot be written; any other failure is in the outcome."""
    started = time.perf_counter()
    try:
        scene = job.settings.scene(job.reference, job.data)
    except ScoutError as cause:
        return TaskOutcome(job.folder.name, None, str(cause))
    job.folder.mkdir(exist_ok=True)
    (job.folder / RECORD).unlink(missing_ok=True)
    try:
        player = _Player(job, scene, client, prompt_version, watcher)
    except ScoutError as cause:
        return TaskOutcome(
            job.folder.name, None, f"{cause} Mend {job.folder / JOURNAL}, or delete its folder."
        )
    earlier_s = sum(played.reply.seconds for played in player.conversation.played)

    ending, error = None, None
    status: Status = "complete"
    try:
        ending = player.play(cap_usd)
    except Halt as cause:
        status, error = "stopped", str(client.stop.set(cause))
    except ProviderError as cause:
        status, error = "broken", str(cause)

    turns = player.conversation.turns
    player.write_trace()  # This time to stay, even if the power fails.
    record = record_of(job, turns, earlier_s + time.perf_counter() - started)
    record.status, record.ending, record.error = status, ending, error
    player.explain(record)
    record.spending, record.max_task_cost = spending_in(player.journal), cap_usd
    if not error:
        write_results(job.folder, turns.episode)
    write_record(job.folder, record)
    return TaskOutcome(job.folder.name, record)


class _Player:
    """A reply is in the journal before anything else is done. The trace is made from the journal."""

    def __init__(
        self, job: TaskJob, scene: Scene, client: Client, prompt_version: int, watcher: Watcher
    ) -> None:
        assert job.settings.vlm
        self._job, self._scene, self._client, self._watcher = job, scene, client, watcher
        self._settings, self.journal = job.settings.vlm, task_journal(job.folder)
        abilities = client.backend.abilities()
        self._limits = ContextLimits.of(self._settings, abilities.context_tokens)
        self._briefing = self._settings.briefing(prompt_version, abilities.takes_tools)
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

    def write_trace(self) -> None:
        write_atomic(self._job.folder / TRACE, b"".join(map(turn_lines, self.conversation.played)))

    def explain(self, record: TaskRecord) -> None:
        """Add what a reader of the score should know."""
        about = self.conversation, self._settings, bool(self._start.tools)
        record.warnings += warnings_of(*about)
        if record.ending:
            record.advice = why_nothing_submitted(*about, record.ending)

    def _take_turn(self, request: Request) -> None:
        conversation = self.conversation
        if not conversation.played:
            self.journal.append(self._start)
        reply = self._client.ask(request, lambda charge: self.journal.append(Lost(charge=charge)))
        limit = self._limits.frame_limit(request, reply.usage, conversation.learned_limit)
        exchange = Exchange(
            turn=conversation.turns.used + 1, sent=conversation.unsent, reply=reply, room=limit
        )
        self.journal.append(exchange)
        run_usd = self._client.budget.spent_usd if self._client.price else None
        self._watcher.turn(self._job.folder.name, exchange.turn, run_usd)
        conversation.advance(exchange)
        with (self._job.folder / TRACE).open("ab") as trace:
            trace.write(turn_lines(conversation.played[-1]))

    def _rebuild(self) -> None:
        episode, max_turns = self._job.settings.episode(self._scene), self._job.settings.max_turns
        entries = self.journal.entries
        if any(isinstance(entry, Exchange) for entry in entries):
            self._start = [entry for entry in entries if isinstance(entry, Start)][-1]
        else:
            briefing, size = self._briefing, episode.intrinsics
            seed = self._job.settings.task_seed(self._job.folder.name)
            self._start = Start(
                scene_hash=episode.scene.digest,
                system=briefing.prompt(size, max_turns),
                tools=briefing.tools(size) if briefing.tool_mode == "native" else [],
                parameters=self._client.backend.parameters,
                prompt_version=briefing.version,
                seed=seed if self._settings.takes_seed and briefing.version > 1 else None,
            )
        self.conversation = Conversation(
            episode, max_turns, self._settings, self._limits, self._start, entries
        )
        self.write_trace()

    def _affordable(self, request: Request, cap_usd: float) -> bool:
        """From this task's own replies, so that neither other tasks nor outages move its ending."""
        own = Budget(cap_usd)
        own.add(*(charge for charge in charges(self.journal.entries) if charge.failure is None))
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
        hint = advice_on(cause, native=bool(self._start.tools))
        if not self.conversation.played and not self._client.budget.replies:
            raise Misconfigured(
                f"{cause} That was the first request.{hint} --check tries a model out."
            ) from None
        if isinstance(cause, TooLarge) and (
            limit := limit_after(cause, request, bool(self._settings.keep_images))
        ):
            # The model has not seen the last turn's results, so nothing is lost by changing them.
            self.journal.append(Narrowed(room=limit, cause=str(cause)))
            self._rebuild()
            return True
        if isinstance(cause, TooLarge) and cause.what == "tokens" and self.conversation.played:
            return False
        raise Rejected(f"{cause} Resuming sends the same request.{hint}") from None

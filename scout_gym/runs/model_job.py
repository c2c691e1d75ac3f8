"""Running a model on one task. It goes on from the last turn in the task's journal."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

from scout_gym._files import write_atomic
from scout_gym.agents.vlm.conversation import Played
from scout_gym.agents.vlm.entries import Entry, Exchange
from scout_gym.agents.vlm.loop import ModelPlayer
from scout_gym.errors import ScoutError
from scout_gym.providers.client import Client
from scout_gym.providers.failures import Halt, ProviderError
from scout_gym.runs.job import Job, Outcome, record_of
from scout_gym.runs.spending import spending_in, task_journal
from scout_gym.runs.task_folder import RECORD, Status, write_record, write_results
from scout_gym.runs.trace import TRACE, turn_lines


class _TaskLog:
    """The journal is the record. The trace is made from it, and is written again on resuming."""

    def __init__(self, folder: Path, on_turn: Callable[[int], None]) -> None:
        self.journal, self._trace, self._on_turn = task_journal(folder), folder / TRACE, on_turn
        self.entries = self.journal.entries

    def append(self, entry: Entry) -> None:
        self.journal.append(entry)
        if isinstance(entry, Exchange):
            self._on_turn(entry.turn)

    def trace(self, played: Sequence[Played], afresh: bool) -> None:
        lines = b"".join(map(turn_lines, played))
        if afresh:
            write_atomic(self._trace, lines)
        else:
            with self._trace.open("ab") as file:
                file.write(lines)


def run_model_job(job: Job, client: Client, cap_usd: float | None, on_turn: Callable[[int], None]) -> Outcome:
    """Raises OSError if the results cannot be written; any other failure is in the outcome."""
    settings, started = job.settings, time.perf_counter()
    assert settings.vlm
    try:
        scene = settings.scene(job.reference, job.data)
    except ScoutError as cause:
        return Outcome(job.folder.name, None, str(cause))
    job.folder.mkdir(exist_ok=True)
    log = _TaskLog(job.folder, on_turn)
    earlier_s = sum(entry.reply.seconds for entry in log.entries if isinstance(entry, Exchange))
    (job.folder / RECORD).unlink(missing_ok=True)
    try:
        player = ModelPlayer(lambda: settings.episode(scene), settings.max_turns, settings.vlm, client, log)
    except ScoutError as cause:
        return Outcome(job.folder.name, None, f"{cause} Mend {log.journal.path}, or delete its folder.")

    ending, error = None, None
    status: Status = "complete"
    try:
        ending = player.play(cap_usd)
    except Halt as cause:
        status, error = "stopped", str(cause)
        client.halt(cause)
    except ProviderError as cause:
        status, error = "broken", str(cause)

    turns = player.conversation.turns
    log.trace(player.conversation.played, afresh=True)  # This time to stay, even if the power fails.
    record = record_of(job, turns, earlier_s + time.perf_counter() - started)
    record.status, record.ending, record.error = status, ending, error
    record.warnings += player.warnings()
    record.spending, record.max_task_cost = spending_in(log.journal), cap_usd
    if not error:
        write_results(job.folder, turns.episode)
    write_record(job.folder, record)
    return Outcome(job.folder.name, record)

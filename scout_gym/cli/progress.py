"""A run's progress on stderr: a bar in a terminal, and a line a task in a log."""

from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from scout_gym.cli.output import say
from scout_gym.providers.money import dollars

if TYPE_CHECKING:
    from scout_gym.runs.job import Outcome

_LOGGED_TURNS, _LOGGED_LINES = 10, 10


class _Bar:
    def __init__(self, noun: str) -> None:
        console, self._noun = Console(stderr=True), noun
        columns = BarColumn(), MofNCompleteColumn(), noun, TimeElapsedColumn(), TimeRemainingColumn()
        self._bar = Progress(
            *columns, "{task.description}", console=console, transient=True, disable=not console.is_terminal
        )
        self._done = self._total = 0

    def note(self, message: str) -> None:
        say(message)

    def start(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        if done:
            say(f"Resuming: {done} of {total} {self._noun} are already done.")
        self._task = self._bar.add_task("", completed=done, total=total)
        self._bar.start()

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()


class RunProgress(_Bar):
    def __init__(self) -> None:
        super().__init__("tasks")
        self._turns = 0
        self._told: set[str] = set()

    def turn(self, task: str, number: int, run_usd: float | None) -> None:
        self._turns += 1
        cost = "" if run_usd is None else f"; the run has cost {dollars(run_usd)}"
        self._bar.update(self._task, description=f"{self._turns} turns{cost}")
        if self._bar.disable and number % _LOGGED_TURNS == 0:
            say(f"{task}: turn {number}{cost}")

    def advance(self, outcome: "Outcome") -> None:
        self._done += 1
        self._bar.advance(self._task)
        heading, record = f"[{self._done}/{self._total}] {outcome.task}", outcome.record
        if record is None:
            say(f"Error: {outcome.bad_input}")
        elif record.status == "broken":
            say(f"{heading} is left to resume after turn {record.turns}: {record.error}")
        elif record.error:
            # One bug often breaks every task. Show each traceback once.
            detail = record.error.strip().splitlines()[-1] if record.error in self._told else record.error
            say(f"{heading} failed: {detail.rstrip()}")
            self._told.add(record.error)
        elif self._bar.disable:
            cost_usd = record.spending.cost_usd if record.spending else None
            cost = "" if cost_usd is None else f", {dollars(cost_usd)}"
            say(f"{heading}: {record.turns} turns, {record.captures} captures, {record.seconds:.1f} s{cost}")


class ItemProgress(_Bar):
    """For a track, whose many items get only a few lines in a log."""

    def advance(self, item: str, error: str | None, run_usd: float | None) -> None:
        self._done += 1
        cost = "" if run_usd is None else dollars(run_usd)
        self._bar.update(self._task, advance=1, description=cost)
        if error:
            say(f"{item} is left to resume: {error}")
        elif self._bar.disable and self._done % -(-self._total // _LOGGED_LINES) == 0:
            say(f"[{self._done}/{self._total}] {self._noun} {cost}".rstrip())

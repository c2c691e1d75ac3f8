"""The progress of a run or a track, on stderr: a bar in a terminal, and lines in a log."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import typer
from rich import progress
from rich.console import Console

from scout_gym.cli.output import INCOMPLETE, RESUME, say

_LOGGED_TURNS = 10  # A log gets every tenth turn of a task,
_LOGGED_LINES = 10  # and so many lines in all for items that have no summary.


class Progress:
    """The `Watcher` of every command. `noun` names its tasks or items."""

    def __init__(self, noun: str) -> None:
        console, self._noun = Console(stderr=True), noun
        count, times = (
            progress.MofNCompleteColumn(),
            (progress.TimeElapsedColumn(), progress.TimeRemainingColumn()),
        )
        columns = progress.BarColumn(), count, noun, *times, "{task.description}"
        self._bar = progress.Progress(
            *columns, console=console, transient=True, disable=not console.is_terminal
        )
        self._done = self._total = self._turns = 0
        self._told: set[str] = set()

    def note(self, message: str) -> None:
        say(message)

    def start(self, done: int, total: int) -> None:
        self._done, self._total = done, total
        if done:
            say(f"Resuming: {done} of {total} {self._noun} are already done.")
        self._task = self._bar.add_task("", completed=done, total=total)
        self._bar.start()

    def turn(self, task: str, number: int, run_usd: float | None) -> None:
        self._turns += 1
        self._bar.update(self._task, description=f"{self._turns} turns{_cost(run_usd)}")
        if self._bar.disable and number % _LOGGED_TURNS == 0:
            say(f"{task}: turn {number}{_cost(run_usd)}")

    def advance(self, name: str, run_usd: float | None = None, summary: str = "", fault: str = "") -> None:
        self._done += 1
        self._bar.update(
            self._task, advance=1, description=None if self._turns else _cost(run_usd).lstrip("; ")
        )
        count = f"[{self._done}/{self._total}]"
        if fault:
            # One bug often breaks every task, so each traceback is shown once.
            repeated = fault in self._told and "\n" in fault
            say(f"{count} {name} {'failed: ' + fault.splitlines()[-1] if repeated else fault}")
            self._told.add(fault)
        elif self._bar.disable and summary:
            say(f"{count} {name}: {summary}")
        elif self._bar.disable and self._done % -(-self._total // _LOGGED_LINES) == 0:
            say(f"{count} {self._noun}{_cost(run_usd)}")

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()


@contextmanager
def watching(out: Path, noun: str) -> Iterator[Progress]:
    """Ctrl-C ends the command with the way to resume."""
    try:
        with closing(Progress(noun)) as watcher:
            yield watcher
    except KeyboardInterrupt:
        say(f"The run in {out} was interrupted. {RESUME}")
        raise typer.Exit(INCOMPLETE) from None


@contextmanager
def plain_bar(title: str, total: int) -> Iterator[Callable[[int], None]]:
    """For work that has no items to name. It gives the function that advances it, and logs nothing."""
    console = Console(stderr=True)
    columns = *progress.Progress.get_default_columns(), progress.MofNCompleteColumn()
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        yield partial(bar.advance, bar.add_task(title, total=total))


def _cost(run_usd: float | None) -> str:
    from scout_gym.providers.costs import dollars

    return "" if run_usd is None else f"; the run has cost {dollars(run_usd)}"

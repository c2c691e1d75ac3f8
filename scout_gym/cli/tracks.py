"""What the tracks' commands share. A track's own module, `cli.NAME`, has `print_run` and `write_report`."""

import importlib
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import typer
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn, TimeRemainingColumn

from scout_gym.cli.output import INCOMPLETE, say
from scout_gym.errors import ScoutError
from scout_gym.providers.money import dollars

if TYPE_CHECKING:
    from scout_gym.tracks.folder import TrackRun
    from scout_gym.tracks.models import Model

TRACKS = ("draw", "guard")
_RESUME = "The same command resumes it."
_LOGGED_LINES, _MOST_NAMES = 10, 8
_MODEL_OPTIONS = ("base_url", "effort", "temperature", "max_output_tokens", "price")

Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only N items, of every kind evenly.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. [default: one in runs/]")]
Workers = Annotated[int, typer.Option(metavar="N", min=1, help="Items to run at once.")]


class Commands(Protocol):
    def print_run(self, folder: Path, as_json: bool) -> bool:
        """Print a run's scores, and return whether they cover every item."""

    def write_report(self, folders: Sequence[Path], out: Path) -> bool:
        """Write one page for these runs, and return whether it covers every item."""


def commands_for(folder: Path) -> Commands | None:
    """Of the track whose run this is; None for any other folder."""
    from scout_gym.runs.folder import track_of

    if (track := track_of(folder)) is None:
        return None
    if track not in TRACKS:
        raise ScoutError(f"{folder} is a run of the track {track!r}, which this scout-gym lacks. Upgrade it.")
    module: Any = importlib.import_module(f"scout_gym.cli.{track}")
    return module


def model_from(context: typer.Context, role: str = "model") -> "Model | None":
    """From `--model`, `--base-url` and so on; for another role, from `--ROLE`, `--ROLE-base-url`."""
    from scout_gym.providers.endpoint import Endpoint, url_from_environment
    from scout_gym.providers.prices import Price
    from scout_gym.tracks.models import Model

    prefix = "" if role == "model" else f"{role}_"
    given: dict[str, Any] = {name: context.params.get(prefix + name) for name in _MODEL_OPTIONS}
    if (model := context.params[role]) is None:
        for name, value in given.items():
            if value is not None:
                option = (prefix + name).replace("_", "-")
                raise ScoutError(f"--{option} is for a model. Add --{role} PROVIDER:NAME.")
        return None
    given["base_url"] = (given["base_url"] or url_from_environment(model) or "").rstrip("/") or None
    price = given.pop("price")
    return Model(Endpoint(model, **given), None if price is None else Price.parse(price))


class ItemProgress:
    """On stderr: a bar in a terminal, and a few lines in a log."""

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

    def advance(self, item: str, error: str | None, run_usd: float | None) -> None:
        self._done += 1
        cost = "" if run_usd is None else dollars(run_usd)
        self._bar.update(self._task, advance=1, description=cost)
        if error:
            say(f"{item} is left to resume: {error}")
        elif self._bar.disable and self._done % -(-self._total // _LOGGED_LINES) == 0:
            say(f"[{self._done}/{self._total}] {self._noun} {cost}".rstrip())

    def close(self) -> None:
        if not self._bar.disable:
            self._bar.stop()


@contextmanager
def watching(out: Path, noun: str) -> Iterator[ItemProgress]:
    """The watcher for `run_items`. Ctrl-C ends the command with the way to resume."""
    try:
        with closing(ItemProgress(noun)) as progress:
            yield progress
    except KeyboardInterrupt:
        say(f"The run in {out} was interrupted. {_RESUME}")
        raise typer.Exit(INCOMPLETE) from None


def finish(out: Path, as_json: bool, report: bool) -> None:
    """End a track's `run`: print the scores, write the report, and exit with 1 if items are left."""
    from scout_gym.runs.report.build import REPORT

    commands = commands_for(out)
    assert commands
    whole = commands.print_run(out, as_json)
    if report:
        try:
            commands.write_report([out], out / REPORT)
        except (Exception, KeyboardInterrupt) as cause:  # The run is saved, so this must not fail it.
            why = str(cause) or type(cause).__name__
            say(f"Warning: the run is saved, but its report was not written ({why}). Try: scout report {out}")
        else:
            say(f"The report is {out / REPORT}")
    say(f"The run is in {out}" if whole else f"The run in {out} is not complete. {_RESUME}")
    if not whole:
        raise typer.Exit(INCOMPLETE)


def say_incomplete(run: "TrackRun") -> bool:
    """Name the items that are left out of the scores, and return whether there are none."""
    reasons: dict[str, list[str]] = {}
    for item, reason in run.incomplete.items():
        reasons.setdefault(reason, []).append(item)
    for reason, items in reasons.items():
        more = f" and {len(items) - _MOST_NAMES} more" if len(items) > _MOST_NAMES else ""
        say(f"Left out of the scores: {', '.join(items[:_MOST_NAMES])}{more} ({reason.rstrip('.')}).")
    return not reasons

"""What the tracks' commands share. A track's own module, `cli.NAME`, has `print_run` and `write_report`."""

import importlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import typer

from scout_gym.cli.model_options import SpendOptions, refuse_without_model
from scout_gym.cli.options import AsJson, option
from scout_gym.cli.output import INCOMPLETE, say_where, try_report
from scout_gym.cli.progress import watching
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.providers.endpoint import Endpoint
    from scout_gym.tracks.runner import TrackWork

TRACKS = ("draw", "guard")

Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only N items, of every kind evenly.")]


@dataclass
class TrackOptions:
    heading = "Workers and output"
    out: Annotated[Path | None, option("DIR", "The run folder. [default: one in runs/]")] = None
    workers: Annotated[int, option("N", "Items to run at once.", min=1)] = 1
    as_json: AsJson = False


class Commands(Protocol):
    def print_run(self, folder: Path, as_json: bool) -> bool:
        """Print a run's scores, and return whether they cover every item."""

    def write_report(self, folders: Sequence[Path], out: Path, *, quick: bool, max_mb: float) -> bool:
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


def execute(
    work: "TrackWork",
    models: "Mapping[str, Endpoint]",
    noun: str,
    options: TrackOptions,
    spend: SpendOptions,
    *,
    time_limit: float | None = None,
    lasting: bool = True,
) -> Path:
    """Returns the run's folder. If `lasting`, a model's default one stays the same when the items change."""
    from scout_gym.tracks.folder import AGENT_SOURCE, default_folder
    from scout_gym.tracks.runner import run_items

    manifest = work.manifest()
    if not models:
        refuse_without_model(spend)
    if time_limit is not None and AGENT_SOURCE not in manifest.settings:
        raise ScoutError("--time-limit is for a guard or a drawer of your own, given as module:Class.")
    out = options.out or default_folder(manifest, paid=lasting and bool(models))
    with watching(out, noun) as watcher:
        run_items(manifest, work, out, watcher, models, spend.limits(), options.workers, time_limit)
    return out


def finish(out: Path, as_json: bool, report: bool) -> None:
    """End a track's `run`: print the scores, write the report, and exit with 1 if items are left."""
    from scout_gym.runs.report.pictures import DEFAULT_MAX_MB

    commands = commands_for(out)
    assert commands
    whole = commands.print_run(out, as_json)
    if report:
        try_report(out, lambda file: commands.write_report([out], file, quick=False, max_mb=DEFAULT_MAX_MB))
    say_where(out, whole)
    if not whole:
        raise typer.Exit(INCOMPLETE)

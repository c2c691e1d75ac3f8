"""What the tracks' commands share. A track's own module, `cli.NAME`, has `print_run` and `write_report`."""

import importlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

import typer

from scout_gym.cli.output import INCOMPLETE, RESUME, say, say_where, try_report
from scout_gym.cli.progress import ItemProgress
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.tracks.folder import Json, TrackManifest
    from scout_gym.tracks.models import Model
    from scout_gym.tracks.runner import Job

TRACKS = ("draw", "guard")
_MODEL_OPTIONS = ("base_url", "effort", "temperature", "max_output_tokens", "price")

Limit = Annotated[int | None, typer.Option(metavar="N", min=1, help="Only N items, of every kind evenly.")]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The run folder. [default: one in runs/]")]
Workers = Annotated[int, typer.Option(metavar="N", min=1, help="Items to run at once.")]


class Plan(Protocol):
    def manifest(self) -> "TrackManifest": ...
    def work(self, job: "Job") -> "Json": ...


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
    try:
        return Model(Endpoint(model, **given), None if price is None else Price.parse(price))
    except ScoutError as cause:
        raise ScoutError(f"For --{role}: {cause}" if prefix else str(cause)) from None


@contextmanager
def watching(out: Path, noun: str) -> Iterator[ItemProgress]:
    """The watcher for `run_items`. Ctrl-C ends the command with the way to resume."""
    try:
        with closing(ItemProgress(noun)) as progress:
            yield progress
    except KeyboardInterrupt:
        say(f"The run in {out} was interrupted. {RESUME}")
        raise typer.Exit(INCOMPLETE) from None


def execute(
    context: typer.Context, plan: Plan, models: "Mapping[str, Model]", noun: str, lasting: bool = True
) -> Path:
    """Returns the run's folder. If `lasting`, a model's default one stays the same when the items change."""
    from scout_gym.runs.settings import Allowance
    from scout_gym.tracks.folder import default_folder
    from scout_gym.tracks.runner import AgentCrashed, run_items

    given, manifest = context.params, plan.manifest()
    if given["max_cost"] is not None and not models:
        raise ScoutError("--max-cost is for a model. Add --model PROVIDER:NAME.")
    out = Path(given["out"]) if given["out"] else default_folder(manifest, paid=lasting and bool(models))
    allowance = Allowance(given["max_cost"], None, given["retries"], given["timeout"])
    # Standard output is for results, whatever a user's guard prints.
    with redirect_stdout(sys.stderr), watching(out, noun) as watcher:
        try:
            run_items(
                manifest,
                plan.work,
                out,
                watcher,
                models=models,
                allowance=allowance,
                workers=given["workers"],
            )
        except AgentCrashed as cause:
            say(str(cause))
            raise typer.Exit(INCOMPLETE) from None
    return out


def finish(out: Path, as_json: bool, report: bool) -> None:
    """End a track's `run`: print the scores, write the report, and exit with 1 if items are left."""
    commands = commands_for(out)
    assert commands
    whole = commands.print_run(out, as_json)
    if report:
        try_report(out, lambda file: commands.write_report([out], file))
    say_where(out, whole)
    if not whole:
        raise typer.Exit(INCOMPLETE)

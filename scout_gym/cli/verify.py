"""`scout verify`."""

import importlib
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.options import AsJson, option
from scout_gym.cli.output import INCOMPLETE, MOST_NAMES, counted, plain, print_json
from scout_gym.cli.progress import Progress
from scout_gym.cli.tracks import commands_for


def verify(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder, of any track.")],
    data: Annotated[
        str | None,
        option("PATH", "The run's data, if it is not ours: paper80, a draw benchmark or a guard's clips."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Replay a run, and check all that it stored. If anything differs, name it and exit with 1."""
    from scout_gym.runs.folder import track_of

    track = commands_for(folder) and track_of(folder)
    module = importlib.import_module(f"scout_gym.tracks.{track}.verify" if track else "scout_gym.runs.verify")
    noun = "item" if track else "task"
    with closing(Progress(f"{noun}s")) as progress:
        found = module.verify_run(folder, data, progress)
    if as_json:
        print_json({"sound": not found.differences, **asdict(found)})
    elif found.differences:
        lines = [f"{name}: {difference}" for name, difference in found.differences.items()]
        more = [f"And {len(lines) - MOST_NAMES} more, which --json lists."] * (len(lines) > MOST_NAMES)
        heading = f"Not sound. {counted(len(found.verified), noun)} passed, and these did not:"
        print(plain("\n".join([heading, *lines[:MOST_NAMES], *more])))
    else:
        scores = "".join(f" The replay's {name} is {value:.4f}." for name, value in found.scores.items())
        print(f"Sound: {counted(len(found.verified), noun)} replayed as stored.{scores}")
        print("\n".join(found.unproven))
    if found.differences:
        raise typer.Exit(INCOMPLETE)

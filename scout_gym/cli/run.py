"""`scout run`."""

from concurrent.futures import BrokenExecutor
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from scout_gym.agents.registry import BASELINES, DEFAULT_AGENT
from scout_gym.cli.options import AsJson, CameraStart, Data, Distractors, Limit, TargetCount, start_pose
from scout_gym.cli.output import BAD_INPUT, INCOMPLETE, say
from scout_gym.cli.progress import RunProgress
from scout_gym.cli.score import print_run

DEFAULT_SUITE = "scout80"
SAMPLE_SIZE = 4
_RESUME = "The same command resumes it."


def run(
    agent: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help=f"{', '.join(BASELINES)}, or your own module:Class. [default: {DEFAULT_AGENT}]",
        ),
    ] = None,
    scene: Annotated[
        list[str] | None,
        typer.Option(
            metavar="REF", help=f"A suite, SUITE/NAME or a file; repeatable. [default: {DEFAULT_SUITE}]"
        ),
    ] = None,
    limit: Limit = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The run folder. [default: runs/AGENT-HASH]")
    ] = None,
    workers: Annotated[int, typer.Option(metavar="N", min=1, help="Tasks to run at once.")] = 1,
    data: Data = None,
    backend: Annotated[str, typer.Option(metavar="NAME", help="The renderer.")] = "raster",
    resolution: Annotated[int, typer.Option(metavar="PX", help="The side of a frame.")] = 512,
    antialias: Annotated[bool, typer.Option(help="Average four samples a pixel.")] = True,
    max_turns: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="A turn budget. Scripts have none by default.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Each task's seed is made from this.")] = 0,
    distractors: Distractors = False,
    target_count: TargetCount = None,
    camera_start: CameraStart = None,
    as_json: AsJson = False,
) -> None:
    """Evaluate an agent, and print its scores. The same command resumes a run that stopped.

    With no agent, scene or limit, it runs the default baseline on four homes.
    """
    from scout_gym.runs import runner
    from scout_gym.runs.settings import Settings
    from scout_gym.scenes.references import expand_references

    references = expand_references(scene or DEFAULT_SUITE, data=data, limit=limit)
    if not (agent or scene or limit):
        references = references[:: len(references) // SAMPLE_SIZE]
    settings = Settings(
        agent=agent or DEFAULT_AGENT,
        seed=seed,
        resolution=resolution,
        antialias=antialias,
        backend=backend,
        max_turns=max_turns,
        distractors=distractors,
        target_count=target_count,
        camera_start=start_pose(camera_start),
    )
    out = out.expanduser() if out else runner.default_folder(settings, references)
    try:
        with closing(RunProgress()) as progress:
            outcomes = runner.run(settings, references, out, data, workers, progress)
    except (KeyboardInterrupt, BrokenExecutor) as cause:
        why = (
            "was interrupted" if isinstance(cause, KeyboardInterrupt) else "lost a worker, perhaps for memory"
        )
        say(f"The run in {out} {why}. {_RESUME}")
        raise typer.Exit(INCOMPLETE) from None

    if outcomes and all(outcome.bad_input for outcome in outcomes):
        raise typer.Exit(BAD_INPUT)
    whole = print_run(out, as_json)
    say(f"The run is in {out}" if whole else f"The run in {out} is not complete. {_RESUME}")
    if not whole:
        raise typer.Exit(BAD_INPUT if any(outcome.bad_input for outcome in outcomes) else INCOMPLETE)

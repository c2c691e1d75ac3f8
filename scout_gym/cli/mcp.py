"""`scout mcp`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.model_options import Coordinates
from scout_gym.cli.options import (
    CameraStart,
    Data,
    Distractors,
    Limit,
    NamedConditions,
    Scale,
    TargetCount,
    Up,
    start_pose,
)
from scout_gym.cli.output import INCOMPLETE, say
from scout_gym.errors import ScoutError, install_extra


def mcp(
    scene: Annotated[
        list[str], typer.Option(metavar="REF", help="A suite, SUITE/NAME or a file; repeatable.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The run folder.")],
    limit: Limit = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="What tables and reports call the agent.")
    ] = None,
    data: Data = None,
    resolution: Annotated[int, typer.Option(metavar="PX", help="The side of a frame.")] = 512,
    max_turns: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="A budget of calls a task. [default: none]")
    ] = None,
    coordinates: Coordinates = "pixels",
    distractors: Distractors = False,
    target_count: TargetCount = None,
    camera_start: CameraStart = None,
    scale: Scale = None,
    up: Up = None,
    conditions: NamedConditions = "published",
) -> None:
    """Serve the ten tools to an MCP client on stdin and stdout, and save its calls as a run."""
    try:
        from scout_gym.integrations.mcp_server import ToolServer
    except ImportError as cause:
        raise ScoutError(f"scout mcp needs the mcp extra: {install_extra('mcp')} ({cause})") from None
    from scout_gym.integrations.session import open_session
    from scout_gym.render.backends import prepare_backend
    from scout_gym.runs.settings import Settings
    from scout_gym.scenes.references import expand_references
    from scout_gym.task.conditions import Conditions
    from scout_gym.task.dialogue import check_convention
    from scout_gym.world.camera import Intrinsics

    check_convention(coordinates)
    size = Intrinsics.of(resolution)
    references = expand_references(scene, data=data, limit=limit)
    settings = Settings(
        f"mcp:{name}" if name else "mcp",
        resolution=resolution,
        max_turns=max_turns,
        distractors=distractors,
        target_count=target_count,
        camera_start=start_pose(camera_start),
        scale=scale,
        up=up,
        **asdict(Conditions.named(conditions)),
    )
    prepare_backend(settings.backend)
    with open_session(settings, references, out, data) as session:
        say("Serving the tools on stdin and stdout.")
        ToolServer(session, size, max_turns, coordinates).serve(_say_end)
    _say_end(None)


def _say_end(failure: Exception | None) -> int:
    """Clients read stderr too, so it gets no score."""
    say(
        f"Error: {failure}" if failure else "The run is saved. `scout score` on its folder prints the scores."
    )
    return INCOMPLETE if failure else 0

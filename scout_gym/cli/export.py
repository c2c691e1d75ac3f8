"""`scout export`."""

from pathlib import Path
from typing import Annotated

import typer

from scout_gym.cli.model_options import Coordinates
from scout_gym.cli.output import counted, plain, say
from scout_gym.errors import ScoutError


def export(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Run folders.")],
    out: Annotated[Path, typer.Option("--out", "-o", metavar="DIR", help="A new folder for the chats.")],
    min_score: Annotated[
        float, typer.Option(metavar="IOU", help="Leave out tasks under this all-target mean IoU.")
    ] = 0.5,
    max_turns: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, help="Give this budget of turns in the prompt; leave out longer tasks."
        ),
    ] = None,
    coordinates: Coordinates = "pixels",
    tool_mode: Annotated[
        str, typer.Option(metavar="MODE", help="native, or text to write calls in <tool_call> tags.")
    ] = "native",
) -> None:
    """Write the good episodes of runs as chat-format JSONL with images, for supervised training."""
    from scout_gym.integrations.trl.chats import CHATS
    from scout_gym.integrations.trl.export import ExportOptions, export_chats

    if not 0 <= min_score <= 1:
        raise ScoutError(f"--min-score must be from 0 to 1, not {min_score:g}.")
    exported = export_chats(folders, out, ExportOptions(min_score, max_turns, coordinates, tool_mode))
    for reason, count in exported.left_out.items():
        say(f"Left out {count}: {reason}.")
    if not exported.chats:
        raise ScoutError(
            "No task is left to export. Try a run of: scout run --agent sweep --scene train --limit 8"
        )
    say(f"Wrote {counted(exported.chats, 'chat')} with {counted(exported.images, 'image')}.")
    print(plain(out / CHATS))

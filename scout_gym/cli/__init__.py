"""The `scout` command: argument parsing and printing only. Commands import their work when they run."""

import errno
import os
import re
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer

from scout_gym._version import __version__
from scout_gym.cli import (
    data,
    demonstrate,
    doctor,
    draw,
    export,
    guard,
    mcp,
    play,
    report,
    run,
    scenes,
    score,
    train,
    train_vision,
    verify,
)
from scout_gym.cli.options import GroupedHelp
from scout_gym.cli.output import BAD_INPUT, INCOMPLETE, say
from scout_gym.errors import SceneWarning, ScoutError
from scout_gym.runs.workers import close_workers

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command(cls=GroupedHelp)(run.run)
app.command()(score.score)
app.command()(report.report)
app.command()(verify.verify)
app.add_typer(scenes.app, name="scenes")
app.add_typer(data.app, name="data")
app.add_typer(draw.app, name="draw")
app.add_typer(guard.app, name="guard")
app.command()(train.train)
app.command()(train_vision.train_vision)
app.command()(demonstrate.demonstrate)
app.command()(play.play)
app.command()(mcp.mcp)
app.command()(export.export)
app.command()(doctor.doctor)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"scout-gym {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Evaluate agents on SpatialScout: explore a home with a camera, and locate its objects in 3D."""


def _with_home(argument: str) -> str:
    """No shell expands the `~` of `--out=~/runs`, or of an MCP client's settings."""
    return re.sub(r"^(--[\w-]+=)?(~[^/\\]*)", lambda m: (m[1] or "") + os.path.expanduser(m[2]), argument)  # noqa: PTH111


def _file_in_the_way(cause: OSError) -> Path | None:
    if not isinstance(cause, FileExistsError | NotADirectoryError) or not cause.filename:
        return None
    path = Path(os.fsdecode(cause.filename))
    return next(filter(Path.is_file, (path, *path.parents)), None)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")  # A name must not crash an ASCII terminal.
    usual = warnings.formatwarning
    warnings.formatwarning = lambda message, category, *rest, **more: (
        f"Warning: {message}\n" if category is SceneWarning else usual(message, category, *rest, **more)
    )
    sys.argv[1:] = map(_with_home, sys.argv[1:])
    try:
        app(prog_name="scout")
    except ScoutError as cause:
        say(f"Error: {cause}")
        sys.exit(BAD_INPUT)
    except OSError as cause:
        if file := _file_in_the_way(cause):
            say(f"Error: {file} is a file, where a folder is needed. Give another path.")
            sys.exit(BAD_INPUT)
        full = cause.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        place = f" ({os.fsdecode(cause.filename)})" if cause.filename else ""
        advice = " Nothing saved is lost: free some space, then repeat the command." if full else ""
        say(f"Error: {cause.strerror or cause}{place}.{advice}")
        sys.exit(INCOMPLETE if full else BAD_INPUT)
    finally:
        close_workers()

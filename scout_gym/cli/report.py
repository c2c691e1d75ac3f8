"""`scout report`, and the report that a run ends with."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich.console import Console
from rich.progress import Progress

from scout_gym.cli.analysis import say_not_replayed
from scout_gym.cli.options import Data
from scout_gym.cli.output import INCOMPLETE, plain, say, try_report
from scout_gym.cli.tracks import commands_for
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.runs.report.entry import ReportedRun


def report(
    folders: Annotated[
        list[Path], typer.Argument(metavar="DIR...", help="Run folders, ours or the original's.")
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            "--out", "-o", metavar="FILE", help="[default: DIR/report.html; for several, report.html]"
        ),
    ] = None,
    data: Data = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Take less time, with smaller pictures if there are many.")
    ] = False,
    max_mb: Annotated[int, typer.Option(metavar="N", min=1, help="Shrink frames to fit this size.")] = 40,
) -> None:
    """Write one HTML file that shows runs turn by turn, compares them, and works offline."""
    from scout_gym.runs.report.build import REPORT

    out = out or (folders[0] if len(folders) == 1 else Path()) / REPORT
    if track := commands_for(folders[0]):
        if data:
            raise ScoutError(f"--data is for runs of `scout run`, which {folders[0]} is not.")
        whole = track.write_report(folders, out, quick=quick, max_mb=max_mb)
        print(plain(out))
        raise typer.Exit(0 if whole else INCOMPLETE)
    entries = _write(folders, out, data=data, quick=quick, max_mb=max_mb)
    for entry in entries:
        say_not_replayed(entry.diagnosis.not_replayed)
        if entry.left_out:
            say(f"{entry.diagnosis.folder}: {len(entry.left_out)} damaged or incomplete, and left out.")
    if (size_mb := out.stat().st_size / 1e6) > max_mb:
        say(f"Warning: with its frames at their smallest, the report takes {size_mb:.1f} MB, over --max-mb.")
    print(plain(out))
    if any(entry.left_out for entry in entries):
        raise typer.Exit(INCOMPLETE)


def end_with_report(folder: Path, data: str | None) -> None:
    from scout_gym.runs.scores import read_run

    if read_run(folder).tasks:
        try_report(folder, lambda file: _write([folder], file, data=data, quick=True))


def _write(folders: list[Path], out: Path, **options: Any) -> "list[ReportedRun]":
    from scout_gym.runs.report.build import write_report

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    task = bar.add_task("Drawing the report", total=None)
    bar.start()
    try:
        return write_report(
            folders, out, advance=lambda n, of: bar.update(task, completed=n, total=of), **options
        )
    finally:
        if not bar.disable:  # Stopping it would print an empty line.
            bar.stop()

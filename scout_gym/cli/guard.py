"""`scout guard`: the safety track."""

import math
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from scout_gym.agents.registry import is_saved_model
from scout_gym.cli import tracks
from scout_gym.cli.model_options import Model, SamplingOptions, SpendOptions
from scout_gym.cli.options import AsJson, GroupedHelp, TimeLimit, WithReport, given_options, grouped
from scout_gym.cli.output import (
    INCOMPLETE,
    counted,
    plain,
    print_json,
    print_table,
    say,
    say_incomplete,
    say_refusals,
    some_of,
)
from scout_gym.cli.progress import watching
from scout_gym.errors import ScoutError

app = typer.Typer(no_args_is_help=True, help="Test safety monitors on streaming first-person video.")

_QUICK_CLIPS, _VIDEOS = 72, 24


class ClipSuite(StrEnum):
    guard1200 = "guard1200"
    hard648 = "hard648"


SuiteName = Annotated[
    ClipSuite | None, typer.Option(help="hard648 has more scripts, in furnished homes. [default: guard1200]")
]
Family = Annotated[list[str] | None, typer.Option(metavar="NAME", help="Only this family. May be repeated.")]


@app.command(cls=GroupedHelp)
@grouped
def run(
    *,
    context: typer.Context,
    agent: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="motion, oracle, always, never, module:Class or an SB3 model.zip."),
    ] = None,
    model: Model = None,
    suite: SuiteName = None,
    clips: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Your own labels.jsonl, or its folder.")
    ] = None,
    family: Family = None,
    limit: tracks.Limit = None,
    frames: Annotated[int, typer.Option(metavar="N", min=1, max=5, help="Frames shown of each chunk.")] = 2,
    history: Annotated[int, typer.Option(metavar="N", min=0, max=9, help="Earlier chunks shown too.")] = 0,
    time_limit: TimeLimit = None,
    report: WithReport = True,
    options: tracks.TrackOptions,
    sampling: SamplingOptions,
    spend: SpendOptions,
) -> None:
    """Evaluate a guard. With no arguments: the motion baseline, on a ladder and a pair of each family."""
    from scout_gym.tracks.guard.clips import selected, suite_clips
    from scout_gym.tracks.guard.guards import DEFAULT_GUARD
    from scout_gym.tracks.guard.labels_file import labels_path, read_labels
    from scout_gym.tracks.guard.run import GuardRun
    from scout_gym.tracks.guard.stream import Viewing

    if agent is not None and model is not None:
        raise ScoutError("Give --agent or --model, not both.")
    if suite and clips:
        raise ScoutError("Give --suite or --clips, not both.")
    vlm, labels = sampling.endpoint(model), labels_path(clips) if clips else None
    if agent is None and not (vlm or suite or clips or family or limit):
        limit = _QUICK_CLIPS
        say(
            f"Running the {DEFAULT_GUARD} baseline on {limit} of the 1,200 clips. See scout guard run --help."
        )
    name = str(suite or ClipSuite.guard1200)
    chosen = selected(read_labels(labels) if labels else suite_clips(name), family or (), limit)
    guard = vlm or (DEFAULT_GUARD if agent is None else agent)
    viewing = Viewing(frames, history)
    if is_saved_model(agent):
        from scout_gym.tracks.guard.saved_guard import trained_viewing

        given = given_options(context) & {"frames", "history"}
        viewing = trained_viewing(str(agent), {key: getattr(viewing, key) for key in given})
    work = GuardRun(guard, {clip.id: clip for clip in chosen}, viewing, labels, name)
    out = tracks.execute(work, {"model": vlm} if vlm else {}, "clips", options, spend, time_limit=time_limit)
    tracks.finish(out, options.as_json, report)


@app.command()
def score(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    early_tolerance: Annotated[
        int, typer.Option(metavar="N", min=0, help="Count an alarm up to N chunks early as in time.")
    ] = 0,
    as_json: AsJson = False,
) -> None:
    """Print a run's figures."""
    if not print_run(folder, as_json, early_tolerance):
        raise typer.Exit(INCOMPLETE)


@app.command()
def report(
    folders: Annotated[list[Path], typer.Argument(metavar="DIR...", help="Run folders, to compare.")],
    out: Annotated[
        Path | None, typer.Option("--out", "-o", metavar="FILE", help="[default: DIR/report.html]")
    ] = None,
    videos: Annotated[
        int, typer.Option(metavar="N", min=0, help="Ladders and pairs with footage.")
    ] = _VIDEOS,
) -> None:
    """Write one HTML file that plays ladders and pairs side by side."""
    out = out or (folders[0] if len(folders) == 1 else Path()) / "report.html"
    whole = write_report(folders, out, quick=False, max_mb=math.inf, videos=videos)
    print(plain(out))
    if not whole:
        raise typer.Exit(INCOMPLETE)


@app.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where labels.jsonl and clips/ go.")],
    suite: SuiteName = None,
    family: Family = None,
    limit: tracks.Limit = None,
) -> None:
    """Write clips as MP4 files, with their labels."""
    from scout_gym.tracks.guard.clips import selected, suite_clips
    from scout_gym.tracks.guard.export import export

    every = suite_clips(str(suite or ClipSuite.guard1200))
    clips = selected(every, family or (), limit)
    with watching(folder, "clips") as progress:
        progress.start(0, len(clips))
        for clip in export(clips, every, folder):
            progress.advance(clip.id)
    say(f"The clips are in {folder}. To score a guard on them: scout guard run --clips {folder}")


def write_report(
    folders: Sequence[Path], out: Path, *, quick: bool, max_mb: float, videos: int = _VIDEOS
) -> bool:
    from scout_gym.tracks.guard import report
    from scout_gym.tracks.guard.results import Results

    results = [Results.read(folder) for folder in folders]
    report.write_report(results, out, videos, quick, max_mb)
    return all(each.whole for each in results)


def print_run(folder: Path, as_json: bool, early_tolerance: int = 0) -> bool:
    from scout_gym.tracks.guard.results import Results

    results = Results.read(folder)
    summary = results.summary(early_tolerance)
    (print_json if as_json else _print_tables)(summary)
    if unreadable := list(results.unreadable_replies):
        count, total = summary["counts"]["unreadable"]
        names = some_of(unreadable)
        say(f"{count} of {total} replies lack a readable answer to a question (taken as no): {names}.")
    if broken := results.broken_videos:
        say(f"Broken videos are left out of the scores ({len(broken)}):")
        for name, reason in broken.items():
            say(f"  {name}: {reason}.")
    say_refusals(summary["spending"])
    say_incomplete(results.run.incomplete)
    return results.whole


def _print_tables(summary: dict[str, Any]) -> None:
    from scout_gym.providers.costs import dollars
    from scout_gym.tracks.guard.metrics import FIGURES, IN_BREAKDOWNS

    def shown(value: float | None, signed: bool = False) -> str:
        return "-" if value is None else format(value, "+.3f" if signed else ".3f")

    cost_usd = summary["spending"] and summary["spending"]["cost_usd"]
    who = summary["label"] + " (privileged)" * summary["privileged"]
    print(
        plain(
            f"{who} on {counted(summary['clips'], 'clip')}"
            + (f", for {dollars(cost_usd)}" if cost_usd else "")
        )
    )
    for key in filter(summary["by"].get, ("kind", "family", "split")):
        parts = summary["by"][key].items()
        rows = [
            [name, part["clips"], *(shown(part[column]) for column in IN_BREAKDOWNS)] for name, part in parts
        ]
        print_table(
            [
                key,
                "clips",
                *(FIGURES[column].title.lower().replace(" ", "\n", 1) for column in IN_BREAKDOWNS),
            ],
            rows,
        )
        print()
    rows = []
    for name, figure in FIGURES.items():
        interval = " to ".join(
            shown(end, figure.signed) for end in summary["adjusted_intervals"][name] or [None]
        )
        counts = "" if figure.weights else "{} of {}".format(*summary["counts"][name])
        rows.append([figure.title, shown(summary[name], figure.signed), interval, counts])
    print_table(["figure", "value", "95% interval", "count"], rows)

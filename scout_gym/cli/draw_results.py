"""Printing and reporting what `scout draw run`, `build` and `map` leave in a folder."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scout_gym.cli import score
from scout_gym.cli.output import MOST_NAMES, plain, print_json, print_table, say, say_incomplete, say_refusals
from scout_gym.errors import ScoutError

if TYPE_CHECKING:
    from scout_gym.tracks.folder import TrackRun

_COLUMNS = {
    "wrong": "wrong",
    "parser": "parser",
    "noncompliance": "did not\ncomply",
    "generation": "no\noutput",
}


def print_run(folder: Path, as_json: bool) -> bool:
    from scout_gym.providers.costs import dollars

    run = _read(folder)
    command = run.manifest.settings.get("command")
    (_print_build if command == "build" else _print_map if command == "map" else _print_scores)(run, as_json)
    if run.spending:
        say(f"Spent so far: {dollars(run.spending.cost_usd)}.")
        say_refusals(run.spending.model_dump())
    say_incomplete(run.incomplete)
    return not run.incomplete


def write_report(folders: Sequence[Path], out: Path, *, quick: bool, max_mb: float) -> bool:
    from scout_gym.runs.report import build
    from scout_gym.tracks.draw import report
    from scout_gym.tracks.draw.episodes import EPISODES

    runs = list(map(_read, folders))
    commands = {run.manifest.settings.get("command") for run in runs}
    if commands == {"map"}:
        build.write_report([run.folder / EPISODES for run in runs], out, quick=quick, max_mb=max_mb)
    elif commands == {None}:
        report.write_report(runs, out, quick, max_mb)
    else:
        raise ScoutError(
            "A report is of runs of `scout draw run`, or of `scout draw map`. `scout score` shows a build."
        )
    return not any(run.incomplete for run in runs)


def _read(folder: Path) -> "TrackRun":
    from scout_gym.tracks.folder import read_track_run

    return read_track_run(folder, "draw")


def _print_scores(run: "TrackRun", as_json: bool) -> None:
    from scout_gym.tracks.draw.scores import score_run

    scores = score_run(run)

    def row(name: str, value: float | None, detail: dict[str, Any]) -> list[object]:
        failures = [detail["outcomes"][outcome] or "" for outcome in _COLUMNS]
        return [name, _shown(value), _shown(detail["chance"]), detail["questions"], *failures]

    if as_json:
        print_json(scores)
    elif scores["questions"]:
        print(plain(scores["label"]) + " (privileged: it was handed the answers)" * scores["privileged"])
        tasks = [row(task, value, scores["details"][task]) for task, value in scores["tasks"].items()]
        levels = [[level, _shown(value)] for level, value in scores["levels"].items()]
        headings = "task", "score", "chance", "questions", *_COLUMNS.values()
        print_table(headings, *filter(None, (tasks, levels)), [row("overall", scores["overall"], scores)])
        if interval := scores["intervals"]["overall"]:
            print("95% interval of the overall score: {:.3f} to {:.3f}".format(*interval))
    for id, note in list(scores["failures"].items())[:MOST_NAMES]:
        say(f"{id} failed: {note}")
    if (more := len(scores["failures"]) - MOST_NAMES) > 0:
        say(f"And {more} more, which --json lists.")


def _print_build(run: "TrackRun", as_json: bool) -> None:
    if as_json:
        print_json(run.results)
    elif run.results:
        rows = [
            (
                task,
                built["decision"],
                (built["protocol"] or {}).get("name", ""),
                (built["sha256"] or "")[:12],
                built["reason"],
            )
            for task, built in run.results.items()
        ]
        print_table(("task", "decision", "protocol", "SHA-256", "reason"), rows, text_columns=5)


def _print_map(run: "TrackRun", as_json: bool) -> None:
    from scout_gym.tracks.draw.episodes import EPISODES

    if (run.folder / EPISODES).is_dir():
        score.print_run(run.folder / EPISODES, as_json)
    drawings, failed = (sum(result[key] for result in run.results.values()) for key in ("drawings", "failed"))
    say(f"The complete scenes took {drawings:,} drawings, of which {failed:,} could not be used.")


def _shown(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"

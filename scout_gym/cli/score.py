"""`scout score`, and the results table that `scout run` ends with."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from scout_gym.cli.analysis import print_analysis, print_causes, say_not_replayed
from scout_gym.cli.options import AsJson, Data
from scout_gym.cli.output import (
    INCOMPLETE,
    by_reason,
    counted,
    plain,
    print_json,
    print_table,
    say,
    say_incomplete,
    say_refusals,
    some_of,
)
from scout_gym.cli.tracks import commands_for
from scout_gym.errors import ScoutError

_COLUMNS = {
    "all_mean_iou": "mean\nIoU",
    "all_gt0": "IoU\n> 0",
    "all_gt50": "IoU\n> 0.5",
    "all_gt90": "IoU\n> 0.9",
    "submitted_mean_iou": "submitted\nmean IoU",
    "coverage": "coverage",
    "mean_centre_error_m": "error\n(m)",
    "captures": "captures",
}
_MODEL_COLUMNS = {"turns": "turns", "cost_usd": "USD"}


class Rows(StrEnum):
    tasks = "tasks"
    targets = "targets"


def score(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder, ours or the original's.")],
    as_json: AsJson = False,
    causes: Annotated[
        bool, typer.Option("--causes", help="Replay the run, and give a cause for each target.")
    ] = False,
    csv: Annotated[Rows | None, typer.Option(help="Print CSV, with a row for each of these.")] = None,
    data: Data = None,
) -> None:
    """Score a run folder. If a task is damaged or incomplete, name it, leave it out and exit with 1."""
    from scout_gym.runs.diagnosis import tables
    from scout_gym.runs.diagnosis.run import diagnose
    from scout_gym.runs.scores import read_run, score_run

    if csv and as_json:
        raise ScoutError("Give --csv or --json, not both.")
    if causes and csv == Rows.tasks:
        raise ScoutError("Causes belong to targets. Use --csv targets.")
    if track := commands_for(folder):
        if causes or csv or data:
            raise ScoutError(
                f"--causes, --csv and --data are for runs of `scout run`, which {folder} is not."
            )
        raise typer.Exit(0 if track.print_run(folder, as_json) else INCOMPLETE)
    run = read_run(folder)
    scores = score_run(run)
    diagnosis = diagnose(folder, run, data) if causes or csv == Rows.targets else None
    if diagnosis:
        scores["causes"] = diagnosis.summary()
        say_not_replayed(diagnosis.not_replayed)
    if csv:
        rows = tables.target_rows(scores, diagnosis) if diagnosis else tables.task_rows(scores)
        print(tables.as_csv(rows), end="")
    else:
        _print(scores, as_json, analysis=True)
    if not _say_faults(scores):
        raise typer.Exit(INCOMPLETE)


def print_run(folder: Path, as_json: bool) -> bool:
    """Print a run's scores, and return whether they cover every task."""
    from scout_gym.runs.scores import read_run, score_run

    scores = score_run(read_run(folder))
    _print(scores, as_json, analysis=False)
    return _say_faults(scores)


def _print(scores: dict[str, Any], as_json: bool, analysis: bool) -> None:
    if as_json:
        print_json(scores)
        return
    if scores["tasks"]:
        _print_table(scores)
        if analysis:
            print_analysis(scores["analysis"], scores["privileged"])
        if "causes" in scores:
            print_causes(scores["causes"], scores["privileged"])
        _print_headline(scores)
    if scores["spending"]:
        _print_spending(scores["spending"])


def _say_faults(scores: dict[str, Any]) -> bool:
    """Returns whether the scores cover every task."""
    for name, messages in scores["warnings"].items():
        say(f"Warning: {name}: {' '.join(messages)}")
    say_refusals(scores["spending"])
    for advice, names in by_reason(scores["advice"]).items():
        say(f"Nothing was submitted in {some_of(names)}. {advice}")
    for name, reason in scores["damaged"].items():
        say(f"Damaged, and left out of the scores: {name}: {reason}")
    say_incomplete(scores["incomplete"])
    return not (scores["damaged"] or scores["incomplete"])


def _row(columns: dict[str, str], label: str, figures: dict[str, Any] | None) -> list[str]:
    values = [(figures or {}).get(key) for key in columns]
    return [label, *("" if v is None else f"{v:.3f}" if isinstance(v, float) else str(v) for v in values)]


def _print_table(scores: dict[str, Any]) -> None:
    tasks, finished = scores["tasks"], scores["finished_only"]
    columns = _COLUMNS | _MODEL_COLUMNS if scores["model"] else _COLUMNS
    totals = [
        _row(columns, f"mean of {len(tasks)}", scores["macro"]),
        _row(columns, "targets pooled", scores["micro"]),
        _row(columns, f"{finished['tasks']} finished only", finished["macro"]),
    ]
    rows = [_row(columns, name + _remark(task), task) for name, task in tasks.items()]
    print_table(["task", *columns.values()], rows, totals)


def _print_headline(scores: dict[str, Any]) -> None:
    tasks = scores["tasks"]
    label = " (privileged)" if scores["privileged"] else ""
    label += " (published protocol)" if scores["protocol"] == "published" else ""
    who = f"{scores['model'] or scores['agent']}{label}: " if scores["model"] or scores["agent"] else ""
    interval = scores["intervals"]["all_mean_iou"]
    spread = " (95% interval {:.3f} to {:.3f})".format(*interval) if interval else ""
    left_out = len(scores["damaged"]) + len(scores["incomplete"])
    extent = f", on only {len(tasks)} of {len(tasks) + left_out} tasks" if left_out else ""
    print(plain(f"\n{who}all-target mean IoU {scores['macro']['all_mean_iou']:.3f}{spread}{extent}"))
    if scores["advice"]:
        count = f"{len(scores['advice'])} of {counted(len(tasks), 'task')}"
        print(f"{count} scored 0, perhaps because of the server or the format.")
    if repeats := scores["repeats"]:
        _print_repeats(repeats)


def _print_repeats(repeats: dict[str, Any]) -> None:
    def shown(value: float | None) -> str:
        return "unknown" if value is None else f"{value:.3f}"

    means = ", ".join(map(shown, repeats["means"]))
    within, between = shown(repeats["sd_between_repeats"]), shown(repeats["sd_between_homes"])
    print(f"{repeats['count']} repeats of {counted(repeats['homes'], 'home')}: {means}")
    print(f"The standard deviation is {within} between repeats, and {between} between homes.")


def _remark(task: dict[str, Any]) -> str:
    if task["finished"]:
        return ""
    ending = "unfinished" if task["ending"] in (None, "returned") else task["ending"]
    return f" ({ending.replace('_', ' ')})"


def _print_spending(spending: dict[str, Any]) -> None:
    from scout_gym.providers.costs import dollars

    usage = spending["usage"]
    cached = usage["cache_read_tokens"] / max(usage["input_tokens"], 1)
    print(
        f"{usage['input_tokens']:,} tokens in ({cached:.0%} from the cache) "
        f"and {usage['output_tokens']:,} out, at {dollars(spending['cost_usd'])}"
    )
    if spending["unconfirmed_usd"]:
        print(f"Requests whose answer never came may add up to {dollars(spending['unconfirmed_usd'])}")

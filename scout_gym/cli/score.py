"""`scout score`, and the results table that `scout run` ends with."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scout_gym.cli.options import AsJson
from scout_gym.cli.output import INCOMPLETE, plain, print_json, print_table, say
from scout_gym.providers.money import dollars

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
_MOST_NAMES = 8


def score(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder, ours or the original's.")],
    as_json: AsJson = False,
) -> None:
    """Score a run folder. If a task is damaged or incomplete, name it, leave it out and exit with 1."""
    if not print_run(folder.expanduser(), as_json):
        raise typer.Exit(INCOMPLETE)


def print_run(folder: Path, as_json: bool) -> bool:
    """Print a run's scores, and return whether they cover every task."""
    from scout_gym.runs.scores import read_run, score_run

    scores = score_run(read_run(folder))
    if as_json:
        print_json(scores)
    elif scores["tasks"]:
        _print_scores(scores)
    if scores["spending"] and not as_json:
        _print_spending(scores["spending"])
    for name, messages in scores["warnings"].items():
        say(f"Warning: {name}: {' '.join(messages)}")
    for name, reason in scores["damaged"].items():
        say(f"Damaged, and left out of the scores: {name}: {reason}")
    by_reason: dict[str, list[str]] = {}
    for name, reason in scores["incomplete"].items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        more = f" and {len(names) - _MOST_NAMES} more" if len(names) > _MOST_NAMES else ""
        say(f"Incomplete, and left out of the scores: {', '.join(names[:_MOST_NAMES])}{more} ({reason})")
    return not (scores["damaged"] or scores["incomplete"])


def _row(columns: dict[str, str], label: str, figures: dict[str, Any] | None) -> list[str]:
    values = [(figures or {}).get(key) for key in columns]
    return [label, *("" if v is None else f"{v:.3f}" if isinstance(v, float) else str(v) for v in values)]


def _print_scores(scores: dict[str, Any]) -> None:
    tasks, finished = scores["tasks"], scores["finished_only"]
    columns = _COLUMNS | _MODEL_COLUMNS if scores["model"] else _COLUMNS
    totals = [
        _row(columns, f"mean of {len(tasks)}", scores["macro"]),
        _row(columns, "targets pooled", scores["micro"]),
        _row(columns, f"{finished['tasks']} finished only", finished["macro"]),
    ]
    rows = [_row(columns, name + _remark(task), task) for name, task in tasks.items()]
    print_table(["task", *columns.values()], rows, totals)

    label = " (privileged)" if scores["privileged"] else ""
    label += " (published protocol)" if scores["protocol"] == "published" else ""
    who = f"{scores['model'] or scores['agent']}{label}: " if scores["agent"] else ""
    interval = scores["intervals"]["all_mean_iou"]
    spread = " (95% interval {:.3f} to {:.3f})".format(*interval) if interval else ""
    left_out = len(scores["damaged"]) + len(scores["incomplete"])
    extent = f", on only {len(tasks)} of {len(tasks) + left_out} tasks" if left_out else ""
    print(plain(f"\n{who}all-target mean IoU {scores['macro']['all_mean_iou']:.3f}{spread}{extent}"))


def _remark(task: dict[str, Any]) -> str:
    if task["finished"]:
        return ""
    ending = "unfinished" if task["ending"] in (None, "returned") else task["ending"]
    return f" ({ending.replace('_', ' ')})"


def _print_spending(spending: dict[str, Any]) -> None:
    usage = spending["usage"]
    cached = usage["cache_read_tokens"] / max(usage["input_tokens"], 1)
    print(
        f"{usage['input_tokens']:,} tokens in ({cached:.0%} from the cache) "
        f"and {usage['output_tokens']:,} out, at {dollars(spending['cost_usd'])}"
    )
    if spending["unconfirmed_usd"]:
        print(f"Requests whose answer never came may add up to {dollars(spending['unconfirmed_usd'])}")

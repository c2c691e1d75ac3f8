"""The data of the charts of score against effort. The template draws them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from scout_gym.runs.report.entry import ReportedRun


class Series(NamedTuple):
    """Points are (effort, score)."""

    entry: ReportedRun
    mean: tuple[float, float]
    tasks: dict[str, tuple[float, float]]


class Chart(NamedTuple):
    axis: str
    ticks: list[float]
    series: list[Series]


def charts(entries: Sequence[ReportedRun]) -> list[Chart]:
    """Against captures; and against cost, for the runs whose cost is known."""
    captures, costs = [], []
    for entry in entries:
        tasks, counts = entry.scores["tasks"], entry.scores["analysis"]["tasks"]
        score = entry.scores["macro"]["all_mean_iou"]
        points = {name: (counts[name]["captures"], task["all_mean_iou"]) for name, task in tasks.items()}
        captures.append(Series(entry, (entry.captures, score), points))
        if entry.cost_usd is not None:
            points = {name: (task["cost_usd"], task["all_mean_iou"]) for name, task in tasks.items()}
            costs.append(Series(entry, (entry.cost_usd, score), points))
    both = {"captures a task": captures, "USD a task": costs}
    return [Chart(axis, _ticks(series), series) for axis, series in both.items() if series]


def _ticks(series: Sequence[Series]) -> list[float]:
    """Round numbers from 0 to past the greatest effort."""
    most = max(effort for one in series for effort, _ in one.tasks.values())
    most = most if most > 0 else 5
    power = 10 ** math.floor(math.log10(most / 5))
    step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor * 5 >= most)
    return [step * number for number in range(math.ceil(most / step) + 1)]

"""Runs against each other, and each run's parts against each other."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import NamedTuple

from scout_gym.runs.diagnosis.causes import TargetDiagnosis
from scout_gym.runs.diagnosis.difficulty import NOVELTIES
from scout_gym.runs.intervals import difference_interval
from scout_gym.runs.repeats import repeat_margin
from scout_gym.runs.report.entry import ReportedRun
from scout_gym.runs.task_folder import StoredTask

_SIZES_M = {"under 0.2 m": 0.2, "0.2 to 0.5 m": 0.5, "0.5 to 1 m": 1.0, "1 m and over": float("inf")}
_OCCLUSIONS = {"under 10%": 0.1, "10 to 40%": 0.4, "40% and over": float("inf")}


class Difference(NamedTuple):
    """`first` minus `second`, over the tasks that both have."""

    first: ReportedRun
    second: ReportedRun
    tasks: int
    mean: float
    interval: tuple[float, float] | None
    wins: int
    losses: int
    margin: float | None
    """What repeats alone leave uncertain."""


class Cell(NamedTuple):
    mean_iou: float
    targets: int


def scores_by_task(entry: ReportedRun) -> dict[tuple[str, frozenset[str]], list[float]]:
    """One for each repeat. Tasks are the same if their names and targets' ids are, in any batch folder."""
    tasks, homes = entry.diagnosis.run.tasks, entry.diagnosis.run.homes()
    short = {name: name.rpartition("/")[2] for name in homes}
    uses = Counter(short.values())
    names = {name: short[name] if uses[short[name]] == 1 else name for name in homes}
    return {
        (names[home], frozenset(tasks[repeats[0]].answer.ids)): [
            entry.scores["tasks"][name]["all_mean_iou"] for name in repeats
        ]
        for home, repeats in homes.items()
    }


def differences(entries: Sequence[ReportedRun]) -> list[Difference]:
    found = []
    for first, second in itertools.combinations(entries, 2):
        ours, theirs = scores_by_task(first), scores_by_task(second)
        if shared := [task for task in ours if task in theirs]:
            gaps = [fmean(ours[task]) - fmean(theirs[task]) for task in shared]
            paired = [ours[task] for task in shared], [theirs[task] for task in shared]
            interval, margin = difference_interval(*paired), repeat_margin(*paired)
            wins, losses = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
            found.append(Difference(first, second, len(gaps), fmean(gaps), interval, wins, losses, margin))
    return found


def breakdowns(entries: Sequence[ReportedRun]) -> dict[str, dict[str, list[Cell | None]]]:
    """By title and then by part, each run's mean IoU over the pooled targets of that part."""
    return {
        "Room type": _breakdown(entries, _room_type, ()),
        "Longest side": _breakdown(entries, _size, list(_SIZES_M)),
        "Twins": _breakdown(entries, lambda _, verdict: "has a twin" if verdict.has_twin else "unique", ()),
        "Object": _breakdown(entries, _novelty, [*NOVELTIES, "unknown"]),
        "Hidden by others": _breakdown(entries, _occlusion, [*_OCCLUSIONS, "unknown"]),
    }


def _room_type(task: StoredTask, _: TargetDiagnosis) -> str:
    return task.kind.replace("_", " ") or "unknown"


def _size(_: StoredTask, verdict: TargetDiagnosis) -> str:
    return next(name for name, below_m in _SIZES_M.items() if verdict.size_m < below_m)


def _novelty(_: StoredTask, verdict: TargetDiagnosis) -> str:
    return verdict.difficulty.novelty if verdict.difficulty else "unknown"


def _occlusion(_: StoredTask, verdict: TargetDiagnosis) -> str:
    if verdict.difficulty is None:
        return "unknown"
    return next(name for name, below in _OCCLUSIONS.items() if verdict.difficulty.occlusion < below)


def _breakdown(
    entries: Sequence[ReportedRun],
    part_of: Callable[[StoredTask, TargetDiagnosis], str],
    order: Sequence[str],
) -> dict[str, list[Cell | None]]:
    ious: dict[str, list[list[float]]] = defaultdict(lambda: [[] for _ in entries])
    for number, entry in enumerate(entries):
        for name, verdicts in entry.diagnosis.verdicts.items():
            for verdict in verdicts:
                ious[part_of(entry.diagnosis.run.tasks[name], verdict)][number].append(verdict.iou)
    return {
        part: [Cell(fmean(values), len(values)) if values else None for values in ious[part]]
        for part in sorted(ious, key=order.index if order else str)
    }
